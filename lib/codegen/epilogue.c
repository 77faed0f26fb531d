// Takes a tile's sums to memory. Where a worker can't finish its own units, the tile passes through
// shared memory a slab at a time, and all threads finish each slab in coalesced runs.
#include "codegen/tiles.h"

#include "support/integers.h"

int kiln_result_side(const KilnTiling *t) {
  const KilnGroup *rows = t->contraction.rows;
  const int64_t *strides = kiln_nest_result(t->e->nest)->strides;
  if (!rows[0].count || !rows[1].count)
    return rows[1].count != 0;
  return llabs(strides[kiln_group_innermost(&rows[1])]) <=
         llabs(strides[kiln_group_innermost(&rows[0])]);
}

bool kiln_needs_slabs(const KilnTiling *t) {
  const KilnGroup *rows = t->contraction.rows;
  return t->config->workers_k > 1 || rows[0].extent % t->g.unit[0] ||
         rows[1].extent % t->g.unit[1] || !t->engine->finishes_directly(t);
}

// Places the box at a position within the tile, and gives the condition that this is in the result.
static MlirValue place_in_result(const KilnTiling *t, const MlirValue within[2], KilnBox *box) {
  MlirValue inside = {nullptr};
  kiln_box_place(t->e, box, &t->contraction.batch, t->batch);
  for (int side = 0; side < 2; side++) {
    const KilnGroup *rows = &t->contraction.rows[side];
    int64_t tile = t->config->tile[side];
    MlirValue row = kiln_scale_add(t->b, t->staging[side].tile, tile, within[side]);
    kiln_box_place(t->e, box, rows, row);
    inside = kiln_and(t->b, inside,
                      kiln_guard(t->b, row, kiln_round_up(rows->extent, tile) - 1, rows->extent));
  }
  return inside;
}

static void finish_units(const KilnTiling *t, const MlirValue *sums) {
  for (int64_t i = 0; i < t->g.units[0]; i++) {
    for (int64_t j = 0; j < t->g.units[1]; j++) {
      KilnBox box = {};
      MlirValue inside =
          place_in_result(t, (MlirValue[]){kiln_unit_row(t, 0, i), kiln_unit_row(t, 1, j)}, &box);
      kiln_begin_if(t->b, inside);
      t->engine->finish_unit(t, &box, *sums++);
      kiln_end_if(t->b, inside);
    }
  }
}

typedef struct {
  int along; // The side that its lines run along.
  int64_t size[2], pitch;
  int64_t words; // For each of the workers along K.
  int64_t run;   // Sums that a thread finishes together.
} Slab;

static Slab lay_out_slab(const KilnTiling *t) {
  Slab slab = {kiln_result_side(t),
               {t->config->workers[0] * t->g.unit[0] * t->g.slab_units[0],
                t->config->workers[1] * t->g.unit[1] * t->g.slab_units[1]}};
  slab.pitch = kiln_padded_pitch(4 * slab.size[slab.along]);
  slab.words = slab.pitch * slab.size[!slab.along];
  const KilnOperand *result = t->e->split.ptr ? &t->e->partials : kiln_nest_result(t->e->nest);
  slab.run =
      kiln_alignment_of(slab.size[slab.along],
                        kiln_adjacent_run(t->e->nest, result, &t->contraction.rows[slab.along]));
  while (slab.run > 2 && slab.size[0] * slab.size[1] < slab.run * t->threads)
    slab.run /= 2;
  return slab;
}

static void finish_run(const KilnTiling *t, const Slab *slab, const int64_t corner[2],
                       MlirValue item) {
  KilnBuilder *b = t->b;
  int along = slab->along, loop = kiln_group_innermost(&t->contraction.rows[along]);
  MlirValue column =
      kiln_times(b, kiln_take_digit(b, &item, slab->size[along] / slab->run), slab->run);
  MlirValue within[2], totals[16], first = kiln_scale_add(b, item, slab->pitch, column);
  within[along] = kiln_plus(b, column, corner[along]);
  within[!along] = kiln_plus(b, item, corner[!along]);
  KilnBox box = {};
  MlirValue inside = place_in_result(t, within, &box);
  if (loop >= 0)
    box.sizes[loop] = slab->run;
  kiln_begin_if(b, inside);
  for (int64_t worker = 0; worker < t->config->workers_k; worker++) {
    MlirValue words[16];
    kiln_build_load(b, t->shared, kiln_plus(b, first, worker * slab->words), slab->run, words);
    for (int64_t i = 0; i < slab->run; i++) {
      MlirValue sum = kiln_bitcast(b, words[i], t->e->nest->accumulator);
      totals[i] = worker ? kiln_binary(b, t->e->nest->combiner, totals[i], sum) : sum;
    }
  }
  kiln_box_finish(t->e, &box, totals);
  kiln_end_if(b, inside);
}

static void finish_slab(const KilnTiling *t, const Slab *slab, const int64_t corner[2]) {
  KilnBuilder *b = t->b;
  int64_t items = slab->size[0] * slab->size[1] / slab->run;
  int64_t rounds = kiln_ceil_div(items, t->threads), unroll = kiln_alignment_of(rounds, 4);
  MlirValue done = kiln_begin_counting(b, items, unroll * t->threads, nullptr, 0);
  for (int64_t round = 0; round < unroll; round++) {
    MlirValue item = kiln_add(b, t->thread, kiln_plus(b, done, round * t->threads));
    MlirValue exists = kiln_guard(b, item, (rounds - unroll + round + 1) * t->threads - 1, items);
    kiln_begin_if(b, exists);
    finish_run(t, slab, corner, item);
    kiln_end_if(b, exists);
  }
  kiln_end_for(b, nullptr, 0);
}

static void finish_through_slabs(const KilnTiling *t, const MlirValue *sums) {
  KilnBuilder *b = t->b;
  Slab slab = lay_out_slab(t);
  const int64_t *units = t->g.slab_units;
  for (int64_t i = 0; i < t->g.units[0]; i += units[0]) {
    for (int64_t j = 0; j < t->g.units[1]; j += units[1]) {
      kiln_build(b, "gpu.barrier", .regions = 0);
      for (int64_t unit = 0; unit < units[0] * units[1]; unit++) {
        int64_t row = unit / units[1], column = unit % units[1];
        MlirValue at[] = {kiln_unit_row(t, 0, row), kiln_unit_row(t, 1, column)};
        MlirValue start = kiln_scale_add(b, at[!slab.along], slab.pitch, at[slab.along]);
        t->engine->spill_unit(t, kiln_scale_add(b, t->worker_k, slab.words, start), slab.pitch,
                              slab.along, sums[(i + row) * t->g.units[1] + j + column]);
      }
      kiln_build(b, "gpu.barrier", .regions = 0);
      finish_slab(t, &slab, (int64_t[]){i / units[0] * slab.size[0], j / units[1] * slab.size[1]});
    }
  }
}

void kiln_emit_epilogue(const KilnTiling *t, const MlirValue *sums) {
  (kiln_needs_slabs(t) ? finish_through_slabs : finish_units)(t, sums);
}
