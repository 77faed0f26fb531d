// A matmul problem: its module, its data, and checking its result.
#ifndef KILN_MATMUL_H
#define KILN_MATMUL_H

#include "kiln/array.h"

#include <stdio.h>

typedef struct {
  KilnMatmulType type;
  int64_t batch; // 0 for a plain matmul.
  int64_t m, n, k;
  bool transpose_a, transpose_b, transpose_c;
  bool accumulate; // Adds to C instead of overwriting it.
  bool bias_relu;  // Then adds a bias to each column and takes the maximum with 0.
  bool dynamic;    // Its module has no static sizes.
} KilnMatmul;

enum { KILN_MATMUL_A, KILN_MATMUL_B, KILN_MATMUL_C, KILN_MATMUL_BIAS, KILN_MATMUL_ARRAYS };

// Random operands, with what it takes to check a result. The arrays are row-major as the function
// takes them, so a transposed one has its last two sizes swapped.
typedef struct {
  KilnMatmul matmul;
  KilnArray arrays[KILN_MATMUL_ARRAYS];
  int array_count;
  struct KilnMatmulReference *reference;
} KilnMatmulData;

// The sizes of one of the arrays; gives their number.
int kiln_matmul_shape(const KilnMatmul *matmul, int array, int64_t out_sizes[3]);
KilnElement kiln_matmul_element(const KilnMatmul *matmul, int array);

KilnStatus kiln_matmul_data_create(const KilnMatmul *matmul, uint64_t seed,
                                   KilnMatmulData *out_data);
void kiln_matmul_data_destroy(KilnMatmulData *data);

// Sets C to its first values if the matmul accumulates, and otherwise poisons it.
void kiln_matmul_data_reset(KilnMatmulData *data);

typedef struct {
  bool every_element; // Otherwise the whole is checked in quadratic time, with sampled elements.
  bool narrow;        // Allows for sums that were rounded to the result's type as they grew.
} KilnMatmulCheck;

// Checks C after one product. The error lists the first mismatches.
KilnStatus kiln_matmul_data_check(KilnMatmulData *data, KilnMatmulCheck check);

#endif
