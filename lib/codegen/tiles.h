// Tiled contractions. A workgroup takes a tile of the result, and its workers (subgroups with
// matrix units, otherwise threads) each sum some units of that tile over K.
#ifndef KILN_CODEGEN_TILES_H
#define KILN_CODEGEN_TILES_H

#include "codegen/box.h"
#include "matmul/contraction.h"

typedef struct KilnTiling KilnTiling;

// One operand's way from memory into shared memory, in chunks of up to 16 bytes.
typedef struct {
  int side;
  int64_t rows, depth; // Of the tile that is staged at once.
  bool k_major;
  int64_t pitch;    // Words in a row of shared memory.
  int64_t base;     // Where the tile starts there.
  MlirValue packed; // The operand's packed copy, if it has one.
  MlirValue tile;   // Which tile of rows.
} KilnStaging;

// What the matrix units and plain threads do differently. Positions count elements.
typedef struct {
  // Sets the workers' positions from the thread's.
  void (*place_workers)(KilnTiling *t);
  MlirValue (*zero)(const KilnTiling *t);
  // Stores a chunk of words, whose first element is (row, k), into the tile at word `start`.
  void (*stage)(const KilnTiling *t, const KilnStaging *staging, MlirValue start, MlirValue row,
                MlirValue k, MlirValue chunk);
  MlirValue (*load_unit)(const KilnTiling *t, const KilnStaging *staging, MlirValue start,
                         MlirValue row, MlirValue k);
  MlirValue (*multiply_add)(const KilnTiling *t, MlirValue lhs, MlirValue rhs, MlirValue sum);
  // Whether finish_unit can serve, with no pass through shared memory.
  bool (*finishes_directly)(const KilnTiling *t);
  void (*finish_unit)(const KilnTiling *t, KilnBox *box, MlirValue sum);
  // Stores a unit of sums into shared memory, in lines that run along side `along`.
  void (*spill_unit)(const KilnTiling *t, MlirValue start, int64_t pitch, int along, MlirValue sum);
} KilnEngine;

extern const KilnEngine kiln_matrix_engine, kiln_simt_engine;

struct KilnTiling {
  KilnEmitter *e;
  KilnBuilder *b;
  const KilnConfig *config;
  const KilnEngine *engine;
  KilnContraction contraction;
  KilnGeometry g;
  int64_t padded_k;
  KilnStaging staging[2];
  // The rest belongs to the launch being built.
  int64_t threads;
  MlirValue shared, thread, batch, first_turn;
  MlirValue worker[2], worker_k;
};

void kiln_emit_tiles(KilnEmitter *e, const KilnConfig *config);

static inline int64_t kiln_tile_count(const KilnTiling *t, int side) {
  return (t->contraction.rows[side].extent + t->config->tile[side] - 1) / t->config->tile[side];
}

// The first row, within the tile, of a worker's unit. Workers' units alternate.
MlirValue kiln_unit_row(const KilnTiling *t, int side, int64_t unit);

// Adds the products of `lhs` and `rhs` units to the sums, which have a row for each left unit.
void kiln_multiply_units(const KilnTiling *t, const MlirValue *lhs, const MlirValue *rhs,
                         MlirValue *sums);

// staging.c

MlirValue kiln_operand_address(const KilnTiling *t, int side, MlirValue row, MlirValue k);

// Loads `count` adjacent elements from (row, k) of an operand as words. Past K they are zeros;
// past the last row they are anything.
MlirValue kiln_load_chunk(const KilnTiling *t, int side, bool k_major, int64_t count, MlirValue row,
                          MlirValue k);

// A thread's chunks of a tile.
int64_t kiln_chunk_count(const KilnTiling *t, const KilnStaging *staging);
void kiln_fetch_tile(const KilnTiling *t, const KilnStaging *staging, MlirValue turn,
                     MlirValue *out_chunks);
void kiln_stage_tile(const KilnTiling *t, const KilnStaging *staging, MlirValue turn,
                     MlirValue start, const MlirValue *chunks);

// The K loops, each of which sums into `sums`.
void kiln_emit_staged_loop(const KilnTiling *t, MlirValue *sums);
void kiln_emit_fragment_loop(KilnTiling *t, MlirValue *sums);

// Each of these launches a kernel that packs one operand into its staging's `packed`.
void kiln_emit_pack(const KilnTiling *t, int side);
void kiln_emit_fragment_pack(const KilnTiling *t, int side);

// matrix_engine.c

MlirType kiln_matrix_operand_type(const KilnTiling *t, int side);

// Loads the unit at (row, k) of the whole operand, straight from memory.
MlirValue kiln_load_unstaged_unit(const KilnTiling *t, int side, MlirValue row, MlirValue k);

// epilogue.c

bool kiln_needs_slabs(const KilnTiling *t);
void kiln_emit_epilogue(const KilnTiling *t, const MlirValue *sums);

// The side along which the result's elements are closest in memory.
int kiln_result_side(const KilnTiling *t);

#endif
