#include "matmul/build.h"

#include "ir/arith.h"
#include "ir/function.h"
#include "ir/linalg.h"
#include "ir/memref.h"

#include <mlir-c/Dialect/Linalg.h>

static MlirType array_type(KilnBuilder *b, const KilnMatmul *matmul, int array) {
  int64_t sizes[3];
  int rank = kiln_matmul_shape(matmul, array, sizes);
  for (int dim = 0; matmul->dynamic && dim < rank; dim++)
    sizes[dim] = KILN_DYNAMIC;
  return mlirMemRefTypeContiguousGet(
      kiln_type_for_element(b->context, kiln_matmul_element(matmul, array)), rank, sizes,
      mlirAttributeGetNull());
}

static MlirType element_of(MlirValue memref) {
  return kiln_element_type(kiln_type_of(memref));
}

static KilnBuilder open_body(KilnBuilder *b, MlirOperation op, MlirValue out_arguments[3]) {
  MlirType types[3];
  for (int i = 0; i < 3; i++)
    types[i] = element_of(kiln_operand(op, i));
  MlirBlock block = kiln_add_block(op, 0, (KilnTypes){types, 3});
  for (int i = 0; i < 3; i++)
    out_arguments[i] = mlirBlockGetArgument(block, i);
  return kiln_builder_at_end(block, b->location);
}

static void build_product(KilnBuilder *b, const KilnMatmul *matmul, MlirValue lhs, MlirValue rhs,
                          MlirValue result) {
  const char *batch = matmul->batch ? "b, " : "";
  MlirAttribute maps = kiln_parse_attr(b,
                                       "[affine_map<(%sm, n, k) -> (%s%s)>, affine_map<(%sm, n, k) "
                                       "-> (%s%s)>, affine_map<(%sm, n, k) -> (%s%s)>]",
                                       batch, batch, matmul->transpose_a ? "k, m" : "m, k", batch,
                                       batch, matmul->transpose_b ? "n, k" : "k, n", batch, batch,
                                       matmul->transpose_c ? "n, m" : "m, n");
  bool is_unsigned = kiln_element_info(kiln_matmul_element(matmul, KILN_MATMUL_A))->is_unsigned;
  const char *name = matmul->transpose_c ? "linalg.contract"
                     : matmul->batch     ? "linalg.batch_matmul"
                                         : "linalg.matmul";
  MlirOperation op =
      kiln_build(b, name, KILN_VALUES(lhs, rhs, result),
                 .attrs = KILN_ATTRS(
                     KILN_SEGMENTS(b, 2, 1), {"indexing_maps", maps},
                     {"cast", is_unsigned ? kiln_parse_attr(b, "#linalg.type_fn<cast_unsigned>")
                                          : mlirAttributeGetNull()}),
                 .regions = 1);
  MlirValue in[3];
  KilnBuilder body = open_body(b, op, in);
  MlirType type = element_of(result);
  bool is_float = mlirTypeIsAFloat(type);
  MlirValue x = kiln_resize(&body, in[0], type, is_unsigned),
            y = kiln_resize(&body, in[1], type, is_unsigned);
  MlirValue product = kiln_binary(&body, is_float ? "arith.mulf" : "arith.muli", x, y);
  kiln_build(
      &body, "linalg.yield",
      KILN_VALUES(kiln_binary(&body, is_float ? "arith.addf" : "arith.addi", in[2], product)));
}

static void build_bias_relu(KilnBuilder *b, const KilnMatmul *matmul, MlirValue product,
                            MlirValue bias, MlirValue result) {
  intptr_t rank = mlirShapedTypeGetRank(kiln_type_of(result)),
           column = rank - 1 - matmul->transpose_c;
  MlirAffineMap identity = mlirAffineMapMultiDimIdentityGet(b->context, rank);
  MlirOperation op = kiln_build_generic(
      b, KILN_VALUES(product, bias, result), 2,
      (MlirAffineMap[]){identity, mlirAffineMapGetSubMap(identity, 1, &column), identity});
  MlirValue in[3];
  KilnBuilder body = open_body(b, op, in);
  bool is_float = mlirTypeIsAFloat(element_of(result));
  MlirValue biased = kiln_binary(&body, is_float ? "arith.addf" : "arith.addi", in[0], in[1]);
  kiln_build(&body, "linalg.yield",
             KILN_VALUES(kiln_binary(&body, is_float ? "arith.maximumf" : "arith.maxsi", biased,
                                     kiln_number(&body, element_of(result), 0))));
}

MlirOperation kiln_matmul_build(MlirContext context, const KilnMatmul *matmul) {
  MlirLocation location = mlirLocationFileLineColGet(context, kiln_string("<matmul>"), 1, 1);
  MlirOperation module = mlirModuleGetOperation(mlirModuleCreateEmpty(location));
  KilnBuilder b = kiln_builder_at_end(kiln_body(module), location);
  MlirType types[KILN_MATMUL_ARRAYS];
  MlirValue arrays[KILN_MATMUL_ARRAYS] = {};
  int count = 3 + matmul->bias_relu;
  for (int i = 0; i < count; i++)
    types[i] = array_type(&b, matmul, i);
  MlirOperation function =
      kiln_build_function(&b, "matmul", (KilnTypes){types, (size_t)count}, (KilnTypes){}, false);
  b = kiln_builder_at_end(kiln_body(function), location);
  for (int i = 0; i < count; i++)
    arrays[i] = mlirBlockGetArgument(b.block, i);

  MlirValue result = arrays[KILN_MATMUL_C],
            product =
                matmul->bias_relu ? kiln_build_alloc_like(&b, result, element_of(result)) : result;
  if (!matmul->accumulate)
    mlirLinalgFillBuiltinNamedOpRegion(
        kiln_build(&b, "linalg.fill", KILN_VALUES(kiln_number(&b, element_of(result), 0), product),
                   .attrs = KILN_ATTRS(KILN_SEGMENTS(&b, 1, 1)), .regions = 1));
  else if (matmul->bias_relu)
    kiln_build_copy(&b, result, product);
  build_product(&b, matmul, arrays[KILN_MATMUL_A], arrays[KILN_MATMUL_B], product);
  if (matmul->bias_relu) {
    build_bias_relu(&b, matmul, product, arrays[KILN_MATMUL_BIAS], result);
    kiln_build(&b, "memref.dealloc", {&product, 1});
  }
  kiln_build(&b, "func.return", .regions = 0);
  return module;
}
