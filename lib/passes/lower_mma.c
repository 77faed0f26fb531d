// kiln-lower-mma: turns gpu.subgroup_mma ops into cooperative-matrix ops. Upstream's conversion
// drops the operands' signedness, so that it multiplies every i8 as unsigned.
//
//   gpu.subgroup_mma_compute %a, %b, %c  ->  spirv.KHR.CooperativeMatrixMulAdd %a, %b, %c,
//   <ASigned|...>
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/spirv.h"
#include "support/map.h"

typedef struct {
  int rows, columns;
  MlirType element; // Signless.
  bool is_unsigned;
  char use; // 'A', 'B' or 'C'.
} Matrix;

typedef struct {
  const KilnDeviceInfo *device;
  KilnMap by_value; // What each retyped value was.
} Lowering;

// C can read this type only as text: !gpu.mma_matrix<16x16xf16, "AOp">.
static bool read_matrix(MlirType type, Matrix *out_matrix) {
  static const char prefix[] = "!gpu.mma_matrix<";
  char *text = kiln_type_text(type), *rest = text + strlen(prefix);
  bool is_matrix = strncmp(text, prefix, strlen(prefix)) == 0;
  if (is_matrix) {
    out_matrix->rows = (int)strtol(rest, &rest, 10);
    out_matrix->columns = (int)strtol(rest + 1, &rest, 10);
    out_matrix->is_unsigned = rest[1] == 'u';
    rest += 1 + (rest[1] == 'u' || rest[1] == 's');
    out_matrix->element = mlirTypeParseGet(mlirTypeGetContext(type),
                                           mlirStringRefCreateFromCString(strsep(&rest, ",")));
    out_matrix->use = rest[2];
  }
  free(text);
  return is_matrix;
}

int64_t kiln_matrix_reach(MlirOperation op) {
  Matrix matrix = {};
  read_matrix(kiln_type_of(mlirOperationGetNumResults(op) ? kiln_result(op) : kiln_operand(op, 0)),
              &matrix);
  bool by_column = kiln_has_attr(op, "transpose");
  int64_t stride = (uint32_t)mlirIntegerAttrGetValueInt(kiln_attr(op, "leadDimension"));
  return ((by_column ? matrix.columns : matrix.rows) - 1) * stride +
         (by_column ? matrix.rows : matrix.columns);
}

static KilnStatus note_reach(MlirOperation op, void *) {
  KilnBuilder b = kiln_builder_before(op);
  kiln_set_attr(op, KILN_REACH, kiln_int_attr(&b, 64, kiln_matrix_reach(op)));
  return KILN_OK;
}

static void retype(Lowering *lowering, KilnBuilder *b, MlirValue value) {
  Matrix matrix;
  if (!read_matrix(kiln_type_of(value), &matrix))
    return;
  kiln_map_set(&lowering->by_value, value.ptr, memcpy(KILN_NEW(Matrix, 1), &matrix, sizeof matrix));
  mlirValueSetType(value, kiln_matrix_type(b, matrix.rows, matrix.columns, matrix.element,
                                           matrix.use == 'A'   ? "MatrixA"
                                           : matrix.use == 'B' ? "MatrixB"
                                                               : "MatrixAcc"));
}

static KilnStatus retype_op(MlirOperation op, void *lowering) {
  KilnBuilder b = kiln_builder_before(op);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    retype(lowering, &b, mlirOperationGetResult(op, i));
  for (intptr_t region = 0; region < mlirOperationGetNumRegions(op); region++) {
    MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
    for (intptr_t i = 0; block.ptr && i < mlirBlockGetNumArguments(block); i++)
      retype(lowering, &b, mlirBlockGetArgument(block, i));
  }
  return KILN_OK;
}

static void lower_transfer(KilnBuilder *b, MlirOperation op, bool is_store) {
  KilnValueList indices = {};
  for (intptr_t i = is_store + 1; i < mlirOperationGetNumOperands(op); i++)
    KILN_APPEND(indices, kiln_operand(op, i));
  MlirValue pointer = kiln_build_pointer(b, kiln_operand(op, is_store), KILN_LIST_VALUES(indices));
  free(indices.items);
  MlirValue stride = kiln_integer(b, kiln_int_type(b, 32),
                                  mlirIntegerAttrGetValueInt(kiln_attr(op, "leadDimension")));
  KilnAttr attrs[] = {
      {KILN_REACH, kiln_attr(op, KILN_REACH)},
      {"matrix_layout",
       kiln_parse_attr(b, "#spirv.coop_matrix_layout_khr<%s>",
                       kiln_has_attr(op, "transpose") ? "ColumnMajor" : "RowMajor")}};
  if (is_store) {
    kiln_build(b, "spirv.KHR.CooperativeMatrixStore",
               KILN_VALUES(pointer, kiln_operand(op, 0), stride), .attrs = {attrs, 2});
    mlirOperationDestroy(op);
  } else {
    kiln_replace(op, kiln_result(kiln_build(
                         b, "spirv.KHR.CooperativeMatrixLoad", KILN_VALUES(pointer, stride),
                         KILN_TYPES(kiln_type_of(kiln_result(op))), {attrs, 2})));
  }
}

static KilnStatus check_shape(const KilnDeviceInfo *device, const Matrix *a, const Matrix *c) {
  MlirContext context = mlirTypeGetContext(a->element);
  for (const KilnMatrixShape *shape = device->shapes; shape < device->shapes + device->shape_count;
       shape++)
    if (shape->m == c->rows && shape->n == c->columns && shape->k == a->columns &&
        mlirTypeEqual(kiln_type_for_element(context, shape->input), a->element) &&
        mlirTypeEqual(kiln_type_for_element(context, shape->accumulator), c->element))
      return KILN_OK;
  return kiln_error(
      "'%s' has no %dx%dx%d cooperative matrix of these types; see kiln-run --list-devices",
      device->name, c->rows, c->columns, a->columns);
}

static KilnStatus lower_compute(const Lowering *lowering, KilnBuilder *b, MlirOperation op) {
  const Matrix *a = kiln_map_get(&lowering->by_value, kiln_operand(op, 0).ptr);
  const Matrix *c = kiln_map_get(&lowering->by_value, kiln_operand(op, 2).ptr);
  KILN_TRY(kiln_op_locate(op, check_shape(lowering->device, a, c)));
  kiln_replace(op, kiln_build_matrix_multiply_add(
                       b, kiln_operand(op, 0), kiln_operand(op, 1), kiln_operand(op, 2),
                       mlirTypeIsAInteger(a->element) && !a->is_unsigned));
  return KILN_OK;
}

static MlirValue copy_to_variable(KilnBuilder *b, MlirValue matrix) {
  MlirValue variable = kiln_result(kiln_build(
      b, "spirv.Variable",
      .results = KILN_TYPES(kiln_pointer_type(b, kiln_type_of(matrix), "Function")),
      .attrs =
          KILN_ATTRS({"storage_class", kiln_parse_attr(b, "#spirv.storage_class<Function>")})));
  kiln_build(b, "spirv.Store", KILN_VALUES(variable, matrix));
  return variable;
}

// No instruction does these on whole matrices, so each lane goes through its own share. Only the
// driver knows how large that is: some give an element to several lanes.
static void lower_extremum(const Lowering *lowering, KilnBuilder *b, MlirOperation op,
                           const char *name) {
  const Matrix *matrix = kiln_map_get(&lowering->by_value, kiln_result(op).ptr);
  MlirType type = kiln_type_of(kiln_result(op)), word = kiln_int_type(b, 32);
  MlirValue variables[2], pointers[2], elements[2];
  for (int i = 0; i < 2; i++)
    variables[i] = copy_to_variable(b, kiln_operand(op, i));
  MlirValue length = kiln_result(
      kiln_build(b, "spirv.KHR.CooperativeMatrixLength", .results = {&word, 1},
                 .attrs = KILN_ATTRS({"cooperative_matrix_type", mlirTypeAttrGet(type)})));
  MlirValue index =
      kiln_begin_for(b, kiln_integer(b, word, 0), length, kiln_integer(b, word, 1), nullptr, 0);
  for (int i = 0; i < 2; i++) {
    pointers[i] =
        kiln_value(b, "spirv.AccessChain", kiln_pointer_type(b, matrix->element, "Function"),
                   variables[i], index);
    elements[i] = kiln_value(b, "spirv.Load", matrix->element, pointers[i]);
  }
  kiln_build(b, "spirv.Store",
             KILN_VALUES(pointers[0], kiln_binary(b, name, elements[0], elements[1])));
  kiln_end_for(b, nullptr, 0);
  kiln_replace(op, kiln_value(b, "spirv.Load", type, variables[0]));
}

static KilnStatus lower_elementwise(const Lowering *lowering, KilnBuilder *b, MlirOperation op) {
  bool is_maximum = kiln_attr_mentions(kiln_attr(op, "opType"), " maxf>");
  if (is_maximum || kiln_attr_mentions(kiln_attr(op, "opType"), " minf>")) {
    lower_extremum(lowering, b, op, is_maximum ? "arith.maximumf" : "arith.minimumf");
    return KILN_OK;
  }
  static const char *const instructions[][2] = {
      {" addf>", "spirv.FAdd"},       {" subf>", "spirv.FSub"},       {" mulf>", "spirv.FMul"},
      {" divf>", "spirv.FDiv"},       {" addi>", "spirv.IAdd"},       {" subi>", "spirv.ISub"},
      {" muli>", "spirv.IMul"},       {" divs>", "spirv.SDiv"},       {" divu>", "spirv.UDiv"},
      {" negatef>", "spirv.FNegate"}, {" negates>", "spirv.SNegate"}, {" extf>", "spirv.FConvert"},
      {" truncf>", "spirv.FConvert"}};
  for (size_t i = 0; i < KILN_COUNT(instructions); i++) {
    if (kiln_attr_mentions(kiln_attr(op, "opType"), instructions[i][0])) {
      size_t count = (size_t)mlirOperationGetNumOperands(op);
      MlirValue operands[] = {kiln_operand(op, 0), kiln_operand(op, count > 1)};
      kiln_replace(op, kiln_result(kiln_build(b, instructions[i][1], {operands, count > 1 ? 2 : 1},
                                              KILN_TYPES(kiln_type_of(kiln_result(op))))));
      return KILN_OK;
    }
  }
  return kiln_op_error(op, "Vulkan has no such elementwise op on cooperative matrices");
}

// Vulkan allows only the matrix types that some product of the device has.
static KilnStatus check_type(const KilnDeviceInfo *device, const Matrix *matrix) {
  for (const KilnMatrixShape *shape = device->shapes; shape < device->shapes + device->shape_count;
       shape++)
    if (matrix->rows == (matrix->use == 'B' ? shape->k : shape->m) &&
        matrix->columns == (matrix->use == 'A' ? shape->k : shape->n) &&
        mlirTypeEqual(kiln_type_for_element(mlirTypeGetContext(matrix->element),
                                            matrix->use == 'C' ? shape->accumulator : shape->input),
                      matrix->element))
      return KILN_OK;
  return kiln_error(
      "'%s' has no %dx%d cooperative matrix of this type and use; see kiln-run --list-devices",
      device->name, matrix->rows, matrix->columns);
}

static KilnStatus lower_op(const Lowering *lowering, MlirOperation op) {
  KILN_TRY(kiln_op_locate(op, kiln_device_require(lowering->device, KILN_FEATURE_MATRIX)));
  KilnBuilder b = kiln_builder_before(op);
  if (kiln_op_is(op, "gpu.subgroup_mma_compute"))
    return lower_compute(lowering, &b, op);
  const Matrix *made = mlirOperationGetNumResults(op)
                           ? kiln_map_get(&lowering->by_value, kiln_result(op).ptr)
                           : nullptr;
  if (made)
    KILN_TRY(kiln_op_locate(op, check_type(lowering->device, made)));
  if (kiln_op_is(op, "gpu.subgroup_mma_elementwise"))
    return lower_elementwise(lowering, &b, op);
  if (kiln_op_is(op, "gpu.subgroup_mma_constant_matrix"))
    kiln_replace(op, kiln_value(&b, "spirv.CompositeConstruct", kiln_type_of(kiln_result(op)),
                                kiln_operand(op, 0)));
  else if (kiln_op_is(op, "gpu.subgroup_mma_load_matrix|gpu.subgroup_mma_store_matrix"))
    lower_transfer(&b, op, !mlirOperationGetNumResults(op));
  return KILN_OK;
}

KilnStatus kiln_lower_mma(const KilnPassCall *call) {
  Lowering lowering = {};
  KILN_TRY(kiln_pass_device(call, call->root, &lowering.device));
  KILN_TRY(kiln_rewrite_each(call->root,
                             "gpu.subgroup_mma_load_matrix|gpu.subgroup_mma_store_matrix",
                             note_reach, nullptr));
  KilnStatus status =
      kiln_rewrite_each(call->root, "gpu.subgroup_mma*|scf.*|arith.select", retype_op, &lowering);
  KilnOpList ops = kiln_collect(call->root, "gpu.subgroup_mma*");
  // Backwards, so that each op still finds its operands as they were.
  for (size_t i = ops.count; !status && i-- > 0;)
    status = lower_op(&lowering, ops.items[i]);
  free(ops.items);
  kiln_map_clear(&lowering.by_value, free);
  return status;
}
