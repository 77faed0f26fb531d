// The register tile: each step broadcasts one lane from each left-hand row and multiplies it by
// the panel's vectors.
#ifndef KILN_UKERNEL_SIMD_MULTIPLY_PANEL_H
#define KILN_UKERNEL_SIMD_MULTIPLY_PANEL_H

#include "ukernel/simd/operands.h"

enum {
  // A narrow panel takes more rows, as eight sums in flight hide the multiplier's latency.
  MAX_ROWS = KILN_TALL_TILE_ROWS,
  TALL_TILE_VECTORS = TILE_VECTORS * TILE_ROWS / MAX_ROWS,
  // From here a tile runs long enough for its result to arrive from memory meanwhile.
  PREFETCH_STEPS = 48,
};

typedef Vector Sums[MAX_ROWS][TILE_VECTORS];

KILN_INLINE int64_t last_bytes(const KilnPanelProduct *product) {
  return (((product->columns - 1) & (LANES - 1)) + 1) * KILN_LANE_BYTES;
}

#ifdef HAS_OWN_STEPS
KILN_INLINE void add_steps(KilnArithmetic arithmetic, int rows, int vectors, bool is_loose,
                           const char *lhs, const char *rhs, const KilnPanelProduct *product,
                           Sums sums);
#else
KILN_INLINE void add_step(KilnArithmetic arithmetic, int rows, int vectors, bool is_loose,
                          const char *lhs, const int64_t *row_offsets, const char *rhs,
                          const KilnPanelProduct *product, Sums sums) {
  Vector columns[TILE_VECTORS];
  KILN_UNROLL
  for (int v = 0; v < vectors; v++)
    columns[v] = is_loose && MASKS_LOADS && v + 1 == vectors
                     ? load_partial(rhs + v * VECTOR_BYTES, last_bytes(product))
                     : load(rhs + v * VECTOR_BYTES);
  KILN_UNROLL
  for (int line = 0; line < vectors * VECTOR_BYTES; line += KILN_CACHE_LINE)
    if (is_loose && vectors >= TALL_TILE_VECTORS)
      __builtin_prefetch(rhs + product->rhs_prefetch + line);
  KILN_UNROLL
  for (int row = 0; row < rows; row++) {
    Vector lane = broadcast(lhs + row_offsets[row]);
    KILN_UNROLL
    for (int v = 0; v < vectors; v++)
      sums[row][v] = multiply_add(arithmetic, sums[row][v], lane, columns[v]);
  }
}

KILN_INLINE void add_steps(KilnArithmetic arithmetic, int rows, int vectors, bool is_loose,
                           const char *lhs, const char *rhs, const KilnPanelProduct *product,
                           Sums sums) {
  const int64_t lhs_stride = product->lhs_step_stride, rhs_stride = product->rhs_step_stride;
  int64_t steps = product->steps, row_offsets[MAX_ROWS] = {};
  KILN_UNROLL
  for (int row = 1; row < rows; row++) {
    // If the compiler saw the pattern, it would reach each row by adding to the address before,
    // and that chain takes longer than a narrow step.
    row_offsets[row] = row * product->lhs_row_stride;
    __asm__("" : "+r"(row_offsets[row]));
  }
  // A tile with too few sums to hide the latency keeps a second set for every other step. The
  // bf16 instruction takes half as long again as the others.
  if (rows * vectors <= (arithmetic == KILN_BF16_PAIRS ? MAX_ROWS : MAX_ROWS - 1)) {
    Sums odd;
    KILN_UNROLL
    for (int i = 0; i < rows * vectors; i++)
      odd[i % rows][i / rows] = fresh_zero();
    for (; steps > 2; steps -= 2, lhs += 2 * lhs_stride, rhs += 2 * rhs_stride) {
      add_step(arithmetic, rows, vectors, is_loose, lhs, row_offsets, rhs, product, sums);
      add_step(arithmetic, rows, vectors, is_loose, lhs + lhs_stride, row_offsets, rhs + rhs_stride,
               product, odd);
    }
    KILN_UNROLL
    for (int i = 0; i < rows * vectors; i++)
      sums[i % rows][i / rows] = add(arithmetic, sums[i % rows][i / rows], odd[i % rows][i / rows]);
  }
  do {
    add_step(arithmetic, rows, vectors, is_loose, lhs, row_offsets, rhs, product, sums);
    lhs += lhs_stride;
    rhs += rhs_stride;
  } while (--steps);
}
#endif

// Writes sums, of which `bytes` are wanted in each row's last vector.
KILN_INLINE void store_sums(KilnArithmetic arithmetic, int rows, int vectors, int64_t bytes,
                            bool accumulate, Sums sums, char *result, int64_t stride) {
  KILN_UNROLL
  for (int row = 0; row < rows; row++, result += stride) {
    KILN_UNROLL
    for (int v = 0; v < vectors; v++)
      store_sum(arithmetic, result + v * VECTOR_BYTES, sums[row][v],
                v + 1 < vectors ? VECTOR_BYTES : bytes, accumulate);
  }
}

KILN_INLINE void multiply_tile(KilnArithmetic arithmetic, int rows, int vectors, const char *lhs,
                               const char *rhs, char *result, const KilnPanelProduct *product) {
  Sums sums;
  KILN_UNROLL
  for (int v = 0; v < vectors; v++) {
    bool has_excess = is_flipped(arithmetic) && product->excess;
    Vector start = has_excess ? -load(product->excess + v * VECTOR_BYTES) : fresh_zero();
    KILN_UNROLL
    for (int row = 0; row < rows; row++)
      sums[row][v] = start;
  }
  if (product->steps >= PREFETCH_STEPS)
    prefetch_rows(result, product->result_row_stride, rows, vectors * VECTOR_BYTES);
  if (kiln_arithmetic_bytes(arithmetic) == KILN_LANE_BYTES && product->rhs_is_loose)
    add_steps(arithmetic, rows, vectors, true, lhs, rhs, product, sums);
  else
    add_steps(arithmetic, rows, vectors, false, lhs, rhs, product, sums);
  KILN_UNROLL
  for (int i = 0; i < rows * vectors; i++)
    sums[i % rows][i / rows] = finished(sums[i % rows][i / rows]);
  const int64_t bytes = last_bytes(product), stride = product->result_row_stride;
  if (product->accumulate)
    store_sums(arithmetic, rows, vectors, bytes, true, sums, result, stride);
  else
    store_sums(arithmetic, rows, vectors, bytes, false, sums, result, stride);
}

KILN_INLINE void multiply_rows(KilnArithmetic arithmetic, int vectors, int64_t column,
                               const KilnPanelProduct *product) {
  const int height = vectors <= TALL_TILE_VECTORS ? MAX_ROWS : TILE_ROWS;
  const char *lhs = product->lhs, *rhs = product->rhs + column * KILN_LANE_BYTES;
  char *result = product->result + column * KILN_LANE_BYTES;
  int64_t rows = product->rows;
  for (; rows >= height; rows -= height) {
    multiply_tile(arithmetic, height, vectors, lhs, rhs, result, product);
    lhs += height * product->lhs_row_stride;
    result += height * product->result_row_stride;
  }
  if (rows == 0)
    return;
  if (rows == 1)
    multiply_tile(arithmetic, 1, vectors, lhs, rhs, result, product);
  else if (rows == 2)
    multiply_tile(arithmetic, 2, vectors, lhs, rhs, result, product);
  else if (rows == 3)
    multiply_tile(arithmetic, 3, vectors, lhs, rhs, result, product);
  else if (rows == 4)
    multiply_tile(arithmetic, 4, vectors, lhs, rhs, result, product);
  else if (rows == 5)
    multiply_tile(arithmetic, 5, vectors, lhs, rhs, result, product);
  else if (rows == 6)
    multiply_tile(arithmetic, 6, vectors, lhs, rhs, result, product);
  else if (rows == 7)
    multiply_tile(arithmetic, 7, vectors, lhs, rhs, result, product);
}

KILN_INLINE bool is_used(KilnArithmetic arithmetic) {
  bool used = false;
  KILN_UNROLL
  for (int element = 0; element < KILN_ELEMENT_COUNT; element++)
    used |= arithmetics[element] == arithmetic;
  return used;
}

KILN_INLINE void multiply_panel_in(KilnArithmetic arithmetic, const KilnPanelProduct *product) {
  if (!is_used(arithmetic))
    return;
  if (product->columns <= LANES)
    multiply_rows(arithmetic, 1, 0, product);
  else if (TILE_VECTORS > 2 && product->columns <= 2 * LANES)
    multiply_rows(arithmetic, 2, 0, product);
  else if (TILE_VECTORS > 3 && product->columns <= 3 * LANES)
    multiply_rows(arithmetic, 3, 0, product);
  else
    for (int64_t column = 0; column < product->columns; column += TILE_VECTORS * LANES)
      multiply_rows(arithmetic, TILE_VECTORS, column, product);
}

static void multiply_panel(KilnArithmetic arithmetic, const KilnPanelProduct *product) {
  if (arithmetic == KILN_F32_LANES)
    multiply_panel_in(KILN_F32_LANES, product);
  else if (arithmetic == KILN_I32_LANES)
    multiply_panel_in(KILN_I32_LANES, product);
  else if (arithmetic == KILN_BF16_PAIRS)
    multiply_panel_in(KILN_BF16_PAIRS, product);
  else if (arithmetic == KILN_I16_PAIRS)
    multiply_panel_in(KILN_I16_PAIRS, product);
  else if (arithmetic == KILN_I8_QUADS)
    multiply_panel_in(KILN_I8_QUADS, product);
  else
    multiply_panel_in(KILN_U8_QUADS, product);
}

#endif
