// kiln-expand-control-flow: leaves a kernel only the scf ops that upstream converts rightly.
//
//   scf.index_switch %i case 2 {...} default {...}  ->  scf.if (%region < 1) {...} else {...}
//   scf.parallel (%i, %j) ... init(%x)              ->  scf.for %i { scf.for %j iter_args(%x) }
#include "passes/passes.h"

#include "ir/arith.h"

// Moves a region's ops to the builder, and gives the terminator, which stays behind.
static MlirOperation move_region(KilnBuilder *b, MlirOperation op, intptr_t region) {
  MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
  KILN_EACH_OP (inner, block) {
    if (inner_next.ptr) {
      mlirOperationRemoveFromParent(inner);
      kiln_insert(b, inner);
    }
  }
  return mlirBlockGetTerminator(block);
}

static void take_region(KilnBuilder *b, MlirOperation op, intptr_t region, KilnValueList values) {
  MlirOperation yield = move_region(b, op, region);
  for (size_t i = 0; i < values.count; i++)
    values.items[i] = kiln_operand(yield, (intptr_t)i);
}

// The region that a switch takes. The first is the default.
static MlirValue build_region_number(KilnBuilder *b, MlirOperation op) {
  MlirValue number = kiln_index(b, 0);
  for (intptr_t i = 1; i < mlirOperationGetNumRegions(op); i++) {
    MlirValue label = kiln_index(b, mlirDenseI64ArrayGetElement(kiln_attr(op, "cases"), i - 1));
    number =
        kiln_select(b, kiln_compare(b, "eq", kiln_operand(op, 0), label), kiln_index(b, i), number);
  }
  return number;
}

// A balanced tree, because SPIR-V limits nesting.
static void build_cases(KilnBuilder *b, MlirOperation op, MlirValue number, intptr_t first,
                        intptr_t end, KilnValueList values) {
  if (first + 1 == end) {
    take_region(b, op, first, values);
    return;
  }
  intptr_t middle = (first + end) / 2;
  kiln_begin_if_else(b, kiln_below(b, number, middle), values.items, values.count);
  build_cases(b, op, number, first, middle, values);
  kiln_begin_else(b, values.items, values.count);
  build_cases(b, op, number, middle, end, values);
  kiln_end_if_else(b, values.items, values.count);
}

static void build_loops(KilnBuilder *b, MlirOperation op, intptr_t dim, KilnValueList totals) {
  intptr_t rank = mlirBlockGetNumArguments(kiln_body(op));
  if (dim < rank) {
    MlirValue index = kiln_begin_for(b, kiln_operand(op, dim), kiln_operand(op, rank + dim),
                                     kiln_operand(op, 2 * rank + dim), totals.items, totals.count);
    kiln_set_flag(mlirBlockGetParentOperation(b->block), KILN_PARALLEL);
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(kiln_body(op), dim), index);
    build_loops(b, op, dim + 1, totals);
    kiln_end_for(b, totals.items, totals.count);
    return;
  }
  MlirOperation reduce = move_region(b, op, 0);
  for (intptr_t i = 0; i < (intptr_t)totals.count; i++)
    kiln_inline_block(b, mlirRegionGetFirstBlock(mlirOperationGetRegion(reduce, i)),
                      (MlirValue[]){totals.items[i], kiln_operand(reduce, i)}, nullptr, nullptr,
                      &totals.items[i]);
}

static KilnStatus expand_op(MlirOperation op, void *) {
  if (mlirBlockGetNextInRegion(kiln_body(op)).ptr)
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  KilnValueList values = kiln_results_of(op);
  if (kiln_op_is(op, "scf.index_switch")) {
    build_cases(&b, op, build_region_number(&b, op), 0, mlirOperationGetNumRegions(op), values);
  } else if (kiln_op_is(op, "scf.parallel")) {
    for (size_t i = 0; i < values.count; i++)
      values.items[i] = kiln_operand(op, kiln_segment_start(op, 3) + (intptr_t)i);
    build_loops(&b, op, 0, values);
  } else {
    take_region(&b, op, 0, values);
  }
  kiln_replace_results(op, values);
  return KILN_OK;
}

static MlirValue flip_sign_bit(KilnBuilder *b, MlirValue x) {
  MlirType type = kiln_type_of(x);
  return kiln_binary(b, "arith.xori", x,
                     kiln_integer(b, type, INT64_MIN >> (64 - kiln_type_bits(type))));
}

// Upstream compares the bounds of every loop as signed.
static KilnStatus make_signed(MlirOperation loop, void *) {
  if (!kiln_has_attr(loop, "unsignedCmp"))
    return KILN_OK;
  kiln_remove_attr(loop, "unsignedCmp");
  KilnBuilder b = kiln_builder_before(loop);
  for (int bound = 0; bound < 2; bound++)
    mlirOperationSetOperand(loop, bound, flip_sign_bit(&b, kiln_operand(loop, bound)));
  b = kiln_builder_at_start(kiln_body(loop), b.location);
  MlirValue counter = mlirBlockGetArgument(b.block, 0), index = flip_sign_bit(&b, counter);
  mlirValueReplaceAllUsesExcept(counter, index, 1, (MlirOperation[]){kiln_definer(index)});
  return KILN_OK;
}

KilnStatus kiln_nest_parallel_loops(const KilnPassCall *call) {
  KILN_TRY(kiln_run_passes_for(call, "scf.forall", "scf-forall-to-parallel"));
  return kiln_rewrite_each(call->root, "scf.parallel", expand_op, nullptr);
}

KilnStatus kiln_expand_control_flow(const KilnPassCall *call) {
  KILN_TRY(kiln_nest_parallel_loops(call));
  KILN_TRY(kiln_rewrite_each(call->root, "scf.index_switch|scf.execute_region|memref.alloca_scope",
                             expand_op, nullptr));
  return kiln_rewrite_each(call->root, "scf.for", make_signed, nullptr);
}
