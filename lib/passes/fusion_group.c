#include "passes/fusion_group.h"

#include "passes/passes.h"

// The group runs where its last op stood, so only such ops may lie between its members.
static bool is_transparent(MlirOperation op) {
  return kiln_op_is_view(op) || (op.ptr && kiln_has_attr(op, KILN_FAILS)) ||
         kiln_op_is(op, "memref.alloc|memref.dim|memref.get_global|arith.*|"
                        "affine.apply|affine.min|affine.max|index.*");
}

// The C API steps only forwards, so the op before the root is found among the output's users.
static MlirOperation next_effect(MlirOperation op) {
  do
    op = mlirOperationGetNextInBlock(op);
  while (is_transparent(op));
  return op;
}

// Whether `op` is elementwise, and can share a kernel with `root`.
static bool can_join(MlirOperation op, MlirOperation root) {
  bool is_unsigned[2];
  // Tiling a product would make a linalg.index count from its tile, or fold it away.
  if (!kiln_is_structured(op) ||
      (kiln_find(op, "linalg.index").ptr && kiln_linalg_is_product_sum(root, is_unsigned)))
    return false;
  int output = kiln_linalg_input_count(op);
  if (mlirOperationGetNumOperands(op) != output + 1 ||
      !mlirAffineMapIsPermutation(kiln_linalg_map(op, output)))
    return false;
  for (int input = 0; input < output; input++)
    if (!kiln_linalg_covers(op, input))
      return false;
  return kiln_linalg_effect(op) == KILN_BODY_PURE;
}

static MlirOperation find_init(MlirOperation root, MlirValue output) {
  KILN_EACH_USE (use, output) {
    MlirOperation op = mlirOpOperandGetOwner(use);
    int operand = (int)mlirOpOperandGetOperandNumber(use);
    if (next_effect(op).ptr != root.ptr)
      continue;
    if (kiln_op_is(op, "memref.copy") && operand == 1 &&
        mlirTypeIsAMemRef(kiln_type_of(kiln_operand(op, 0)))) {
      KilnBuilder b = kiln_builder_before(op);
      MlirOperation copy = kiln_build_copy(&b, kiln_operand(op, 0), output);
      mlirOperationDestroy(op);
      return copy;
    }
    if (can_join(op, root) && operand == kiln_linalg_input_count(op) &&
        !kiln_linalg_reads(op, operand))
      return op;
  }
  return (MlirOperation){nullptr};
}

// Whether the op reads `value` at the element that it is computing, and nowhere else.
static bool reads_in_step(MlirOperation op, MlirValue value) {
  MlirAffineMap first = {nullptr};
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++) {
    if (!mlirValueEqual(kiln_operand(op, i), value))
      continue;
    MlirAffineMap map = kiln_linalg_map(op, i);
    if (!mlirAffineMapIsPermutation(map) || (first.ptr && !mlirAffineMapEqual(first, map)))
      return false;
    first = map;
  }
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
    if (mlirValueEqual(kiln_operand(op, i), value) && kiln_linalg_reads(op, i))
      return true;
  return false;
}

static bool is_private_to(MlirValue value, const KilnFusionGroup *group, MlirOperation epilogue) {
  if (!kiln_op_is(kiln_definer(value), "memref.alloc"))
    return false;
  KILN_EACH_USE (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (user.ptr != group->init.ptr && user.ptr != group->root.ptr && user.ptr != epilogue.ptr &&
        !kiln_op_is(user, "memref.dealloc"))
      return false;
  }
  return true;
}

// A kernel's inputs are as they were before it, so a later op's must not be what an earlier wrote.
static bool inputs_avoid(MlirOperation op, MlirValue output, bool allow_same) {
  for (int i = 0; i < kiln_linalg_input_count(op); i++) {
    MlirValue input = kiln_operand(op, i);
    if (mlirValueEqual(input, output) ? !allow_same
                                      : allow_same && kiln_type_is_memref(kiln_type_of(input)) &&
                                            !kiln_memrefs_are_distinct(input, output))
      return false;
  }
  return true;
}

KilnFusionGroup kiln_find_fusion_group(MlirOperation root) {
  KilnFusionGroup group = {.root = root};
  MlirValue output = kiln_linalg_output(root);
  if (!kiln_is_reorderable_reduction(root) || !inputs_avoid(root, output, false))
    return group;
  group.init = find_init(root, output);
  MlirOperation next = next_effect(root);
  if (!group.init.ptr || !inputs_avoid(group.init, output, false) || !can_join(next, root) ||
      !reads_in_step(next, output))
    return group;
  bool in_place = mlirValueEqual(kiln_linalg_output(next), output);
  group.passes_through_temporary = !in_place && is_private_to(output, &group, next);
  if (group.passes_through_temporary || (in_place && inputs_avoid(next, output, true)))
    group.epilogue = next;
  return group;
}
