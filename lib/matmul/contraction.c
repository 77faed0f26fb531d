#include "matmul/contraction.h"

#include "support/integers.h"

int64_t kiln_adjacent_run(const KilnNest *nest, const KilnOperand *operand,
                          const KilnGroup *group) {
  int inner = kiln_group_innermost(group);
  if (inner < 0 || operand->strides[inner] != 1)
    return 1;
  int64_t run = 16 / kiln_type_bytes(operand->element);
  run = kiln_alignment_of(operand->first + operand->offset, run);
  for (int loop = 0; loop < nest->loop_count; loop++)
    if (nest->extents[loop] > 1)
      run = kiln_alignment_of(loop == inner ? nest->extents[loop] : operand->strides[loop], run);
  return run;
}

static int64_t innermost_stride(const KilnOperand *operand, const KilnGroup *group) {
  int64_t stride = group->count ? llabs(operand->strides[kiln_group_innermost(group)]) : 0;
  return stride ? stride : INT64_MAX;
}

static KilnElement element_of(const KilnOperand *operand, bool is_unsigned) {
  KilnElement element = KILN_F32;
  MlirType type = operand->element;
  if (is_unsigned)
    type = mlirIntegerTypeUnsignedGet(mlirTypeGetContext(type), (unsigned)kiln_type_bits(type));
  kiln_element_for_type(type, &element);
  return element;
}

KilnContraction kiln_contraction_of(const KilnNest *nest) {
  const KilnOperand *inputs = nest->root.operands, *result = kiln_nest_result(nest);
  bool batch[KILN_MAX_LOOPS] = {}, rows[2][KILN_MAX_LOOPS] = {};
  for (int loop = 0; loop < nest->loop_count; loop++) {
    bool in_lhs = inputs[KILN_LHS].strides[loop], in_rhs = inputs[KILN_RHS].strides[loop];
    if (!nest->reduces[loop])
      (in_lhs == in_rhs ? batch : rows[in_rhs])[loop] = true;
  }
  KilnContraction c = {
      kiln_group_loops(nest, batch, result),
      {kiln_group_loops(nest, rows[0], result), kiln_group_loops(nest, rows[1], result)},
      kiln_group_loops(nest, nest->reduces, &inputs[KILN_LHS])};
  c.problem = (KilnProblem){.result = element_of(&inputs[2], false), c.batch.extent, c.k.extent};
  for (int side = 0; side < 2; side++) {
    const KilnOperand *input = &inputs[side];
    bool k_major = innermost_stride(input, &c.k) <= innermost_stride(input, &c.rows[side]);
    int64_t run = kiln_adjacent_run(nest, input, k_major ? &c.k : &c.rows[side]);
    c.problem.sides[side] =
        (KilnSide){element_of(input, nest->is_unsigned[side]),
                   c.rows[side].extent,
                   k_major,
                   run * kiln_type_bytes(input->element) == 16,
                   kiln_has_attr(nest->function, kiln_constant_attr(side)),
                   c.k.count == 1 && c.rows[side].count == 1 && input->strides[c.k.loops[0]] > 0 &&
                       input->strides[c.rows[side].loops[0]] > 0};
  }
  return c;
}
