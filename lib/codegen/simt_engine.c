// Units that are a thread's 4x4 block of sums. Shared memory holds a line of words for each step
// of K: one widened element to a word, or four bytes for an integer dot product.
#include "codegen/tiles.h"

#include "support/integers.h"

enum { UNIT = KILN_SIMT_UNIT };

static MlirType accumulator(const KilnTiling *t) {
  return t->e->nest->accumulator;
}

// Neighbouring threads form a patch 8 wide and 4 high, whose loads from shared memory are mostly
// broadcasts.
static void place_workers(KilnTiling *t) {
  KilnBuilder *b = t->b;
  const int64_t *workers = t->config->workers;
  int64_t patch[] = {kiln_alignment_of(workers[0], 4), kiln_alignment_of(workers[1], 8)};
  MlirValue rest = t->thread;
  for (int side = 1; side >= 0; side--)
    t->worker[side] = kiln_take_digit(b, &rest, patch[side]);
  for (int side = 1; side >= 0; side--)
    t->worker[side] = kiln_scale_add(b, kiln_take_digit(b, &rest, workers[side] / patch[side]),
                                     patch[side], t->worker[side]);
  t->worker_k = kiln_rem(b, rest, t->config->workers_k);
}

static MlirValue zero(const KilnTiling *t) {
  return kiln_value(t->b, "vector.broadcast",
                    mlirVectorTypeGet(2, (int64_t[]){UNIT, UNIT}, accumulator(t)),
                    kiln_number(t->b, accumulator(t), 0));
}

static MlirValue word_of(const KilnTiling *t, const KilnStaging *staging, MlirValue start,
                         MlirValue row, MlirValue k) {
  return kiln_add(t->b, start,
                  kiln_scale_add(t->b, kiln_exact_div(t->b, k, t->g.unit_k), staging->pitch, row));
}

static void stage(const KilnTiling *t, const KilnStaging *staging, MlirValue start, MlirValue row,
                  MlirValue k, MlirValue chunk) {
  KilnBuilder *b = t->b;
  MlirType element = t->e->nest->root.operands[staging->side].element;
  int64_t count = kiln_shape_count(kiln_type_of(chunk));
  bool widens = t->g.unit_k == 1 && kiln_type_bytes(element) < 4;
  if (widens) {
    count *= 4 / kiln_type_bytes(element);
    chunk = kiln_bitcast(b, chunk, kiln_vector_type(count, element));
  }
  MlirValue words[16], first = word_of(t, staging, start, row, k);
  for (int64_t i = 0; i < count; i++) {
    words[i] = kiln_extract(b, chunk, i);
    if (widens)
      words[i] = kiln_bitcast(
          b, kiln_resize(b, words[i], accumulator(t), t->e->nest->is_unsigned[staging->side]),
          kiln_int_type(b, 32));
    if (staging->k_major)
      kiln_build_store(b, t->shared, kiln_plus(b, first, i * staging->pitch), 1, &words[i]);
  }
  if (!staging->k_major)
    kiln_build_store(b, t->shared, first, count, words);
}

static MlirValue load_unit(const KilnTiling *t, const KilnStaging *staging, MlirValue start,
                           MlirValue row, MlirValue k) {
  MlirValue words =
      kiln_build_vector_load(t->b, t->shared, word_of(t, staging, start, row, k), UNIT);
  return kiln_bitcast(t->b, words, kiln_vector_type(UNIT, accumulator(t)));
}

static MlirValue reshape(KilnBuilder *b, MlirValue vector, MlirType type) {
  return kiln_value(b, "vector.shape_cast", type, vector);
}

static MlirValue flatten(const KilnTiling *t, MlirValue sum) {
  return reshape(t->b, sum, kiln_vector_type(UNIT * UNIT, accumulator(t)));
}

static MlirValue multiply_add(const KilnTiling *t, MlirValue lhs, MlirValue rhs, MlirValue sum) {
  KilnBuilder *b = t->b;
  if (t->g.unit_k == 1)
    return kiln_value(b, "vector.outerproduct", kiln_type_of(sum), lhs, rhs, sum);
  MlirAttribute bytes = kiln_parse_attr(b, "#spirv.packed_vector_format<PackedVectorFormat4x8Bit>");
  MlirValue dots[UNIT * UNIT];
  for (int i = 0; i < UNIT * UNIT; i++)
    dots[i] = kiln_result(
        kiln_build(b, t->e->nest->is_unsigned[0] ? "spirv.UDot" : "spirv.SDot",
                   KILN_VALUES(kiln_extract(b, lhs, i / UNIT), kiln_extract(b, rhs, i % UNIT)),
                   KILN_TYPES(accumulator(t)), KILN_ATTRS({"format", bytes})));
  return kiln_binary(b, "arith.addi",
                     reshape(b, kiln_vector(b, dots, UNIT * UNIT), kiln_type_of(sum)), sum);
}

static bool finishes_directly(const KilnTiling *t) {
  for (int side = 0; side < 2; side++) {
    int loop = kiln_group_innermost(&t->contraction.rows[side]);
    if (loop < 0 || t->e->nest->extents[loop] % UNIT)
      return false;
  }
  return true;
}

static void finish_unit(const KilnTiling *t, KilnBox *box, MlirValue sum) {
  int row = kiln_group_innermost(&t->contraction.rows[0]);
  int column = kiln_group_innermost(&t->contraction.rows[1]);
  box->sizes[row] = box->sizes[column] = UNIT;
  MlirValue flat = flatten(t, sum), totals[UNIT * UNIT];
  for (int i = 0; i < UNIT * UNIT; i++)
    totals[i / UNIT * kiln_box_pitch(box, row) + i % UNIT * kiln_box_pitch(box, column)] =
        kiln_extract(t->b, flat, i);
  kiln_box_finish(t->e, box, totals);
}

static void spill_unit(const KilnTiling *t, MlirValue start, int64_t pitch, int along,
                       MlirValue sum) {
  MlirValue flat = flatten(t, sum), words[UNIT];
  for (int line = 0; line < UNIT; line++) {
    for (int i = 0; i < UNIT; i++)
      words[i] =
          kiln_bitcast(t->b, kiln_extract(t->b, flat, along ? line * UNIT + i : i * UNIT + line),
                       kiln_int_type(t->b, 32));
    kiln_build_store(t->b, t->shared, kiln_plus(t->b, start, line * pitch), UNIT, words);
  }
}

const KilnEngine kiln_simt_engine = {place_workers, zero,         stage,
                                     load_unit,     multiply_add, finishes_directly,
                                     finish_unit,   spill_unit};
