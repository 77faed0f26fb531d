// Results that tiles cannot write in place, because they are f16 or their rows are not dense, are
// summed a block at a time in scratch memory. So f16 is rounded only once.
#include "ukernel/panels.h"

#include <math.h>

static void multiply_through_scratch(KilnProduct block) {
  const KilnTile *tile = block.tile;
  const KilnScratch *scratch = block.scratch;
  const int64_t bytes = tile->result_bytes, stride = kiln_scratch_stride(block.n * KILN_LANE_BYTES);
  const int64_t count = block.m * stride / KILN_LANE_BYTES;
  const bool is_narrow = bytes < KILN_LANE_BYTES;
  const KilnView result = block.result, sums = {scratch->sums, stride, KILN_LANE_BYTES};
  const KilnView dense = is_narrow ? (KilnView){scratch->narrow_sums, stride / 2, bytes} : sums;
  if (block.accumulate) {
    kiln_copy_view(result, dense, bytes, block.m, block.n);
    if (is_narrow)
      tile->kernels->convert_rows(KILN_F16, dense.data, 0, 1, count, sums.data, 0);
  }
  block.result = sums;
  kiln_product_run(&block);
  if (is_narrow)
    tile->kernels->narrow_to_f16(sums.data, count, dense.data);
  kiln_copy_view(dense, result, bytes, block.m, block.n);
}

void kiln_product_run_staged(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  // Each block packs its operands afresh, which costs least if it is square.
  int64_t capacity = tile->l2_bytes / KILN_LANE_BYTES;
  int64_t width = kiln_max((int64_t)sqrt((double)capacity), capacity / (product->m + 1));
  width = kiln_min(kiln_even_block(product->n, width, tile->n0), product->n);
  int64_t height =
      kiln_even_block(product->m, tile->l2_bytes / kiln_scratch_stride(width * KILN_LANE_BYTES), 1);
  for (int64_t j = 0; j < product->n; j += width)
    for (int64_t i = 0; i < product->m; i += height)
      multiply_through_scratch(kiln_product_part(product, i, j, kiln_min(product->m - i, height),
                                                 kiln_min(product->n - j, width)));
}
