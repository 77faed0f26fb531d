// The K loop through shared memory. The next tile is always on its way into registers while this
// one is multiplied. With two stages it is also staged meanwhile, which leaves one barrier a turn.
#include "codegen/tiles.h"

#include "support/integers.h"

typedef struct {
  const KilnTiling *t;
  // What the loop carries, in one array: the sums, the chunks in flight, the next units.
  MlirValue *sums, *chunks[2], *units[2];
  size_t carried_with_chunks, carried_with_units;
} Loop;

// Past the last turn it fetches that one again, which is cheaper than a branch.
static MlirValue absolute_turn(const Loop *loop, MlirValue turn, int64_t ahead) {
  KilnBuilder *b = loop->t->b;
  if (ahead)
    turn = kiln_at_most(b, kiln_plus(b, turn, ahead), loop->t->g.turns - 1);
  return kiln_add(b, loop->t->first_turn, turn);
}

static void fetch(const Loop *loop, MlirValue turn, int64_t ahead) {
  for (int side = 0; side < 2; side++)
    kiln_fetch_tile(loop->t, &loop->t->staging[side], absolute_turn(loop, turn, ahead),
                    loop->chunks[side]);
}

static void stage(const Loop *loop, MlirValue turn, int64_t ahead, MlirValue start) {
  for (int side = 0; side < 2; side++)
    kiln_stage_tile(loop->t, &loop->t->staging[side], absolute_turn(loop, turn, ahead), start,
                    loop->chunks[side]);
}

static void load_units(const Loop *loop, MlirValue turn, int64_t ahead, MlirValue start,
                       int64_t step) {
  const KilnTiling *t = loop->t;
  KilnBuilder *b = t->b;
  MlirValue k = kiln_times(b, kiln_plus(b, t->worker_k, step * t->config->workers_k), t->g.unit_k);
  for (int side = 0; side < 2; side++) {
    const KilnStaging *staging = &t->staging[side];
    for (int64_t unit = 0; unit < t->g.units[side]; unit++) {
      MlirValue row = kiln_unit_row(t, side, unit);
      if (kiln_is_staged(t->config, side)) {
        loop->units[side][unit] =
            t->engine->load_unit(t, staging, kiln_plus(b, start, staging->base), row, k);
      } else {
        row = kiln_scale_add(b, staging->tile, staging->rows, row);
        loop->units[side][unit] = kiln_load_unstaged_unit(
            t, side, row, kiln_scale_add(b, absolute_turn(loop, turn, ahead), staging->depth, k));
      }
    }
  }
}

static void barrier(const Loop *loop) {
  if (loop->t->g.words[0] + loop->t->g.words[1])
    kiln_build(loop->t->b, "gpu.barrier", .regions = 0);
}

static MlirValue begin_turns(const Loop *loop, size_t carried) {
  KilnBuilder *b = loop->t->b;
  return kiln_begin_counting(b, loop->t->g.turns, 1, loop->sums, carried);
}

static void multiply_turn(const Loop *loop, MlirValue turn) {
  for (int64_t step = 0; step < loop->t->g.steps; step++) {
    load_units(loop, turn, 0, kiln_index(loop->t->b, 0), step);
    kiln_multiply_units(loop->t, loop->units[0], loop->units[1], loop->sums);
  }
}

// A short sum is mostly the wait for memory, and this waits only once.
static void emit_fetched_at_once(const Loop *loop) {
  const KilnTiling *t = loop->t;
  int64_t first = kiln_chunk_count(t, &t->staging[0]);
  int64_t count = first + kiln_chunk_count(t, &t->staging[1]);
  MlirValue *chunks = KILN_NEW(MlirValue, t->g.turns * count);
  Loop own = *loop;
  for (int64_t i = 0; i < 2 * t->g.turns; i++) {
    int64_t number = i % t->g.turns;
    MlirValue turn = kiln_index(t->b, number);
    own.chunks[0] = chunks + number * count;
    own.chunks[1] = own.chunks[0] + first;
    if (i < t->g.turns) {
      fetch(&own, turn, 0);
      continue;
    }
    if (number)
      barrier(loop);
    stage(&own, turn, 0, kiln_index(t->b, 0));
    barrier(loop);
    multiply_turn(loop, turn);
  }
  free(chunks);
}

// The registers are there to spare only if a workgroup has its compute unit to itself.
static bool can_fetch_at_once(const KilnTiling *t) {
  enum { MOST_TURNS = 4, MOST_WORDS = 160, UNIT_WORDS = 40 << 10 };
  const KilnConfig *config = t->config;
  int64_t words = t->g.turns * (t->g.words[0] + t->g.words[1]) +
                  config->tile[0] * config->tile[1] * config->workers_k;
  return t->g.turns <= MOST_TURNS && words <= kiln_min(MOST_WORDS * t->threads, UNIT_WORDS) &&
         kiln_workgroup_count(&t->contraction.problem, config->tile) * t->g.splits <=
             t->e->device->compute_units;
}

static void emit_one_stage(const Loop *loop) {
  const KilnTiling *t = loop->t;
  MlirValue zero = kiln_index(t->b, 0);
  fetch(loop, zero, 0);
  MlirValue turn = begin_turns(loop, loop->carried_with_chunks);
  barrier(loop);
  stage(loop, turn, 0, zero);
  barrier(loop);
  fetch(loop, turn, 1);
  multiply_turn(loop, turn);
  kiln_end_for(t->b, loop->sums, loop->carried_with_chunks);
}

// Multiplies the tile at `current` while the next goes into `other`.
static void emit_turn(const Loop *loop, MlirValue turn, MlirValue current, MlirValue other) {
  const KilnTiling *t = loop->t;
  size_t unit_count = loop->carried_with_units - loop->carried_with_chunks;
  MlirValue *ready = KILN_NEW(MlirValue, unit_count);
  for (int64_t step = 1; step <= t->g.steps; step++) {
    memcpy(ready, loop->units[0], unit_count * sizeof *ready);
    if (step < t->g.steps) {
      load_units(loop, turn, 0, current, step);
    } else {
      stage(loop, turn, 1, other);
      barrier(loop);
      load_units(loop, turn, 1, other, 0);
      fetch(loop, turn, 2);
    }
    kiln_multiply_units(t, ready, ready + t->g.units[0], loop->sums);
  }
  free(ready);
}

static void emit_two_stages(const Loop *loop) {
  const KilnTiling *t = loop->t;
  KilnBuilder *b = t->b;
  MlirValue zero = kiln_index(b, 0);
  fetch(loop, zero, 0);
  stage(loop, zero, 0, zero);
  fetch(loop, zero, 1);
  barrier(loop);
  load_units(loop, zero, 0, zero, 0);
  // Two turns at a time make every address in shared memory a constant offset.
  MlirValue second = kiln_index(b, t->g.words[0] + t->g.words[1]);
  MlirValue paired = kiln_index(b, t->g.turns / 2 * 2);
  MlirValue turn =
      kiln_begin_for(b, zero, paired, kiln_index(b, 2), loop->sums, loop->carried_with_units);
  emit_turn(loop, turn, zero, second);
  emit_turn(loop, kiln_plus(b, turn, 1), second, zero);
  kiln_end_for(b, loop->sums, loop->carried_with_units);
  if (t->g.turns % 2)
    emit_turn(loop, kiln_index(b, t->g.turns - 1), zero, second);
}

void kiln_emit_staged_loop(const KilnTiling *t, MlirValue *sums) {
  int64_t sum_count = t->g.units[0] * t->g.units[1];
  int64_t chunks[] = {kiln_chunk_count(t, &t->staging[0]), kiln_chunk_count(t, &t->staging[1])};
  Loop loop = {t, .carried_with_chunks = (size_t)(sum_count + chunks[0] + chunks[1])};
  loop.carried_with_units = loop.carried_with_chunks + (size_t)(t->g.units[0] + t->g.units[1]);
  MlirValue *carried = loop.sums = KILN_NEW(MlirValue, loop.carried_with_units);
  for (int side = 0; side < 2; side++) {
    loop.chunks[side] = carried + sum_count + side * chunks[0];
    loop.units[side] = carried + loop.carried_with_chunks + side * t->g.units[0];
  }
  memcpy(carried, sums, (size_t)sum_count * sizeof *sums);
  if (t->config->stages == 2 && t->g.turns > 1)
    emit_two_stages(&loop);
  else
    (t->g.turns == 1 || can_fetch_at_once(t) ? emit_fetched_at_once : emit_one_stage)(&loop);
  memcpy(sums, carried, (size_t)sum_count * sizeof *sums);
  free(carried);
}
