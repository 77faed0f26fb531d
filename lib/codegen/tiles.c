#include "codegen/tiles.h"

#include "codegen/stream.h"
#include "support/integers.h"

#include <inttypes.h>

MlirValue kiln_unit_row(const KilnTiling *t, int side, int64_t unit) {
  return kiln_times(t->b, kiln_plus(t->b, t->worker[side], unit * t->config->workers[side]),
                    t->g.unit[side]);
}

void kiln_multiply_units(const KilnTiling *t, const MlirValue *lhs, const MlirValue *rhs,
                         MlirValue *sums) {
  for (int64_t j = 0; j < t->g.units[1]; j++) {
    for (int64_t done = 0; done < t->g.units[0]; done++) {
      // Back and forth, so that each product shares an operand with the one before.
      int64_t i = j % 2 ? t->g.units[0] - 1 - done : done;
      MlirValue *sum = &sums[i * t->g.units[1] + j];
      *sum = t->engine->multiply_add(t, lhs[i], rhs[j], *sum);
    }
  }
}

// Workgroups that run together walk a band of rows, so that they share operands in the cache.
static void place_tile(KilnTiling *t, MlirValue workgroup) {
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

static void launch_product(KilnTiling *t) {
  int64_t tiles = kiln_workgroup_count(&t->contraction.problem, t->config->tile);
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
  if (fragments)
    kiln_emit_fragment_loop(t, sums);
  else
    kiln_emit_staged_loop(t, sums);
  kiln_emit_epilogue(t, sums);
  free(sums);
  kiln_end_launch(t->e);
}

// Memory that lasts from call to call. It starts as zeros if `zeroed`.
static MlirValue build_global(const KilnTiling *t, int side, const char *role, int64_t words,
                              bool zeroed) {
  KilnBuilder *b = t->b, outside = kiln_builder_before(t->e->nest->function);
  MlirType type = kiln_parse_type(b, "memref<%" PRId64 "xi32>", words);
  char *name = kiln_format("%s.%s_%c", kiln_symbol_name(t->e->nest->function), role, "ab"[side]);
  MlirAttribute contents = zeroed ? kiln_parse_attr(b, "dense<0> : tensor<%" PRId64 "xi32>", words)
                                  : mlirUnitAttrGet(b->context);
  kiln_build(&outside, "memref.global",
             .attrs = KILN_ATTRS({"sym_name", kiln_text_attr(b, name)},
                                 {"sym_visibility", kiln_text_attr(b, "private")},
                                 {"type", mlirTypeAttrGet(type)}, {"initial_value", contents}));
  MlirOperation global = kiln_build(b, "memref.get_global", .results = {&type, 1},
                                    .attrs = KILN_ATTRS({"name", kiln_symbol_attr(b, name)}));
  free(name);
  return kiln_result(global);
}

static void pack_operand(KilnTiling *t, int side) {
  KilnBuilder *b = t->b;
  const KilnSide *operand = &t->contraction.problem.sides[side];
  int64_t words = t->contraction.batch.extent * kiln_tile_count(t, side) * t->config->tile[side] *
                  t->padded_k * kiln_element_bytes(operand->element) / 4;
  t->staging[side].packed = operand->constant
                                ? build_global(t, side, "packed", words, false)
                                : kiln_build_alloc(b, kiln_int_type(b, 32), words, false);
  MlirValue is_first_call = {nullptr};
  if (operand->constant) {
    MlirValue flag = build_global(t, side, "is_packed", 1, true), zero = kiln_index(b, 0), old;
    kiln_build_load(b, flag, zero, 1, &old);
    kiln_build_store(b, flag, zero, 1, (MlirValue[]){kiln_integer(b, kiln_type_of(old), 1)});
    is_first_call = kiln_below(b, old, 1);
  }
  kiln_begin_if(b, is_first_call);
  (t->config->form == KILN_FORM_FRAGMENT ? kiln_emit_fragment_pack : kiln_emit_pack)(t, side);
  kiln_end_if(b, is_first_call);
}

void kiln_emit_tiles(KilnEmitter *e, const KilnConfig *config) {
  KilnTiling t = {e, e->b, config, .contraction = kiln_contraction_of(e->nest)};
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
    if (config->form == KILN_FORM_FRAGMENT || config->pack[side] == KILN_YES)
      pack_operand(&t, side);
  }
  kiln_begin_split(e, t.g.splits);
  launch_product(&t);
  kiln_end_split(e, t.g.splits);
  for (int side = 0; side < 2; side++)
    if (t.staging[side].packed.ptr && !t.contraction.problem.sides[side].constant)
      kiln_build(e->b, "memref.dealloc", KILN_VALUES(t.staging[side].packed));
}
