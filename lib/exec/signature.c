#include "exec/exec.h"

#include "ir/memref.h"

#include <mlir-c/Dialect/LLVM.h>

static KilnStatus read_parameter(MlirOperation function, MlirType type, KilnParameter *parameter) {
  MlirType laid_out = type;
  KilnLayout layout = {};
  if (mlirTypeIsARankedTensor(type) && mlirShapedTypeGetRank(type) <= KILN_MAX_RANK) {
    parameter->kind = KILN_TENSOR;
    for (layout.rank = 0; layout.rank < mlirShapedTypeGetRank(type); layout.rank++)
      layout.sizes[layout.rank] = mlirShapedTypeGetDimSize(type, layout.rank);
    laid_out = mlirMemRefTypeContiguousGet(mlirF32TypeGet(mlirTypeGetContext(type)), layout.rank,
                                           layout.sizes, mlirAttributeGetNull());
  } else if (mlirTypeIsAMemRef(type)) {
    parameter->kind = KILN_MEMREF;
  }
  bool is_array = kiln_layout_of(laid_out, &layout);
  if (!kiln_element_for_type(is_array ? kiln_element_type(type) : type, &parameter->element))
    return kiln_type_error(function,
                           "an entry function takes and returns integers, floats, and ranked "
                           "tensors and memrefs of them, not",
                           type);
  parameter->rank = layout.rank;
  parameter->offset = layout.offset;
  memcpy(parameter->sizes, layout.sizes, sizeof layout.sizes);
  memcpy(parameter->strides, layout.strides, sizeof layout.strides);
  return KILN_OK;
}

KilnStatus kiln_signature_read(MlirOperation function, KilnSignature *out_signature) {
  MlirType type = mlirTypeAttrGetValue(kiln_attr(function, "function_type"));
  bool is_llvm = kiln_op_is(function, "llvm.func");
  int arguments = (int)mlirBlockGetNumArguments(kiln_body(function));
  int results = is_llvm ? !mlirTypeEqual(mlirLLVMFunctionTypeGetReturnType(type),
                                         mlirLLVMVoidTypeGet(mlirTypeGetContext(type)))
                        : (int)mlirFunctionTypeGetNumResults(type);
  *out_signature = (KilnSignature){arguments, results, KILN_NEW(KilnParameter, arguments),
                                   KILN_NEW(KilnParameter, results)};
  for (int i = 0; i < arguments; i++)
    KILN_TRY(read_parameter(function, kiln_type_of(mlirBlockGetArgument(kiln_body(function), i)),
                            &out_signature->arguments[i]));
  for (int i = 0; i < results; i++)
    KILN_TRY(read_parameter(function,
                            is_llvm ? mlirLLVMFunctionTypeGetReturnType(type)
                                    : mlirFunctionTypeGetResult(type, i),
                            &out_signature->results[i]));
  return KILN_OK;
}

void kiln_signature_destroy(KilnSignature *signature) {
  free(signature->arguments);
  free(signature->results);
}
