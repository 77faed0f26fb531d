#include "ir/retype.h"

typedef MlirType Map(MlirType type);

static void retype_value(MlirValue value, Map *map) {
  mlirValueSetType(value, map(kiln_type_of(value)));
}

static void retype_function(MlirOperation function, Map *map) {
  MlirType old = mlirTypeAttrGetValue(kiln_attr(function, "function_type"));
  intptr_t inputs = mlirFunctionTypeGetNumInputs(old), results = mlirFunctionTypeGetNumResults(old);
  MlirType *types = KILN_NEW(MlirType, inputs + results);
  for (intptr_t i = 0; i < inputs + results; i++)
    types[i] = map(i < inputs ? mlirFunctionTypeGetInput(old, i)
                              : mlirFunctionTypeGetResult(old, i - inputs));
  kiln_set_attr(function, "function_type",
                mlirTypeAttrGet(mlirFunctionTypeGet(mlirTypeGetContext(old), inputs, types, results,
                                                    types + inputs)));
  free(types);
}

static bool is_idle_cast(MlirOperation op) {
  return kiln_op_is(op, "memref.memory_space_cast|builtin.unrealized_conversion_cast") &&
         mlirOperationGetNumOperands(op) == 1 && mlirOperationGetNumResults(op) == 1 &&
         mlirTypeEqual(kiln_type_of(kiln_operand(op, 0)), kiln_type_of(kiln_result(op)));
}

static void retype_op(MlirOperation op, Map *map) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    retype_value(mlirOperationGetResult(op, i), map);
  for (intptr_t region = 0; region < mlirOperationGetNumRegions(op); region++)
    for (MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region)); block.ptr;
         block = mlirBlockGetNextInRegion(block))
      for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++)
        retype_value(mlirBlockGetArgument(block, i), map);
  if (kiln_op_is(op, "func.func|gpu.func"))
    retype_function(op, map);
  else if (kiln_op_is(op, "memref.global"))
    kiln_set_attr(op, "type", mlirTypeAttrGet(map(mlirTypeAttrGetValue(kiln_attr(op, "type")))));
  else if (is_idle_cast(op))
    kiln_replace(op, kiln_operand(op, 0));
}

void kiln_retype(MlirOperation root, Map *map) {
  KilnOpList ops = kiln_collect(root, "*");
  KILN_EACH (op, ops)
    retype_op(*op, map);
  free(ops.items);
}

static int64_t *create_sizes(MlirType type) {
  int64_t *sizes = KILN_NEW(int64_t, mlirShapedTypeGetRank(type));
  for (intptr_t dim = 0; dim < mlirShapedTypeGetRank(type); dim++)
    sizes[dim] = mlirShapedTypeGetDimSize(type, dim);
  return sizes;
}

MlirType kiln_memref_like(MlirType type, MlirType element, MlirAttribute space) {
  int64_t *sizes = create_sizes(type);
  type = mlirMemRefTypeGet(element, mlirShapedTypeGetRank(type), sizes,
                           mlirMemRefTypeGetLayout(type), space);
  free(sizes);
  return type;
}

MlirType kiln_type_with_element(MlirType type, MlirType element) {
  if (!mlirTypeIsAShaped(type))
    return element;
  if (!mlirShapedTypeHasRank(type))
    return mlirUnrankedTensorTypeGet(element);
  int64_t *sizes = create_sizes(type);
  intptr_t rank = mlirShapedTypeGetRank(type);
  type = mlirTypeIsAVector(type)
             ? mlirVectorTypeGet(rank, sizes, element)
             : mlirRankedTensorTypeGet(rank, sizes, element, mlirRankedTensorTypeGetEncoding(type));
  free(sizes);
  return type;
}

MlirType kiln_signless_type(MlirType type) {
  if (mlirTypeIsAInteger(type))
    return mlirIntegerTypeGet(mlirTypeGetContext(type), mlirIntegerTypeGetWidth(type));
  if (!mlirTypeIsAMemRef(type) && !mlirTypeIsAVector(type))
    return type;
  MlirType element = kiln_signless_type(kiln_element_type(type));
  if (mlirTypeEqual(element, kiln_element_type(type)))
    return type;
  if (mlirTypeIsAMemRef(type))
    return kiln_memref_like(type, element, mlirMemRefTypeGetMemorySpace(type));
  return kiln_type_with_element(type, element);
}
