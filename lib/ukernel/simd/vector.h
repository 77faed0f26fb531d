// The kernels are written once, in this folder, and compiled for each instruction set. Its source
// file defines VECTOR_BYTES, includes this header, defines what is declared here, and then includes
// the kernels. It also defines:
//
//   TILE_ROWS, TILE_VECTORS               the shape of the accumulators
//   GROUP_BYTES, FLIPS_LHS, MASKS_LOADS   as in KilnKernels
//   arithmetics[]                         the elements that it multiplies, and how
//
// Arguments that name an element, an arithmetic or a tile shape are constants after inlining.
#ifndef KILN_UKERNEL_SIMD_VECTOR_H
#define KILN_UKERNEL_SIMD_VECTOR_H

#include "support/integers.h"
#include "ukernel/kernels.h"

#include <string.h>

enum { LANES = VECTOR_BYTES / KILN_LANE_BYTES };

typedef uint32_t Vector __attribute__((vector_size(VECTOR_BYTES)));
typedef float FloatVector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t HalfVector __attribute__((vector_size(VECTOR_BYTES / 2)));

// AddressSanitizer checks a masked access lane by lane, which takes minutes to compile if inlined.
#ifdef KILN_SANITIZED
#define PARTIAL_ACCESS static __attribute__((noinline))
#else
#define PARTIAL_ACCESS KILN_INLINE
#endif

// These touch only the first `bytes` bytes. The rest load as zero, and a store is of whole lanes.
PARTIAL_ACCESS Vector load_partial(const char *source, int64_t bytes);
PARTIAL_ACCESS void store_partial(char *target, Vector vector, int64_t bytes);

KILN_INLINE Vector widen_f16(HalfVector halves);
KILN_INLINE HalfVector narrow_f16(Vector floats);

// Adds to each lane of `sum` the dot product of that lane's elements.
KILN_INLINE Vector multiply_add(KilnArithmetic arithmetic, Vector sum, Vector lhs, Vector rhs);

// A loop's sums start and end through these two. GCC would otherwise hold a zero, or a second copy
// of each sum, in registers that the tile needs.
#if defined(__AVX2__) && !defined(__clang__)
KILN_INLINE Vector fresh_zero(void) {
  Vector zero;
  __asm__ volatile("vxorps %x0, %x0, %x0" : "=v"(zero));
  return zero;
}

KILN_INLINE Vector finished(Vector sum) {
  Vector copy;
  __asm__("" : "=v"(copy) : "0"(sum));
  return copy;
}
#else
KILN_INLINE Vector fresh_zero(void) {
  return (Vector){};
}

KILN_INLINE Vector finished(Vector sum) {
  return sum;
}
#endif

KILN_INLINE Vector load(const char *source) {
  Vector vector;
  memcpy(&vector, source, sizeof vector);
  return vector;
}

KILN_INLINE void store(char *target, Vector vector) {
  memcpy(target, &vector, sizeof vector);
}

KILN_INLINE Vector load_through_memory(const char *source, int64_t bytes) {
  Vector vector = {};
  memcpy(&vector, source, bytes);
  return vector;
}

KILN_INLINE Vector broadcast(const char *source) {
  uint32_t lane;
  memcpy(&lane, source, sizeof lane);
  return (Vector){} + lane;
}

KILN_INLINE Vector add(KilnArithmetic arithmetic, Vector a, Vector b) {
  bool is_float = arithmetic == KILN_F32_LANES || arithmetic == KILN_BF16_PAIRS;
  return is_float ? (Vector)((FloatVector)a + (FloatVector)b) : a + b;
}

// Writes, or adds, the first `bytes` of `sum` to a result.
KILN_INLINE void store_sum(KilnArithmetic arithmetic, char *target, Vector sum, int64_t bytes,
                           bool accumulate) {
  if (bytes == VECTOR_BYTES)
    store(target, accumulate ? add(arithmetic, sum, load(target)) : sum);
  else
    store_partial(target, accumulate ? add(arithmetic, sum, load_partial(target, bytes)) : sum,
                  bytes);
}

KILN_INLINE void prefetch_rows(const char *first, int64_t stride, int64_t rows, int64_t bytes) {
  KILN_UNROLL
  for (int64_t row = 0; row < rows; row++) {
    KILN_UNROLL
    for (int64_t line = 0; line < bytes; line += KILN_CACHE_LINE)
      __builtin_prefetch(first + row * stride + line, 0, 2);
  }
}

#if VECTOR_BYTES == 16
#define ZIP_LOW 0, 4, 1, 5
#define ZIP_HIGH 2, 6, 3, 7
#elif VECTOR_BYTES == 32
#define ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#else
#define ZIP_LOW 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define ZIP_HIGH 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#endif

// Alternate the lanes of the low, or the high, halves of two vectors.
KILN_INLINE Vector zip_low(Vector a, Vector b) {
  return __builtin_shufflevector(a, b, ZIP_LOW);
}

KILN_INLINE Vector zip_high(Vector a, Vector b) {
  return __builtin_shufflevector(a, b, ZIP_HIGH);
}

#endif
