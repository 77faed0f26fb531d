// A nest that sums products, seen as a batch of matrix products. Several loops may make up each
// of batch, M, N and K, which is how mmt4d and convolutions become matmuls.
#ifndef KILN_MATMUL_CONTRACTION_H
#define KILN_MATMUL_CONTRACTION_H

#include "ir/nest.h"
#include "matmul/plan.h"

// The attribute on a dispatch function that holds its knobs.
#define KILN_CONFIG_ATTR "kiln.config"

// The attribute on a dispatch function that names the constant global that an operand is.
static inline const char *kiln_constant_attr(int side) {
  return side == KILN_LHS ? "kiln.constant_lhs" : "kiln.constant_rhs";
}

typedef struct {
  KilnGroup batch, rows[2], k;
  KilnProblem problem;
} KilnContraction;

KilnContraction kiln_contraction_of(const KilnNest *nest);

// The most elements, up to 16 bytes, that are adjacent and aligned along a group of loops.
int64_t kiln_adjacent_run(const KilnNest *nest, const KilnOperand *operand, const KilnGroup *group);

// The one loop that M or N is, or -1 if it is none or several.
static inline int kiln_sole_loop(const KilnGroup *group) {
  return group->count == 1 ? group->loops[0] : -1;
}

#endif
