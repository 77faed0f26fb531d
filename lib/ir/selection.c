#include "ir/selection.h"

#include "ir/arith.h"
#include "support/map.h"

static MlirValue old_value(MlirOperation op, int output) {
  return mlirBlockGetArgument(kiln_body(op), kiln_linalg_input_count(op) + output);
}

// The set of the body's values that depend on what the outputs held.
static KilnMap find_carried_values(MlirOperation op, int outputs) {
  KilnMap carried = {};
  for (int i = 0; i < outputs; i++)
    kiln_map_set(&carried, old_value(op, i).ptr, op.ptr);
  KILN_EACH_OP (inner, kiln_body(op))
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(inner); i++)
      for (intptr_t j = 0; j < mlirOperationGetNumResults(inner); j++)
        if (kiln_map_get(&carried, kiln_operand(inner, i).ptr))
          kiln_map_set(&carried, mlirOperationGetResult(inner, j).ptr, op.ptr);
  return carried;
}

static bool has_operands(MlirOperation op, MlirValue x, MlirValue y) {
  return (mlirValueEqual(kiln_operand(op, 0), x) && mlirValueEqual(kiln_operand(op, 1), y)) ||
         (mlirValueEqual(kiln_operand(op, 0), y) && mlirValueEqual(kiln_operand(op, 1), x));
}

// Looks through "and x is a number" and "or x is NaN", where x is one of the values compared.
static MlirOperation find_comparison(MlirValue condition) {
  MlirOperation op = kiln_definer(condition);
  for (int side = 0; side < 2 && kiln_op_is(op, "arith.andi|arith.ori"); side++) {
    MlirOperation test = kiln_definer(kiln_operand(op, side));
    MlirOperation other = kiln_definer(kiln_operand(op, !side));
    if (!kiln_op_is(test, "arith.cmpf") || !kiln_op_is(other, "arith.cmpf"))
      break;
    MlirValue x = kiln_operand(test, 0);
    if (strcmp(kiln_predicate_of(test), kiln_op_is(op, "arith.andi") ? "ord" : "uno") == 0 &&
        has_operands(test, x, x) &&
        (mlirValueEqual(x, kiln_operand(other, 0)) || mlirValueEqual(x, kiln_operand(other, 1))))
      return other;
  }
  return kiln_op_is(op, "arith.cmpf|arith.cmpi") ? op : (MlirOperation){nullptr};
}

// `taken` is the operand of the selects that is the new value.
static bool read_order(MlirOperation op, int outputs, MlirValue condition, int taken,
                       KilnSelection *selection) {
  MlirOperation comparison = find_comparison(condition);
  const char *predicate = comparison.ptr ? kiln_predicate_of(comparison) : "";
  if (strlen(predicate) != 3 || (predicate[1] != 'g' && predicate[1] != 'l'))
    return false;
  for (int output = 0; output < outputs; output++) {
    for (int side = 0; side < 2; side++) {
      if (mlirValueEqual(kiln_operand(comparison, !side), old_value(op, output))) {
        *selection = (KilnSelection){kiln_operand(comparison, side), output, predicate[0] == 'u',
                                     (predicate[1] == 'l') ^ side ^ (taken == 2),
                                     (predicate[2] == 'e') ^ (taken == 2)};
        return true;
      }
    }
  }
  return false;
}

static bool keeps_best_key(MlirOperation update, const KilnSelection *selection, MlirValue old) {
  static const char *const names[2][2] = {
      {"arith.maximumf|arith.maxnumf|arith.maxsi", "arith.maximumf|arith.maxnumf|arith.maxui"},
      {"arith.minimumf|arith.minnumf|arith.minsi", "arith.minimumf|arith.minnumf|arith.minui"}};
  return kiln_op_is(update, names[selection->least_wins][selection->is_unsigned]) &&
         has_operands(update, selection->key, old);
}

bool kiln_linalg_is_selection(MlirOperation op, KilnSelection *out_selection) {
  MlirOperation yield = mlirBlockGetTerminator(kiln_body(op));
  int outputs = (int)mlirOperationGetNumOperands(yield), first = 0;
  while (first < outputs && !kiln_op_is(kiln_definer(kiln_operand(yield, first)), "arith.select"))
    first++;
  if (first == outputs || kiln_linalg_effect(op) == KILN_BODY_WRITES)
    return false;
  MlirOperation model = kiln_definer(kiln_operand(yield, first));
  MlirValue condition = kiln_operand(model, 0);
  int taken = 1 + mlirValueEqual(kiln_operand(model, 1), old_value(op, first));
  if (!read_order(op, outputs, condition, taken, out_selection))
    return false;
  KilnMap carried = find_carried_values(op, outputs);
  bool matches = !kiln_map_get(&carried, out_selection->key.ptr);
  for (int i = 0; i < outputs && matches; i++) {
    MlirOperation update = kiln_definer(kiln_operand(yield, i));
    bool is_key = i == out_selection->key_output;
    if (kiln_op_is(update, "arith.select"))
      matches = mlirValueEqual(kiln_operand(update, 0), condition) &&
                mlirValueEqual(kiln_operand(update, 3 - taken), old_value(op, i)) &&
                !kiln_map_get(&carried, kiln_operand(update, taken).ptr) &&
                (!is_key || mlirValueEqual(kiln_operand(update, taken), out_selection->key));
    else
      matches = is_key && keeps_best_key(update, out_selection, old_value(op, i));
  }
  kiln_map_clear(&carried, nullptr);
  return matches;
}
