// Finds the nests, has each planned, and puts its launch behind the tests that the plan needs.
#include "loops/mapping.h"

#include "ir/arith.h"
#include "ir/function.h"

#define LOOPS "scf.for|scf.parallel|scf.forall|affine.for|affine.parallel"

typedef struct {
  KilnMapping settings;
  KilnNestPlanner *planner;
  bool descends;
} Mapper;

// Builds a copy of the nest before it, with only scf.for loops. A pass runs only on what is
// isolated, so the copy visits a function.
static KilnStatus build_lowered_copy(const KilnPassCall *call, MlirOperation nest) {
  KilnBuilder b = kiln_builder_before(nest);

  MlirOperation module = mlirModuleGetOperation(mlirModuleCreateEmpty(b.location));
  b = kiln_builder_at_end(kiln_body(module), b.location);
  MlirOperation function = kiln_build_function(&b, "nest", (KilnTypes){}, (KilnTypes){}, false);
  b = kiln_builder_at_end(kiln_body(function), b.location);
  kiln_insert_clone(&b, nest);
  kiln_build(&b, "func.return", .regions = 0);
  KilnValueList captured = kiln_captured_values(function);
  KilnOpList users = kiln_collect(function, "*");
  KILN_EACH (value, captured) {
    MlirValue argument = mlirBlockAddArgument(b.block, kiln_type_of(*value), b.location);
    KILN_EACH (user, users)
      for (intptr_t i = 0; i < mlirOperationGetNumOperands(*user); i++)
        if (mlirValueEqual(kiln_operand(*user, i), *value))
          mlirOperationSetOperand(*user, i, argument);
  }
  kiln_function_sync_type(function);
  // The function names symbols that its module lacks, so it can't be verified.
  KilnPassEnvironment quiet = *call->environment;
  quiet.pipeline = (KilnPipelineOptions){quiet.pipeline.ir, kiln_passes, &quiet};
  KilnPassCall on_copy = {&quiet, module, ""};
  KilnStatus status = kiln_run_passes_for(&on_copy, "affine.*", "lower-affine");
  if (!status)
    status = kiln_nest_parallel_loops(&on_copy);
  for (size_t i = 0; !status && i < captured.count; i++)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(b.block, (intptr_t)i), captured.items[i]);
  if (!status)
    kiln_move_body(b.block, nest);
  mlirOperationDestroy(module);
  free(users.items);
  free(captured.items);
  return status;
}

// Where a test fails, the loops run on the host as they were written.
static void guard(const KilnMapping *mapping) {
  MlirOperation root = mapping->dependences.root;
  KilnBuilder b = kiln_builder_before(root);
  MlirValue holds = kiln_build_fit_test(&b, root, mapping->device);
  KILN_EACH (assumption, mapping->dependences.assumptions)
    holds = kiln_and(&b, holds, kiln_build_assumption_test(&b, assumption));
  if (!holds.ptr)
    return;
  kiln_begin_if_else(&b, holds, nullptr, 0);
  mlirOperationRemoveFromParent(root);
  kiln_insert(&b, root);
  kiln_begin_else(&b, nullptr, 0);
  kiln_set_flag(kiln_insert_clone(&b, root), KILN_HOST_LOOP);
  kiln_end_if_else(&b, nullptr, 0);
}

// The builders fold constants, and leave the operands behind.
static void erase_unused_arithmetic(MlirOperation launch) {
  KilnOpList ops = kiln_collect(launch, "arith.constant|arith.addi");
  for (size_t i = ops.count; i-- > 0;)
    if (!kiln_use_count(kiln_result(ops.items[i])))
      mlirOperationDestroy(ops.items[i]);
  free(ops.items);
}

static bool map_nest(const Mapper *mapper, MlirOperation root) {
  KilnMapping mapping = mapper->settings;
  mapping.dependences.root = root;
  char *obstacle = kiln_why_host_only(root, mapping.device, !mapper->descends);
  if (obstacle)
    kiln_mapping_refuse(&mapping, root, obstacle);
  else if (kiln_mapping_is_parallel(&mapping, root, true))
    mapper->planner(&mapping, root);
  bool is_mapped = !mapping.reason;
  if (is_mapped) {
    guard(&mapping);
    erase_unused_arithmetic(mapping.band.count ? kiln_launch_band(&mapping)
                                               : kiln_launch_spreads(&mapping));
  } else {
    kiln_ir_report(mapping.call->environment->pipeline.ir, mapping.culprit, "remark",
                   "%s stays on the host: %s %s", mapper->descends ? "this loop" : "the nest",
                   mapper->descends ? "it" : "this loop", mapping.reason);
  }
  free(mapping.reason);
  free(mapping.dependences.assumptions.items);
  free(mapping.spreads.items);
  free(mapping.band.items);
  free(mapping.run_once.items);
  free(mapping.barriers.items);
  return is_mapped;
}

static KilnOpList outermost_loops(MlirOperation root) {
  KilnOpList loops = kiln_collect(root, LOOPS);
  size_t kept = 0;
  KILN_EACH (loop, loops) {
    MlirOperation outer = kiln_parent(*loop, LOOPS "|func.func|linalg.*");
    bool shares_tensors = kiln_op_is(*loop, "scf.forall") && mlirOperationGetNumResults(*loop);
    if (outer.ptr == root.ptr && kiln_is_host_code(*loop) &&
        !kiln_has_attr(*loop, KILN_HOST_LOOP) && !shares_tensors)
      loops.items[kept++] = *loop;
  }
  loops.count = kept;
  return loops;
}

static bool map_or_descend(const Mapper *mapper, MlirOperation loop) {
  if (map_nest(mapper, loop))
    return true;
  KilnOpList inner = mapper->descends ? outermost_loops(loop) : (KilnOpList){};
  bool is_mapped = false;
  KILN_EACH (op, inner)
    is_mapped |= map_or_descend(mapper, *op);
  free(inner.items);
  return is_mapped;
}

static KilnStatus hoist_global(MlirOperation global, void *loop) {
  mlirOperationMoveBefore(global, *(MlirOperation *)loop);
  return KILN_OK;
}

// The work is done on a copy, so a nest that stays on the host keeps its affine form.
static KilnStatus map_outermost(Mapper *mapper, MlirOperation nest) {
  KILN_TRY(kiln_pass_device(mapper->settings.call, nest, &mapper->settings.device));
  KilnBuilder b = kiln_builder_before(nest);
  MlirOperation marker = kiln_definer(kiln_index(&b, 0)), loop = marker;
  KilnStatus status = build_lowered_copy(mapper->settings.call, nest);
  while (loop.ptr != nest.ptr && !kiln_op_is(loop, "scf.for"))
    loop = mlirOperationGetNextInBlock(loop);
  if (!status && loop.ptr != nest.ptr)
    status = kiln_rewrite_each(loop, "memref.get_global", hoist_global, &loop);
  if (!status && loop.ptr != nest.ptr && map_or_descend(mapper, loop)) {
    for (intptr_t i = 0; i < mlirOperationGetNumResults(nest); i++)
      mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(nest, i),
                                    mlirOperationGetResult(loop, i));
    mlirOperationDestroy(nest);
    mlirOperationDestroy(marker);
    return KILN_OK;
  }
  KilnOpList unused = {};
  for (MlirOperation op = marker; op.ptr != nest.ptr; op = mlirOperationGetNextInBlock(op))
    KILN_APPEND(unused, op);
  while (unused.count)
    mlirOperationDestroy(unused.items[--unused.count]);
  free(unused.items);
  return status;
}

static KilnStatus map_function(MlirOperation function, void *mapper) {
  KilnOpList nests = outermost_loops(function);
  KilnStatus status = KILN_OK;
  KILN_EACH (nest, nests)
    status = status ? status : map_outermost(mapper, *nest);
  free(nests.items);
  return status;
}

KilnStatus kiln_map_nests(const KilnMapping *settings, KilnNestPlanner *planner, bool descends) {
  Mapper mapper = {*settings, planner, descends};
  MlirOperation root = settings->call->root;
  return kiln_op_is(root, "func.func")
             ? map_function(root, &mapper)
             : kiln_rewrite_each(root, "func.func", map_function, &mapper);
}
