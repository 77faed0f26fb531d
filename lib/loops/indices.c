#include "loops/indices.h"

enum { SHARED = 2, MAX_HOISTED_DEPTH = 12, MAX_MODELLED_DEPTH = 200, CMPI_SLT = 2, CMPI_SLE = 3 };

static bool is_invariant_within(MlirValue value, MlirOperation op, int depth) {
  if (!kiln_is_inside(value, op))
    return true;
  MlirOperation definer = kiln_definer(value);
  int64_t constant;
  bool is_safe =
      kiln_op_is(definer, "arith.constant|index.constant|arith.addi|arith.subi|arith.muli|"
                          "arith.min*|arith.max*|arith.cmpi|arith.select|arith.index_cast*") ||
      (kiln_op_is(definer, "arith.div*|arith.rem*|arith.ceildiv*|arith.floordivsi|memref.dim") &&
       kiln_constant_of(kiln_operand(definer, 1), &constant) &&
       constant >= !kiln_op_is(definer, "memref.dim"));
  for (intptr_t i = 0; is_safe && i < mlirOperationGetNumOperands(definer); i++)
    is_safe = depth && is_invariant_within(kiln_operand(definer, i), op, depth - 1);
  return is_safe;
}

bool kiln_is_invariant(MlirValue value, MlirOperation op) {
  return is_invariant_within(value, op, MAX_HOISTED_DEPTH);
}

void kiln_hoist_invariant(MlirValue value, MlirOperation op) {
  if (!kiln_is_inside(value, op))
    return;
  MlirOperation definer = kiln_definer(value);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(definer); i++)
    kiln_hoist_invariant(kiln_operand(definer, i), op);
  mlirOperationMoveBefore(definer, op);
}

void kiln_model_destroy(KilnIndexModel *model) {
  for (size_t i = 0; i < KILN_COUNT(model->known); i++)
    kiln_map_clear(&model->known[i], free);
  free(model->system.rows.items);
  free(model->products.items);
  free(model->quotients.items);
}

static bool same(const KilnLinear *x, const KilnLinear *y) {
  return memcmp(x->terms, y->terms, sizeof x->terms) == 0;
}

static KilnLinear scaled(KilnSystem *system, KilnLinear x, int64_t scale) {
  return kiln_linear_sum(system, (KilnLinear){}, scale, x);
}

KilnLinear kiln_model_below(KilnIndexModel *model, KilnLinear limit) {
  KilnLinear x = kiln_system_add_unknown(&model->system);
  kiln_system_add_ordered(&model->system, (KilnLinear){}, 0, x);
  kiln_system_add_ordered(&model->system, x, 1, limit);
  return x;
}

static KilnLinear model_argument(KilnIndexModel *model, int side, MlirValue value) {
  KilnSystem *system = &model->system;
  MlirOperation loop = mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value));
  KilnLinear x = kiln_system_add_unknown(system);
  if (!kiln_op_is(loop, "scf.for") || mlirBlockArgumentGetArgNumber(value) != 0 ||
      kiln_has_attr(loop, "unsignedCmp"))
    return x;
  KilnLinear lower = kiln_model_value(model, side, kiln_operand(loop, 0));
  kiln_system_add_ordered(system, lower, 0, x);
  kiln_system_add_ordered(system, x, 1, kiln_model_value(model, side, kiln_operand(loop, 1)));
  int64_t step;
  if (kiln_constant_of(kiln_operand(loop, 2), &step) && step > 1)
    kiln_system_add_equal(system, x,
                          kiln_linear_sum(system, lower, step, kiln_system_add_unknown(system)));
  return x;
}

static KilnLinear model_product(KilnIndexModel *model, KilnLinear x, KilnLinear y) {
  if (kiln_linear_is_constant(&x))
    return scaled(&model->system, y, x.terms[0]);
  if (kiln_linear_is_constant(&y))
    return scaled(&model->system, x, y.terms[0]);
  KilnLinear product = kiln_system_add_unknown(&model->system);
  KILN_APPEND(model->products, (KilnProduct){model->system.unknowns, {x, y}});
  return product;
}

// Every kind of division agrees on a dividend that isn't negative.
static KilnLinear model_division(KilnIndexModel *model, bool wants_remainder, KilnLinear x,
                                 KilnLinear y) {
  KilnSystem *system = &model->system;
  int64_t divisor = y.terms[0];
  if (!kiln_linear_is_constant(&y) || divisor < 1 ||
      !kiln_system_implies(system, (KilnLinear){}, 0, x))
    return kiln_system_add_unknown(system);
  const KilnQuotient *known = nullptr;
  KILN_EACH (earlier, model->quotients)
    known = earlier->divisor == divisor && same(&earlier->dividend, &x) ? earlier : known;
  KilnLinear quotient = known ? known->quotient : kiln_system_add_unknown(system);
  KilnLinear remainder = kiln_linear_sum(system, x, -divisor, quotient);
  if (!known) {
    kiln_system_add_equal(system, remainder, kiln_model_below(model, y));
    KILN_APPEND(model->quotients, (KilnQuotient){x, quotient, divisor});
  }
  return wants_remainder ? remainder : quotient;
}

// Affine's mod, floordiv and ceildiv are lowered to selects on a sign, which is often known.
static KilnLinear model_select(KilnIndexModel *model, int side, MlirOperation op) {
  MlirOperation test = kiln_definer(kiln_operand(op, 0));
  int64_t predicate =
      kiln_op_is(test, "arith.cmpi") ? mlirIntegerAttrGetValueInt(kiln_attr(test, "predicate")) : 0;
  if (predicate == CMPI_SLT || predicate == CMPI_SLE) {
    KilnLinear x = kiln_model_value(model, side, kiln_operand(test, 0));
    KilnLinear y = kiln_model_value(model, side, kiln_operand(test, 1));
    if (kiln_system_implies(&model->system, y, predicate == CMPI_SLE, x))
      return kiln_model_value(model, side, kiln_operand(op, 2));
  }
  return kiln_system_add_unknown(&model->system);
}

static KilnLinear model_result(KilnIndexModel *model, int side, MlirOperation op) {
  KilnSystem *system = &model->system;
  // Narrower arithmetic may wrap on purpose.
  if (kiln_type_bits(kiln_type_of(kiln_result(op))) != 64)
    return kiln_system_add_unknown(system);
  if (kiln_op_is(op, "arith.index_cast|arith.extsi"))
    return kiln_model_value(model, side, kiln_operand(op, 0));
  if (kiln_op_is(op, "arith.select"))
    return model_select(model, side, op);
  bool divides = kiln_op_is(op, "arith.divsi|arith.divui|arith.floordivsi|index.divs|index.divu");
  bool remains = kiln_op_is(op, "arith.remsi|arith.remui|index.rems|index.remu");
  bool is_min = kiln_op_is(op, "arith.minsi|index.mins");
  if (!divides && !remains && !is_min &&
      !kiln_op_is(op, "arith.addi|index.add|arith.subi|index.sub|arith.muli|index.mul|"
                      "arith.maxsi|index.maxs"))
    return kiln_system_add_unknown(system);
  KilnLinear x = kiln_model_value(model, side, kiln_operand(op, 0));
  KilnLinear y = kiln_model_value(model, side, kiln_operand(op, 1));
  if (divides || remains)
    return model_division(model, remains, x, y);
  if (kiln_op_is(op, "arith.muli|index.mul"))
    return model_product(model, x, y);
  if (kiln_op_is(op, "arith.addi|index.add|arith.subi|index.sub"))
    return kiln_linear_sum(system, x, kiln_op_is(op, "arith.addi|index.add") ? 1 : -1, y);
  KilnLinear extreme = kiln_system_add_unknown(system);
  kiln_system_add_ordered(system, is_min ? extreme : x, 0, is_min ? x : extreme);
  kiln_system_add_ordered(system, is_min ? extreme : y, 0, is_min ? y : extreme);
  return extreme;
}

KilnLinear kiln_model_value(KilnIndexModel *model, int side, MlirValue value) {
  int64_t constant;
  if (kiln_constant_of(value, &constant) && constant != INT64_MIN)
    return kiln_linear_constant(constant);
  KilnMap *known = &model->known[kiln_is_invariant(value, model->scopes[side]) ? SHARED : side];
  KilnLinear *x = kiln_map_get(known, value.ptr);
  if (!x) {
    x = KILN_NEW(KilnLinear, 1);
    *x = ++model->depth > MAX_MODELLED_DEPTH ? kiln_system_add_unknown(&model->system)
         : mlirValueIsABlockArgument(value)  ? model_argument(model, side, value)
                                             : model_result(model, side, kiln_definer(value));
    model->depth--;
    kiln_map_set(known, value.ptr, x);
  }
  return *x;
}

// Whether `x` is `product` plus a column that lies within a row of `length`.
static bool split_row(KilnSystem *system, KilnLinear x, const KilnProduct *product,
                      KilnLinear length, KilnLinear *out_column) {
  if (x.terms[product->unknown] != 1)
    return false;
  *out_column = x;
  out_column->terms[product->unknown] = 0;
  return kiln_system_implies(system, (KilnLinear){}, 0, *out_column) &&
         kiln_system_implies(system, *out_column, 1, length);
}

void kiln_model_equate(KilnIndexModel *model, KilnLinear x, KilnLinear y) {
  KilnSystem *system = &model->system;
  KILN_EACH (left, model->products)
    KILN_EACH (right, model->products)
      for (int choice = 0; choice < 4; choice++) {
        int i = choice / 2, j = choice % 2;
        KilnLinear columns[2];
        if (same(&left->factors[i], &right->factors[j]) &&
            split_row(system, x, left, left->factors[i], &columns[0]) &&
            split_row(system, y, right, right->factors[j], &columns[1])) {
          kiln_model_equate(model, left->factors[!i], right->factors[!j]);
          kiln_model_equate(model, columns[0], columns[1]);
          return;
        }
      }
  kiln_system_add_equal(system, x, y);
}

int64_t kiln_trip_bound(MlirOperation loop, int64_t limit) {
  KilnIndexModel model = {{loop, loop}};
  KilnLinear distance =
      kiln_linear_sum(&model.system, kiln_model_value(&model, 0, kiln_induction_variable(loop)), -1,
                      kiln_model_value(&model, 0, kiln_operand(loop, 0)));
  int64_t step = 1, trips = 1;
  kiln_constant_of(kiln_operand(loop, 2), &step);
  while (trips < limit && !kiln_system_implies(&model.system, distance, 1,
                                               scaled(&model.system, (KilnLinear){{step}}, trips)))
    trips *= 2;
  kiln_model_destroy(&model);
  return trips;
}
