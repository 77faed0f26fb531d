#include "ir/linalg.h"

#include "ir/arith.h"

#include <math.h>
#include <mlir-c/AffineExpr.h>
#include <mlir-c/Dialect/Linalg.h>

bool kiln_is_structured(MlirOperation op) {
  return kiln_op_is(op, "linalg.*") && mlirOperationGetNumRegions(op) == 1;
}

KilnOpList kiln_collect_structured(MlirOperation root) {
  KilnOpList ops = kiln_collect(root, "linalg.*");
  size_t kept = 0;
  KILN_EACH (op, ops)
    if (kiln_is_structured(*op))
      ops.items[kept++] = *op;
  ops.count = kept;
  return ops;
}

int kiln_linalg_input_count(MlirOperation op) {
  int count = (int)mlirOperationGetNumOperands(op);
  if (kiln_has_attr(op, "operandSegmentSizes"))
    return (int)kiln_segment_size(op, 0);
  return kiln_op_is(op, "linalg.reduce") ? count / 2 : count - 1;
}

MlirAffineMap kiln_linalg_map(MlirOperation op, int operand) {
  return mlirAffineMapAttrGetValue(
      mlirArrayAttrGetElement(mlirLinalgGetIndexingMapsAttribute(op), operand));
}

int kiln_linalg_loop_count(MlirOperation op) {
  return (int)mlirAffineMapGetNumDims(kiln_linalg_map(op, 0));
}

bool kiln_linalg_uses_loop(MlirOperation op, int operand, int loop) {
  MlirAffineMap map = kiln_linalg_map(op, operand);
  for (intptr_t result = 0; result < mlirAffineMapGetNumResults(map); result++)
    if (mlirAffineExprIsFunctionOfDim(mlirAffineMapGetResult(map, result), loop))
      return true;
  return false;
}

int kiln_map_loop(MlirAffineMap map, int result) {
  MlirAffineExpr expression = mlirAffineMapGetResult(map, result);
  return mlirAffineExprIsADim(expression) ? (int)mlirAffineDimExprGetPosition(expression) : -1;
}

static bool add_linear(MlirAffineExpr expression, int64_t scale, KilnLinearIndex *index) {
  if (mlirAffineExprIsADim(expression)) {
    index->coefficients[mlirAffineDimExprGetPosition(expression)] += scale;
    return true;
  }
  if (mlirAffineExprIsAConstant(expression)) {
    index->constant += scale * mlirAffineConstantExprGetValue(expression);
    return true;
  }
  if (!mlirAffineExprIsABinary(expression))
    return false;
  MlirAffineExpr left = mlirAffineBinaryOpExprGetLHS(expression);
  MlirAffineExpr right = mlirAffineBinaryOpExprGetRHS(expression);
  if (mlirAffineExprIsAAdd(expression))
    return add_linear(left, scale, index) && add_linear(right, scale, index);
  return mlirAffineExprIsAMul(expression) && mlirAffineExprIsAConstant(right) &&
         add_linear(left, scale * mlirAffineConstantExprGetValue(right), index);
}

bool kiln_map_linear(MlirAffineMap map, int result, KilnLinearIndex *out_index) {
  *out_index = (KilnLinearIndex){};
  return add_linear(mlirAffineMapGetResult(map, result), 1, out_index);
}

// An output index such as i + j is shared between iterations too, so only a plain loop is safe.
bool kiln_linalg_reduces(MlirOperation op, int loop) {
  for (int output = kiln_linalg_input_count(op); output < mlirOperationGetNumOperands(op);
       output++) {
    MlirAffineMap map = kiln_linalg_map(op, output);
    bool owns = false;
    for (int result = 0; result < mlirAffineMapGetNumResults(map); result++)
      owns |= kiln_map_loop(map, result) == loop;
    if (!owns)
      return true;
  }
  return false;
}

bool kiln_linalg_is_parallel(MlirOperation op) {
  for (int loop = 0; loop < kiln_linalg_loop_count(op); loop++)
    if (kiln_linalg_reduces(op, loop))
      return false;
  return true;
}

bool kiln_linalg_covers(MlirOperation op, int operand) {
  MlirAffineMap map = kiln_linalg_map(op, operand);
  for (int dim = 0; dim < mlirAffineMapGetNumResults(map); dim++) {
    MlirAffineExpr index = mlirAffineMapGetResult(map, dim);
    bool is_unit = mlirAffineExprIsAConstant(index) && !mlirAffineConstantExprGetValue(index) &&
                   mlirShapedTypeGetDimSize(kiln_type_of(kiln_operand(op, operand)), dim) == 1;
    if (!is_unit && !mlirAffineExprIsADim(index))
      return false;
    for (int earlier = 0; !is_unit && earlier < dim; earlier++)
      if (kiln_map_loop(map, earlier) == kiln_map_loop(map, dim))
        return false;
  }
  return true;
}

bool kiln_linalg_reads(MlirOperation op, int operand) {
  return operand < mlirBlockGetNumArguments(kiln_body(op)) &&
         mlirValueGetFirstUse(mlirBlockGetArgument(kiln_body(op), operand)).ptr;
}

bool kiln_linalg_extent_source(MlirOperation op, int loop, int *out_operand, int *out_dim) {
  for (*out_operand = 0; *out_operand < mlirOperationGetNumOperands(op); ++*out_operand) {
    MlirAffineMap map = kiln_linalg_map(op, *out_operand);
    for (*out_dim = 0; *out_dim < mlirAffineMapGetNumResults(map); ++*out_dim)
      if (kiln_map_loop(map, *out_dim) == loop)
        return true;
  }
  return false;
}

static const struct {
  const char *name;
  enum { NUMBER, ALL_ONES, SIGNED_LEAST, SIGNED_MOST } kind;
  double number;
} combiners[] = {
    {"arith.addf", NUMBER, -0.0},
    {"arith.mulf", NUMBER, 1},
    {"arith.maximumf", NUMBER, -INFINITY},
    {"arith.minimumf", NUMBER, INFINITY},
    {"arith.maxnumf", NUMBER, NAN},
    {"arith.minnumf", NUMBER, NAN},
    {"arith.addi"},
    {"arith.muli", NUMBER, 1},
    {"arith.ori"},
    {"arith.xori"},
    {"arith.maxui"},
    {"arith.andi", ALL_ONES},
    {"arith.minui", ALL_ONES},
    {"arith.maxsi", SIGNED_LEAST},
    {"arith.minsi", SIGNED_MOST},
};

static MlirWalkResult note_effect(MlirOperation op, void *user) {
  KilnBodyEffect *effect = user;
  bool touches = kiln_op_is(op, "gpu.printf|vector.print");
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    touches |= kiln_type_is_memref(kiln_type_of(kiln_operand(op, i)));
  if (touches && *effect != KILN_BODY_WRITES)
    *effect = kiln_op_is(op, "memref.load|memref.dim|affine.load|vector.load") ? KILN_BODY_READS
                                                                               : KILN_BODY_WRITES;
  return MlirWalkResultAdvance;
}

KilnBodyEffect kiln_linalg_effect(MlirOperation op) {
  KilnBodyEffect effect = KILN_BODY_PURE;
  KILN_EACH_OP (inner, kiln_body(op))
    mlirOperationWalk(inner, note_effect, &effect, MlirWalkPreOrder);
  return effect;
}

MlirOperation kiln_linalg_combiner(MlirOperation op, int output) {
  MlirBlock body = kiln_body(op);
  int operand = kiln_linalg_input_count(op) + output;
  MlirValue yielded = kiln_operand(mlirBlockGetTerminator(body), output);
  if (kiln_linalg_reads(op, operand) && kiln_use_count(yielded) == 1) {
    MlirValue old = mlirBlockGetArgument(body, operand);
    MlirOperation user = mlirOpOperandGetOwner(mlirValueGetFirstUse(old));
    for (size_t i = 0; kiln_use_count(old) == 1 && i < KILN_COUNT(combiners); i++)
      if (user.ptr == kiln_definer(yielded).ptr && kiln_op_is(user, combiners[i].name))
        return kiln_linalg_effect(op) == KILN_BODY_WRITES ? (MlirOperation){nullptr} : user;
  }
  return (MlirOperation){nullptr};
}

MlirValue kiln_build_identity(KilnBuilder *b, const char *combiner, MlirType type) {
  size_t i = 0;
  while (i + 1 < KILN_COUNT(combiners) && strcmp(combiners[i].name, combiner) != 0)
    i++;
  int64_t most = (int64_t)(((uint64_t)1 << (kiln_type_bits(type) - 1)) - 1);
  switch (combiners[i].kind) {
  case ALL_ONES:
    return kiln_integer(b, type, -1);
  case SIGNED_LEAST:
    return kiln_integer(b, type, -most - 1);
  case SIGNED_MOST:
    return kiln_integer(b, type, most);
  default:
    return kiln_number(b, type, combiners[i].number);
  }
}

bool kiln_linalg_is_product_sum(MlirOperation op, bool out_unsigned[2]) {
  if (kiln_linalg_input_count(op) != 2 || mlirOperationGetNumOperands(op) != 3)
    return false;
  MlirOperation sum = kiln_linalg_combiner(op, 0);
  if (!kiln_op_is(sum, "arith.addf|arith.addi"))
    return false;
  MlirValue old = mlirBlockGetArgument(kiln_body(op), 2);
  MlirOperation product =
      kiln_definer(kiln_operand(sum, mlirValueEqual(kiln_operand(sum, 0), old)));
  if (!kiln_op_is(product, "arith.mulf|arith.muli"))
    return false;
  int seen = 0;
  for (int side = 0; side < 2; side++) {
    MlirValue factor = kiln_operand(product, side);
    MlirOperation cast = kiln_definer(factor);
    if (kiln_op_is(cast, "arith.extf|arith.extsi|arith.extui"))
      factor = kiln_operand(cast, 0);
    for (int input = 0; input < 2; input++) {
      if (mlirValueEqual(factor, mlirBlockGetArgument(kiln_body(op), input))) {
        seen |= 1 << input;
        out_unsigned[input] = kiln_op_is(cast, "arith.extui");
      }
    }
  }
  return seen == 3;
}

MlirValue kiln_build_loop_index(KilnBuilder *b, int64_t loop) {
  return kiln_result(kiln_build(b, "linalg.index", .results = KILN_TYPES(kiln_index_type(b)),
                                .attrs = KILN_ATTRS({"dim", kiln_int_attr(b, 64, loop)})));
}

static size_t tensor_types(KilnValues operands, int input_count, MlirType *out_types) {
  size_t count = 0;
  for (size_t i = (size_t)input_count; i < operands.count; i++)
    if (mlirTypeIsATensor(kiln_type_of(operands.items[i])))
      out_types[count++] = kiln_type_of(operands.items[i]);
  return count;
}

MlirOperation kiln_build_generic(KilnBuilder *b, KilnValues operands, int input_count,
                                 const MlirAffineMap *maps) {
  MlirAttribute *map_attrs = KILN_NEW(MlirAttribute, operands.count);
  MlirType *results = KILN_NEW(MlirType, operands.count);
  for (size_t i = 0; i < operands.count; i++)
    map_attrs[i] = mlirAffineMapAttrGet(maps[i]);
  MlirOperation op = kiln_build(
      b, "linalg.generic", operands, {results, tensor_types(operands, input_count, results)},
      KILN_ATTRS(
          KILN_SEGMENTS(b, input_count, (int32_t)operands.count - input_count),
          {"indexing_maps", mlirArrayAttrGet(b->context, (intptr_t)operands.count, map_attrs)}),
      .regions = 1);
  int loop_count = (int)mlirAffineMapGetNumDims(maps[0]);
  MlirAttribute *iterators = KILN_NEW(MlirAttribute, loop_count);
  for (int loop = 0; loop < loop_count; loop++)
    iterators[loop] = kiln_parse_attr(b, "#linalg.iterator_type<%s>",
                                      kiln_linalg_reduces(op, loop) ? "reduction" : "parallel");
  kiln_set_attr(op, "iterator_types", mlirArrayAttrGet(b->context, loop_count, iterators));
  free(iterators);
  free(results);
  free(map_attrs);
  return op;
}

MlirOperation kiln_build_copy(KilnBuilder *b, MlirValue source, MlirValue target) {
  MlirType type = kiln_type_of(source), element = kiln_element_type(type);
  MlirAffineMap identity =
      mlirAffineMapMultiDimIdentityGet(b->context, mlirShapedTypeGetRank(type));
  MlirOperation op =
      kiln_build_generic(b, KILN_VALUES(source, target), 1, (MlirAffineMap[]){identity, identity});
  KilnBuilder body =
      kiln_builder_at_end(kiln_add_block(op, 0, KILN_TYPES(element, element)), b->location);
  kiln_build(&body, "linalg.yield", KILN_VALUES(mlirBlockGetArgument(body.block, 0)));
  return op;
}

MlirOperation kiln_linalg_rebuild(KilnBuilder *b, MlirOperation op, const MlirValue *operands) {
  KilnValues values = {operands, (size_t)mlirOperationGetNumOperands(op)};
  MlirType *results = KILN_NEW(MlirType, values.count);
  KilnBuilder located = *b;
  located.location = mlirOperationGetLocation(op);
  MlirOperation copy = kiln_build_like(
      &located, op, values,
      (KilnTypes){results, tensor_types(values, kiln_linalg_input_count(op), results)});
  free(results);
  MlirOperation donor = mlirOperationClone(op);
  mlirRegionTakeBody(mlirOperationGetRegion(copy, 0), mlirOperationGetRegion(donor, 0));
  mlirOperationDestroy(donor);
  return copy;
}

// Replaces the op by a generic whose last `repeated` operands are inputs first, and then outputs.
static MlirOperation replace_by_generic(MlirOperation op, int repeated) {
  size_t own = (size_t)mlirOperationGetNumOperands(op), count = own + (size_t)repeated;
  MlirValue *operands = KILN_NEW(MlirValue, count);
  MlirAffineMap *maps = KILN_NEW(MlirAffineMap, count);
  for (size_t i = 0; i < count; i++) {
    int source = (int)i - (i < own ? 0 : repeated);
    operands[i] = kiln_operand(op, source);
    maps[i] = kiln_linalg_map(op, source);
  }
  KilnBuilder b = kiln_builder_before(op);
  MlirOperation generic = kiln_build_generic(&b, (KilnValues){operands, count},
                                             kiln_linalg_input_count(op) + repeated, maps);
  mlirRegionTakeBody(mlirOperationGetRegion(generic, 0), mlirOperationGetRegion(op, 0));
  for (size_t i = (size_t)mlirBlockGetNumArguments(kiln_body(generic)); i < count; i++)
    mlirBlockAddArgument(kiln_body(generic), kiln_element_type(kiln_type_of(operands[i])),
                         b.location);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, i),
                                  mlirOperationGetResult(generic, i));
  mlirOperationDestroy(op);
  free(operands);
  free(maps);
  return generic;
}

MlirOperation kiln_linalg_generalize(MlirOperation op) {
  return kiln_op_is(op, "linalg.generic") ? op : replace_by_generic(op, 0);
}

MlirOperation kiln_linalg_read_through_inputs(MlirOperation op) {
  return replace_by_generic(op, (int)mlirOperationGetNumOperands(op) - kiln_linalg_input_count(op));
}
