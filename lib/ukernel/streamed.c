// Products with few rows. The right operand is read once, in shallow slabs that follow its rows,
// and the result stays in L2.
#include "ukernel/panels.h"
#include "ukernel/prefetch.h"

#include <stdlib.h>

enum {
  MAX_ROWS = 128,
  // Hardware prefetchers follow about this many rows of distant memory at once.
  FOLLOWED_ROWS = 8,
  // A deeper slab has more rows to follow, and a shallower one revisits the result more often.
  MIN_SLAB_STEPS = 16,
  MAX_SLAB_STEPS = 64,
  // The least to pack from one row before turning to the next.
  RUN_BYTES = 256,
  // Rows this far apart compete for one set of L1.
  PAGE_BYTES = 4096,
  // An operand this many times the size of L2 is taken to come from main memory.
  DISTANT_RATIO = 16,
};

static bool rhs_exceeds(const KilnProduct *product, int64_t l2_ratio) {
  return product->k * product->n * product->tile->element_bytes >
         l2_ratio * product->tile->l2_bytes;
}

// The columns to take at a time, so that the result fills a quarter of L2 and a slab an eighth.
static int64_t slab_width(const KilnProduct *product, int64_t depth) {
  const KilnTile *tile = product->tile;
  int64_t column_bytes = kiln_max(product->m * KILN_LANE_BYTES, 2 * depth * tile->element_bytes);
  return kiln_even_block(product->n, tile->l2_bytes / 4 / column_bytes, tile->n0);
}

// Rows of one panel or less are a single run of memory, so their slab is as deep as L1 allows.
static int64_t slab_depth(const KilnProduct *product, int64_t steps) {
  const KilnTile *tile = product->tile;
  const int64_t step_bytes = tile->step_bytes + product->m * tile->kernels->group_bytes;
  if (product->n <= tile->n0 && llabs(product->rhs.row_stride) <= RUN_BYTES)
    steps = kiln_max(steps, tile->l1_bytes / 2 / step_bytes & -MIN_SLAB_STEPS);
  return kiln_min(steps * tile->k0, tile->block_depth);
}

static void stream_unpacked(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  bool tall = product->m <= 4 * KILN_TALL_TILE_ROWS &&
              kiln_ceil_div(product->m, KILN_TALL_TILE_ROWS) < kiln_ceil_div(product->m, tile->m0);
  const int64_t columns = tall ? tile->kernels->tall_tile_columns : tile->n0;
  const int64_t prefetch = (rhs_exceeds(product, DISTANT_RATIO) ? 2 : 1) *
                           kiln_max(columns * KILN_LANE_BYTES, 2 * KILN_CACHE_LINE);
  const int64_t depth = kiln_even_block(product->k, slab_depth(product, MAX_SLAB_STEPS), 1);
  const int64_t width = kiln_round_up(slab_width(product, 1), columns);
  KilnPanelProduct panel;
  for (int64_t begin = 0; begin < product->n; begin += width)
    for (int64_t k = 0; k < product->k; k += depth) {
      kiln_use_lhs(product, 0, k, product->m, kiln_min(product->k - k, depth), false, &panel);
      for (int64_t j = begin; j < kiln_min(begin + width, product->n); j += columns) {
        kiln_use_unpacked_rhs(tile, kiln_view_at(product->rhs, k, j),
                              kiln_min(product->n - j, columns), prefetch, &panel);
        panel.result = kiln_view_at(product->result, 0, j).data;
        tile->kernels->multiply_panel(tile->arithmetic, &panel);
      }
    }
}

// Packs a few panels at a time into L1 and uses them at once, while the `next` slab arrives.
static void multiply_slab(const KilnProduct *product, int64_t begin, int64_t end, int64_t k,
                          int64_t depth, KilnPrefetch next) {
  const KilnTile *tile = product->tile;
  const int64_t run = kiln_max(RUN_BYTES / tile->element_bytes, tile->n0);
  const int64_t height = next.rows ? tile->m0 : product->m;
  const int64_t share = depth * tile->n0 * tile->element_bytes / kiln_ceil_div(product->m, height);
  KilnPanelProduct panel;
  kiln_use_lhs(product, 0, k, product->m, depth, true, &panel);
  const char *lhs = panel.lhs;
  for (int64_t first = begin; first < end; first += run) {
    const int64_t last = kiln_min(first + run, end);
    char *packed = product->scratch->panels;
    kiln_pack_panels(tile, product->scratch, kiln_view_at(product->rhs, k, first), depth,
                     last - first, packed);
    for (int64_t j = first; j < last; j += tile->n0, packed += kiln_panel_bytes(tile, depth)) {
      kiln_use_packed_rhs(tile, packed, kiln_min(last - j, tile->n0), &panel);
      // Prefetches go out between tiles, as one long burst of them would stall the core.
      for (int64_t i = 0; i < product->m; i += height) {
        panel.rows = kiln_min(product->m - i, height);
        panel.lhs = lhs + i * panel.lhs_row_stride;
        panel.result = kiln_view_at(product->result, i, j).data;
        kiln_prefetch_more(&next, share);
        tile->kernels->multiply_panel(tile->arithmetic, &panel);
      }
    }
  }
}

static void stream_packed(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  const int64_t steps = kiln_min(kiln_align(product->m, MIN_SLAB_STEPS), MAX_SLAB_STEPS);
  const int64_t full_depth = slab_depth(product, steps);
  const int64_t width = slab_width(product, full_depth);
  for (int64_t j = 0; j < product->n; j += width)
    for (int64_t k = 0; k < product->k; k += full_depth) {
      int64_t end = kiln_min(j + width, product->n), depth = kiln_min(product->k - k, full_depth);
      KilnPrefetch next = {};
      if (rhs_exceeds(product, DISTANT_RATIO / 2))
        next = (KilnPrefetch){.row = kiln_view_at(product->rhs, k + depth, j).data,
                              .stride = product->rhs.row_stride,
                              .rows = kiln_min(product->k - k - depth, full_depth),
                              .row_bytes = (end - j) * tile->element_bytes};
      multiply_slab(product, j, end, k, depth, next);
    }
}

// The rows to read side by side. Short ones count as one run of memory.
static int64_t fused_band(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  const int64_t runs =
      rhs_exceeds(product, DISTANT_RATIO / 2) ? kiln_min(product->m, 2) : kiln_max(tile->k0, 2);
  const int64_t row_bytes = kiln_max(llabs(product->rhs.row_stride), 1);
  return FOLLOWED_ROWS * kiln_max(runs, PAGE_BYTES / row_bytes);
}

static void stream_fused(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  const int64_t band = fused_band(product);
  const int64_t width = slab_width(product, 1), whole_steps = product->k & -tile->k0;
  KilnPanelProduct panel = {.rhs_step_stride = product->rhs.row_stride};
  for (int64_t j = 0; j < product->n; j += width) {
    const int64_t columns = kiln_min(product->n - j, width);
    for (int64_t block = 0; block < whole_steps; block += tile->block_depth) {
      int64_t end = kiln_min(block + tile->block_depth, whole_steps);
      kiln_use_lhs(product, 0, block, product->m, end - block, false, &panel);
      panel.columns = columns;
      panel.result = kiln_view_at(product->result, 0, j).data;
      for (int64_t k = block; k < end; k += band) {
        panel.steps = kiln_tile_steps(tile, kiln_min(end - k, band));
        panel.rhs = kiln_view_at(product->rhs, k, j).data;
        tile->kernels->multiply_fused(tile->element, &panel);
        panel.lhs += band * tile->multiplied_bytes;
        panel.accumulate = true;
      }
    }
    if (whole_steps < product->k)
      multiply_slab(product, j, j + columns, whole_steps, product->k - whole_steps,
                    (KilnPrefetch){});
  }
}

bool kiln_prefers_streaming(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  // Blocking overtakes sooner if the operand is near and would be packed, or would crowd L1's sets.
  bool is_spread = kiln_rhs_needs_no_packing(product) && product->rhs.row_stride % (PAGE_BYTES / 4);
  int64_t rows = is_spread || rhs_exceeds(product, DISTANT_RATIO / 2) ? MAX_ROWS : MAX_ROWS / 2;
  // The second bound keeps a slab's left-hand rows within a scratch buffer.
  return product->m <= rows && product->m <= tile->l2_bytes / 1024 &&
         product->rhs.column_stride == tile->element_bytes;
}

void kiln_multiply_streamed(const KilnProduct *product) {
  const bool needs_packing = !kiln_rhs_needs_no_packing(product);
  const bool rows_collide = product->rhs.row_stride % PAGE_BYTES == 0 &&
                            product->m > KILN_TALL_TILE_ROWS && rhs_exceeds(product, DISTANT_RATIO);
  // A fused tile always pays for a whole panel, which a short row that needs no packing would
  // notice.
  if (needs_packing ? product->m <= KILN_FUSED_ROWS && product->n >= product->tile->n0
                    : product->m <= 2 && product->n >= 3 * product->tile->n0)
    stream_fused(product);
  else if (needs_packing || rows_collide)
    stream_packed(product);
  else
    stream_unpacked(product);
}
