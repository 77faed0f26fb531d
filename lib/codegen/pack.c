// Copies an operand into padded tiles, in the order in which the K loop stages its chunks:
//   [batch][tile of rows][chunk of K][row][K in chunk]   for chunks along K
//   [batch][tile of rows][K][row]                        for chunks along the rows
#include "codegen/tiles.h"

#include "support/integers.h"

// A thread that moves more elements than MAX_BLOCK scatters its stores, which costs more than
// narrow loads do.
enum { THREADS = 256, MAX_BLOCK = 16, ROW_CHUNKS = 4 };

typedef struct {
  bool from_k_major, to_k_major;
  int64_t written; // Elements in a stored chunk.
  int64_t read;    // Chunks that a thread stores; if over 1, it transposes that many at a time.
} Block;

// Gives `block->read` chunks, which lie one after another across their own direction.
static void load_block(const KilnTiling *t, int side, const Block *block, MlirValue row,
                       MlirValue k, MlirValue *out_chunks) {
  KilnBuilder *b = t->b;
  if (block->read == 1) {
    out_chunks[0] = kiln_load_chunk(t, side, block->to_k_major, block->written, row, k);
    return;
  }
  MlirType element = t->e->nest->root.operands[side].element;
  MlirValue lines[16], elements[16];
  for (int64_t i = 0; i < block->written; i++)
    lines[i] = kiln_bitcast(b,
                            kiln_load_chunk(t, side, block->from_k_major, block->read,
                                            block->to_k_major ? row : kiln_plus(b, row, i),
                                            block->to_k_major ? kiln_plus(b, k, i) : k),
                            kiln_vector_type(block->read, element));
  for (int64_t chunk = 0; chunk < block->read; chunk++) {
    for (int64_t i = 0; i < block->written; i++)
      elements[i] = kiln_extract(b, lines[i], chunk);
    out_chunks[chunk] = kiln_bitcast(
        b, kiln_vector(b, elements, block->written),
        kiln_vector_type(block->written * kiln_type_bytes(element) / 4, kiln_int_type(b, 32)));
  }
}

void kiln_emit_pack(const KilnTiling *product, int side) {
  KilnTiling t = *product;
  KilnBuilder *b = t.b;
  const KilnSide *source = &t.contraction.problem.sides[side];
  int64_t bytes = kiln_element_bytes(source->element), tile = t.config->tile[side];
  Block block = {source->k_major, t.g.k_major[side], .read = 1};
  block.written = kiln_alignment_of(block.to_k_major ? t.config->tile_k : tile,
                                    kiln_vector_bytes(t.config, side) / bytes);
  if (block.from_k_major != block.to_k_major)
    block.read = kiln_alignment_of(block.to_k_major ? tile : t.config->tile_k,
                                   kiln_min(16 / bytes, MAX_BLOCK / block.written));
  // Loads are whole words.
  if (block.read * bytes < 4)
    block.read = 1;
  int64_t block_rows = block.to_k_major ? block.read : block.written;
  int64_t block_k = block.to_k_major ? block.written : block.read;
  int64_t tiles = kiln_tile_count(&t, side), k_blocks = t.padded_k / block_k;
  int64_t blocks = t.contraction.batch.extent * tiles * tile / block_rows * k_blocks;
  MlirValue packed = product->staging[side].packed;

  int64_t threads = kiln_min(THREADS, kiln_device_max_row_threads(t.e->device));
  KilnIds ids =
      kiln_begin_launch(t.e, kiln_ceil_div(blocks, threads), threads, side ? "_pack_b" : "_pack_a");
  MlirValue rest = kiln_scale_add(b, ids.workgroup, threads, ids.thread);
  MlirValue inside = kiln_guard(b, rest, kiln_round_up(blocks, threads) - 1, blocks);
  kiln_begin_if(b, inside);
  // A few threads in a row follow the source's own direction, so that both sides are coalesced.
  int64_t near = block.from_k_major ? kiln_alignment_of(k_blocks, ROW_CHUNKS) : 1;
  MlirValue k_block = kiln_take_digit(b, &rest, near);
  MlirValue row = kiln_times(b, kiln_take_digit(b, &rest, tile / block_rows), block_rows);
  MlirValue tile_number = {nullptr};
  if (!block.from_k_major)
    tile_number = kiln_take_digit(b, &rest, tiles);
  k_block = kiln_scale_add(b, kiln_take_digit(b, &rest, k_blocks / near), near, k_block);
  if (block.from_k_major)
    tile_number = kiln_take_digit(b, &rest, tiles);
  t.batch = rest;
  MlirValue k = kiln_times(b, k_block, block_k), chunks[16];
  load_block(&t, side, &block, kiln_scale_add(b, tile_number, tile, row), k, chunks);

  MlirValue panel = kiln_scale_add(b, t.batch, tiles, tile_number);
  MlirValue line = kiln_scale_add(b, panel, t.padded_k, k);
  MlirValue first =
      kiln_scale_add(b, line, tile, kiln_times(b, row, block.to_k_major ? block.written : 1));
  for (int64_t chunk = 0; chunk < block.read; chunk++) {
    MlirValue element = kiln_plus(b, first, chunk * (block.to_k_major ? block.written : tile));
    kiln_build_vector_store(b, packed, kiln_exact_div(b, element, 4 / bytes), chunks[chunk]);
  }
  kiln_end_if(b, inside);
  kiln_end_launch(t.e);
}
