// Finds what there is to tune, by watching the module compile, and run if its sizes are dynamic.
#include "tune/task.h"

#include "kiln/array_io.h"
#include "matmul/build.h"
#include "matmul/contraction.h"
#include "support/text.h"

#include <math.h>

typedef struct {
  const KilnTuneOptions *options;
  const char *knobs;
  KilnTasks *tasks;
  KilnModule *module;
  KilnStatus status; // The first failure in a sighting.
  bool narrow;
} Finder;

void kiln_tune_note(const KilnTuneOptions *options, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = kiln_format_list(format, arguments);
  va_end(arguments);
  if (options->report)
    options->report(options->user, &(KilnTuneEvent){KILN_TUNE_NOTE, {.message = message}});
  free(message);
}

static KilnTask *add_task(Finder *finder, const char *problem, const char *entry, char *source) {
  KILN_APPEND(finder->tasks->list,
              (KilnTask){kiln_format("%s", problem), kiln_format("%s", problem), source,
                         kiln_format("%s", entry)});
  return &finder->tasks->list.items[finder->tasks->list.count - 1];
}

static double bytes_of(int64_t batch, int64_t m, int64_t n, int64_t k) {
  return 4 * fmax((double)batch, 1) * ((double)(m + n) * (double)k + (double)m * (double)n);
}

static KilnStatus add_nest(Finder *finder, const char *key, const KilnNest *nest) {
  KilnProblem problem = kiln_contraction_of(nest).problem;
  MlirOperation function = mlirOperationClone(nest->function);
  kiln_remove_attr(function, "sym_visibility");
  KilnTask *task = add_task(finder, key, kiln_symbol_name(function), kiln_op_text(function, false));
  mlirOperationDestroy(function);
  task->bytes = bytes_of(problem.batch, problem.sides[0].rows, problem.sides[1].rows, problem.k);
  if (finder->narrow && problem.result == KILN_F16)
    task->slack = ldexp(sqrt((double)problem.k), -10);
  const KilnDeviceInfo *device;
  KilnPassEnvironment *environment = &finder->module->environment;
  KILN_TRY(environment->get_device(environment->user, &device));
  return kiln_space_for_vulkan(&problem, device, environment->fragment_test, finder->knobs,
                               &task->space);
}

static KilnStatus add_matmul(Finder *finder, const char *key, const KilnMatmul *matmul) {
  MlirOperation module = kiln_matmul_build(finder->module->session->ir->context, matmul);
  KilnTask *task = add_task(finder, key, "matmul", kiln_op_text(module, false));
  mlirOperationDestroy(module);
  task->bytes = bytes_of(matmul->batch, matmul->m, matmul->n, matmul->k);
  return kiln_space_for_cpu(matmul, finder->knobs, &task->space);
}

static void observe(void *user, const KilnSighting *sighting) {
  Finder *finder = user;
  KILN_EACH (task, finder->tasks->list)
    if (strcmp(task->problem, sighting->problem) == 0)
      return;
  if (finder->status || (sighting->matmul && !sighting->matmul->k))
    return;
  finder->status = kiln_status_add_context(
      sighting->matmul ? add_matmul(finder, sighting->problem, sighting->matmul)
                       : add_nest(finder, sighting->problem, sighting->nest),
      "%s", sighting->problem);
}

static KilnStatus call_with_inputs(KilnProgram *program, const char *const *inputs) {
  int count = 0;
  while (inputs[count])
    count++;
  KilnArray *arrays = KILN_NEW(KilnArray, count);
  KilnStatus status = KILN_OK;
  for (int i = 0; i < count && !status; i++)
    status = kiln_status_add_context(kiln_array_parse(inputs[i], &arrays[i]), "input %d", i + 1);
  status = status ? status : kiln_program_call(program, arrays, count, nullptr);
  for (int i = 0; i < count; i++)
    kiln_array_destroy(&arrays[i]);
  free(arrays);
  return status;
}

static bool is_dynamic(MlirType type) {
  return mlirTypeIsAShaped(type) && !mlirShapedTypeHasStaticShape(type);
}

static bool has_dynamic_reduction(MlirOperation module) {
  KilnOpList ops = kiln_collect_structured(module);
  bool found = false;
  KILN_EACH (op, ops)
    found |= !kiln_linalg_is_parallel(*op) && kiln_find_type(*op, is_dynamic).ptr;
  free(ops.items);
  return found;
}

// Gives the module up to a program, if it has to run.
static KilnStatus watch(Finder *finder, KilnProgram **out_program) {
  const KilnTuneOptions *options = finder->options;
  KilnModule *module = finder->module;
  MlirOperation entry = kiln_lookup(module->op, options->entry ? options->entry : "main");
  bool needs_sizes = has_dynamic_reduction(module->op);
  bool takes_nothing =
      entry.ptr && kiln_body(entry).ptr && !mlirBlockGetNumArguments(kiln_body(entry));
  module->session->observe = observe;
  module->session->observer = finder;
  if (needs_sizes && (takes_nothing || (options->inputs && *options->inputs))) {
    KilnStatus status = kiln_program_create(module, out_program);
    finder->module = status ? nullptr : module;
    return status ? status
                  : call_with_inputs(*out_program,
                                     options->inputs ? options->inputs : (const char *[]){nullptr});
  }
  if (options->entry && !entry.ptr)
    return kiln_op_error(module->op, "there is no function @%s", options->entry);
  if (needs_sizes)
    kiln_tune_note(options, "contractions with dynamic sizes are tuned only for given inputs");
  return kiln_module_lower(module, options->on_cpu ? "spirv" : "tiled");
}

static KilnStatus add_schedule(Finder *finder) {
  const KilnTuneOptions *options = finder->options;
  const KilnModule *module = finder->module;
  if (!module->knobs.count)
    return kiln_error("the schedule has no transform.tune.knob to tune");
  KilnText text;
  fputs(module->schedule_problem, kiln_text_open(&text));
  KilnStatus status = KILN_OK;
  for (const char *const *input = options->inputs; input && *input && !status; input++) {
    KilnArray array = {};
    status = kiln_array_parse(*input, &array);
    char *shape = kiln_array_describe(&array);
    fprintf(text.file, " %s", array.rank ? shape : *input);
    free(shape);
    kiln_array_destroy(&array);
  }
  KilnTask *task = add_task(finder, module->schedule_problem,
                            module->options.entry ? module->options.entry : "main",
                            kiln_op_text(module->op, true));
  free(task->problem);
  task->problem = kiln_text_close(&text);
  task->is_schedule = true;
  return status ? status : kiln_space_for_schedule(&module->knobs, finder->knobs, &task->space);
}

static KilnStatus note_platform(Finder *finder) {
  KilnTuningKey key;
  KILN_TRY(kiln_module_get_platform(finder->module, &key));
  finder->tasks->platform = (KilnTuningKey){nullptr, kiln_format("%s", key.device),
                                            kiln_format("%s", key.driver), key.generator};
  finder->tasks->shares_cores =
      finder->options->on_cpu ||
      kiln_session_device_info(finder->module->session)->kind == KILN_DEVICE_SOFTWARE;
  return KILN_OK;
}

static KilnStatus load(Finder *finder, KilnSession *session, KilnCpu *cpu) {
  const KilnTuneOptions *given = finder->options;
  if (!given->schedule)
    KILN_TRY(kiln_knobs_allow_narrow(finder->knobs, &finder->narrow));
  KilnOptions options = {given->entry,    {.narrow = finder->narrow ? KILN_YES : 0},
                         given->schedule, given->shared_libraries,
                         .cpu = cpu,      .database = KILN_NO_DATABASE};
  if (!given->matmul)
    return kiln_module_load(session, given->source, given->source_size,
                            given->source_name ? given->source_name : "<source>", &options,
                            &finder->module);
  KilnMatmul matmul = *given->matmul;
  matmul.dynamic = false; // It gets the kernels of a static one.
  return kiln_module_create_matmul(session, &matmul, &options, &finder->module);
}

KilnStatus kiln_tasks_find(const KilnTuneOptions *options, KilnTasks *out_tasks) {
  *out_tasks = (KilnTasks){};
  if (!options->matmul == !options->source)
    return kiln_error("the tuner takes either a matmul or a source");
  KilnCpu *cpu = nullptr;
  if (options->on_cpu)
    KILN_TRY(
        kiln_cpu_create(&(KilnCpuOptions){options->cpu_features, (int)options->threads}, &cpu));
  KilnSession *session = kiln_session_create(options->device);
  KilnProgram *program = nullptr;
  Finder finder = {options, options->knobs ? options->knobs : "", out_tasks};
  KilnStatus status = load(&finder, session, cpu);
  status = status ? status : note_platform(&finder);
  status = status ? status : options->schedule ? add_schedule(&finder) : watch(&finder, &program);
  kiln_status_destroy(status ? finder.status : KILN_OK);
  status = status ? status : finder.status;
  if (program)
    kiln_program_destroy(program);
  else
    kiln_module_destroy(finder.module);
  kiln_session_destroy(session);
  kiln_cpu_destroy(cpu);
  return status || out_tasks->list.count ? status : kiln_error("there is no contraction to tune");
}

void kiln_tasks_clear(KilnTasks *tasks) {
  KILN_EACH (task, tasks->list) {
    free(task->problem);
    free(task->winner_problem);
    free(task->source);
    free(task->entry);
    kiln_space_clear(&task->space);
  }
  free(tasks->list.items);
  free((char *)tasks->platform.device);
  free((char *)tasks->platform.driver);
  *tasks = (KilnTasks){};
}
