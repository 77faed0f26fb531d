// Running on the CPU: what compiled code calls there, and timing it.
#include "exec/exec.h"

#include "kiln/upstream_abi.h"
#include "support/clock.h"

void kiln_context_contract(KilnContext *context, const KilnCpuContraction *contraction) {
  const KilnModule *module = ((const KilnProgram *)kiln_context_get_user(context))->module;
  KilnCpu *cpu = module->options.cpu;
  kiln_context_record(context, cpu ? kiln_cpu_contract(cpu, contraction, module->environment.blocks)
                                   : kiln_error("this module was lowered for --target=cpu"));
}

void kiln_context_pack(KilnContext *context, const KilnPackRecord *record) {
  KilnPacking packing = {.element = (KilnElement)record->element,
                         .rows = record->rows,
                         .columns = record->columns,
                         .tile_rows = record->tile_rows,
                         .tile_columns = record->tile_columns,
                         .transpose_outer = record->transpose_outer,
                         .transpose_inner = record->transpose_inner,
                         .matrix = {record->matrix, record->row_stride, record->column_stride},
                         .tiles = {record->tiles, record->tiles_stride}};
  uint64_t padding = 0;
  kiln_element_store_integer(packing.element, &padding, 0, (int64_t)record->padding);
  kiln_context_record(context, record->packs ? kiln_cpu_pack(&packing, &padding)
                                             : kiln_cpu_unpack(&packing));
}

typedef struct {
  KilnProgram *program;
  void **arguments;
} Entry;

static void call_entry(void *user) {
  const Entry *entry = user;
  entry->program->entry(entry->arguments);
}

static KilnStatus enter(Entry *entry) {
  KilnProgram *program = entry->program;
  if (program->uses_upstream_abi)
    kiln_context_record(program->context, kiln_upstream_abi_call(program->module->session->device,
                                                                 call_entry, entry));
  else
    call_entry(entry);
  return kiln_context_take_status(program->context);
}

static KilnStatus enter_and_free(void *user) {
  Entry *entry = user;
  KilnStatus status = enter(entry);
  kiln_context_free_all(entry->program->context);
  return status;
}

KilnStatus kiln_program_enter(KilnProgram *program, void **arguments) {
  Entry entry = {program, arguments};
  return program->timed_seconds
             ? kiln_time_calls(enter_and_free, &entry, program->time_budget, program->timed_seconds)
             : enter(&entry);
}

KilnStatus kiln_program_time_on_cpu(KilnProgram *program, const KilnArray *arguments, int count,
                                    double budget_seconds, double *out_seconds) {
  program->time_budget = budget_seconds;
  program->timed_seconds = out_seconds;
  KilnStatus status = kiln_program_enqueue(program, arguments, count);
  program->timed_seconds = nullptr;
  return status;
}
