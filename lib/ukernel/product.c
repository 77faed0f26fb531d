// Picks the way through a product, and is itself the way for those that need no blocking.
#include "ukernel/panels.h"

#include <stdlib.h>

// Costs, as numbers of multiplications.
enum { LANE_SUM_COST = 3, DOTS_SETUP_COST = 100, GATHER_SETUP_COST = 450 };

// Whether `n` columns are better multiplied as dot products than as one more vector of a panel.
KILN_INLINE bool prefers_dots(const KilnProduct *product, int64_t n) {
  const KilnTile *tile = product->tile;
  const int64_t lanes = tile->kernels->lanes, steps = kiln_tile_steps(tile, product->k);
  if (n >= lanes)
    return false;
  // A tile of fewer rows waits for its sums, and takes as long as half a tall one.
  int64_t as_panel = kiln_max(product->m, KILN_TALL_TILE_ROWS / 2) * steps;
  int64_t setup = product->rhs.row_stride == tile->element_bytes || kiln_rhs_is_interleaved(product)
                      ? DOTS_SETUP_COST
                      : GATHER_SETUP_COST + n * steps / 2;
  return product->m * n * (steps + LANE_SUM_COST * lanes) < (as_panel - setup) * lanes;
}

// The columns past the last whole vector, if dot products for them would also repay a second pass
// over the left operand. Otherwise 0.
KILN_INLINE int64_t spare_columns(const KilnProduct *product) {
  const int64_t spare = product->n & (product->tile->kernels->lanes - 1);
  return product->m > KILN_STRIP_ROWS && spare && prefers_dots(product, 2 * spare) ? spare : 0;
}

// Multiplies `rows` rows by each panel in turn, over the whole of K.
KILN_INLINE void multiply_directly(const KilnProduct *product, int64_t row, int64_t rows) {
  const KilnTile *tile = product->tile;
  KilnPanelProduct panel;
  kiln_use_lhs(product, row, 0, rows, product->k, false, &panel);
  const bool packs = !kiln_rhs_needs_no_packing(product);
  for (int64_t j = 0; j < product->n; j += panel.columns) {
    KilnView source = kiln_view_at(product->rhs, 0, j);
    int64_t rest = product->n - j, columns = kiln_min(rest, tile->n0);
    if (packs) {
      kiln_pack_panels(tile, product->scratch, source, product->k, columns,
                       product->scratch->panels);
      kiln_use_packed_rhs(tile, product->scratch->panels, columns, &panel);
    } else {
      kiln_use_unpacked_rhs(tile, source, rest < tile->n0 ? rest : rest & -tile->n0, 0, &panel);
    }
    panel.result = kiln_view_at(product->result, row, j).data;
    tile->kernels->multiply_panel(tile->arithmetic, &panel);
  }
}

// Whether the tiles can read both operands where they lie, and pass over the larger just once.
KILN_INLINE bool is_one_pass(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  if (!kiln_rhs_needs_no_packing(product) || product->lhs.column_stride != KILN_LANE_BYTES)
    return false;
  const int64_t rhs_bytes = product->k * product->n * KILN_LANE_BYTES;
  // Many rows repay packing, unless the panel is very shallow.
  return product->m <= KILN_STRIP_ROWS ? rhs_bytes <= tile->l1_bytes
                                       : product->n <= tile->n0 && rhs_bytes <= tile->l1_bytes / 8;
}

static __attribute__((noinline)) void multiply_large(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  const int64_t spare = spare_columns(product);
  const bool has_streaming_tile =
      product->m <= 2 || (product->m > tile->m0 && product->m <= KILN_TALL_TILE_ROWS);
  if (prefers_dots(product, product->n)) {
    kiln_multiply_dots(product);
  } else if (spare) {
    KilnProduct rest = kiln_product_part(product, 0, 0, product->m, product->n - spare);
    KilnProduct last = kiln_product_part(product, 0, rest.n, product->m, spare);
    kiln_product_run(&rest);
    kiln_multiply_dots(&last);
  } else if (!has_streaming_tile && product->n >= tile->kernels->lanes &&
             kiln_rhs_needs_no_packing(product) && product->k <= tile->block_depth &&
             product->k * llabs(product->rhs.row_stride) <= tile->l2_bytes / 2) {
    // The right operand stays in L2 as it is.
    for (int64_t i = 0; i < product->m; i += KILN_STRIP_ROWS)
      multiply_directly(product, i, kiln_min(product->m - i, KILN_STRIP_ROWS));
  } else if (kiln_prefers_streaming(product)) {
    kiln_multiply_streamed(product);
  } else {
    kiln_multiply_blocked(product);
  }
}

void kiln_product_run(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  int64_t row_bytes = kiln_align(product->k * tile->multiplied_bytes, KILN_CACHE_LINE);
  bool fits_l1 = product->k <= tile->block_depth &&
                 kiln_max(product->m, product->n) * row_bytes <= tile->l1_bytes;
  if (product->packed || product->blocks)
    kiln_multiply_blocked(product);
  else if ((fits_l1 || is_one_pass(product)) && !prefers_dots(product, product->n) &&
           !spare_columns(product))
    multiply_directly(product, 0, product->m);
  else
    multiply_large(product);
}
