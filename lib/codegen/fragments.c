// Fragment order. A pack kernel loads each cooperative matrix and stores every lane's elements as
// they are, [batch][tile of rows][step of K][unit][lane]. The K loop then reads them straight into
// cooperative matrices, with no shared memory and no barrier.
#include "codegen/tiles.h"

#include "ir/spirv.h"
#include "support/integers.h"

enum { PACK_THREADS = 256, PACK_ROW_BYTES = 128, SECTOR_BYTES = 32 };

static MlirType element_of(const KilnTiling *t) {
  return t->e->nest->root.operands[KILN_LHS].element;
}

static int64_t lane_words(const KilnTiling *t, int side) {
  return t->g.unit[side] * t->g.unit_k * kiln_type_bytes(element_of(t)) /
         (4 * t->e->device->subgroup_size);
}

// Which of a lane's words goes in place `slot`. Any order is right. NVIDIA's instruction takes the
// left operand's middle words swapped, and this order saves the driver moving them.
static int64_t word_in_slot(const KilnTiling *t, int side, int64_t slot) {
  return side == KILN_LHS && lane_words(t, side) == 4 ? slot / 2 + slot % 2 * 2 : slot;
}

static MlirValue to_words(const KilnTiling *t, int side, MlirValue matrix) {
  KilnBuilder *b = t->b;
  MlirType element = element_of(t);
  int64_t per_word = 4 / kiln_type_bytes(element), count = lane_words(t, side);
  MlirValue *words = KILN_NEW(MlirValue, count), parts[4];
  for (int64_t word = 0; word < count; word++) {
    for (int64_t i = 0; i < per_word; i++)
      parts[i] = kiln_composite_extract(b, matrix, element, word * per_word + i);
    MlirValue whole = parts[0];
    if (per_word > 1)
      whole = kiln_composite_vector(b, parts, per_word);
    words[word_in_slot(t, side, word)] =
        kiln_value(b, "spirv.Bitcast", kiln_int_type(b, 32), whole);
  }
  MlirValue vector = kiln_vector(b, words, count);
  free(words);
  return vector;
}

static MlirValue element_in_word(const KilnTiling *t, MlirValue word, int64_t i) {
  KilnBuilder *b = t->b;
  MlirType element = element_of(t);
  int64_t per_word = 4 / kiln_type_bytes(element);
  if (per_word == 1)
    return kiln_value(b, "spirv.Bitcast", element, word);
  if (!mlirTypeIsABF16(element))
    return kiln_composite_extract(
        b, kiln_value(b, "spirv.Bitcast", kiln_vector_type(per_word, element), word), element, i);
  // NVIDIA's driver sees through this shift, but takes a vector of bf16 apart and rebuilds it.
  word = kiln_binary(b, "arith.shrui", word, kiln_integer(b, kiln_int_type(b, 32), 16 * i));
  return kiln_value(b, "spirv.Bitcast", element,
                    kiln_value(b, "arith.trunci", kiln_int_type(b, 16), word));
}

static MlirValue from_words(const KilnTiling *t, int side, MlirValue words) {
  KilnBuilder *b = t->b;
  MlirType type = kiln_matrix_operand_type(t, side);
  int64_t per_word = 4 / kiln_type_bytes(element_of(t));
  MlirValue matrix = kiln_result(kiln_build(b, "spirv.Undef", .results = {&type, 1}));
  for (int64_t index = 0; index < lane_words(t, side); index++) {
    MlirValue word = kiln_extract(b, words, word_in_slot(t, side, index));
    for (int64_t i = 0; i < per_word; i++)
      matrix = kiln_result(kiln_build(
          b, "spirv.CompositeInsert", KILN_VALUES(element_in_word(t, word, i), matrix), {&type, 1},
          KILN_ATTRS({"indices", kiln_composite_position(b, index * per_word + i)})));
  }
  return matrix;
}

// Where this lane's words of a unit lie in the packed operand.
static MlirValue lane_address(const KilnTiling *t, const KilnStaging *staging, MlirValue step,
                              MlirValue unit) {
  KilnBuilder *b = t->b;
  int side = staging->side;
  int64_t units = staging->rows / t->g.unit[side], lanes = t->e->device->subgroup_size;
  MlirValue lane =
      kiln_result(kiln_build(b, "gpu.lane_id", .results = KILN_TYPES(kiln_index_type(b))));
  MlirValue panel = kiln_scale_add(b, t->batch, kiln_tile_count(t, side), staging->tile);
  unit = kiln_scale_add(b, panel, t->padded_k / t->g.unit_k * units, unit);
  MlirValue fixed = kiln_scale_add(b, unit, lanes, lane);
  return kiln_times(b, kiln_scale_add(b, step, units * lanes, fixed), lane_words(t, side));
}

static int64_t lay_out_pack(const KilnTiling *t, KilnStaging *staging) {
  int64_t bytes = kiln_type_bytes(element_of(t));
  int64_t steps = kiln_alignment_of(t->padded_k / t->g.unit_k,
                                    kiln_next_power_of_two(PACK_ROW_BYTES / bytes / t->g.unit_k));
  for (;; steps /= 2) {
    staging->depth = steps * t->g.unit_k;
    staging->pitch = kiln_padded_pitch((staging->k_major ? staging->depth : staging->rows) * bytes);
    int64_t words = staging->pitch * (staging->k_major ? staging->rows : staging->depth);
    if (steps == 1 || 4 * words <= t->e->device->max_shared_bytes / 2)
      return words;
  }
}

void kiln_emit_fragment_pack(const KilnTiling *product, int side) {
  KilnTiling t = *product;
  KilnBuilder *b = t.b;
  KilnStaging staging = t.staging[side];
  staging.base = 0;
  staging.packed.ptr = nullptr;
  int64_t shared_words = lay_out_pack(&t, &staging), lanes = t.e->device->subgroup_size;
  int64_t tiles = kiln_tile_count(&t, side), turns = t.padded_k / staging.depth;
  int64_t units = staging.rows / t.g.unit[side], steps = staging.depth / t.g.unit_k;
  int64_t subgroups = kiln_alignment_of(
      units * steps, kiln_next_power_of_two(
                         kiln_min(PACK_THREADS, kiln_device_max_row_threads(t.e->device)) / lanes));
  int64_t workgroups = t.contraction.batch.extent * tiles * turns;
  MlirValue packed = product->staging[side].packed;

  t.threads = subgroups * lanes;
  KilnIds ids = kiln_begin_launch(t.e, workgroups, t.threads, side ? "_pack_b" : "_pack_a");
  t.thread = ids.thread;
  t.shared = kiln_build_alloc(b, kiln_int_type(b, 32), shared_words, true);
  MlirValue turn = {nullptr};
  if (staging.k_major)
    turn = kiln_take_digit(b, &ids.workgroup, turns);
  staging.tile = kiln_take_digit(b, &ids.workgroup, tiles);
  if (!staging.k_major)
    turn = kiln_take_digit(b, &ids.workgroup, turns);
  t.batch = ids.workgroup;

  MlirValue *chunks = KILN_NEW(MlirValue, kiln_chunk_count(&t, &staging)), zero = kiln_index(b, 0);
  kiln_fetch_tile(&t, &staging, turn, chunks);
  kiln_stage_tile(&t, &staging, turn, zero, chunks);
  free(chunks);
  kiln_build(b, "gpu.barrier", .regions = 0);
  MlirValue subgroup =
      kiln_result(kiln_build(b, "gpu.subgroup_id", .results = KILN_TYPES(kiln_index_type(b))));
  for (int64_t done = 0; done < units * steps; done += subgroups) {
    MlirValue step = kiln_plus(b, subgroup, done), unit = kiln_take_digit(b, &step, units);
    MlirValue row = kiln_times(b, unit, t.g.unit[side]);
    MlirValue matrix =
        t.engine->load_unit(&t, &staging, zero, row, kiln_times(b, step, t.g.unit_k));
    MlirValue address = lane_address(&t, &staging, kiln_scale_add(b, turn, steps, step), unit);
    kiln_build_vector_store(b, packed, address, to_words(&t, side, matrix));
  }
  kiln_end_launch(t.e);
}

static void fetch_step(const KilnTiling *t, MlirValue step, MlirValue *out_units) {
  for (int side = 0; side < 2; side++) {
    const KilnStaging *staging = &t->staging[side];
    for (int64_t i = 0; i < t->g.units[side]; i++) {
      MlirValue unit = kiln_plus(t->b, t->worker[side], i * t->config->workers[side]);
      *out_units++ = kiln_build_vector_load(
          t->b, staging->packed, lane_address(t, staging, step, unit), lane_words(t, side));
    }
  }
}

static int64_t turn_sectors(const KilnTiling *t, int side) {
  return t->config->tile[side] * t->config->tile_k * kiln_type_bytes(element_of(t)) / SECTOR_BYTES;
}

static int64_t touch_count(const KilnTiling *t, int side) {
  return kiln_ceil_div(turn_sectors(t, side), t->threads);
}

// Vulkan has no prefetch, so the workgroup loads one word of each sector of a later turn. The words
// are folded into `touched[0]` a turn later, by when they have arrived.
static void touch_turn(const KilnTiling *t, MlirValue turn, MlirValue *touched) {
  KilnBuilder *b = t->b;
  MlirValue *word = touched + 1;
  for (int side = 0; side < 2; side++) {
    int64_t sectors = turn_sectors(t, side);
    MlirValue panel = kiln_scale_add(b, t->batch, kiln_tile_count(t, side), t->staging[side].tile);
    for (int64_t round = 0; round < touch_count(t, side); round++, word++) {
      MlirValue sector = kiln_plus(b, t->thread, round * t->threads);
      if ((round + 1) * t->threads > sectors)
        sector = kiln_at_most(b, sector, sectors - 1);
      sector = kiln_scale_add(b, panel, t->padded_k / t->config->tile_k * sectors, sector);
      touched[0] = kiln_binary(b, "arith.ori", touched[0], *word);
      kiln_build_load(b, t->staging[side].packed,
                      kiln_times(b, kiln_scale_add(b, turn, sectors, sector), SECTOR_BYTES / 4), 1,
                      word);
    }
  }
}

// The driver would drop loads that nothing uses. It can't know that this launch's second workgroup
// index is zero, so a multiple of that index is a harmless use.
static void use_touched(KilnTiling *t, MlirValue touched) {
  KilnBuilder *b = t->b;
  MlirValue zero = kiln_result(
      kiln_build(b, "gpu.block_id", .results = KILN_TYPES(kiln_index_type(b)),
                 .attrs = KILN_ATTRS({"dimension", kiln_parse_attr(b, "#gpu<dim y>")})));
  t->staging[0].tile = kiln_add(
      b, t->staging[0].tile, kiln_mul(b, zero, kiln_resize(b, touched, kiln_index_type(b), true)));
}

// Loads run `stages` - 1 steps ahead of the multiply-adds, and stop at the operand's last step.
void kiln_emit_fragment_loop(KilnTiling *t, MlirValue *sums) {
  KilnBuilder *b = t->b;
  int64_t sum_count = t->g.units[0] * t->g.units[1], set = t->g.units[0] + t->g.units[1];
  int64_t ahead = t->config->stages - 1, steps = t->g.steps, last = t->padded_k / t->g.unit_k - 1;
  int64_t touches = t->config->prefetch > 1 ? 1 + touch_count(t, 0) + touch_count(t, 1) : 0;
  size_t carried_count = (size_t)(sum_count + touches + ahead * set);
  MlirValue *carried = KILN_NEW(MlirValue, carried_count + set);
  MlirValue *touched = carried + sum_count, *queue = touched + touches;
  memcpy(carried, sums, (size_t)sum_count * sizeof *sums);
  for (int64_t i = 0; i < touches; i++)
    touched[i] = kiln_integer(b, kiln_int_type(b, 32), 0);
  for (int64_t i = 0; i < ahead; i++)
    fetch_step(t, kiln_at_most(b, kiln_plus(b, kiln_times(b, t->first_turn, steps), i), last),
               queue + i * set);

  MlirValue turn = kiln_begin_counting(b, t->g.turns, 1, carried, carried_count);
  turn = kiln_add(b, t->first_turn, turn);
  if (touches)
    touch_turn(t, kiln_at_most(b, kiln_plus(b, turn, t->config->prefetch - 1), last / steps),
               touched);
  for (int64_t step = ahead; step < steps + ahead; step++) {
    MlirValue wanted = kiln_plus(b, kiln_times(b, turn, steps), step);
    fetch_step(t, step < steps ? wanted : kiln_at_most(b, wanted, last), queue + ahead * set);
    for (int64_t i = 0; i < set; i++)
      queue[i] = from_words(t, i >= t->g.units[0], queue[i]);
    kiln_multiply_units(t, queue, queue + t->g.units[0], carried);
    memmove(queue, queue + set, (size_t)(ahead * set) * sizeof *queue);
  }
  kiln_end_for(b, carried, carried_count);
  if (touches)
    use_touched(t, touched[0]);
  memcpy(sums, carried, (size_t)sum_count * sizeof *sums);
  free(carried);
}
