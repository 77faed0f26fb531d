#include "passes/kernel_interface.h"

enum { KERNEL_OPERANDS_SEGMENT = 11 };

MlirOperation kiln_launched_kernel(MlirSymbolTable symbols, MlirOperation launch) {
  MlirAttribute name = kiln_attr(launch, "kernel");
  MlirOperation module = mlirSymbolTableLookup(symbols, mlirSymbolRefAttrGetRootReference(name));
  return kiln_op_is(module, "gpu.module") ? kiln_lookup(module, kiln_attr_text(name))
                                          : (MlirOperation){nullptr};
}

int kiln_dimension_of(MlirOperation query) {
  MlirAttribute dimension = kiln_attr(query, "dimension");
  return kiln_attr_mentions(dimension, " y") + 2 * kiln_attr_mentions(dimension, " z");
}

intptr_t kiln_kernel_argument_count(MlirOperation kernel) {
  return mlirFunctionTypeGetNumInputs(mlirTypeAttrGetValue(kiln_attr(kernel, "function_type")));
}

MlirValue kiln_kernel_add_argument(MlirOperation kernel, MlirType type) {
  intptr_t count = kiln_kernel_argument_count(kernel);
  MlirValue argument =
      mlirBlockInsertArgument(kiln_body(kernel), count, type, mlirOperationGetLocation(kernel));
  MlirType *types = KILN_NEW(MlirType, count + 1);
  for (intptr_t i = 0; i <= count; i++)
    types[i] = kiln_type_of(mlirBlockGetArgument(kiln_body(kernel), i));
  kiln_set_attr(
      kernel, "function_type",
      mlirTypeAttrGet(mlirFunctionTypeGet(mlirTypeGetContext(type), count + 1, types, 0, nullptr)));
  kiln_remove_attr(kernel, "arg_attrs");
  free(types);
  return argument;
}

void kiln_launch_add_argument(MlirOperation launch, MlirValue value) {
  KilnValueList operands = {};
  for (intptr_t i = 0; i < kiln_segment_start(launch, KERNEL_OPERANDS_SEGMENT + 1); i++)
    KILN_APPEND(operands, kiln_operand(launch, i));
  KILN_APPEND(operands, value);
  int32_t segments[KERNEL_OPERANDS_SEGMENT + 2] = {};
  for (int i = 0; i <= KERNEL_OPERANDS_SEGMENT; i++)
    segments[i] = (int32_t)kiln_segment_size(launch, i) + (i == KERNEL_OPERANDS_SEGMENT);
  mlirOperationSetOperands(launch, (intptr_t)operands.count, operands.items);
  kiln_set_attr(
      launch, "operandSegmentSizes",
      mlirDenseI32ArrayGet(mlirOperationGetContext(launch), KILN_COUNT(segments), segments));
  free(operands.items);
}

int kiln_argument_words(MlirType type) {
  KilnLayout layout;
  if (mlirTypeIsAVector(type))
    return (int)kiln_shape_count(type) * kiln_argument_words(kiln_element_type(type));
  if (!kiln_layout_of(type, &layout))
    return kiln_type_bits(type) > 32 ? 2 : 1;
  int words = layout.offset == KILN_DYNAMIC;
  for (int dim = 0; dim < layout.rank; dim++)
    words += (layout.sizes[dim] == KILN_DYNAMIC) + (layout.strides[dim] == KILN_DYNAMIC);
  return words;
}

int kiln_kernel_constant_count(MlirOperation kernel) {
  int words = kiln_has_attr(kernel, KILN_SPLITS_GRID) ? KILN_GRID_OFFSET_WORDS : 0;
  for (intptr_t i = 0; i < kiln_kernel_argument_count(kernel); i++)
    words += kiln_argument_words(kiln_type_of(mlirBlockGetArgument(kiln_body(kernel), i)));
  return words;
}

KilnAccess kiln_use_access(MlirOperation user, intptr_t operand) {
  if (kiln_op_is(user, "memref.dim|memref.rank|memref.dealloc") ||
      kiln_has_attr(user, KILN_ADDRESS_ONLY) || (kiln_op_is_view(user) && operand == 0))
    return 0;
  if (kiln_op_is(user,
                 "memref.load|affine.load|affine.vector_load|vector.load|vector.transfer_read|"
                 "vector.maskedload|vector.gather|gpu.subgroup_mma_load_matrix|memref.reshape") ||
      (kiln_op_is(user, "memref.copy") && operand == 0))
    return KILN_ACCESS_READ;
  return KILN_ACCESS_READ | KILN_ACCESS_WRITE;
}

KilnAccess kiln_memref_access(MlirValue memref) {
  KilnAccess access = 0;
  KILN_EACH_USE (use, memref) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    access |= kiln_use_access(user, mlirOpOperandGetOperandNumber(use));
    if (kiln_op_is_view(user))
      access |= kiln_memref_access(kiln_result(user));
  }
  return access;
}
