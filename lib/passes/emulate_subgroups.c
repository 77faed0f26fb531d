// Runs a kernel's subgroup instructions on runs of consecutive threads, of any length.
//
//   spirv.GroupNonUniformShuffle %x, %lane  ->  store %x; barrier; load from %lane's slot; barrier
#include "passes/subgroups.h"

#include "ir/arith.h"
#include "ir/memref.h"

typedef struct {
  KilnWorkgroup *workgroup;
  MlirValue size, thread, threads;
  MlirValue first, end; // The threads of this one's subgroup. The last subgroup may be short.
} Emulator;

static MlirValue publish(const Emulator *e, KilnBuilder *b, MlirValue value) {
  MlirValue scratch = kiln_workgroup_scratch(e->workgroup, kiln_type_of(value));
  kiln_build_store(b, scratch, e->thread, 1, &value);
  return scratch;
}

static MlirValue read_slot(KilnBuilder *b, MlirValue scratch, MlirValue thread) {
  MlirValue value;
  kiln_build_load(b, scratch, thread, 1, &value);
  return value;
}

static MlirValue reduce(const Emulator *e, KilnBuilder *b, MlirOperation op, MlirValue active) {
  MlirValue values = publish(e, b, kiln_operand(op, 0)), flags = publish(e, b, active);
  kiln_build(b, "gpu.barrier", .regions = 0);
  enum { TOTAL, STARTED, CARRIED };
  MlirValue carried[] = {kiln_operand(op, 0), kiln_integer(b, kiln_type_of(active), 0)};
  MlirValue thread = kiln_begin_for(b, e->first, e->end, kiln_index(b, 1), carried, CARRIED);
  MlirValue value = read_slot(b, values, thread), counts = read_slot(b, flags, thread);
  MlirValue combined = kiln_binary(b, kiln_combiner_of(op), carried[TOTAL], value);
  carried[TOTAL] =
      kiln_select(b, counts, kiln_select(b, carried[STARTED], combined, value), carried[TOTAL]);
  carried[STARTED] = kiln_binary(b, "arith.ori", carried[STARTED], counts);
  kiln_end_for(b, carried, CARRIED);
  return carried[TOTAL];
}

static MlirValue shuffle(const Emulator *e, KilnBuilder *b, MlirOperation op) {
  MlirValue values = publish(e, b, kiln_operand(op, 0));
  kiln_build(b, "gpu.barrier", .regions = 0);
  MlirValue source =
      kiln_add(b, e->first, kiln_resize(b, kiln_operand(op, 1), kiln_index_type(b), true));
  return read_slot(b, values,
                   kiln_select(b, kiln_compare(b, "ult", source, e->end), source, e->thread));
}

static void emulate_instruction(MlirOperation op, MlirValue active, void *emulator) {
  KilnBuilder b = kiln_builder_before(op);
  MlirValue result =
      kiln_combiner_of(op) ? reduce(emulator, &b, op, active) : shuffle(emulator, &b, op);
  kiln_build(&b, "gpu.barrier", .regions = 0);
  kiln_replace(op, result);
}

static KilnStatus emulate_query(MlirOperation op, void *emulator) {
  const Emulator *e = emulator;
  KilnBuilder b = kiln_builder_before(op);
  if (kiln_op_is(op, "gpu.subgroup_size"))
    kiln_replace(op, e->size);
  else if (kiln_op_is(op, "gpu.num_subgroups"))
    kiln_replace(op, kiln_binary(&b, "arith.ceildivui", e->threads, e->size));
  else
    kiln_replace(op, kiln_binary(&b, kiln_op_is(op, "gpu.lane_id") ? "arith.remui" : "arith.divui",
                                 e->thread, e->size));
  return KILN_OK;
}

static KilnStatus require_convergence(MlirOperation op, void *) {
  MlirOperation parent = mlirOperationGetParentOperation(op);
  while (kiln_op_is(parent, "scf.if|scf.while"))
    parent = mlirOperationGetParentOperation(parent);
  return kiln_op_is(parent, "gpu.func")
             ? KILN_OK
             : kiln_op_error(op, "a subgroup op that is wider than the device's can't be in '%s'",
                             kiln_op_name(parent));
}

KilnStatus kiln_emulate_subgroups(KilnWorkgroup *workgroup, MlirValue size) {
  static const char instructions[] = "spirv.GroupNonUniform*";
  MlirOperation kernel = workgroup->kernel;
  KILN_TRY(kiln_rewrite_each(kernel, instructions, require_convergence, nullptr));
  KilnBuilder b = kiln_builder_after(kiln_definer(size));
  Emulator e = {workgroup, size};
  e.thread = kiln_build_thread_number(&b, &e.threads);
  e.first = kiln_binary(&b, "arith.subi", e.thread, kiln_binary(&b, "arith.remui", e.thread, size));
  e.end = kiln_binary(&b, "arith.minui", kiln_add(&b, e.first, size), e.threads);
  KILN_TRY(kiln_rewrite_each(kernel,
                             "gpu.lane_id|gpu.subgroup_id|gpu.subgroup_size|gpu.num_subgroups",
                             emulate_query, &e));
  kiln_converge_threads(kernel, instructions, emulate_instruction, &e);
  return KILN_OK;
}
