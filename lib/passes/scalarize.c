// kiln-scalarize: computes a kernel's vectors element by element, as a GPU thread does. Vulkan has
// only vectors of 2 to 4, and few of the vector dialect's ops.
//
//   %s = arith.addf %x, %y : vector<8xf32>  ->  %s0 = arith.addf %x0, %y0 : f32
//                                               ...
#include "passes/passes.h"

#include "ir/spirv.h"
#include "passes/scalarize.h"

typedef struct {
  KilnMap known;
  KilnOpList dead;
} Scalarizer;

static bool is_vector(MlirValue value) {
  return mlirTypeIsAVector(kiln_type_of(value));
}

static KilnScalars *add_scalars(KilnMap *known, MlirValue value) {
  int64_t count = is_vector(value) ? kiln_shape_count(kiln_type_of(value)) : 1;
  KilnScalars *scalars = kiln_allocate(1, sizeof *scalars + (size_t)count * sizeof(MlirValue));
  scalars->count = count;
  free(kiln_map_get(known, value.ptr));
  kiln_map_set(known, value.ptr, scalars);
  return scalars;
}

const KilnScalars *kiln_scalars_of(KilnMap *known, KilnBuilder *b, MlirValue value) {
  KilnScalars *scalars = kiln_map_get(known, value.ptr);
  if (scalars)
    return scalars;
  scalars = add_scalars(known, value);
  scalars->at[0] = value;
  if (is_vector(value)) {
    // Only a spirv op's vector is left whole.
    KilnBuilder after = mlirValueIsAOpResult(value) ? kiln_builder_after(kiln_definer(value)) : *b;
    for (int64_t i = 0; i < scalars->count; i++)
      scalars->at[i] =
          kiln_composite_extract(&after, value, kiln_element_type(kiln_type_of(value)), i);
  }
  return scalars;
}

static void split_constant(Scalarizer *s, KilnBuilder *b, MlirOperation op) {
  MlirType type = kiln_type_of(kiln_result(op));
  KilnScalars *result = add_scalars(&s->known, kiln_result(op));
  MlirAttribute flat = mlirDenseElementsAttrReshapeGet(
      kiln_attr(op, "value"), kiln_vector_type(result->count, kiln_element_type(type)));
  for (uint64_t i = 0; i < (uint64_t)result->count; i++)
    result->at[i] = kiln_constant(b, mlirElementsAttrGetValue(flat, 1, &i));
}

static void split_elementwise(Scalarizer *s, KilnBuilder *b, MlirOperation op) {
  enum { MOST = 4 };
  size_t operand_count = (size_t)mlirOperationGetNumOperands(op);
  size_t result_count = (size_t)mlirOperationGetNumResults(op);
  const KilnScalars *inputs[MOST] = {};
  KilnScalars *outputs[MOST] = {};
  MlirType types[MOST];
  for (size_t i = 0; i < operand_count; i++)
    inputs[i] = kiln_scalars_of(&s->known, b, kiln_operand(op, (intptr_t)i));
  for (size_t i = 0; i < result_count; i++) {
    MlirValue result = mlirOperationGetResult(op, (intptr_t)i);
    outputs[i] = add_scalars(&s->known, result);
    types[i] = kiln_element_type(kiln_type_of(result));
  }
  for (int64_t element = 0; outputs[0] && element < outputs[0]->count; element++) {
    MlirValue operands[MOST];
    for (size_t i = 0; i < operand_count; i++)
      operands[i] = inputs[i]->at[inputs[i]->count > 1 ? element : 0];
    MlirOperation copy = kiln_build_like(b, op, (KilnValues){operands, operand_count},
                                         (KilnTypes){types, result_count});
    for (size_t i = 0; i < result_count; i++)
      outputs[i]->at[element] = mlirOperationGetResult(copy, (intptr_t)i);
  }
}

static KilnStatus scalarize_block(Scalarizer *s, MlirBlock block);

static void split_arguments(Scalarizer *s, MlirBlock block, MlirLocation location) {
  for (intptr_t i = mlirBlockGetNumArguments(block); i-- > 0;) {
    MlirValue argument = mlirBlockGetArgument(block, i);
    KilnScalars *scalars = is_vector(argument) ? add_scalars(&s->known, argument) : nullptr;
    for (int64_t element = 0; scalars && element < scalars->count; element++)
      scalars->at[element] = mlirBlockInsertArgument(
          block, i + 1 + element, kiln_element_type(kiln_type_of(argument)), location);
  }
}

// Structured control flow passes each element where it passed the vector.
static KilnStatus split_control_flow(Scalarizer *s, KilnBuilder *b, MlirOperation op) {
  KilnValueList operands = {};
  KILN_LIST(MlirType) types = {};
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    const KilnScalars *scalars = kiln_scalars_of(&s->known, b, kiln_operand(op, i));
    for (int64_t element = 0; element < scalars->count; element++)
      KILN_APPEND(operands, scalars->at[element]);
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++) {
    MlirValue result = mlirOperationGetResult(op, i);
    for (int64_t left = add_scalars(&s->known, result)->count; left > 0; left--)
      KILN_APPEND(types, is_vector(result) ? kiln_element_type(kiln_type_of(result))
                                           : kiln_type_of(result));
  }
  MlirOperation copy =
      kiln_build_like(b, op, KILN_LIST_VALUES(operands), (KilnTypes){types.items, types.count});
  free(operands.items);
  free(types.items);
  for (intptr_t i = 0, next = 0; i < mlirOperationGetNumResults(op); i++) {
    MlirValue result = mlirOperationGetResult(op, i);
    KilnScalars *scalars = kiln_map_get(&s->known, result.ptr);
    for (int64_t element = 0; element < scalars->count; element++)
      scalars->at[element] = mlirOperationGetResult(copy, next++);
    if (!is_vector(result))
      mlirValueReplaceAllUsesOfWith(result, scalars->at[0]);
  }
  for (intptr_t region = 0; region < mlirOperationGetNumRegions(op); region++) {
    mlirRegionTakeBody(mlirOperationGetRegion(copy, region), mlirOperationGetRegion(op, region));
    MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(copy, region));
    if (block.ptr) {
      split_arguments(s, block, b->location);
      KILN_TRY(scalarize_block(s, block));
    }
  }
  return KILN_OK;
}

static KilnStatus touches_vectors(MlirOperation op, bool *out_touches) {
  intptr_t operands = mlirOperationGetNumOperands(op);
  *out_touches = false;
  for (intptr_t i = 0; i < operands + mlirOperationGetNumResults(op); i++) {
    MlirType type =
        kiln_type_of(i < operands ? kiln_operand(op, i) : mlirOperationGetResult(op, i - operands));
    if (!mlirTypeIsAVector(type))
      continue;
    if (mlirVectorTypeIsScalable(type) || kiln_shape_count(type) > KILN_MAX_VECTOR)
      return kiln_type_error(
          op, "a kernel's vectors have a fixed size of at most 16384 elements, unlike", type);
    *out_touches = true;
  }
  return KILN_OK;
}

static KilnStatus scalarize_op(Scalarizer *s, MlirOperation op) {
  KilnBuilder b = kiln_builder_before(op);
  if (kiln_op_is(op, "spirv.*")) {
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
      MlirValue operand = kiln_operand(op, i);
      if (is_vector(operand) && !kiln_op_is(kiln_definer(operand), "spirv.*")) {
        const KilnScalars *scalars = kiln_scalars_of(&s->known, &b, operand);
        mlirOperationSetOperand(op, i, kiln_composite_vector(&b, scalars->at, scalars->count));
      }
    }
    return KILN_OK;
  }
  KILN_APPEND(s->dead, op);
  if (kiln_op_is(op, "scf.*"))
    return split_control_flow(s, &b, op);
  if (kiln_op_is(op, "arith.constant")) {
    split_constant(s, &b, op);
  } else if (kiln_op_is(op, "arith.*|math.*|ub.poison")) {
    split_elementwise(s, &b, op);
  } else {
    KilnScalars *result =
        mlirOperationGetNumResults(op) ? add_scalars(&s->known, kiln_result(op)) : nullptr;
    if (!result || !kiln_scalarize_vector_op(&s->known, &b, op, result))
      return kiln_op_error(op, "'%s' on these vectors is not supported in a kernel",
                           kiln_op_name(op));
    if (!is_vector(kiln_result(op)))
      mlirValueReplaceAllUsesOfWith(kiln_result(op), result->at[0]);
  }
  return KILN_OK;
}

static KilnStatus scalarize_block(Scalarizer *s, MlirBlock block) {
  KILN_EACH_OP (op, block) {
    bool touches;
    KILN_TRY(touches_vectors(op, &touches));
    if (touches) {
      KILN_TRY(scalarize_op(s, op));
      continue;
    }
    for (intptr_t region = 0; region < mlirOperationGetNumRegions(op); region++)
      for (MlirBlock inner = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region)); inner.ptr;
           inner = mlirBlockGetNextInRegion(inner))
        KILN_TRY(scalarize_block(s, inner));
  }
  return KILN_OK;
}

static KilnStatus erase_vector_arguments(MlirOperation op, void *) {
  for (intptr_t region = 0; region < mlirOperationGetNumRegions(op); region++) {
    MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
    for (intptr_t i = block.ptr ? mlirBlockGetNumArguments(block) : 0; i-- > 0;)
      if (is_vector(mlirBlockGetArgument(block, i)))
        mlirBlockEraseArgument(block, (unsigned)i);
  }
  return KILN_OK;
}

static KilnStatus scalarize_kernel(MlirOperation kernel, void *) {
  Scalarizer s = {};
  KilnStatus status = KILN_OK;
  if (mlirBlockGetNextInRegion(kiln_body(kernel)).ptr)
    status = kiln_op_error(mlirBlockGetTerminator(kiln_body(kernel)),
                           "this branch has no structured form, which Vulkan needs; use scf ops");
  if (!status)
    status = scalarize_block(&s, kiln_body(kernel));
  for (size_t i = s.dead.count; !status && i-- > 0;)
    mlirOperationDestroy(s.dead.items[i]);
  free(s.dead.items);
  kiln_map_clear(&s.known, free);
  return status ? status : kiln_rewrite_each(kernel, "scf.*", erase_vector_arguments, nullptr);
}

KilnStatus kiln_scalarize(const KilnPassCall *call) {
  return kiln_rewrite_each(call->root, "gpu.func", scalarize_kernel, nullptr);
}
