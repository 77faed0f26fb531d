// Packing of right-hand panels: [k][column] or [column][k] becomes [step][column][group].
#ifndef KILN_UKERNEL_SIMD_PACK_PANELS_H
#define KILN_UKERNEL_SIMD_PACK_PANELS_H

#include "ukernel/simd/operands.h"

enum {
  GROUP_LANES = GROUP_BYTES / KILN_LANE_BYTES,
  PANEL_COLUMNS = TILE_VECTORS * LANES,
  STEP_BYTES = PANEL_COLUMNS * GROUP_BYTES,
  // Rows that are read side by side. More would outnumber L1's ways when they are a page apart.
  BAND_ROWS = 8,
};

// Makes lanes from the columns of up to `depth` rows, as many as share a lane.
KILN_INLINE void interleave_rows(KilnElement element, int vectors, const char *source,
                                 int64_t stride, int64_t depth, int64_t columns,
                                 Vector out_lanes[TILE_VECTORS]) {
#ifdef HAS_BYTE_QUADS
  if (elements_per_lane(element) == 4) {
    Vector rows[4];
    KILN_UNROLL
    for (int row = 0; row < 4; row++)
      rows[row] = row < depth ? load_operand(element, source + row * stride, columns) : (Vector){};
    interleave_quads(rows, out_lanes);
    return;
  }
#endif
  KILN_UNROLL
  for (int v = 0; v < vectors; v++) {
    const char *first = source + v * LANES * stored_bytes(element);
    int64_t count = columns - v * LANES;
    if (elements_per_lane(element) == 1) {
      out_lanes[v] = load_operand(element, first, count);
      continue;
    }
    if (stored_bytes(element) == 1) {
      U8PerLane rows[2] = {};
      load_into(&rows[0], LANES, first, count);
      if (depth > 1)
        load_into(&rows[1], LANES, first + stride, count);
      out_lanes[v] =
          widen_pairs(element, __builtin_shufflevector(rows[0], rows[1], ZIP_LOW, ZIP_HIGH));
      continue;
    }
    out_lanes[v] = load_one_per_lane(element, first, count) & 0xffff;
    if (depth > 1)
      out_lanes[v] |= load_one_per_lane(element, first + stride, count) << 16;
  }
}

// Stores one step of LANES columns, given each column's first lane and its last.
KILN_INLINE void store_groups(KilnArithmetic arithmetic, char *target, Vector first, Vector last,
                              Vector *excess) {
  if (GROUP_LANES == 1) {
    store(target, first);
  } else {
    store(target, zip_low(first, last));
    store(target + VECTOR_BYTES, zip_high(first, last));
  }
  if (is_flipped(arithmetic))
    *excess = multiply_add(arithmetic, *excess, lhs_zeros(arithmetic), first);
}

KILN_INLINE void pack_step(KilnElement element, int vectors, const char *source, int64_t stride,
                           int64_t depth, int64_t columns, char *target, Vector *excess) {
  Vector lanes[GROUP_LANES][TILE_VECTORS];
  KILN_UNROLL
  for (int lane = 0; lane < GROUP_LANES; lane++) {
    int64_t row = lane * elements_per_lane(element);
    interleave_rows(element, vectors, source + row * stride, stride, depth - row, columns,
                    lanes[lane]);
  }
  KILN_UNROLL
  for (int v = 0; v < vectors; v++)
    store_groups(arithmetics[element], target + v * LANES * GROUP_BYTES, lanes[0][v],
                 lanes[GROUP_LANES - 1][v], &excess[v]);
}

// Adds `depth` rows to a panel, starting at row `k`.
KILN_INLINE void pack_rows(KilnElement element, int vectors, const char *source, int64_t stride,
                           int64_t k, int64_t depth, int64_t columns, char *panel) {
  const int64_t group = GROUP_LANES * elements_per_lane(element);
  const int64_t step_stride = vectors * LANES * GROUP_BYTES;
  char *target = panel + STEP_BYTES + (uint64_t)k / group * step_stride;
  Vector excess[TILE_VECTORS];
  KILN_UNROLL
  for (int v = 0; v < vectors; v++)
    excess[v] = is_flipped(arithmetics[element]) && k ? load(panel + v * VECTOR_BYTES) : (Vector){};
  for (source += k * stride; depth >= group; depth -= group) {
    pack_step(element, vectors, source, stride, group, columns, target, excess);
    source += group * stride;
    target += step_stride;
  }
  if (group > 1 && depth)
    pack_step(element, vectors, source, stride, depth, columns, target, excess);
  KILN_UNROLL
  for (int v = 0; v < vectors; v++)
    if (is_flipped(arithmetics[element]))
      store(panel + v * VECTOR_BYTES, excess[v]);
}

KILN_INLINE void pack_dense_rows(KilnElement element, const KilnPanelPacking *packing) {
  const int64_t stride = packing->source.row_stride, depth = packing->depth;
  const int64_t whole = (uint64_t)packing->columns / PANEL_COLUMNS;
  const int64_t panel_stride = packing->panel_stride, bytes = PANEL_COLUMNS * stored_bytes(element);
  const char *source = packing->source.data;
  char *panel = packing->panels;
  const int64_t band = whole > 1 ? BAND_ROWS : depth;
  for (int64_t k = 0; whole && k < depth; k += band)
    for (int64_t i = 0; i < whole; i++)
      pack_rows(element, TILE_VECTORS, source + i * bytes, stride, k, kiln_min(depth - k, band),
                PANEL_COLUMNS, panel + i * panel_stride);

  const int64_t rest = packing->columns - whole * PANEL_COLUMNS;
  source += whole * bytes;
  panel += whole * panel_stride;
  if (rest == 0)
    return;
  if (rest <= LANES)
    pack_rows(element, 1, source, stride, 0, depth, rest, panel);
  else if (TILE_VECTORS == 2 || rest <= 2 * LANES)
    pack_rows(element, 2, source, stride, 0, depth, rest, panel);
  else if (rest <= 3 * LANES)
    pack_rows(element, 3, source, stride, 0, depth, rest, panel);
  else
    pack_rows(element, 4, source, stride, 0, depth, rest, panel);
}

KILN_INLINE void transpose_lanes(Vector vectors[LANES]) {
  KILN_UNROLL
  for (int round = 0; round < __builtin_ctz(LANES); round++) {
    Vector zipped[LANES];
    KILN_UNROLL
    for (int i = 0; i < LANES / 2; i++) {
      zipped[2 * i] = zip_low(vectors[i], vectors[i + LANES / 2]);
      zipped[2 * i + 1] = zip_high(vectors[i], vectors[i + LANES / 2]);
    }
    KILN_UNROLL
    for (int i = 0; i < LANES; i++)
      vectors[i] = zipped[i];
  }
}

// Packs a vector's worth of K, or the `depth` that is left, from up to LANES dense columns.
KILN_INLINE void pack_square(KilnElement element, const char *source, int64_t stride, int64_t depth,
                             int64_t columns, char *target, int64_t step_stride, Vector *excess) {
  Vector lanes[LANES];
  KILN_UNROLL
  for (int i = 0; i < LANES; i++)
    lanes[i] = load_operand(element, source + i * stride, i < columns ? depth : 0);
  transpose_lanes(lanes);
  KILN_UNROLL
  for (int i = 0; i < LANES; i += GROUP_LANES)
    if (i * elements_per_lane(element) < depth)
      store_groups(arithmetics[element], target + i / GROUP_LANES * step_stride, lanes[i],
                   lanes[i + GROUP_LANES - 1], excess);
}

KILN_INLINE void pack_dense_columns(KilnElement element, KilnPanelPacking packing) {
  const int64_t chunk = LANES * elements_per_lane(element);
  const int64_t stride = packing.source.column_stride;
  for (int64_t column = 0; column < packing.columns; column += LANES) {
    const int64_t place = column % PANEL_COLUMNS, columns = packing.columns - column;
    const int64_t step_stride =
        kiln_min(kiln_round_up(place + columns, LANES), PANEL_COLUMNS) * GROUP_BYTES;
    char *panel = packing.panels + column / PANEL_COLUMNS * packing.panel_stride;
    char *target = panel + STEP_BYTES + place * GROUP_BYTES;
    Vector excess = {};
    for (int64_t k = 0; k < packing.depth; k += chunk) {
      const char *source = kiln_view_at(packing.source, k, column).data;
      if (packing.depth - k >= chunk && columns >= LANES)
        pack_square(element, source, stride, chunk, LANES, target, step_stride, &excess);
      else
        pack_square(element, source, stride, packing.depth - k, columns, target, step_stride,
                    &excess);
      target += LANES / GROUP_LANES * step_stride;
    }
    if (is_flipped(arithmetics[element]))
      store(panel + place * KILN_LANE_BYTES, excess);
  }
}

// Kept apart so that the commoner case does not pay for this one's stack frame.
static __attribute__((noinline)) void pack_transposed(KilnElement element,
                                                      const KilnPanelPacking *packing) {
  switch (element) { ELEMENT_CASES(pack_dense_columns, *packing); }
}

static void pack_panels(KilnElement element, const KilnPanelPacking *packing) {
  if (packing->source.column_stride != stored_bytes(element)) {
    pack_transposed(element, packing);
    return;
  }
  switch (element) { ELEMENT_CASES(pack_dense_rows, packing); }
}

#endif
