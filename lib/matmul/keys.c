#include "matmul/keys.h"

#include "matmul/contraction.h"
#include "support/hash.h"
#include "support/text.h"

#include <inttypes.h>

static void write_product(const KilnElement elements[3], const KilnMatmul *matmul, FILE *out) {
  for (int i = 0; i < 3; i++)
    fputs(kiln_element_info(elements[i])->name, out);
  if (matmul->batch > 1)
    fprintf(out, " %" PRId64 " of", matmul->batch);
  fprintf(out, " %" PRId64 "x%" PRId64 "x%" PRId64 "%s%s%s%s", matmul->m, matmul->n, matmul->k,
          matmul->transpose_a ? " transpose-a" : "", matmul->transpose_b ? " transpose-b" : "",
          matmul->transpose_c ? " transpose-c" : "", matmul->accumulate ? " accumulate" : "");
}

char *kiln_key_of_matmul(const KilnMatmul *matmul) {
  const KilnMatmulTypeInfo *type = kiln_matmul_type_info(matmul->type);
  KilnText text;
  write_product((KilnElement[]){type->lhs, type->rhs, type->result}, matmul, kiln_text_open(&text));
  return kiln_text_close(&text);
}

static void write_layout(const KilnNest *nest, const KilnContraction *c, const KilnOperand *operand,
                         FILE *out) {
  const KilnGroup *groups[] = {&c->batch, &c->rows[0], &c->rows[1], &c->k};
  int64_t bytes = kiln_type_bytes(operand->element);
  fprintf(out, "[%" PRId64 " %" PRId64, bytes, (operand->first + operand->offset) * bytes % 16);
  for (size_t group = 0; group < KILN_COUNT(groups); group++)
    for (const int *loop = groups[group]->loops; loop < groups[group]->loops + groups[group]->count;
         loop++)
      fprintf(out, " %zu:%" PRId64 "*%" PRId64, group, nest->extents[*loop],
              operand->strides[*loop]);
}

static void write_fused_step(const KilnNest *nest, const KilnContraction *c, const KilnStep *step,
                             FILE *out) {
  fputs(step->op.ptr ? "{" : "-", out);
  for (int i = 0; i < step->input_count; i++)
    if (step->operands[i].span)
      write_layout(nest, c, &step->operands[i], out);
  if (step->op.ptr)
    KILN_EACH_OP (op, kiln_body(step->op))
      if (!kiln_op_is(op, "arith.constant"))
        fputs(kiln_op_name(op), out);
}

static uint32_t hash_details(const KilnNest *nest, const KilnContraction *c) {
  KilnText text;
  kiln_text_open(&text);
  for (int side = 0; side < 2; side++)
    write_layout(nest, c, &nest->root.operands[side], text.file);
  write_layout(nest, c, kiln_nest_result(nest), text.file);
  write_fused_step(nest, c, &nest->init, text.file);
  write_fused_step(nest, c, &nest->epilogue, text.file);
  char *details = kiln_text_close(&text);
  uint64_t hash = kiln_hash(details, text.size);
  free(details);
  return (uint32_t)(hash ^ hash >> 32);
}

char *kiln_key_of_nest(const KilnNest *nest, bool narrow) {
  KilnContraction c = kiln_contraction_of(nest);
  const KilnSide *sides = c.problem.sides;
  int innermost_row = kiln_group_innermost(&c.rows[KILN_LHS]);
  KilnMatmul shape = {.batch = c.problem.batch,
                      sides[KILN_LHS].rows,
                      sides[KILN_RHS].rows,
                      c.problem.k,
                      !sides[KILN_LHS].k_major,
                      sides[KILN_RHS].k_major && sides[KILN_RHS].rows > 1,
                      innermost_row >= 0 && sides[KILN_RHS].rows > 1 &&
                          kiln_nest_result(nest)->strides[innermost_row] == 1,
                      !nest->init.op.ptr};
  KilnText text;
  write_product((KilnElement[]){sides[0].element, sides[1].element, c.problem.result}, &shape,
                kiln_text_open(&text));
  fprintf(text.file, "%s%s%s%s #%08" PRIx32, sides[KILN_LHS].constant ? " constant-a" : "",
          sides[KILN_RHS].constant ? " constant-b" : "", nest->epilogue.op.ptr ? " fused" : "",
          narrow && c.problem.result == KILN_F16 ? " narrow" : "", hash_details(nest, &c));
  return kiln_text_close(&text);
}

const char *kiln_generator_name(bool on_cpu) {
  return on_cpu ? "cpu-" KILN_CPU_SOURCES : "vulkan-" KILN_VULKAN_SOURCES;
}
