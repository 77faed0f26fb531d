// Byte tiles for Arm's smmla and ummla, which multiply two rows by two columns, eight deep.
#define KERNELS_NAME kiln_i8mm_kernels
#define HAS_OWN_STEPS
#include "ukernel/arm/dotprod.h"

enum { GROUP_BYTES = 8 };

#include "ukernel/simd/all.h"

KILN_INLINE uint64x2_t multiply_square(KilnArithmetic arithmetic, uint64x2_t sum, uint8x16_t lhs,
                                       Vector rhs) {
  if (arithmetic == KILN_I8_QUADS)
    return (uint64x2_t)vmmlaq_s32((int32x4_t)sum, (int8x16_t)lhs, (int8x16_t)rhs);
  return (uint64x2_t)vmmlaq_u32((uint32x4_t)sum, lhs, (uint8x16_t)rhs);
}

KILN_INLINE void add_steps(KilnArithmetic arithmetic, int rows, int vectors, bool, const char *lhs,
                           const char *rhs, const KilnPanelProduct *product, Sums sums) {
  const int64_t stride = product->lhs_row_stride;
  uint64x2_t squares[MAX_ROWS / 2][2 * TILE_VECTORS] = {};
  for (int64_t step = 0; step < product->steps; step++) {
    KILN_UNROLL
    for (int row = 0; row < rows; row += 2) {
      const uint8_t *first = (const uint8_t *)lhs + row * stride;
      uint8x16_t pair = vcombine_u8(vld1_u8(first), vld1_u8(first + (row + 1 < rows ? stride : 0)));
      KILN_UNROLL
      for (int j = 0; j < 2 * vectors; j++)
        squares[row / 2][j] =
            multiply_square(arithmetic, squares[row / 2][j], pair, load(rhs + j * VECTOR_BYTES));
    }
    lhs += product->lhs_step_stride;
    rhs += product->rhs_step_stride;
  }
  KILN_UNROLL
  for (int row = 0; row < rows; row++) {
    KILN_UNROLL
    for (int v = 0; v < vectors; v++) {
      uint64x2_t left = squares[row / 2][2 * v], right = squares[row / 2][2 * v + 1];
      sums[row][v] += (Vector)(row % 2 ? vzip2q_u64(left, right) : vzip1q_u64(left, right));
    }
  }
}
