#include "ukernel/panels.h"

void kiln_multiply_dots(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  const int64_t bytes = tile->element_bytes;
  int64_t height = product->m, full_depth = product->k;
  if (product->lhs.column_stride != bytes) {
    height = KILN_STRIP_ROWS;
    full_depth = tile->block_depth;
  } else if (product->k * product->n * bytes > tile->l2_bytes / 4) {
    full_depth = tile->l2_bytes / 4 / (product->n * bytes) & -KILN_CACHE_LINE;
  }
  for (int64_t k = 0; k < product->k; k += full_depth) {
    KilnDotProducts dots = {.columns = product->n,
                            .depth = kiln_min(product->k - k, full_depth),
                            .accumulate = product->accumulate || k > 0};
    dots.rhs = kiln_view_at(product->rhs, k, 0);
    // One tile of rows parts the columns as it goes. More would repeat that work.
    if (product->m > KILN_TALL_TILE_ROWS || !kiln_rhs_is_interleaved(product))
      dots.rhs =
          kiln_view_transposed(kiln_dense_rows(tile, kiln_view_transposed(dots.rhs), dots.columns,
                                               dots.depth, product->scratch->gathered_rhs));
    for (int64_t i = 0; i < product->m; i += height) {
      dots.rows = kiln_min(product->m - i, height);
      dots.lhs = kiln_dense_rows(tile, kiln_view_at(product->lhs, i, k), dots.rows, dots.depth,
                                 product->scratch->gathered_lhs);
      dots.result = kiln_view_at(product->result, i, 0);
      tile->kernels->multiply_dots(tile->element, &dots);
    }
  }
}
