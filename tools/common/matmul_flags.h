// The rows of a KilnFlag table that state a matmul and its target.
#ifndef KILN_TOOLS_MATMUL_FLAGS_H
#define KILN_TOOLS_MATMUL_FLAGS_H

#include "common/target.h"

// clang-format off
#define KILN_MATMUL_FLAGS(matmul, type, narrow, target) \
  {"type", "NAME", "lhs, rhs and result types, such as f16f16f32 (f32f32f32)", .text = &(type)}, \
  {"M", "ROWS", "rows of the result (256)", .number = &(matmul).m}, \
  {"N", "COLUMNS", "columns of the result (256)", .number = &(matmul).n}, \
  {"K", "DEPTH", "length of each sum (256)", .number = &(matmul).k}, \
  {"batch", "COUNT", "products in a batch", .number = &(matmul).batch}, \
  {"accumulate", nullptr, "add to C instead of overwriting it", .on = &(matmul).accumulate}, \
  {"transpose-a", nullptr, "A is stored K x M", .on = &(matmul).transpose_a}, \
  {"transpose-b", nullptr, "B is stored N x K", .on = &(matmul).transpose_b}, \
  {"transpose-c", nullptr, "C is stored N x M", .on = &(matmul).transpose_c}, \
  {"bias-relu", nullptr, "then add a bias and apply a ReLU", .on = &(matmul).bias_relu}, \
  {"dynamic", nullptr, "give the module dynamic sizes", .on = &(matmul).dynamic}, \
  {"narrow-accumulate", nullptr, "let an f16 result be summed in f16", .on = &(narrow)}, \
  KILN_TARGET_FLAGS(target)
// clang-format on

#endif
