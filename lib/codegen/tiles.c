#include "codegen/tiles.h"

#include "codegen/stream.h"
#include "support/integers.h"

MlirValue kiln_unit_row(const KilnTiles *t, int side, int64_t unit) {
  return kiln_times(t->b, kiln_plus(t->b, t->worker[side], unit * t->config->workers[side]),
                    t->g.unit[side]);
}

void kiln_multiply_units(const KilnTiles *t, const MlirValue *lhs, const MlirValue *rhs,
                         MlirValue *sums) {
  for (int64_t j = 0; j < t->g.units[1]; j++) {
    for (int64_t i = 0; i < t->g.units[0]; i++) {
      MlirValue *sum = &sums[i * t->g.units[1] + j];
      *sum = t->engine->multiply_add(t, lhs[i], rhs[j], *sum);
    }
  }
}

// Workgroups that run together walk a band of rows, so that they share operands in the cache.
static void place_tile(KilnTiles *t, MlirValue workgroup) {
  KilnBuilder *b = t->b;
  int64_t rows = kiln_tile_count(t, 0), columns = kiln_tile_count(t, 1);
  int64_t band = kiln_min(t->config->band, rows);
  MlirValue within = kiln_take_digit(b, &workgroup, rows * columns);
  t->batch = kiln_take_digit(b, &workgroup, t->contraction.batch.extent);
  t->first_turn = kiln_index(b, 0);
  if (t->g.splits > 1) {
    t->e->split = workgroup;
    t->first_turn = kiln_times(b, workgroup, t->g.turns);
  }
  MlirValue in_band = kiln_take_digit(b, &within, band * columns);
  MlirValue top = kiln_times(b, within, band), height = kiln_index(b, band);
  if (rows % band)
    height = kiln_at_most(b, kiln_binary(b, "arith.subi", kiln_index(b, rows), top), band);
  t->staging[0].tile = kiln_add(b, top, kiln_binary(b, "arith.remui", in_band, height));
  t->staging[1].tile = kiln_binary(b, "arith.divui", in_band, height);
}

static void launch_product(KilnTiles *t) {
  int64_t tiles = t->contraction.batch.extent * kiln_tile_count(t, 0) * kiln_tile_count(t, 1);
  KilnIds ids = kiln_begin_launch(t->e, tiles * t->g.splits, t->threads, "");
  t->thread = ids.thread;
  place_tile(t, ids.workgroup);
  t->engine->place_workers(t);
  bool fragments = t->config->form == KILN_FORM_FRAGMENT;
  if (!fragments || kiln_needs_slabs(t))
    t->shared = kiln_build_alloc(t->b, kiln_int_type(t->b, 32), t->g.shared_words, true);
  int64_t count = t->g.units[0] * t->g.units[1];
  MlirValue *sums = KILN_NEW(MlirValue, count), zero = t->engine->zero(t);
  for (int64_t i = 0; i < count; i++)
    sums[i] = zero;
  (fragments ? kiln_emit_fragment_loop : kiln_emit_staged_loop)(t, sums);
  kiln_emit_epilogue(t, sums);
  free(sums);
  kiln_end_launch(t->e);
}

void kiln_emit_tiles(KilnEmitter *e, const KilnConfig *config) {
  KilnTiles t = {e, e->b, config, .contraction = kiln_contraction_of(e->nest)};
  t.g = kiln_geometry_of(&t.contraction.problem, e->device, config);
  t.engine = t.g.uses_matrices ? &kiln_matrix_engine : &kiln_simt_engine;
  t.padded_k = t.g.splits * t.g.turns * config->tile_k;
  t.threads = t.g.threads;
  for (int side = 0; side < 2; side++) {
    t.staging[side] = (KilnStaging){side,
                                    config->tile[side],
                                    config->tile_k,
                                    t.g.k_major[side],
                                    t.g.pitch[side],
                                    side * t.g.words[0]};
    if (config->form == KILN_FORM_FRAGMENT)
      t.staging[side].packed = kiln_emit_fragment_pack(&t, side);
    else if (config->pack[side] == KILN_YES)
      t.staging[side].packed = kiln_emit_pack(&t, side);
  }
  kiln_begin_split(e, t.g.splits);
  launch_product(&t);
  kiln_end_split(e, t.g.splits);
  for (int side = 0; side < 2; side++)
    if (t.staging[side].packed.ptr)
      kiln_build(e->b, "memref.dealloc", KILN_VALUES(t.staging[side].packed));
}
