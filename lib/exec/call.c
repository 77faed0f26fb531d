// Calls a program's entry function on arrays.
#include "exec/exec.h"

#include "ir/memref.h"
#include "support/arguments.h"
#include "support/array_match.h"
#include "support/integers.h"
#include "support/memref.h"

enum { DESCRIPTOR_HEAD = 3 };

typedef struct {
  KilnArray view; // The caller's array, or a copy in the layout that the function wants.
  bool is_copy, is_tracked;
  int64_t descriptor[DESCRIPTOR_HEAD + 2 * KILN_MAX_RANK];
} Argument;

typedef struct {
  KilnProgram *program;
  KilnMemory *memory;
  Argument *arguments;
  KILN_LIST(void *) addresses;
} Call;

static KilnStatus check_type(const KilnParameter *parameter, const KilnArray *array) {
  KilnArray wanted = {parameter->element, parameter->rank};
  for (int dim = 0; dim < wanted.rank; dim++)
    wanted.sizes[dim] = parameter->sizes[dim] != KILN_DYNAMIC ? parameter->sizes[dim]
                        : array->rank == wanted.rank          ? array->sizes[dim]
                                                              : 1;
  return kiln_array_match_type(array, &wanted);
}

// Dynamic strides are made those of a row-major array.
static KilnStatus lay_out(const KilnParameter *parameter, const KilnArray *array, bool is_kept,
                          Argument *argument) {
  KilnArray *view = &argument->view;
  *view = *array;
  view->allocation = nullptr;
  int64_t offset = parameter->offset == KILN_DYNAMIC ? 0 : parameter->offset, stride = 1;
  for (int dim = view->rank - 1; dim >= 0; stride = view->strides[dim] * view->sizes[dim], dim--) {
    view->strides[dim] = parameter->strides[dim] == KILN_DYNAMIC ? stride : parameter->strides[dim];
    argument->is_copy |= view->sizes[dim] > 1 && view->strides[dim] != array->strides[dim];
  }
  argument->is_copy |= offset != 0 && !is_kept;
  char *base = view->data;
  if (offset && is_kept)
    base -= offset * kiln_element_bytes(view->element);
  if (argument->is_copy) {
    int64_t begin, end;
    kiln_array_extent(view, &begin, &end);
    KilnArray storage;
    KILN_TRY(kiln_array_create(view->element, 1, (int64_t[]){offset + end}, &storage));
    view->allocation = storage.allocation;
    base = storage.data;
    view->data = base + offset * kiln_element_bytes(view->element);
    kiln_array_copy(array, view);
  }
  memcpy(argument->descriptor, (int64_t[]){(intptr_t)base, (intptr_t)base, offset},
         sizeof(int64_t[DESCRIPTOR_HEAD]));
  for (int dim = 0; dim < view->rank; dim++) {
    argument->descriptor[DESCRIPTOR_HEAD + dim] = view->sizes[dim];
    argument->descriptor[DESCRIPTOR_HEAD + view->rank + dim] = view->strides[dim];
  }
  return KILN_OK;
}

static KilnStatus pass_argument(Call *call, const KilnParameter *parameter, const KilnArray *array,
                                Argument *argument) {
  KILN_TRY(check_type(parameter, array));
  if (parameter->kind == KILN_SCALAR) {
    KILN_APPEND(call->addresses, array->data);
    return KILN_OK;
  }
  bool is_kept = kiln_map_get(&call->program->module->session->kept, array->data);
  KILN_TRY(lay_out(parameter, array, is_kept, argument));
  for (int word = 0; word < DESCRIPTOR_HEAD + 2 * parameter->rank; word++)
    KILN_APPEND(call->addresses, &argument->descriptor[word]);
  if (is_kept && argument->is_copy)
    return kiln_error("an array that is kept on the device must have the function's layout");
  char *begin;
  size_t size;
  kiln_array_range(&argument->view, &begin, &size);
  argument->is_tracked = !is_kept && size;
  if (is_kept && size && !call->program->syncs_host)
    KILN_TRY(kiln_memory_access(call->memory, begin, KILN_ACCESS_READ | KILN_ACCESS_WRITE));
  return kiln_memory_track(call->memory, begin, size, true);
}

static size_t result_bytes(const KilnParameter *result) {
  return result->kind == KILN_SCALAR
             ? (size_t)kiln_element_bytes(result->element)
             : sizeof(int64_t) * (DESCRIPTOR_HEAD + 2 * (size_t)result->rank);
}

// The results come back as one struct with C's alignment.
static KilnStatus take_results(Call *call, char *returned, KilnArray *out_results) {
  const KilnSignature *signature = &call->program->signature;
  size_t offset = 0;
  for (int i = 0; i < signature->result_count; i++) {
    const KilnParameter *result = &signature->results[i];
    offset = (size_t)kiln_round_up((int64_t)offset, kiln_min((int64_t)result_bytes(result), 8));
    KilnArray view = {result->element, .data = returned + offset};
    if (result->kind != KILN_SCALAR)
      view = kiln_memref_view((KilnMemref){result->rank, view.data}, result->element);
    KILN_TRY(kiln_session_fetch(call->program->module->session, &view));
    out_results[i] = view;
    offset += result_bytes(result);
  }
  // Results may share memory, so none leaves the context until all are fetched.
  for (int i = 0; i < signature->result_count; i++) {
    KilnArray view = out_results[i];
    if (kiln_array_is_row_major(&view) && kiln_context_disown(call->program->context, view.data))
      out_results[i].allocation = view.data;
    else
      KILN_TRY(kiln_array_clone(&view, &out_results[i]));
  }
  return KILN_OK;
}

static KilnStatus run(Call *call, const KilnArray *arrays, char *returned, KilnArray *out_results) {
  KilnProgram *program = call->program;
  KilnSession *session = program->module->session;
  const KilnSignature *signature = &program->signature;
  for (int i = 0; i < signature->argument_count; i++)
    KILN_TRY(kiln_status_add_context(
        pass_argument(call, &signature->arguments[i], &arrays[i], &call->arguments[i]),
        "argument %d of @%s", i + 1, program->module->environment.entry));
  KILN_APPEND(call->addresses, returned);
  KILN_TRY(kiln_program_enter(program, call->addresses.items));
  for (int i = 0; i < signature->argument_count; i++) {
    const Argument *argument = &call->arguments[i];
    if (!argument->is_tracked || signature->arguments[i].kind != KILN_MEMREF)
      continue;
    KILN_TRY(kiln_session_fetch(session, &argument->view));
    if (argument->is_copy)
      kiln_array_copy(&argument->view, &arrays[i]);
  }
  if (!out_results)
    return KILN_OK;
  KILN_TRY(take_results(call, returned, out_results));
  return session->device ? kiln_device_wait(session->device) : KILN_OK;
}

KilnStatus kiln_program_check_arguments(const KilnProgram *program, const KilnArray *arrays,
                                        int count) {
  if (!program)
    return kiln_error("the program is null");
  const char *entry = program->module->environment.entry;
  if (count != program->signature.argument_count)
    return kiln_error("@%s takes %d arguments, but was given %d", entry,
                      program->signature.argument_count, count);
  for (int i = 0; i < count; i++)
    KILN_TRY(kiln_status_add_context(kiln_array_check(arrays ? &arrays[i] : nullptr),
                                     "argument %d of @%s", i + 1, entry));
  return KILN_OK;
}

static KilnStatus call_entry(KilnProgram *program, const KilnArray *arrays, int count,
                             KilnArray *out_results) {
  const KilnSignature *signature = &program->signature;
  Call call = {program, program->module->session->memory, KILN_NEW(Argument, count)};
  char *returned =
      kiln_allocate((size_t)signature->result_count, sizeof call.arguments->descriptor);
  KilnStatus status = run(&call, arrays, returned, out_results);
  kiln_context_free_all(program->context);
  for (int i = 0; i < count; i++) {
    if (call.arguments[i].is_tracked)
      kiln_memory_forget(call.memory, call.arguments[i].view.data);
    kiln_array_destroy(&call.arguments[i].view);
  }
  free(returned);
  free(call.addresses.items);
  free(call.arguments);
  return status;
}

KilnStatus kiln_program_call(KilnProgram *program, const KilnArray *arguments, int argument_count,
                             KilnArray *out_results) {
  KILN_TRY(kiln_program_check_arguments(program, arguments, argument_count));
  int count = program->signature.result_count;
  KilnArray *results = KILN_NEW(KilnArray, count);
  KilnStatus status = call_entry(program, arguments, argument_count, results);
  for (int i = 0; i < count; i++) {
    if (status || !out_results)
      kiln_array_destroy(&results[i]);
    else
      out_results[i] = results[i];
  }
  free(results);
  return status;
}

KilnStatus kiln_program_enqueue(KilnProgram *program, const KilnArray *arguments,
                                int argument_count) {
  KILN_TRY(kiln_program_check_arguments(program, arguments, argument_count));
  return call_entry(program, arguments, argument_count, nullptr);
}
