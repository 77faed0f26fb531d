// What an instruction set provides to the drivers. Strides count bytes.
//
// Every tile multiplies in 32-bit lanes. One step along K takes a group of elements from each
// operand (one f32, two i16, four i8) and adds their dot product to a lane.
#ifndef KILN_UKERNEL_KERNELS_H
#define KILN_UKERNEL_KERNELS_H

#include "kiln/element.h"

#define KILN_INLINE static inline __attribute__((always_inline))
#define KILN_UNROLL _Pragma("GCC unroll 32")

enum { KILN_LANE_BYTES = 4, KILN_CACHE_LINE = 64 };

// The form in which elements are multiplied. Narrower elements are widened to it.
typedef enum {
  KILN_NO_ARITHMETIC,
  KILN_F32_LANES,
  KILN_I32_LANES,
  KILN_BF16_PAIRS,
  KILN_I16_PAIRS,
  KILN_I8_QUADS,
  KILN_U8_QUADS,
} KilnArithmetic;

KILN_INLINE int kiln_arithmetic_bytes(KilnArithmetic arithmetic) {
  return arithmetic <= KILN_I32_LANES ? 4 : arithmetic <= KILN_I16_PAIRS ? 2 : 1;
}

typedef struct {
  char *data;
  int64_t row_stride, column_stride;
} KilnView;

KILN_INLINE KilnView kiln_view_at(KilnView view, int64_t row, int64_t column) {
  view.data += row * view.row_stride + column * view.column_stride;
  return view;
}

KILN_INLINE KilnView kiln_view_transposed(KilnView view) {
  return (KilnView){view.data, view.column_stride, view.row_stride};
}

// Any number of rows times one panel: at most a tile's width of right-hand columns. A right
// operand that lies in the caller's matrix may instead be any number of whole panels.
typedef struct {
  const char *lhs;
  int64_t lhs_row_stride, lhs_step_stride;
  const char *rhs; // Each step is read in whole vectors, unless it is loose.
  int64_t rhs_step_stride;
  const char *excess; // If set, a lane for each column to subtract; see `flips_lhs`.
  char *result;
  int64_t result_row_stride;
  int64_t rows, columns, steps; // All positive.
  bool accumulate;
  // A loose panel of 32-bit elements lies in the caller's matrix. It is prefetched `rhs_prefetch`
  // bytes ahead, and given `masks_loads`, is not read past its last column.
  bool rhs_is_loose;
  int64_t rhs_prefetch;
} KilnPanelProduct;

// Turns `depth` x `columns` elements into panels, padded with zeros. A panel begins with a lane of
// excess for each column, in the space of one whole step. Its steps are as many vectors as it
// needs.
typedef struct {
  KilnView source; // Dense along its rows or along its columns.
  int64_t depth, columns;
  char *panels;
  int64_t panel_stride;
} KilnPanelPacking;

enum { KILN_FUSED_ROWS = 4, KILN_TALL_TILE_ROWS = 8, KILN_DOT_COLUMNS = 4 };

// A product whose operands are both dense along K and unconverted. Up to KILN_DOT_COLUMNS
// right-hand columns of 32-bit elements may instead be interleaved, with no gaps.
typedef struct {
  KilnView lhs, rhs, result;
  int64_t rows, columns, depth;
  bool accumulate;
} KilnDotProducts;

typedef struct {
  const KilnArithmetic *arithmetics; // For each KilnElement.
  int tile_rows, tile_columns, lanes;
  int tall_tile_columns; // The widest panel whose tiles have KILN_TALL_TILE_ROWS rows.
  int group_bytes;
  // x86 multiplies only unsigned bytes by signed ones, so the top bit of each left-hand byte is
  // flipped. That adds the same excess to every row: the product of a flipped row of zeros.
  bool flips_lhs;
  bool masks_loads; // Part of a vector loads as quickly as a whole one.

  void (*multiply_panel)(KilnArithmetic arithmetic, const KilnPanelProduct *product);
  void (*multiply_dots)(KilnElement element, const KilnDotProducts *products);
  // Takes up to KILN_FUSED_ROWS rows and any number of columns, and packs them in registers:
  // `rhs` is unpacked and `rhs_step_stride` is from one of its rows to the next.
  void (*multiply_fused)(KilnElement element, const KilnPanelProduct *product);
  void (*pack_panels)(KilnElement element, const KilnPanelPacking *packing);
  // Widens or flips dense rows, and pads each to whole vectors.
  void (*convert_rows)(KilnElement element, const char *source, int64_t source_stride, int64_t rows,
                       int64_t count, char *target, int64_t target_stride);
  void (*narrow_to_f16)(const char *source, int64_t count, char *target);
} KilnKernels;

extern const KilnKernels kiln_portable_kernels;
extern const KilnKernels kiln_avx2_kernels, kiln_avx512_kernels, kiln_avx512_vnni_kernels,
    kiln_avx512_bf16_kernels;
extern const KilnKernels kiln_neon_kernels, kiln_dotprod_kernels, kiln_i8mm_kernels;

#endif
