#include "passes/cpu_products.h"

#include "ir/nest.h"

static bool has_own_loop(MlirOperation op, int input) {
  for (int loop = 0; loop < kiln_linalg_loop_count(op); loop++)
    if (!kiln_linalg_reduces(op, loop) && !kiln_linalg_uses_loop(op, !input, loop))
      return true;
  return false;
}

bool kiln_is_strided_product(MlirOperation op, bool out_unsigned[2]) {
  if (kiln_linalg_loop_count(op) > KILN_MAX_LOOPS || !kiln_is_reorderable_reduction(op) ||
      !kiln_linalg_is_product_sum(op, out_unsigned))
    return false;
  bool is_convolution = false;
  for (int operand = 0; operand < 3; operand++) {
    KilnLayout layout;
    KilnLinearIndex index;
    MlirType type = kiln_type_of(kiln_operand(op, operand));
    if (!kiln_layout_of(type, &layout) || !kiln_type_bits(kiln_element_type(type)))
      return false;
    for (int dim = 0; dim < layout.rank; dim++)
      if (!kiln_map_linear(kiln_linalg_map(op, operand), dim, &index))
        return false;
    is_convolution |= !mlirAffineMapIsProjectedPermutation(kiln_linalg_map(op, operand));
  }
  for (int loop = 0, operand, dim; loop < kiln_linalg_loop_count(op); loop++)
    if (!kiln_linalg_extent_source(op, loop, &operand, &dim))
      return false;
  return !is_convolution || (has_own_loop(op, 0) && has_own_loop(op, 1));
}

static bool holds(MlirOperation op, int operand, KilnElement element) {
  return mlirTypeEqual(kiln_element_type(kiln_type_of(kiln_operand(op, operand))),
                       kiln_type_for_element(mlirOperationGetContext(op), element));
}

bool kiln_ukernel_type(MlirOperation op, KilnMatmulType *out_type) {
  bool is_unsigned[2];
  if (!kiln_is_strided_product(op, is_unsigned) || is_unsigned[0] != is_unsigned[1])
    return false;
  int reductions = 0;
  for (int loop = 0; loop < kiln_linalg_loop_count(op); loop++)
    reductions += kiln_linalg_reduces(op, loop);
  for (KilnMatmulType type = 0; type < KILN_MATMUL_TYPE_COUNT; type++) {
    const KilnMatmulTypeInfo *info = kiln_matmul_type_info(type);
    // Several reduction loops may take several calls, and each would round an f16 result.
    if (holds(op, 0, info->lhs) && holds(op, 1, info->rhs) && holds(op, 2, info->result) &&
        kiln_element_info(info->lhs)->is_unsigned == is_unsigned[0] &&
        (info->result != KILN_F16 || reductions == 1)) {
      *out_type = type;
      return true;
    }
  }
  return false;
}
