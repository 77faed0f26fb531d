// The tile for results too narrow to fill a vector: lanes run along K and are summed at the end.
#ifndef KILN_UKERNEL_SIMD_MULTIPLY_DOTS_H
#define KILN_UKERNEL_SIMD_MULTIPLY_DOTS_H

#include "ukernel/simd/operands.h"

enum {
  DOT_COLUMNS = KILN_DOT_COLUMNS,
  DOT_SUMS = DOT_COLUMNS * TILE_VECTORS,
  MAX_DOT_ROWS = DOT_SUMS / 2,
  // Rows that meet every column before the next rows are read.
  DOT_STRIP_ROWS = 32,
};

// Sums the lanes of each of `count` vectors, a power of two up to LANES. Total i lands in lane
// i * LANES / count.
KILN_INLINE Vector sum_lanes(KilnArithmetic arithmetic, Vector *vectors, int count) {
  KILN_UNROLL
  for (int round = 1; round <= __builtin_ctz(LANES); round++) {
    int half = count >> round;
    KILN_UNROLL
    for (int i = 0; i < LANES / 2; i++)
      if (i == 0 || i < half)
        vectors[i] = add(arithmetic, zip_low(vectors[i], vectors[i + half]),
                         zip_high(vectors[i], vectors[i + half]));
  }
  return vectors[0];
}

// Loads `count` elements of each column, from `k` on.
KILN_INLINE void load_columns(KilnElement element, int columns, KilnView rhs, int64_t k,
                              int64_t count, Vector out_chunks[DOT_COLUMNS]) {
  const int64_t bytes = stored_bytes(element);
  if (columns == 1 || bytes < KILN_LANE_BYTES || rhs.row_stride == bytes) {
    KILN_UNROLL
    for (int j = 0; j < columns; j++)
      out_chunks[j] = load_operand(element, rhs.data + j * rhs.column_stride + k * bytes, count);
    return;
  }
  Vector mixed[DOT_COLUMNS];
  KILN_UNROLL
  for (int v = 0; v < columns; v++)
    mixed[v] = load_operand(element, rhs.data + k * columns * bytes + v * VECTOR_BYTES,
                            count * columns - v * LANES);
  KILN_UNROLL
  for (int v = 0; v < columns; v++) {
    uint32_t chunk[LANES];
    KILN_UNROLL
    for (int lane = 0; lane < LANES; lane++)
      chunk[lane] = mixed[(lane * columns + v) / LANES][(lane * columns + v) % LANES];
    out_chunks[v] = load((const char *)chunk);
  }
}

KILN_INLINE void add_chunk(KilnElement element, int rows, int columns, const char *lhs,
                           const KilnDotProducts *products, int64_t k, int64_t count,
                           Vector *sums) {
  Vector chunks[DOT_COLUMNS];
  load_columns(element, columns, products->rhs, k, count, chunks);
  KILN_UNROLL
  for (int i = 0; i < rows; i++) {
    const char *source = lhs + i * products->lhs.row_stride + k * stored_bytes(element);
    Vector row = load_lhs(element, source, count);
    KILN_UNROLL
    for (int j = 0; j < columns; j++)
      sums[j * rows + i] = multiply_add(arithmetics[element], sums[j * rows + i], row, chunks[j]);
  }
}

// Each column's sums begin at `starts`.
KILN_INLINE void multiply_dot_tile(KilnElement element, int rows, int columns, int64_t row,
                                   const Vector *starts, const KilnDotProducts *products) {
  const KilnArithmetic arithmetic = arithmetics[element];
  const int64_t chunk = LANES * elements_per_lane(element);
  const char *lhs = kiln_view_at(products->lhs, row, 0).data;
  Vector sums[DOT_SUMS] = {};
  KILN_UNROLL
  for (int i = 0; i < columns * rows; i++)
    sums[i] = starts[i / rows];
  int64_t k = 0;
  for (; k + chunk <= products->depth; k += chunk)
    add_chunk(element, rows, columns, lhs, products, k, chunk, sums);
  KILN_UNROLL
  for (int i = 0; i < columns * rows; i++)
    sums[i] = finished(sums[i]);
  if (k < products->depth)
    add_chunk(element, rows, columns, lhs, products, k, products->depth - k, sums);

  const int count = kiln_min(kiln_next_power_of_two(columns * rows), LANES);
  Vector totals[DOT_SUMS / LANES];
  KILN_UNROLL
  for (int i = 0; i < columns * rows; i += count)
    totals[i / count] = sum_lanes(arithmetic, sums + i, count);
  KILN_UNROLL
  for (int i = 0; i < columns * rows; i++) {
    char *target = kiln_view_at(products->result, row + i % rows, i / rows).data;
    uint32_t total = totals[i / count][i % count * (LANES / count)];
    if (products->accumulate)
      total = add(arithmetic, (Vector){total}, broadcast(target))[0];
    memcpy(target, &total, sizeof total);
  }
}

KILN_INLINE void multiply_dot_strip(KilnElement element, int columns, KilnDotProducts strip) {
  const KilnArithmetic arithmetic = arithmetics[element];
  Vector starts[DOT_COLUMNS] = {};
  KILN_UNROLL
  for (int j = 0; j < columns; j++) {
    const char *column = kiln_view_at(strip.rhs, 0, j).data;
    for (int64_t k = 0; is_flipped(arithmetic) && k < strip.depth; k += VECTOR_BYTES)
      starts[j] = multiply_add(arithmetic, starts[j], lhs_zeros(arithmetic),
                               load_operand(element, column + k, strip.depth - k));
    starts[j] = -starts[j];
  }
  const int rows = columns <= 2 ? MAX_DOT_ROWS : DOT_SUMS / DOT_COLUMNS;
  int64_t row = 0;
  for (; row + rows <= strip.rows; row += rows)
    multiply_dot_tile(element, rows, columns, row, starts, &strip);
  for (; row + 3 <= strip.rows; row += 3)
    multiply_dot_tile(element, 3, columns, row, starts, &strip);
  if (row + 2 == strip.rows)
    multiply_dot_tile(element, 2, columns, row, starts, &strip);
  else if (row < strip.rows)
    multiply_dot_tile(element, 1, columns, row, starts, &strip);
}

KILN_INLINE void multiply_dots_of(KilnElement element, const KilnDotProducts *products) {
  const int64_t height = products->columns > DOT_COLUMNS ? DOT_STRIP_ROWS : products->rows;
  for (int64_t row = 0; row < products->rows; row += height)
    for (int64_t column = 0; column < products->columns; column += DOT_COLUMNS) {
      KilnDotProducts strip = *products;
      strip.rows = kiln_min(products->rows - row, height);
      strip.lhs = kiln_view_at(products->lhs, row, 0);
      strip.rhs = kiln_view_at(products->rhs, 0, column);
      strip.result = kiln_view_at(products->result, row, column);
      int64_t columns = products->columns - column;
      if (columns == 1)
        multiply_dot_strip(element, 1, strip);
      else if (columns == 2)
        multiply_dot_strip(element, 2, strip);
      else if (columns == 3)
        multiply_dot_strip(element, 3, strip);
      else
        multiply_dot_strip(element, 4, strip);
    }
}

static void multiply_dots(KilnElement element, const KilnDotProducts *products) {
  switch (element) { ELEMENT_CASES(multiply_dots_of, products); }
}

#endif
