#include "ukernel/panels.h"

int64_t kiln_blocked_depth(const KilnTile *tile, int64_t k) {
  return kiln_even_block(k, tile->block_depth, KILN_CACHE_LINE / tile->multiplied_bytes);
}

// A left operand that has to be gathered is taken in taller, shallower strips. They read longer
// runs of it, and make blocks wider, so that it is gathered fewer times.
static int64_t strip_scale(const KilnProduct *product) {
  return product->packed || product->lhs.column_stride == product->tile->element_bytes ? 1 : 4;
}

static int64_t chosen_or(int64_t chosen, int64_t most, int64_t otherwise) {
  return chosen > 0 ? kiln_min(chosen, most) : otherwise;
}

static KilnCpuBlocks choose_blocks(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  const KilnCpuBlocks chosen = product->blocks ? *product->blocks : (KilnCpuBlocks){};
  const int64_t scale = strip_scale(product), line = KILN_CACHE_LINE / tile->multiplied_bytes;
  // At this depth a scratch buffer still holds a panel, and a tile's left-hand rows.
  const int64_t deepest = tile->l2_bytes / 2 / kiln_max(tile->n0, KILN_STRIP_ROWS) /
                          tile->multiplied_bytes / line * line;
  const int64_t depth =
      product->packed
          ? product->packed->depth
          : kiln_even_block(product->k, chosen_or(chosen.k, deepest, tile->block_depth / scale),
                            scale > 1 ? tile->k0 : line);
  const int64_t panels = tile->l2_bytes / 2 / (kiln_tile_steps(tile, depth) * tile->step_bytes);
  const int64_t widest = tile->l2_bytes / kiln_panel_bytes(tile, depth) * tile->n0;
  const int64_t row_bytes = kiln_scratch_stride(depth * tile->multiplied_bytes);
  int64_t height = KILN_STRIP_ROWS * scale;
  // Under one shallow panel, a strip would be over sooner than the calls that it takes.
  if (product->n <= tile->n0)
    height = kiln_max(height, tile->l1_bytes / 4 / row_bytes & -KILN_TALL_TILE_ROWS);
  return (KilnCpuBlocks){
      kiln_min(chosen.m > 0 ? chosen.m : height, tile->l2_bytes / row_bytes),
      kiln_even_block(product->n, chosen_or(chosen.n, widest, panels * tile->n0), tile->n0), depth};
}

static void multiply_block(const KilnProduct *product, int64_t height, int64_t begin, int64_t end,
                           int64_t k, int64_t depth, const char *panels) {
  const KilnTile *tile = product->tile;
  KilnPanelProduct panel;
  for (int64_t i = 0; i < product->m; i += height) {
    kiln_use_lhs(product, i, k, kiln_min(product->m - i, height), depth, false, &panel);
    const char *packed = panels;
    for (int64_t j = begin; j < end; j += tile->n0, packed += kiln_panel_bytes(tile, depth)) {
      kiln_use_packed_rhs(tile, packed, kiln_min(end - j, tile->n0), &panel);
      panel.result = kiln_view_at(product->result, i, j).data;
      tile->kernels->multiply_panel(tile->arithmetic, &panel);
    }
  }
}

void kiln_multiply_blocked(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  const KilnPackedRhs *packed = product->packed;
  const KilnCpuBlocks blocks = choose_blocks(product);
  const int64_t width = blocks.n, full_depth = blocks.k;
  for (int64_t j = 0; j < product->n; j += width)
    for (int64_t k = 0; k < product->k; k += full_depth) {
      int64_t end = kiln_min(j + width, product->n), depth = kiln_min(product->k - k, full_depth);
      char *block = product->scratch->panels;
      if (packed)
        block = packed->data + k / full_depth * packed->block_bytes +
                (product->packed_column + j) / tile->n0 * kiln_panel_bytes(tile, depth);
      else
        kiln_pack_panels(tile, product->scratch, kiln_view_at(product->rhs, k, j), depth, end - j,
                         block);
      multiply_block(product, blocks.m, j, end, k, depth, block);
    }
}
