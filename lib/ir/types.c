#include "ir/ir.h"

#include "support/integers.h"

MlirType kiln_element_type(MlirType type) {
  return mlirTypeIsAShaped(type) ? mlirShapedTypeGetElementType(type) : type;
}

int kiln_type_bits(MlirType type) {
  if (mlirTypeIsAInteger(type))
    return (int)mlirIntegerTypeGetWidth(type);
  if (mlirTypeIsAFloat(type))
    return (int)mlirFloatTypeGetWidth(type);
  return mlirTypeIsAIndex(type) ? 64 : 0;
}

// LLVM pads integers, and the last dimension of vectors, to a power of two.
int64_t kiln_type_bytes(MlirType type) {
  if (!mlirTypeIsAVector(type))
    return kiln_type_bits(type) ? kiln_next_power_of_two(kiln_ceil_div(kiln_type_bits(type), 8))
                                : 0;
  int64_t rank = mlirShapedTypeGetRank(type);
  int64_t last = rank ? mlirShapedTypeGetDimSize(type, rank - 1) : 1;
  return kiln_shape_count(type) / last * kiln_next_power_of_two(last) *
         kiln_type_bytes(kiln_element_type(type));
}

int64_t kiln_shape_count(MlirType shaped) {
  int64_t count = 1;
  for (intptr_t dim = 0; dim < mlirShapedTypeGetRank(shaped); dim++)
    count *= mlirShapedTypeGetDimSize(shaped, dim);
  return count;
}

bool kiln_type_is_memref(MlirType type) {
  return mlirTypeIsAMemRef(type) || mlirTypeIsAUnrankedMemRef(type);
}

MlirType kiln_type_for_element(MlirContext context, KilnElement element) {
  switch (element) {
  case KILN_F16:
    return mlirF16TypeGet(context);
  case KILN_BF16:
    return mlirBF16TypeGet(context);
  case KILN_F32:
    return mlirF32TypeGet(context);
  case KILN_F64:
    return mlirF64TypeGet(context);
  default:
    return mlirIntegerTypeGet(context, element == KILN_I1 ? 1 : 8 * kiln_element_bytes(element));
  }
}

bool kiln_element_for_type(MlirType type, KilnElement *out_element) {
  MlirContext context = mlirTypeGetContext(type);
  bool is_integer = mlirTypeIsAInteger(type) || mlirTypeIsAIndex(type);
  bool is_unsigned = mlirTypeIsAInteger(type) && mlirIntegerTypeIsUnsigned(type);
  MlirType signless = is_integer ? mlirIntegerTypeGet(context, kiln_type_bits(type)) : type;
  for (KilnElement element = 0; element < KILN_ELEMENT_COUNT; element++) {
    if (mlirTypeEqual(kiln_type_for_element(context, element), signless) &&
        (element == KILN_I1 || kiln_element_info(element)->is_unsigned == is_unsigned)) {
      *out_element = element;
      return true;
    }
  }
  return false;
}
