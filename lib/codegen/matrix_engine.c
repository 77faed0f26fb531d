// Units that are cooperative matrices. The gpu dialect's have no bf16 and lose signedness, so these
// are spirv ops.
#include "codegen/tiles.h"

#include "ir/spirv.h"

MlirType kiln_matrix_operand_type(const KilnTiling *t, int side) {
  MlirType element = t->e->nest->root.operands[side].element;
  return side == KILN_LHS ? kiln_matrix_type(t->b, t->g.unit[0], t->g.unit_k, element, "MatrixA")
                          : kiln_matrix_type(t->b, t->g.unit_k, t->g.unit[1], element, "MatrixB");
}

static MlirType sum_type(const KilnTiling *t, MlirType element) {
  return kiln_matrix_type(t->b, t->g.unit[0], t->g.unit[1], element, "MatrixAcc");
}

typedef struct {
  MlirValue pointer, stride;
  KilnAttr layout;
} Place;

static Place place_matrix(KilnBuilder *b, MlirValue memref, MlirValue index, int64_t pitch,
                          bool row_major) {
  return (Place){kiln_build_pointer(b, memref, (KilnValues){&index, 1}),
                 kiln_integer(b, kiln_int_type(b, 32), pitch),
                 {"matrix_layout", kiln_parse_attr(b, "#spirv.coop_matrix_layout_khr<%s>",
                                                   row_major ? "RowMajor" : "ColumnMajor")}};
}

static void place_workers(KilnTiling *t) {
  MlirValue rest = kiln_result(
      kiln_build(t->b, "gpu.subgroup_id", .results = KILN_TYPES(kiln_index_type(t->b))));
  t->worker[1] = kiln_take_digit(t->b, &rest, t->config->workers[1]);
  t->worker[0] = kiln_take_digit(t->b, &rest, t->config->workers[0]);
  t->worker_k = kiln_rem(t->b, rest, t->config->workers_k);
}

static MlirValue zero(const KilnTiling *t) {
  bool narrow = t->config->narrow == KILN_YES && t->contraction.problem.result == KILN_F16;
  MlirType element = narrow ? mlirF16TypeGet(t->b->context) : t->e->nest->accumulator;
  return kiln_value(t->b, "spirv.CompositeConstruct", sum_type(t, element),
                    kiln_number(t->b, element, 0));
}

// Shared memory holds the tile as it lies in the operand.
static MlirValue word_of(const KilnTiling *t, const KilnStaging *staging, MlirValue start,
                         MlirValue row, MlirValue k) {
  int64_t per_word = 4 / kiln_type_bytes(t->e->nest->root.operands[staging->side].element);
  MlirValue column = kiln_exact_div(t->b, staging->k_major ? k : row, per_word);
  return kiln_add(t->b, start,
                  kiln_scale_add(t->b, staging->k_major ? row : k, staging->pitch, column));
}

static void stage(const KilnTiling *t, const KilnStaging *staging, MlirValue start, MlirValue row,
                  MlirValue k, MlirValue chunk) {
  kiln_build_vector_store(t->b, t->shared, word_of(t, staging, start, row, k), chunk);
}

static MlirValue load_matrix(const KilnTiling *t, int side, MlirValue memref, MlirValue index,
                             int64_t pitch) {
  Place place = place_matrix(t->b, memref, index, pitch, t->g.k_major[side] == (side == KILN_LHS));
  return kiln_result(kiln_build(t->b, "spirv.KHR.CooperativeMatrixLoad",
                                KILN_VALUES(place.pointer, place.stride),
                                KILN_TYPES(kiln_matrix_operand_type(t, side)), {&place.layout, 1}));
}

MlirValue kiln_load_unstaged_unit(const KilnTiling *t, int side, MlirValue row, MlirValue k) {
  const KilnContraction *c = &t->contraction;
  const KilnOperand *operand = &t->e->nest->root.operands[side];
  if (c->rows[side].extent % t->config->tile[side])
    row = kiln_at_most(t->b, row, c->rows[side].extent - t->g.unit[side]);
  return load_matrix(t, side, operand->source, kiln_operand_address(t, side, row, k),
                     operand->strides[(t->g.k_major[side] ? &c->rows[side] : &c->k)->loops[0]]);
}

static MlirValue load_unit(const KilnTiling *t, const KilnStaging *staging, MlirValue start,
                           MlirValue row, MlirValue k) {
  return load_matrix(t, staging->side, t->shared, word_of(t, staging, start, row, k),
                     staging->pitch);
}

static MlirValue multiply_add(const KilnTiling *t, MlirValue lhs, MlirValue rhs, MlirValue sum) {
  return kiln_build_matrix_multiply_add(t->b, lhs, rhs, sum,
                                        t->contraction.problem.sides[KILN_LHS].element == KILN_I8);
}

static void store_matrix(const KilnTiling *t, Place place, MlirValue sum, MlirType element) {
  MlirType type = sum_type(t, element);
  if (!mlirTypeEqual(type, kiln_type_of(sum)))
    sum = kiln_value(t->b, "spirv.FConvert", type, sum);
  kiln_build(t->b, "spirv.KHR.CooperativeMatrixStore",
             KILN_VALUES(place.pointer, sum, place.stride), .attrs = {&place.layout, 1});
}

static bool finishes_directly(const KilnTiling *t) {
  const KilnOperand *destination = kiln_plain_destination(t->e);
  const KilnGroup *rows = t->contraction.rows;
  if (!destination || rows[0].count != 1 || rows[1].count != 1)
    return false;
  int along = kiln_result_side(t);
  int64_t bytes = kiln_type_bytes(destination->element);
  // A device has matrices only of the types that it lists, and f16 always has a listed sum.
  bool has_type = bytes == 4 || (mlirTypeIsAF16(destination->element) &&
                                 t->contraction.problem.sides[0].element == KILN_F16);
  return has_type && destination->strides[rows[!along].loops[0]] > 0 &&
         kiln_adjacent_run(t->e->nest, destination, &rows[along]) * bytes == 16 &&
         t->g.unit[along] * bytes % 16 == 0;
}

static void finish_unit(const KilnTiling *t, KilnBox *box, MlirValue sum) {
  const KilnOperand *destination = kiln_plain_destination(t->e);
  int along = kiln_result_side(t);
  store_matrix(t,
               place_matrix(t->b, destination->source, kiln_destination_address(t->e, box),
                            destination->strides[t->contraction.rows[!along].loops[0]], along),
               sum, destination->element);
}

static void spill_unit(const KilnTiling *t, MlirValue start, int64_t pitch, int along,
                       MlirValue sum) {
  store_matrix(t, place_matrix(t->b, t->shared, start, pitch, along), sum, t->e->nest->accumulator);
}

const KilnEngine kiln_matrix_engine = {place_workers, zero,         stage,
                                       load_unit,     multiply_add, finishes_directly,
                                       finish_unit,   spill_unit};
