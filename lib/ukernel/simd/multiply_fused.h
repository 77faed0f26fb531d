// The tile for so few rows that storing a packed panel would cost more than multiplying it.
#ifndef KILN_UKERNEL_SIMD_MULTIPLY_FUSED_H
#define KILN_UKERNEL_SIMD_MULTIPLY_FUSED_H

#include "ukernel/simd/pack_panels.h"

// Multiplies `rows` rows by `panels` panels of `count` columns each. One of the first two is 1.
KILN_INLINE void multiply_fused_tile(KilnElement element, int rows, int panels, int vectors,
                                     int64_t column, int64_t count,
                                     const KilnPanelProduct *product) {
  const KilnArithmetic arithmetic = arithmetics[element];
  const int64_t stride = product->rhs_step_stride, group = elements_per_lane(element);
  const char *rhs = product->rhs + column * stored_bytes(element);
  Vector sums[KILN_FUSED_ROWS][TILE_VECTORS] = {}, excess[TILE_VECTORS] = {};
  for (int64_t lane = 0; lane < product->steps * GROUP_LANES; lane++, rhs += group * stride) {
    Vector columns[TILE_VECTORS];
    KILN_UNROLL
    for (int i = 0; i < rows * panels; i++) {
      if (i < panels)
        interleave_rows(element, vectors, rhs + i * PANEL_COLUMNS * stored_bytes(element), stride,
                        group, count, columns);
      Vector lhs =
          broadcast(product->lhs + i % rows * product->lhs_row_stride + lane * KILN_LANE_BYTES);
      KILN_UNROLL
      for (int v = 0; v < vectors; v++) {
        if (is_flipped(arithmetic) && i == 0)
          excess[v] = multiply_add(arithmetic, excess[v], lhs_zeros(arithmetic), columns[v]);
        sums[i][v] = multiply_add(arithmetic, sums[i][v], lhs, columns[v]);
      }
    }
  }
  KILN_UNROLL
  for (int i = 0; i < rows * panels; i++) {
    char *result = product->result + i % rows * product->result_row_stride +
                   (column + i / rows * PANEL_COLUMNS) * KILN_LANE_BYTES;
    KILN_UNROLL
    for (int v = 0; v < vectors; v++)
      if (count > v * LANES)
        store_sum(arithmetic, result + v * VECTOR_BYTES, sums[i][v] - excess[v],
                  kiln_min(count - v * LANES, LANES) * KILN_LANE_BYTES, product->accumulate);
  }
}

KILN_INLINE void multiply_fused_rows(KilnElement element, int rows, KilnPanelProduct product) {
  // One row has registers to spare for more panels, and longer runs load faster.
  const int panels = rows == 1 && !is_flipped(arithmetics[element]) ? TILE_VECTORS : 1;
  int64_t column = 0;
  for (; panels > 1 && column + panels * PANEL_COLUMNS <= product.columns;
       column += panels * PANEL_COLUMNS)
    multiply_fused_tile(element, rows, panels, TILE_VECTORS, column, PANEL_COLUMNS, &product);
  for (; column + PANEL_COLUMNS <= product.columns; column += PANEL_COLUMNS)
    multiply_fused_tile(element, rows, 1, TILE_VECTORS, column, PANEL_COLUMNS, &product);
  const int64_t rest = product.columns - column;
  if (rest > (rows == 1 ? PANEL_COLUMNS / 2 : 0))
    multiply_fused_tile(element, rows, 1, TILE_VECTORS, column, rest, &product);
  else if (rest > 0)
    multiply_fused_tile(element, rows, 1, TILE_VECTORS / 2, column, rest, &product);
}

KILN_INLINE void multiply_fused_of(KilnElement element, const KilnPanelProduct *product) {
  if (product->rows == 1)
    multiply_fused_rows(element, 1, *product);
  else if (product->rows == 2)
    multiply_fused_rows(element, 2, *product);
  else if (product->rows == 3)
    multiply_fused_rows(element, 3, *product);
  else
    multiply_fused_rows(element, 4, *product);
}

static void multiply_fused(KilnElement element, const KilnPanelProduct *product) {
  switch (element) { ELEMENT_CASES(multiply_fused_of, product); }
}

#endif
