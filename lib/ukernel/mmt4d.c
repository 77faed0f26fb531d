// mmt4d. Tiles of the kernels' own sizes are multiplied where they lie. Others are unpacked a cache
// block at a time and go through the matmul.
#include "ukernel/panels.h"

#include "support/arguments.h"

#include <math.h>
#include <stdlib.h>

// Tiles `begin` to `begin + count` along one dimension.
typedef struct {
  int64_t begin, count;
} Range;

static Range range_at(int64_t begin, int64_t limit, int64_t end) {
  return (Range){begin, kiln_min(limit, end - begin)};
}

static char *tile_at(KilnTiles tiles, int64_t tile_elements, int64_t bytes, int64_t outer,
                     int64_t inner) {
  return (char *)tiles.data + (outer * tiles.stride + inner * tile_elements) * bytes;
}

typedef struct {
  KilnCpu *cpu;
  const KilnMmt4d *mmt4d;
  const KilnTile *tile;
  int row_parts, column_parts;
} Job;

// Puts each panel's excess, and its steps if they need widening, in scratch memory.
static void prepare_rhs(const Job *job, const KilnScratch *scratch, Range columns, Range steps) {
  static const uint32_t flipped_zeros = 0x80808080;
  const KilnTile *tile = job->tile;
  const int64_t panel_bytes = kiln_panel_bytes(tile, steps.count * tile->k0);
  for (int64_t j = 0; j < columns.count; j++) {
    const char *source = tile_at(job->mmt4d->rhs, tile->n0 * tile->k0, tile->element_bytes,
                                 columns.begin + j, steps.begin);
    char *panel = scratch->panels + j * panel_bytes;
    if (tile->widens)
      tile->kernels->convert_rows(tile->element, source, 0, 1, steps.count * tile->n0 * tile->k0,
                                  panel, 0);
    if (tile->flips_lhs)
      tile->kernels->multiply_panel(tile->arithmetic,
                                    &(KilnPanelProduct){.lhs = (const char *)&flipped_zeros,
                                                        .rhs = source,
                                                        .rhs_step_stride = tile->step_bytes,
                                                        .result = panel,
                                                        .rows = 1,
                                                        .columns = tile->n0,
                                                        .steps = steps.count});
  }
}

// Adds one block to `sums`, whose first tile is that of the block.
static void multiply_block(const Job *job, const KilnScratch *scratch, Range rows, Range columns,
                           Range steps, KilnTiles sums) {
  const KilnTile *tile = job->tile;
  const KilnMmt4d *mmt4d = job->mmt4d;
  const int64_t panel_bytes = kiln_panel_bytes(tile, steps.count * tile->k0);
  KilnPanelProduct panel = {.lhs_row_stride = tile->kernels->group_bytes,
                            .lhs_step_stride = tile->m0 * tile->kernels->group_bytes,
                            .rhs_step_stride = tile->step_bytes,
                            .result_row_stride = tile->n0 * KILN_LANE_BYTES,
                            .rows = tile->m0,
                            .columns = tile->n0,
                            .steps = steps.count,
                            .accumulate = mmt4d->accumulate || steps.begin > 0};
  prepare_rhs(job, scratch, columns, steps);
  for (int64_t i = 0; i < rows.count; i++) {
    panel.lhs =
        tile_at(mmt4d->lhs, tile->m0 * tile->k0, tile->element_bytes, rows.begin + i, steps.begin);
    if (tile->widens || tile->flips_lhs) {
      tile->kernels->convert_rows(tile->element, panel.lhs, 0, 1, steps.count * tile->m0 * tile->k0,
                                  scratch->lhs, 0);
      panel.lhs = scratch->lhs;
    }
    for (int64_t j = 0; j < columns.count; j++) {
      panel.excess = scratch->panels + j * panel_bytes;
      panel.rhs = tile->widens ? panel.excess
                               : tile_at(mmt4d->rhs, tile->n0 * tile->k0, tile->element_bytes,
                                         columns.begin + j, steps.begin);
      panel.result = tile_at(sums, tile->m0 * tile->n0, KILN_LANE_BYTES, i, j);
      tile->kernels->multiply_panel(tile->arithmetic, &panel);
    }
  }
}

static void multiply_all_steps(const Job *job, const KilnScratch *scratch, Range rows,
                               Range columns, int64_t depth) {
  const KilnTile *tile = job->tile;
  const KilnMmt4d *mmt4d = job->mmt4d;
  const int64_t area = tile->m0 * tile->n0, count = columns.count * area;
  const int64_t stride = mmt4d->result.stride * tile->result_bytes;
  char *result = tile_at(mmt4d->result, area, tile->result_bytes, rows.begin, columns.begin);
  const bool is_narrow = tile->result_bytes < KILN_LANE_BYTES;
  KilnTiles sums =
      is_narrow ? (KilnTiles){scratch->sums, count} : (KilnTiles){result, mmt4d->result.stride};
  if (is_narrow && mmt4d->accumulate)
    tile->kernels->convert_rows(KILN_F16, result, stride, rows.count, count, scratch->sums,
                                count * KILN_LANE_BYTES);
  for (int64_t k = 0; k < mmt4d->k1; k += depth)
    multiply_block(job, scratch, rows, columns, range_at(k, depth, mmt4d->k1), sums);
  for (int64_t i = 0; is_narrow && i < rows.count; i++)
    tile->kernels->narrow_to_f16(scratch->sums + i * count * KILN_LANE_BYTES, count,
                                 result + i * stride);
}

static void multiply_part(void *context, size_t part) {
  const Job *job = context;
  const KilnTile *tile = job->tile;
  const KilnMmt4d *mmt4d = job->mmt4d;
  int64_t row = (int64_t)part / job->column_parts, column = (int64_t)part % job->column_parts;
  int64_t row_end = kiln_share_begin(mmt4d->m1, 1, row + 1, job->row_parts);
  int64_t column_end = kiln_share_begin(mmt4d->n1, 1, column + 1, job->column_parts);

  int64_t depth = kiln_even_block(mmt4d->k1, tile->block_depth / tile->k0, 1);
  int64_t width = tile->l2_bytes / 2 / (depth * tile->step_bytes), height = mmt4d->m1;
  if (tile->result_bytes < KILN_LANE_BYTES) {
    int64_t capacity = tile->l2_bytes / (tile->m0 * tile->n0 * KILN_LANE_BYTES);
    width = kiln_min(width, capacity);
    height = capacity / kiln_min(width, mmt4d->n1);
  }
  for (int64_t j = kiln_share_begin(mmt4d->n1, 1, column, job->column_parts); j < column_end;
       j += width)
    for (int64_t i = kiln_share_begin(mmt4d->m1, 1, row, job->row_parts); i < row_end; i += height)
      multiply_all_steps(job, &job->cpu->scratch[part], range_at(i, height, row_end),
                         range_at(j, width, column_end), depth);
}

static void multiply_own_tiles(KilnCpu *cpu, const KilnMmt4d *mmt4d) {
  const KilnTile *tile = &cpu->tiles[mmt4d->type];
  int threads = kiln_cpu_useful_threads(cpu, tile, 1, mmt4d->m1 * tile->m0, mmt4d->n1 * tile->n0,
                                        mmt4d->k1 * tile->k0);
  bool by_rows = mmt4d->m1 * tile->m0 >= mmt4d->n1 * tile->n0;
  Job job = {cpu, mmt4d, tile, by_rows ? threads : 1, by_rows ? 1 : threads};
  kiln_cpu_run(cpu, threads, multiply_part, &job);
}

// A block of tiles and its row-major copy at `buffer`.
static KilnPacking block_of(KilnTiles tiles, KilnElement element, int64_t tile_rows,
                            int64_t tile_columns, Range rows, Range columns, void *buffer) {
  tiles.data = tile_at(tiles, tile_rows * tile_columns, kiln_element_bytes(element), rows.begin,
                       columns.begin);
  return (KilnPacking){.element = element,
                       .rows = rows.count * tile_rows,
                       .columns = columns.count * tile_columns,
                       .tile_rows = tile_rows,
                       .tile_columns = tile_columns,
                       .matrix = {buffer, columns.count * tile_columns, 1},
                       .tiles = tiles};
}

typedef struct {
  char *lhs, *rhs, *sums, *narrow_sums;
} Buffers;

static KilnStatus multiply_unpacked(KilnCpu *cpu, const KilnMmt4d *mmt4d, Range rows, Range columns,
                                    int64_t depth, Buffers buffers) {
  const KilnTile *tile = &cpu->tiles[mmt4d->type];
  const KilnTileSizes sizes = mmt4d->tile;
  const bool is_narrow = tile->result_bytes < KILN_LANE_BYTES;
  const KilnPacking result =
      block_of(mmt4d->result, kiln_matmul_type_info(mmt4d->type)->result, sizes.m0, sizes.n0, rows,
               columns, is_narrow ? buffers.narrow_sums : buffers.sums);
  const int64_t count = result.rows * result.columns;
  if (mmt4d->accumulate) {
    KILN_TRY(kiln_cpu_unpack(&result));
    if (is_narrow)
      tile->kernels->convert_rows(KILN_F16, buffers.narrow_sums, 0, 1, count, buffers.sums, 0);
  }
  for (int64_t k = 0; k < mmt4d->k1; k += depth) {
    Range steps = range_at(k, depth, mmt4d->k1);
    KilnPacking lhs =
        block_of(mmt4d->lhs, tile->element, sizes.m0, sizes.k0, rows, steps, buffers.lhs);
    KilnPacking rhs =
        block_of(mmt4d->rhs, tile->element, sizes.n0, sizes.k0, columns, steps, buffers.rhs);
    KILN_TRY(kiln_cpu_unpack(&lhs));
    KILN_TRY(kiln_cpu_unpack(&rhs));
    KILN_TRY(kiln_cpu_matmul(cpu, &(KilnCpuMatmul){.type = is_narrow ? KILN_F16F16F32 : mmt4d->type,
                                                   .batch = 1,
                                                   .m = lhs.rows,
                                                   .n = rhs.rows,
                                                   .k = lhs.columns,
                                                   .lhs = lhs.matrix,
                                                   .rhs = {buffers.rhs, 1, rhs.columns},
                                                   .result = {buffers.sums, result.columns, 1},
                                                   .accumulate = mmt4d->accumulate || k > 0}));
  }
  if (is_narrow)
    tile->kernels->narrow_to_f16(buffers.sums, count, buffers.narrow_sums);
  return kiln_cpu_pack(&result, nullptr);
}

static KilnStatus multiply_foreign_tiles(KilnCpu *cpu, const KilnMmt4d *mmt4d) {
  const KilnTileSizes sizes = mmt4d->tile;
  const int64_t side = (int64_t)sqrt((double)cpu->tiles[mmt4d->type].l2_bytes / KILN_LANE_BYTES);
  const int64_t height = kiln_even_block(mmt4d->m1, side / sizes.m0, 1);
  const int64_t width = kiln_even_block(mmt4d->n1, side / sizes.n0, 1);
  const int64_t depth = kiln_even_block(mmt4d->k1, side / sizes.k0, 1);
  const int64_t m = height * sizes.m0, n = width * sizes.n0, k = depth * sizes.k0;
  const int64_t bytes =
      kiln_align(kiln_max(m * n, kiln_max(m, n) * k) * KILN_LANE_BYTES, KILN_CACHE_LINE);
  char *memory = aligned_alloc(KILN_CACHE_LINE, 4 * bytes);
  if (!memory)
    return kiln_error("out of memory for a block of tiles");
  Buffers buffers = {memory, memory + bytes, memory + 2 * bytes, memory + 3 * bytes};
  KilnStatus status = KILN_OK;
  for (int64_t i = 0; !status && i < mmt4d->m1; i += height)
    for (int64_t j = 0; !status && j < mmt4d->n1; j += width)
      status = multiply_unpacked(cpu, mmt4d, range_at(i, height, mmt4d->m1),
                                 range_at(j, width, mmt4d->n1), depth, buffers);
  free(memory);
  return status;
}

KilnStatus kiln_cpu_mmt4d(KilnCpu *cpu, const KilnMmt4d *mmt4d) {
  KILN_REFUSE_NULL(cpu);
  KILN_REFUSE_NULL(mmt4d);
  KILN_TRY(kiln_check_type(mmt4d->type));
  const KilnTile *tile = &cpu->tiles[mmt4d->type];
  const KilnTileSizes sizes = mmt4d->tile;
  if ((mmt4d->m1 | mmt4d->n1 | mmt4d->k1 | sizes.m0 | sizes.n0 | sizes.k0) < 0)
    return kiln_error("an mmt4d size is negative");
  if (!mmt4d->m1 || !mmt4d->n1 || !sizes.m0 || !sizes.n0 || !mmt4d->k1 || !sizes.k0)
    return kiln_cpu_matmul(cpu, // Nothing is multiplied, but the result may have to be cleared.
                           &(KilnCpuMatmul){.type = mmt4d->type,
                                            .batch = 1,
                                            .m = mmt4d->m1,
                                            .n = mmt4d->n1 * sizes.m0 * sizes.n0,
                                            .result = {mmt4d->result.data, mmt4d->result.stride, 1},
                                            .accumulate = mmt4d->accumulate});
  if (!mmt4d->lhs.data || !mmt4d->rhs.data || !mmt4d->result.data)
    return kiln_error("an operand or the result has no data");
  if (sizes.m0 != tile->m0 || sizes.n0 != tile->n0 || sizes.k0 != tile->k0)
    return multiply_foreign_tiles(cpu, mmt4d);
  multiply_own_tiles(cpu, mmt4d);
  return KILN_OK;
}
