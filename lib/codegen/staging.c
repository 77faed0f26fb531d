// Moves an operand's tiles from memory through registers into shared memory.
#include "codegen/tiles.h"

#include "support/integers.h"

static const KilnOperand *operand_of(const KilnTiling *t, int side) {
  return &t->e->nest->root.operands[side];
}

static MlirType words_type(const KilnTiling *t, int side, int64_t count) {
  return kiln_vector_type(count * kiln_type_bytes(operand_of(t, side)->element) / 4,
                          kiln_int_type(t->b, 32));
}

// The most elements that can be loaded together, up to `count`.
static int64_t run_length(const KilnTiling *t, int side, bool k_major, int64_t count) {
  const KilnGroup *along = k_major ? &t->contraction.k : &t->contraction.rows[side];
  return kiln_min(kiln_adjacent_run(t->e->nest, operand_of(t, side), along), count);
}

static MlirValue inside_k(const KilnTiling *t, MlirValue k) {
  return kiln_guard(t->b, k, t->padded_k - 1, t->contraction.k.extent);
}

MlirValue kiln_operand_address(const KilnTiling *t, int side, MlirValue row, MlirValue k) {
  const KilnContraction *c = &t->contraction;
  KilnBox box = {};
  kiln_box_place(t->e, &box, &c->batch, t->batch);
  kiln_box_place(t->e, &box, &c->rows[side], row);
  kiln_box_place(t->e, &box, &c->k, k);
  return kiln_box_address(t->e, &box, operand_of(t, side));
}

// Clamps the run into the operand, so that the load needs no branch.
static MlirValue load_run(const KilnTiling *t, int side, bool k_major, int64_t run, MlirValue row,
                          MlirValue k) {
  const KilnContraction *c = &t->contraction;
  if (c->rows[side].extent % t->config->tile[side])
    row = kiln_at_most(t->b, row, c->rows[side].extent - (k_major ? 1 : run));
  if (c->k.extent < t->padded_k)
    k = kiln_at_most(t->b, k, c->k.extent - (k_major ? run : 1));
  return kiln_build_vector_load(t->b, operand_of(t, side)->source,
                                kiln_operand_address(t, side, row, k), run);
}

static MlirValue zero_past_k(const KilnTiling *t, MlirValue k, MlirValue vector) {
  MlirValue inside = inside_k(t, k);
  if (!inside.ptr)
    return vector;
  MlirType type = kiln_type_of(vector);
  MlirValue zero = kiln_number(t->b, kiln_element_type(type), 0);
  return kiln_select(t->b, inside, vector, kiln_value(t->b, "vector.broadcast", type, zero));
}

// A chunk that comes in one load is zeroed by the caller, who can wait until the load is done.
static MlirValue load_chunk_unless_whole(const KilnTiling *t, int side, bool k_major, int64_t count,
                                         MlirValue row, MlirValue k) {
  KilnBuilder *b = t->b;
  int64_t run = run_length(t, side, k_major, count);
  if (run == count)
    return kiln_bitcast(b, load_run(t, side, k_major, run, row, k), words_type(t, side, count));
  MlirValue elements[16];
  for (int64_t first = 0; first < count; first += run) {
    MlirValue run_k = k_major ? kiln_plus(b, k, first) : k;
    MlirValue loaded =
        load_run(t, side, k_major, run, k_major ? row : kiln_plus(b, row, first), run_k);
    loaded = zero_past_k(t, run_k, loaded);
    for (int64_t i = 0; i < run; i++)
      elements[first + i] = kiln_extract(b, loaded, i);
  }
  return kiln_bitcast(b, kiln_vector(b, elements, count), words_type(t, side, count));
}

MlirValue kiln_load_chunk(const KilnTiling *t, int side, bool k_major, int64_t count, MlirValue row,
                          MlirValue k) {
  MlirValue chunk = load_chunk_unless_whole(t, side, k_major, count, row, k);
  return run_length(t, side, k_major, count) == count ? zero_past_k(t, k, chunk) : chunk;
}

static int64_t chunk_length(const KilnTiling *t, const KilnStaging *staging) {
  return kiln_alignment_of(staging->k_major ? staging->depth : staging->rows,
                           kiln_vector_bytes(t->config, staging->side) /
                               kiln_type_bytes(operand_of(t, staging->side)->element));
}

static int64_t chunks_in_tile(const KilnTiling *t, const KilnStaging *staging) {
  return staging->rows * staging->depth / chunk_length(t, staging);
}

int64_t kiln_chunk_count(const KilnTiling *t, const KilnStaging *staging) {
  return kiln_is_staged(t->config, staging->side)
             ? kiln_ceil_div(chunks_in_tile(t, staging), t->threads)
             : 0;
}

typedef struct {
  MlirValue number, row, k; // Within the tile.
  MlirValue exists;
} Chunk;

// Eight threads store at once. When their chunks come from several short rows of shared memory,
// rows `per_line` apart are the ones that fall into different banks.
static MlirValue spread_over_banks(KilnBuilder *b, MlirValue line, int64_t per_line) {
  MlirValue low = kiln_take_digit(b, &line, 8 / per_line);
  MlirValue high = kiln_take_digit(b, &line, per_line);
  return kiln_scale_add(b, line, 8, kiln_scale_add(b, low, per_line, high));
}

static Chunk place_chunk(const KilnTiling *t, const KilnStaging *staging, int64_t round) {
  KilnBuilder *b = t->b;
  int64_t length = chunk_length(t, staging), total = chunks_in_tile(t, staging);
  int64_t ahead = round * t->threads;
  Chunk chunk = {kiln_plus(b, t->thread, ahead)};
  chunk.exists = kiln_guard(b, chunk.number, ahead + t->threads - 1, total);
  if (chunk.exists.ptr)
    chunk.number = kiln_at_most(b, chunk.number, total - 1);
  // A packed operand keeps the chunks of all its rows together.
  bool rows_first = !staging->k_major || staging->packed.ptr;
  int64_t per_line =
      (rows_first ? staging->rows : staging->depth) / (rows_first && staging->k_major ? 1 : length);
  bool regular = !chunk.exists.ptr && t->threads % per_line == 0;
  MlirValue line = regular ? t->thread : chunk.number;
  MlirValue column = kiln_take_digit(b, &line, per_line);
  if (regular && t->g.uses_matrices && !staging->packed.ptr && (per_line == 2 || per_line == 4) &&
      t->threads % (8 * per_line) == 0)
    line = spread_over_banks(b, line, per_line);
  if (regular)
    line = kiln_plus(b, line, ahead / per_line);
  chunk.row = kiln_times(b, rows_first ? column : line, staging->k_major ? 1 : length);
  chunk.k = kiln_times(b, rows_first ? line : column, staging->k_major ? length : 1);
  return chunk;
}

void kiln_fetch_tile(const KilnTiling *t, const KilnStaging *staging, MlirValue turn,
                     MlirValue *out_chunks) {
  KilnBuilder *b = t->b;
  int side = staging->side;
  int64_t length = chunk_length(t, staging);
  for (int64_t round = 0; round < kiln_chunk_count(t, staging); round++) {
    Chunk chunk = place_chunk(t, staging, round);
    if (staging->packed.ptr) {
      int64_t words = mlirShapedTypeGetDimSize(words_type(t, side, length), 0);
      MlirValue panel = kiln_scale_add(b, t->batch, kiln_tile_count(t, side), staging->tile);
      int64_t per_turn = chunks_in_tile(t, staging);
      MlirValue number =
          kiln_scale_add(b, panel, t->padded_k / staging->depth * per_turn, chunk.number);
      out_chunks[round] = kiln_build_vector_load(
          b, staging->packed, kiln_times(b, kiln_scale_add(b, turn, per_turn, number), words),
          words);
    } else {
      MlirValue row = kiln_scale_add(b, staging->tile, staging->rows, chunk.row);
      out_chunks[round] = load_chunk_unless_whole(t, side, staging->k_major, length, row,
                                                  kiln_scale_add(b, turn, staging->depth, chunk.k));
    }
  }
}

void kiln_stage_tile(const KilnTiling *t, const KilnStaging *staging, MlirValue turn,
                     MlirValue start, const MlirValue *chunks) {
  int64_t length = chunk_length(t, staging);
  bool needs_zeros =
      !staging->packed.ptr && run_length(t, staging->side, staging->k_major, length) == length;
  for (int64_t round = 0; round < kiln_chunk_count(t, staging); round++) {
    Chunk chunk = place_chunk(t, staging, round);
    MlirValue words = chunks[round];
    if (needs_zeros)
      words = zero_past_k(t, kiln_scale_add(t->b, turn, staging->depth, chunk.k), words);
    kiln_begin_if(t->b, chunk.exists);
    t->engine->stage(t, staging, kiln_plus(t->b, start, staging->base), chunk.row, chunk.k, words);
    kiln_end_if(t->b, chunk.exists);
  }
}
