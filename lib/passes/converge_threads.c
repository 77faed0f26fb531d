// A barrier needs every thread of the workgroup. So the branches and loops around an op that will
// hold one run on all threads, and a mask keeps those that would not be there from having effects.
//
//   scf.if %c { store; shuffle }  ->  scf.if %c { store }; shuffle, of the threads with %c
//   scf.while ... condition(%c)   ->  scf.while ... condition(any thread's %c)
#include "passes/subgroups.h"

#include "ir/arith.h"
#include "ir/memref.h"

typedef struct {
  const char *ops;
  KilnConvergedRewrite *rewrite;
  void *user;
} Converger;

static void converge_block(const Converger *converger, MlirBlock block, MlirValue active);

static MlirBlock block_of(MlirOperation op, intptr_t region) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
}

static MlirValue placeholder(KilnBuilder *b, MlirType type) {
  return kiln_result(kiln_build(b, "ub.poison", .results = {&type, 1}));
}

// Nothing traps on a device, so only what touches memory or may loop needs the mask.
static bool is_harmless(MlirOperation op) {
  return kiln_op_is_view(op) ||
         kiln_op_is(op, "arith.*|math.*|index.*|ub.*|memref.alloc|memref.alloca|memref.get_global|"
                        "gpu.dynamic_shared_memory|gpu.thread_id|gpu.block_*|gpu.grid_dim");
}

static void mask_op(MlirOperation op, MlirValue active) {
  KilnBuilder b = kiln_builder_before(op);
  KilnValueList results = kiln_results_of(op), masked = kiln_results_of(op);
  kiln_begin_if_else(&b, active, results.items, results.count);
  MlirOperation branch = mlirBlockGetParentOperation(b.block);
  for (size_t i = 0; i < results.count; i++)
    mlirValueReplaceAllUsesOfWith(results.items[i], mlirOperationGetResult(branch, (intptr_t)i));
  mlirOperationRemoveFromParent(op);
  kiln_insert(&b, op);
  kiln_begin_else(&b, results.items, results.count);
  KILN_EACH (value, masked)
    *value = placeholder(&b, kiln_type_of(*value));
  kiln_end_if_else(&b, masked.items, masked.count);
  free(results.items);
  free(masked.items);
}

static void converge_branch(const Converger *converger, MlirOperation op, MlirValue active) {
  KilnBuilder b = kiln_builder_before(op);
  MlirValue condition = kiln_operand(op, 0);
  MlirValue otherwise =
      kiln_compare(&b, "eq", condition, kiln_integer(&b, kiln_type_of(condition), 0));
  for (int side = 0; side < 2 && block_of(op, side).ptr; side++) {
    converge_block(converger, block_of(op, side),
                   kiln_select(&b, active, side ? otherwise : condition, active));
    kiln_move_body(block_of(op, side), op);
  }
  KilnValueList results = kiln_results_of(op);
  for (intptr_t i = 0; i < (intptr_t)results.count; i++)
    results.items[i] =
        kiln_select(&b, condition, kiln_operand(mlirBlockGetTerminator(block_of(op, 0)), i),
                    kiln_operand(mlirBlockGetTerminator(block_of(op, 1)), i));
  kiln_replace_results(op, results);
}

// The loop also carries whether a thread is still in it, and the results that it left with.
static void converge_loop(const Converger *converger, MlirOperation op, MlirValue active) {
  KilnBuilder b = kiln_builder_before(op);
  MlirBlock before = block_of(op, 0), after = block_of(op, 1);
  MlirType flag = kiln_type_of(active);
  MlirValue is_testing = mlirBlockAddArgument(before, flag, b.location);
  MlirValue is_running = mlirBlockAddArgument(after, flag, b.location);
  converge_block(converger, before, is_testing);
  converge_block(converger, after, is_running);

  MlirOperation test = mlirBlockGetTerminator(before), yield = mlirBlockGetTerminator(after);
  KilnBuilder inside = kiln_builder_before(test);
  KilnValueList starts = kiln_operands_of(op), passed = kiln_operands_of(test),
                next = kiln_operands_of(yield);
  KilnValueList results = kiln_results_of(op);
  KILN_LIST(MlirType) types = {};
  KILN_APPEND(starts, active);
  KILN_APPEND(next, is_running);
  for (intptr_t i = 0; i < (intptr_t)results.count; i++) {
    KILN_APPEND(types, kiln_type_of(results.items[i]));
    KILN_APPEND(starts, placeholder(&b, types.items[i]));
    KILN_APPEND(next, mlirBlockGetArgument(after, i));
    passed.items[i + 1] = kiln_select(&inside, is_testing, passed.items[i + 1],
                                      mlirBlockAddArgument(before, types.items[i], b.location));
  }
  MlirValue goes_on = kiln_select(&inside, is_testing, passed.items[0], is_testing);
  KILN_APPEND(passed, goes_on);
  KILN_APPEND(types, flag);
  passed.items[0] = kiln_result(
      kiln_build(&inside, "gpu.all_reduce", {&goes_on, 1}, {&flag, 1},
                 KILN_ATTRS({"op", kiln_parse_attr(&b, "#gpu<all_reduce_op or>")}), .regions = 1));
  mlirOperationSetOperands(test, (intptr_t)passed.count, passed.items);
  mlirOperationSetOperands(yield, (intptr_t)next.count, next.items);

  MlirOperation loop =
      kiln_build_like(&b, op, KILN_LIST_VALUES(starts), (KilnTypes){types.items, types.count});
  for (int region = 0; region < 2; region++)
    mlirRegionTakeBody(mlirOperationGetRegion(loop, region), mlirOperationGetRegion(op, region));
  for (size_t i = 0; i < results.count; i++)
    results.items[i] = mlirOperationGetResult(loop, (intptr_t)i);
  kiln_replace_results(op, results);
  free(starts.items);
  free(passed.items);
  free(next.items);
  free(types.items);
}

static void converge_block(const Converger *converger, MlirBlock block, MlirValue active) {
  int64_t constant;
  bool is_masked = !kiln_constant_of(active, &constant) || !constant;
  KILN_EACH_OP (op, block) {
    if (kiln_op_is(op, converger->ops))
      converger->rewrite(op, active, converger->user);
    else if (kiln_op_is(op, "scf.if") && kiln_find(op, converger->ops).ptr)
      converge_branch(converger, op, active);
    else if (kiln_op_is(op, "scf.while") && kiln_find(op, converger->ops).ptr)
      converge_loop(converger, op, active);
    else if (is_masked && op_next.ptr && !is_harmless(op))
      mask_op(op, active);
  }
}

void kiln_converge_threads(MlirOperation kernel, const char *ops, KilnConvergedRewrite *rewrite,
                           void *user) {
  KilnBuilder b = kiln_builder_at_start(kiln_body(kernel), mlirOperationGetLocation(kernel));
  converge_block(&(Converger){ops, rewrite, user}, b.block,
                 kiln_integer(&b, kiln_int_type(&b, 1), 1));
}
