// Readying operands for the tiles. This is inline because small products count their calls.
#ifndef KILN_UKERNEL_PANELS_H
#define KILN_UKERNEL_PANELS_H

#include "support/integers.h"
#include "ukernel/copy.h"
#include "ukernel/product.h"

// The most left-hand rows to ready at once, which a scratch buffer holds at any block depth.
enum { KILN_STRIP_ROWS = 24 };

// An odd number of cache lines keeps rows in different cache sets.
KILN_INLINE int64_t kiln_scratch_stride(int64_t row_bytes) {
  return kiln_align(row_bytes, KILN_CACHE_LINE) | KILN_CACHE_LINE;
}

// Lends `rows` x `columns` elements whose rows are dense, copying them to `buffer` if need be.
KILN_INLINE KilnView kiln_dense_rows(const KilnTile *tile, KilnView source, int64_t rows,
                                     int64_t columns, char *buffer) {
  if (source.column_stride == tile->element_bytes)
    return source;
  KilnView dense = {buffer, kiln_scratch_stride(columns * tile->element_bytes),
                    tile->element_bytes};
  kiln_copy_view(source, dense, tile->element_bytes, rows, columns);
  return dense;
}

// Points `panel` at left-hand rows: where they lie if the tile can read them so, unless `copy`.
KILN_INLINE void kiln_use_lhs(const KilnProduct *product, int64_t row, int64_t k, int64_t rows,
                              int64_t depth, bool copy, KilnPanelProduct *panel) {
  const KilnTile *tile = product->tile;
  const KilnView source = kiln_dense_rows(tile, kiln_view_at(product->lhs, row, k), rows, depth,
                                          product->scratch->gathered_lhs);
  const bool whole_steps = (depth & (tile->k0 - 1)) == 0;
  panel->rows = rows;
  panel->steps = kiln_tile_steps(tile, depth);
  panel->accumulate = product->accumulate || k > 0;
  panel->result_row_stride = product->result.row_stride;
  panel->lhs_step_stride = tile->kernels->group_bytes;
  panel->lhs = source.data;
  panel->lhs_row_stride = source.row_stride;
  if (whole_steps && !copy && !tile->widens && !tile->flips_lhs)
    return;
  char *converted = product->scratch->lhs;
  panel->lhs = converted;
  panel->lhs_row_stride = depth * tile->multiplied_bytes;
  if (whole_steps && source.row_stride == depth * tile->element_bytes) {
    tile->kernels->convert_rows(tile->element, source.data, 0, 1, rows * depth, converted, 0);
    return;
  }
  panel->lhs_row_stride = kiln_align(panel->lhs_row_stride, KILN_CACHE_LINE);
  tile->kernels->convert_rows(tile->element, source.data, source.row_stride, rows, depth, converted,
                              panel->lhs_row_stride);
}

// The bytes of a packed panel.
KILN_INLINE int64_t kiln_panel_bytes(const KilnTile *tile, int64_t depth) {
  return (1 + kiln_tile_steps(tile, depth)) * tile->step_bytes;
}

// Packs `depth` x `columns` elements as consecutive panels.
KILN_INLINE void kiln_pack_panels(const KilnTile *tile, const KilnScratch *scratch, KilnView source,
                                  int64_t depth, int64_t columns, char *panels) {
  KilnPanelPacking packing = {source, depth, columns, panels, kiln_panel_bytes(tile, depth)};
  if (source.row_stride == tile->element_bytes || source.column_stride == tile->element_bytes) {
    tile->kernels->pack_panels(tile->element, &packing);
    return;
  }
  for (int64_t j = 0; j < columns; j += tile->n0, packing.panels += packing.panel_stride) {
    packing.columns = kiln_min(columns - j, tile->n0);
    packing.source = kiln_dense_rows(tile, kiln_view_at(source, 0, j), depth, packing.columns,
                                     scratch->gathered_rhs);
    tile->kernels->pack_panels(tile->element, &packing);
  }
}

KILN_INLINE void kiln_use_packed_rhs(const KilnTile *tile, const char *packed, int64_t columns,
                                     KilnPanelProduct *panel) {
  panel->columns = columns;
  panel->excess = packed;
  panel->rhs = packed + tile->step_bytes;
  panel->rhs_step_stride = kiln_align(columns, tile->kernels->lanes) * tile->kernels->group_bytes;
  panel->rhs_is_loose = false;
}

// Whether the tile can read the right operand where it lies.
KILN_INLINE bool kiln_rhs_needs_no_packing(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  return tile->element_bytes == KILN_LANE_BYTES && product->rhs.column_stride == KILN_LANE_BYTES &&
         (tile->kernels->masks_loads || (product->n & (tile->kernels->lanes - 1)) == 0);
}

// Whether dot products can part the right operand's columns in registers.
KILN_INLINE bool kiln_rhs_is_interleaved(const KilnProduct *product) {
  return product->tile->element_bytes == KILN_LANE_BYTES && product->n <= KILN_DOT_COLUMNS &&
         product->rhs.column_stride == KILN_LANE_BYTES &&
         product->rhs.row_stride == product->n * KILN_LANE_BYTES;
}

KILN_INLINE void kiln_use_unpacked_rhs(const KilnTile *tile, KilnView source, int64_t columns,
                                       int64_t prefetch, KilnPanelProduct *panel) {
  panel->columns = columns;
  panel->excess = nullptr;
  panel->rhs = source.data;
  panel->rhs_step_stride = source.row_stride;
  panel->rhs_prefetch = prefetch;
  panel->rhs_is_loose = prefetch || columns & (tile->kernels->lanes - 1);
}

#endif
