// Makes a job's random arguments, and what the task as written gives for them on the CPU.
#include "tune/job.h"

#include "ir/memref.h"
#include "kiln/array_io.h"
#include "support/random.h"

#include <math.h>

enum { GUARD_BYTES = 16384, PALETTE = 1 << 12 };

typedef struct {
  int file;
  const KilnJob *job;
  KilnJobHeader header;
  KilnArray regions[KILN_JOB_ARRAYS], views[KILN_JOB_ARRAYS];
  uint64_t random;
} Drawing;

// Eighths add up exactly in any order, so that a contraction has one right answer, whatever is
// fused after it. A schedule could lose precision, which only other numbers show.
static void fill_randomly(Drawing *drawing, const KilnArray *region) {
  uint64_t palette[PALETTE];
  size_t bytes = (size_t)kiln_element_bytes(region->element);
  for (int i = 0; i < PALETTE; i++) {
    int64_t bits = (int64_t)kiln_random(&drawing->random);
    double value = (double)bits * 0x1p-63;
    if (kiln_element_is_float(region->element))
      kiln_element_store(region->element, palette, i,
                         drawing->header.is_schedule ? value : round(8 * value) / 8);
    else
      kiln_element_store_integer(region->element, palette, i, bits);
  }
  for (size_t i = 0; i < (size_t)region->sizes[0]; i++)
    memcpy((char *)region->data + i * bytes,
           (char *)palette + kiln_random(&drawing->random) % PALETTE * bytes, bytes);
}

static KilnStatus shape_argument(const KilnParameter *parameter, const KilnArray *given,
                                 KilnArray *out_view) {
  *out_view = (KilnArray){parameter->element, parameter->rank};
  if (given->data && (given->rank != parameter->rank ||
                      kiln_element_bytes(given->element) != kiln_element_bytes(parameter->element)))
    return kiln_error("the input has another rank or element type");
  int64_t stride = 1;
  for (int dim = parameter->rank - 1; dim >= 0; dim--) {
    out_view->sizes[dim] = given->data ? given->sizes[dim] : parameter->sizes[dim];
    if (out_view->sizes[dim] == KILN_DYNAMIC)
      return kiln_error("its size is dynamic, so it needs an input");
    out_view->strides[dim] =
        parameter->strides[dim] == KILN_DYNAMIC ? stride : parameter->strides[dim];
    stride = out_view->strides[dim] * out_view->sizes[dim];
  }
  return KILN_OK;
}

static KilnStatus draw_argument(Drawing *drawing, int index, const KilnParameter *parameter,
                                const KilnArray *given) {
  KilnArray *region = &drawing->regions[index], *view = &drawing->views[index];
  KILN_TRY(shape_argument(parameter, given, view));
  int64_t begin, end, bytes = kiln_element_bytes(view->element), guard = GUARD_BYTES / bytes;
  kiln_array_extent(view, &begin, &end);
  int64_t first = guard + (parameter->offset == KILN_DYNAMIC ? -begin : parameter->offset);
  KILN_TRY(kiln_array_create(view->element, 1, (int64_t[]){first + end + guard}, region));
  fill_randomly(drawing, region);
  view->data = (char *)region->data + first * bytes;
  // Scalars and 64-bit integers are mostly sizes and indices, which cannot be random.
  bool is_integer = !kiln_element_is_float(view->element);
  if (given->data && (!view->rank || (is_integer && bytes == 8)))
    kiln_array_copy(given, view);
  else if (parameter->kind == KILN_SCALAR)
    kiln_element_store(view->element, view->data, 0, is_integer ? 1 : 0.5);
  KilnJobArray *stored = &drawing->header.arrays[index];
  *stored = (KilnJobArray){*view, (size_t)(first * bytes), (size_t)(region->sizes[0] * bytes)};
  return kiln_job_append(drawing->file, &drawing->header, region->data, stored->size,
                         &stored->before);
}

static KilnStatus store_outcome(Drawing *drawing) {
  KilnJobHeader *header = &drawing->header;
  KilnJob drawn;
  KILN_TRY(kiln_job_map(drawing->file, &drawn));
  KilnStatus status = KILN_OK;
  bool has_output = false;
  for (int i = 0; i < header->argument_count + header->result_count && !status; i++) {
    KilnJobArray *stored = &header->arrays[i];
    const KilnArray *region = &drawing->regions[i];
    if (i >= header->argument_count)
      *stored = (KilnJobArray){*region, .size = (size_t)(kiln_array_count(region) *
                                                         kiln_element_bytes(region->element))};
    stored->after = stored->before;
    if (stored->before && !memcmp(kiln_job_at(&drawn, stored->before), region->data, stored->size))
      continue;
    has_output = true;
    status = kiln_job_append(drawing->file, header, region->data, stored->size, &stored->after);
  }
  kiln_job_unmap(&drawn);
  if (!status && !has_output)
    return kiln_error("the function returns and writes nothing by which to check a candidate");
  return status ? status : kiln_job_write_header(drawing->file, header);
}

static KilnStatus draw_and_run(Drawing *drawing, KilnProgram *program) {
  const KilnSignature *signature = kiln_program_get_signature(program);
  int count = drawing->header.argument_count = signature->argument_count;
  drawing->header.result_count = signature->result_count;
  drawing->header.end = drawing->header.text_end;
  if (count + signature->result_count > KILN_JOB_ARRAYS)
    return kiln_error("the tuner takes at most %d arguments and results", KILN_JOB_ARRAYS);
  if (drawing->header.inputs[count])
    return kiln_error("the function takes %d arguments, but more inputs were given", count);
  for (int i = 0; i < count; i++) {
    const char *input = kiln_job_at(drawing->job, drawing->header.inputs[i]);
    KilnArray given = {};
    KilnStatus status = input ? kiln_array_parse(input, &given) : KILN_OK;
    status = status ? status : draw_argument(drawing, i, &signature->arguments[i], &given);
    kiln_array_destroy(&given);
    KILN_TRY(kiln_status_add_context(status, "argument %d", i + 1));
  }
  KILN_TRY(kiln_program_call(program, drawing->views, count, drawing->regions + count));
  return store_outcome(drawing);
}

static KilnStatus compile_as_written(const KilnJob *job, KilnSession *session, KilnCpu *cpu,
                                     KilnProgram **out_program) {
  const char *source = kiln_job_at(job, job->header->source);
  KilnOptions options = {kiln_job_at(job, job->header->entry), .shared_libraries = job->libraries,
                         .cpu = cpu, .database = KILN_NO_DATABASE};
  KilnModule *module;
  KILN_TRY(kiln_module_load(session, source, strlen(source), "<problem>", &options, &module));
  KILN_EACH_OP (function, kiln_body(module->op))
    kiln_remove_attr(function, KILN_DISPATCH);
  return kiln_program_create(module, out_program);
}

KilnStatus kiln_job_draw_data(int file, const KilnJob *job, KilnSession *session, uint64_t seed) {
  KilnCpu *cpu;
  KilnProgram *program = nullptr;
  KILN_TRY(kiln_cpu_create(&(KilnCpuOptions){}, &cpu));
  Drawing *drawing = KILN_NEW(Drawing, 1);
  drawing->file = file;
  drawing->job = job;
  drawing->header = *job->header;
  drawing->random = seed;
  KilnStatus status = compile_as_written(job, session, cpu, &program);
  status = status ? status : draw_and_run(drawing, program);
  for (int i = 0; i < KILN_JOB_ARRAYS; i++)
    kiln_array_destroy(&drawing->regions[i]);
  free(drawing);
  kiln_program_destroy(program);
  kiln_cpu_destroy(cpu);
  return status;
}
