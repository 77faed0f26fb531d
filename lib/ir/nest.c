#include "ir/nest.h"

#include "support/integers.h"

bool kiln_is_reorderable_reduction(MlirOperation op) {
  int output = kiln_linalg_input_count(op);
  return mlirOperationGetNumOperands(op) == output + 1 && kiln_linalg_combiner(op, 0).ptr &&
         kiln_linalg_covers(op, output) && !kiln_linalg_is_parallel(op);
}

// The whole of which `value` is a tile or a tensor; null if that is a temporary.
static MlirValue find_source(MlirValue value) {
  for (;;) {
    MlirOperation op = kiln_definer(value);
    if (kiln_op_is(op, "memref.alloc|tensor.empty"))
      return (MlirValue){nullptr};
    if (kiln_op_is(op, "memref.subview|memref.cast|bufferization.to_tensor"))
      value = kiln_operand(op, 0);
    else if (kiln_is_structured(op))
      value = kiln_linalg_output(op);
    else
      return value;
  }
}

static KilnStatus read_operand(KilnNest *nest, KilnStep *step, int index) {
  KilnOperand *operand = &step->operands[index];
  MlirValue value = kiln_operand(step->op, index);
  bool is_scalar =
      !kiln_type_is_memref(kiln_type_of(value)) && !mlirTypeIsATensor(kiln_type_of(value));
  *operand = (KilnOperand){is_scalar ? value : find_source(value),
                           is_scalar ? kiln_type_of(value) : kiln_element_type(kiln_type_of(value)),
                           kiln_linalg_reads(step->op, index)};
  if (is_scalar || !operand->source.ptr)
    return KILN_OK;
  KilnLayout layout;
  MlirAffineMap map = kiln_linalg_map(step->op, index);
  if (!mlirValueIsABlockArgument(operand->source) ||
      !kiln_layout_of(kiln_type_of(operand->source), &layout) || !kiln_layout_is_static(&layout) ||
      layout.rank != mlirAffineMapGetNumResults(map))
    return kiln_op_error(step->op, "operand %d is not a tile of one of the kernel's arguments",
                         index);
  if (!kiln_type_bits(operand->element))
    return kiln_type_error(step->op, "linalg on the device takes integers and floats, not",
                           operand->element);
  if (kiln_layout_end(&layout) > INT32_MAX)
    return kiln_op_error(step->op, "operand %d reaches past the limit of 2^31 elements", index);
  int64_t lowest = 0, highest = 0;
  bool is_linear = true;
  for (int dim = 0; dim < layout.rank; dim++) {
    int64_t reach = (layout.sizes[dim] - 1) * layout.strides[dim];
    *(reach < 0 ? &lowest : &highest) += reach;
    KilnLinearIndex linear;
    is_linear &= kiln_map_linear(map, dim, &linear);
    operand->offset += linear.constant * layout.strides[dim];
    for (int loop = 0; loop < mlirAffineMapGetNumDims(map); loop++)
      if (step->root_loop[loop] >= 0)
        operand->strides[step->root_loop[loop]] += linear.coefficients[loop] * layout.strides[dim];
    if (kiln_map_loop(map, dim) >= 0 && step->root_loop[kiln_map_loop(map, dim)] >= 0)
      nest->extents[step->root_loop[kiln_map_loop(map, dim)]] = layout.sizes[dim];
  }
  if (!is_linear)
    *operand = (KilnOperand){operand->source, operand->element, operand->is_read, .map = map};
  operand->first = layout.offset + lowest;
  operand->span = highest - lowest + 1;
  operand->offset -= lowest;
  return KILN_OK;
}

// `shared` is the step's operand that is the root's output, or -1 for the root itself.
static KilnStatus read_step(KilnNest *nest, KilnStep *step, int shared) {
  step->input_count = kiln_linalg_input_count(step->op);
  step->operand_count = (int)mlirOperationGetNumOperands(step->op);
  int loop_count = kiln_linalg_loop_count(step->op);
  if (step->operand_count > KILN_MAX_OPERANDS || loop_count > KILN_MAX_LOOPS)
    return kiln_op_error(step->op, "a linalg op may have at most %d loops and %d operands",
                         KILN_MAX_LOOPS, KILN_MAX_OPERANDS);
  for (int loop = 0; loop < loop_count; loop++)
    step->root_loop[loop] = shared < 0 ? loop : -1;
  for (int dim = 0;
       shared >= 0 && dim < mlirAffineMapGetNumResults(kiln_linalg_map(step->op, shared)); dim++) {
    int loop = kiln_map_loop(kiln_linalg_map(step->op, shared), dim);
    if (loop >= 0)
      step->root_loop[loop] =
          kiln_map_loop(kiln_linalg_map(nest->root.op, nest->root.input_count), dim);
  }
  for (int index = 0; index < step->operand_count; index++)
    KILN_TRY(read_operand(nest, step, index));
  return KILN_OK;
}

static KilnStatus find_steps(KilnNest *nest) {
  KilnOpList ops = kiln_collect_structured(nest->function);
  MlirOperation steps[3] = {};
  size_t count = ops.count;
  for (size_t i = 0; i < count && i < KILN_COUNT(steps); i++)
    steps[i] = ops.items[i];
  free(ops.items);
  if (count == 0 || count > 3 || (count > 1 && !kiln_is_reorderable_reduction(steps[1])))
    return kiln_op_error(nest->function, "this kernel no longer holds the linalg ops that it had");
  nest->root.op = steps[count > 1];
  if (count > 1)
    nest->init.op = steps[0];
  if (count > 2)
    nest->epilogue.op = steps[2];
  return KILN_OK;
}

MlirType kiln_accumulator_for(MlirType type) {
  return kiln_type_bits(type) < 32 && mlirTypeIsAFloat(type)
             ? mlirF32TypeGet(mlirTypeGetContext(type))
             : type;
}

static void describe_reduction(KilnNest *nest) {
  MlirOperation root = nest->root.op;
  for (int loop = 0; loop < nest->loop_count; loop++)
    nest->reduces[loop] = kiln_linalg_reduces(root, loop);
  if (!kiln_is_reorderable_reduction(root))
    return;
  nest->combiner = kiln_op_name(kiln_linalg_combiner(root, 0));
  const KilnOperand *operands = nest->root.operands;
  KilnElement element;
  // Upstream's tiling takes no constant index in a result.
  nest->is_product =
      kiln_linalg_is_product_sum(root, nest->is_unsigned) &&
      mlirAffineMapIsProjectedPermutation(kiln_linalg_map(root, nest->root.input_count));
  for (int i = 0; nest->is_product && i < 3; i++)
    nest->is_product = kiln_element_for_type(operands[i].element, &element) && element != KILN_I1 &&
                       !mlirTypeIsAIndex(operands[i].element) && !operands[i].map.ptr &&
                       (operands[i].span || i == 2);
  nest->accumulator = kiln_accumulator_for(operands[nest->root.input_count].element);
  if (kiln_type_bits(nest->accumulator) < 32 && nest->is_product)
    nest->accumulator = mlirIntegerTypeGet(mlirOperationGetContext(root), 32);
}

// MLIR's verifier tries only the first and the last iteration, which misses an index such as i - j.
static KilnStatus check_bounds(const KilnNest *nest) {
  for (int i = 0; i < nest->root.operand_count; i++) {
    const KilnOperand *operand = &nest->root.operands[i];
    int64_t least = operand->offset, most = least;
    for (int loop = 0; loop < nest->loop_count; loop++)
      *(operand->strides[loop] < 0 ? &least : &most) +=
          operand->strides[loop] * (nest->extents[loop] - 1);
    if (operand->span && !operand->map.ptr && (least < 0 || most >= operand->span))
      return kiln_op_error(nest->root.op, "the indexing map of operand %d goes out of bounds", i);
  }
  return KILN_OK;
}

static KilnStatus read_nest(KilnNest *nest) {
  KILN_TRY(find_steps(nest));
  KILN_TRY(read_step(nest, &nest->root, -1));
  nest->loop_count = kiln_linalg_loop_count(nest->root.op);
  if (nest->init.op.ptr)
    KILN_TRY(read_step(nest, &nest->init, kiln_linalg_input_count(nest->init.op)));
  if (nest->epilogue.op.ptr) {
    int shared = 0;
    while (shared < kiln_linalg_input_count(nest->epilogue.op) &&
           find_source(kiln_operand(nest->epilogue.op, shared)).ptr)
      shared++;
    KILN_TRY(read_step(nest, &nest->epilogue, shared));
  }
  double iterations[2] = {1, 1};
  describe_reduction(nest);
  for (int loop = 0; loop < nest->loop_count; loop++) {
    if (!nest->extents[loop])
      return kiln_op_error(nest->root.op, "no operand gives the extent of loop %d", loop);
    iterations[nest->reduces[loop]] *= (double)nest->extents[loop];
  }
  if (iterations[0] > INT32_MAX || iterations[1] > INT32_MAX)
    return kiln_op_error(nest->root.op, "the parallel and the reduction loops are each limited to "
                                        "2^31 iterations");
  return check_bounds(nest);
}

KilnStatus kiln_nest_read(MlirOperation function, KilnNest **out_nest) {
  KilnNest *nest = KILN_NEW(KilnNest, 1);
  nest->function = function;
  KilnStatus status = read_nest(nest);
  if (status)
    free(nest);
  else
    *out_nest = nest;
  return status;
}

static bool continues(const KilnNest *nest, int outer, int inner) {
  if (outer == inner || nest->extents[outer] == 1 || nest->extents[inner] == 1 ||
      nest->reduces[outer] != nest->reduces[inner] || (nest->reduces[outer] && !nest->combiner))
    return false;
  const KilnStep *steps[] = {&nest->init, &nest->root, &nest->epilogue};
  for (int step = 0; step < 3; step++) {
    for (int i = 0; i < steps[step]->operand_count; i++) {
      const KilnOperand *operand = &steps[step]->operands[i];
      if (operand->map.ptr ||
          operand->strides[outer] != operand->strides[inner] * nest->extents[inner])
        return false;
    }
  }
  return true;
}

void kiln_nest_merge_loops(KilnNest *nest) {
  if (kiln_find(nest->function, "linalg.index").ptr)
    return;
  for (int inner = nest->loop_count - 1; inner >= 0; inner--) {
    for (int outer = 0; outer < nest->loop_count; outer++) {
      if (continues(nest, outer, inner)) {
        nest->extents[inner] *= nest->extents[outer];
        nest->extents[outer] = 1;
        outer = -1;
      }
    }
  }
}

int kiln_contiguous_loop(const KilnNest *nest, const KilnOperand *operand) {
  int best = -1;
  for (int loop = 0; loop < nest->loop_count; loop++)
    if (operand->strides[loop] == 1 && nest->extents[loop] > (best < 0 ? 1 : nest->extents[best]))
      best = loop;
  return best;
}

KilnGroup kiln_group_loops(const KilnNest *nest, const bool *chosen, const KilnOperand *operand) {
  KilnGroup group = {.extent = 1};
  for (int loop = 0; loop < nest->loop_count; loop++) {
    if (!chosen[loop] || nest->extents[loop] == 1)
      continue;
    int place = group.count++;
    for (; operand && place &&
           llabs(operand->strides[group.loops[place - 1]]) < llabs(operand->strides[loop]);
         place--)
      group.loops[place] = group.loops[place - 1];
    group.loops[place] = loop;
    group.extent *= nest->extents[loop];
  }
  return group;
}

KilnGroup kiln_parallel_loops(const KilnNest *nest, const KilnOperand *operand) {
  bool parallel[KILN_MAX_LOOPS];
  for (int loop = 0; loop < KILN_MAX_LOOPS; loop++)
    parallel[loop] = !nest->reduces[loop];
  return kiln_group_loops(nest, parallel, operand);
}
