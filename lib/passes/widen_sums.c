// kiln-widen-sums: gives each reduction on memrefs the types that the CPU computes it in. Narrow
// floats are summed in f32 and rounded once, and a contraction's operands are widened to the
// nearest pair that has a micro-kernel.
//
//   linalg.matmul ins(%a, %b) outs(%c : bf16)  ->  %sums = extf(%c)
//                                                  linalg.generic ins(%a, %b) outs(%sums : f32)
//                                                  %c = truncf(%sums)
#include "passes/cpu_passes.h"

#include "ir/arith.h"
#include "ir/nest.h"
#include "passes/cpu_products.h"

static void build_conversion(KilnBuilder *b, MlirValue source, MlirValue target, bool is_unsigned) {
  MlirOperation copy = kiln_build_copy(b, source, target);
  MlirValue from = mlirBlockGetArgument(kiln_body(copy), 0);
  MlirType to = kiln_element_type(kiln_type_of(target));
  mlirBlockArgumentSetType(mlirBlockGetArgument(kiln_body(copy), 1), to);
  MlirOperation yield = mlirBlockGetTerminator(kiln_body(copy));
  KilnBuilder body = kiln_builder_before(yield);
  mlirOperationSetOperand(yield, 0, kiln_resize(&body, from, to, is_unsigned));
}

// Gives `op` a temporary of another element type in place of one operand.
static void widen_operand(MlirOperation op, int operand, MlirType element, bool is_unsigned) {
  MlirValue memref = kiln_operand(op, operand);
  if (mlirTypeEqual(kiln_element_type(kiln_type_of(memref)), element))
    return;
  KilnBuilder b = kiln_builder_before(op), after = kiln_builder_after(op);
  MlirValue wide = kiln_build_alloc_like(&b, memref, element);
  build_conversion(&b, memref, wide, is_unsigned);
  mlirOperationSetOperand(op, operand, wide);
  mlirBlockArgumentSetType(mlirBlockGetArgument(kiln_body(op), operand), element);
  if (operand >= kiln_linalg_input_count(op))
    build_conversion(&after, wide, memref, is_unsigned);
  kiln_build(&after, "memref.dealloc", KILN_VALUES(wide));
}

static MlirType element_of(MlirOperation op, int operand) {
  return kiln_element_type(kiln_type_of(kiln_operand(op, operand)));
}

static MlirType common_factor_type(const KilnBuilder *b, MlirOperation op,
                                   const bool is_unsigned[2]) {
  MlirType lhs = element_of(op, 0), rhs = element_of(op, 1);
  if (mlirTypeIsAFloat(lhs))
    return mlirTypeEqual(lhs, rhs) && kiln_type_bits(lhs) >= 16 ? lhs : mlirF32TypeGet(b->context);
  if (mlirTypeEqual(lhs, rhs) && kiln_type_bits(lhs) == 8 && is_unsigned[0] == is_unsigned[1])
    return lhs;
  bool fit_i16 =
      kiln_type_bits(lhs) + is_unsigned[0] <= 16 && kiln_type_bits(rhs) + is_unsigned[1] <= 16;
  return kiln_int_type(b, fit_i16 ? 16 : 32);
}

static void widen_product(MlirOperation op, const bool is_unsigned[2]) {
  KilnBuilder b = kiln_builder_before(op);
  const bool is_float = mlirTypeIsAFloat(element_of(op, 2));
  MlirType factor = common_factor_type(&b, op, is_unsigned);
  MlirType sum = is_float ? mlirF32TypeGet(b.context) : kiln_int_type(&b, 32);
  op = kiln_linalg_generalize(op);
  MlirBlock body = kiln_body(op);
  KilnOpList old = kiln_collect(op, "*");
  for (size_t i = old.count; i-- > 0;)
    if (mlirBlockEqual(mlirOperationGetBlock(old.items[i]), body))
      mlirOperationDestroy(old.items[i]);
  free(old.items);

  b = kiln_builder_at_end(body, b.location);
  MlirValue factors[2];
  for (int i = 0; i < 2; i++) {
    widen_operand(op, i, factor, is_unsigned[i]);
    factors[i] = kiln_resize(&b, mlirBlockGetArgument(body, i), sum,
                             is_unsigned[i] && kiln_type_bits(factor) == 8);
  }
  widen_operand(op, 2, sum, false);
  MlirValue product =
      kiln_binary(&b, is_float ? "arith.mulf" : "arith.muli", factors[0], factors[1]);
  kiln_build(&b, "linalg.yield",
             KILN_VALUES(kiln_binary(&b, is_float ? "arith.addf" : "arith.addi",
                                     mlirBlockGetArgument(body, 2), product)));
}

static void widen_combiner(MlirOperation op) {
  op = kiln_linalg_generalize(op);
  int output = kiln_linalg_input_count(op);
  MlirOperation combiner = kiln_linalg_combiner(op, 0);
  KilnBuilder b = kiln_builder_before(combiner);
  MlirType f32 = mlirF32TypeGet(b.context);
  int term = mlirValueEqual(kiln_operand(combiner, 0), mlirBlockGetArgument(kiln_body(op), output));
  mlirOperationSetOperand(combiner, term,
                          kiln_resize(&b, kiln_operand(combiner, term), f32, false));
  mlirValueSetType(kiln_result(combiner), f32);
  widen_operand(op, output, f32, false);
}

static void widen(MlirOperation op) {
  KilnMatmulType type;
  KilnLayout layout;
  if (!kiln_is_reorderable_reduction(op) || kiln_ukernel_type(op, &type) ||
      !kiln_layout_of(kiln_type_of(kiln_linalg_output(op)), &layout))
    return;
  MlirType sum = element_of(op, kiln_linalg_input_count(op));
  bool is_unsigned[2];
  if (kiln_is_strided_product(op, is_unsigned) && kiln_type_bits(sum) <= 32)
    widen_product(op, is_unsigned);
  else if (mlirTypeIsAFloat(sum) && kiln_type_bits(sum) < 32 &&
           kiln_op_is(kiln_linalg_combiner(op, 0), "arith.addf|arith.mulf"))
    widen_combiner(op);
}

KilnStatus kiln_widen_sums(const KilnPassCall *call) {
  KilnOpList ops = kiln_collect_structured(call->root);
  KILN_EACH (op, ops)
    if (kiln_is_host_code(*op))
      widen(*op);
  free(ops.items);
  return KILN_OK;
}
