#include "ir/arith.h"

#include "ir/retype.h"
#include "support/integers.h"

MlirValue kiln_constant(KilnBuilder *b, MlirAttribute value) {
  return kiln_result(kiln_build(b, "arith.constant",
                                .results = KILN_TYPES(mlirAttributeGetType(value)),
                                .attrs = KILN_ATTRS({"value", value})));
}

MlirValue kiln_integer(KilnBuilder *b, MlirType type, int64_t value) {
  return kiln_constant(b, mlirIntegerAttrGet(type, value));
}

MlirValue kiln_index(KilnBuilder *b, int64_t value) {
  return kiln_integer(b, kiln_index_type(b), value);
}

MlirValue kiln_number(KilnBuilder *b, MlirType type, double value) {
  return mlirTypeIsAFloat(type) ? kiln_constant(b, mlirFloatAttrDoubleGet(b->context, type, value))
                                : kiln_integer(b, type, (int64_t)value);
}

MlirValue kiln_begin_counting(KilnBuilder *b, int64_t upper, int64_t step, MlirValue *carried,
                              size_t count) {
  MlirValue zero = kiln_index(b, 0), end = kiln_index(b, upper);
  return kiln_begin_for(b, zero, end, kiln_index(b, step), carried, count);
}

static MlirValue like(KilnBuilder *b, MlirValue x, uint64_t value) {
  return kiln_integer(b, kiln_type_of(x), (int64_t)value);
}

// A value as `variable` + `constant`, wrapping. The variable is null in a constant.
typedef struct {
  MlirValue variable;
  uint64_t constant;
} Sum;

static Sum as_sum(MlirValue x) {
  int64_t constant;
  MlirOperation op = kiln_definer(x);
  if (kiln_constant_of(x, &constant))
    return (Sum){.constant = (uint64_t)constant};
  if (kiln_op_is(op, "arith.addi") && kiln_constant_of(kiln_operand(op, 1), &constant))
    return (Sum){kiln_operand(op, 0), (uint64_t)constant};
  return (Sum){x};
}

static MlirValue build_sum(KilnBuilder *b, MlirValue prototype, Sum sum) {
  if (!sum.variable.ptr)
    return like(b, prototype, sum.constant);
  return sum.constant ? kiln_binary(b, "arith.addi", sum.variable, like(b, prototype, sum.constant))
                      : sum.variable;
}

MlirValue kiln_add(KilnBuilder *b, MlirValue x, MlirValue y) {
  Sum left = as_sum(x), right = as_sum(y);
  if (!left.variable.ptr && !left.constant)
    return y;
  if (!right.variable.ptr && !right.constant)
    return x;
  MlirValue variable = !left.variable.ptr ? right.variable
                       : !right.variable.ptr
                           ? left.variable
                           : kiln_binary(b, "arith.addi", left.variable, right.variable);
  return build_sum(b, x, (Sum){variable, left.constant + right.constant});
}

MlirValue kiln_plus(KilnBuilder *b, MlirValue x, int64_t constant) {
  Sum sum = as_sum(x);
  return constant ? build_sum(b, x, (Sum){sum.variable, sum.constant + (uint64_t)constant}) : x;
}

MlirValue kiln_times(KilnBuilder *b, MlirValue x, int64_t constant) {
  if (constant == 1)
    return x;
  Sum sum = as_sum(x);
  MlirValue variable = {nullptr};
  if (constant && sum.variable.ptr)
    variable = kiln_binary(b, "arith.muli", sum.variable, like(b, x, (uint64_t)constant));
  return build_sum(b, x, (Sum){variable, sum.constant * (uint64_t)constant});
}

MlirValue kiln_mul(KilnBuilder *b, MlirValue x, MlirValue y) {
  int64_t constant;
  if (kiln_constant_of(y, &constant))
    return kiln_times(b, x, constant);
  if (kiln_constant_of(x, &constant))
    return kiln_times(b, y, constant);
  return kiln_binary(b, "arith.muli", x, y);
}

MlirValue kiln_scale_add(KilnBuilder *b, MlirValue x, int64_t scale, MlirValue y) {
  return scale ? kiln_add(b, kiln_times(b, x, scale), y) : y;
}

MlirValue kiln_div(KilnBuilder *b, MlirValue x, int64_t divisor) {
  int64_t constant;
  if (divisor == 1)
    return x;
  if (kiln_constant_of(x, &constant))
    return like(b, x, (uint64_t)constant / (uint64_t)divisor);
  return kiln_binary(b, "arith.divui", x, like(b, x, (uint64_t)divisor));
}

MlirValue kiln_rem(KilnBuilder *b, MlirValue x, int64_t divisor) {
  int64_t constant = 0;
  if (divisor == 1 || kiln_constant_of(x, &constant))
    return like(b, x, (uint64_t)constant % (uint64_t)divisor);
  return kiln_binary(b, "arith.remui", x, like(b, x, (uint64_t)divisor));
}

MlirValue kiln_at_most(KilnBuilder *b, MlirValue x, int64_t limit) {
  int64_t constant;
  if (kiln_constant_of(x, &constant))
    return like(b, x, (uint64_t)kiln_min(constant, limit));
  return limit ? kiln_binary(b, "arith.minui", x, like(b, x, (uint64_t)limit)) : like(b, x, 0);
}

MlirValue kiln_below(KilnBuilder *b, MlirValue x, int64_t limit) {
  return kiln_compare(b, "ult", x, like(b, x, (uint64_t)limit));
}

MlirValue kiln_take_digit(KilnBuilder *b, MlirValue *rest, int64_t radix) {
  MlirValue digit = kiln_rem(b, *rest, radix);
  *rest = kiln_div(b, *rest, radix);
  return digit;
}

// Shared subexpressions could make the search exponential, so it has a budget of steps.
static int64_t alignment_within(MlirValue x, int64_t limit, int *budget) {
  int64_t constant;
  if (kiln_constant_of(x, &constant))
    return kiln_alignment_of(constant, limit);
  if (limit == 1 || --*budget < 0)
    return 1;
  MlirOperation op = kiln_definer(x);
  if (!op.ptr) {
    MlirOperation loop = mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(x));
    if (!kiln_op_is(loop, "scf.for") || mlirBlockArgumentGetArgNumber(x) != 0)
      return 1;
    return alignment_within(kiln_operand(loop, 0),
                            alignment_within(kiln_operand(loop, 2), limit, budget), budget);
  }
  if (kiln_op_is(op, "arith.addi|arith.subi|arith.minui|arith.minsi|arith.remui"))
    return alignment_within(kiln_operand(op, 0),
                            alignment_within(kiln_operand(op, 1), limit, budget), budget);
  if (kiln_op_is(op, "arith.muli")) {
    int64_t right = alignment_within(kiln_operand(op, 1), limit, budget);
    return right * alignment_within(kiln_operand(op, 0), limit / right, budget);
  }
  if (kiln_op_is(op, "arith.divui") && kiln_constant_of(kiln_operand(op, 1), &constant) &&
      kiln_is_power_of_two(constant) && constant < 1 << 20)
    return kiln_max(alignment_within(kiln_operand(op, 0), limit * constant, budget) / constant, 1);
  if (kiln_op_is(op, "arith.index_cast|arith.index_castui"))
    return alignment_within(kiln_operand(op, 0), limit, budget);
  return 1;
}

int64_t kiln_known_alignment(MlirValue x, int64_t limit) {
  int budget = 400;
  return alignment_within(x, limit, &budget);
}

MlirValue kiln_exact_div(KilnBuilder *b, MlirValue x, int64_t divisor) {
  int64_t constant;
  MlirOperation op = kiln_definer(x);
  if (divisor == 1)
    return x;
  if (kiln_constant_of(x, &constant))
    return like(b, x, (uint64_t)(constant / divisor));
  if (kiln_op_is(op, "arith.addi") && kiln_known_alignment(x, divisor) == divisor) {
    MlirValue first = kiln_exact_div(b, kiln_operand(op, 0), divisor);
    return kiln_add(b, first, kiln_exact_div(b, kiln_operand(op, 1), divisor));
  }
  if (kiln_op_is(op, "arith.muli") && kiln_constant_of(kiln_operand(op, 1), &constant)) {
    int64_t common = kiln_alignment_of(constant, divisor);
    return kiln_times(b, kiln_exact_div(b, kiln_operand(op, 0), divisor / common),
                      constant / common);
  }
  // A term of a sum may be negative.
  return kiln_binary(b, "arith.shrsi", x, like(b, x, (uint64_t)__builtin_ctzll(divisor)));
}

static const char *const *predicates_for(MlirValue x) {
  static const char *const integer[] = {"eq",  "ne",  "slt", "sle", "sgt",  "sge",
                                        "ult", "ule", "ugt", "uge", nullptr};
  static const char *const real[] = {"false", "oeq", "ogt", "oge",  "olt",  "ole",
                                     "one",   "ord", "ueq", "ugt",  "uge",  "ult",
                                     "ule",   "une", "uno", "true", nullptr};
  return mlirTypeIsAFloat(kiln_element_type(kiln_type_of(x))) ? real : integer;
}

const char *kiln_predicate_of(MlirOperation comparison) {
  return predicates_for(
      kiln_operand(comparison, 0))[mlirIntegerAttrGetValueInt(kiln_attr(comparison, "predicate"))];
}

MlirValue kiln_compare(KilnBuilder *b, const char *predicate, MlirValue x, MlirValue y) {
  bool is_float = mlirTypeIsAFloat(kiln_element_type(kiln_type_of(x)));
  const char *const *names = predicates_for(x);
  int64_t number = 0;
  while (names[number] && strcmp(names[number], predicate) != 0)
    number++;
  return kiln_result(
      kiln_build(b, is_float ? "arith.cmpf" : "arith.cmpi", KILN_VALUES(x, y),
                 KILN_TYPES(kiln_type_with_element(kiln_type_of(x), kiln_int_type(b, 1))),
                 KILN_ATTRS({"predicate", kiln_int_attr(b, 64, number)})));
}

MlirValue kiln_and(KilnBuilder *b, MlirValue x, MlirValue y) {
  return !x.ptr ? y : !y.ptr ? x : kiln_binary(b, "arith.andi", x, y);
}

MlirValue kiln_select(KilnBuilder *b, MlirValue condition, MlirValue x, MlirValue y) {
  return condition.ptr ? kiln_value(b, "arith.select", kiln_type_of(x), condition, x, y) : x;
}

MlirValue kiln_resize(KilnBuilder *b, MlirValue x, MlirType type, bool is_unsigned) {
  MlirType from = kiln_type_of(x);
  int64_t constant;
  if (mlirTypeEqual(from, type))
    return x;
  if (kiln_constant_of(x, &constant) && constant >= 0 && constant < INT32_MAX &&
      kiln_type_bits(type) >= 32)
    return kiln_integer(b, type, constant);
  bool widens = kiln_type_bits(type) > kiln_type_bits(from);
  if (mlirTypeIsAIndex(from) || mlirTypeIsAIndex(type))
    return kiln_value(b, is_unsigned ? "arith.index_castui" : "arith.index_cast", type, x);
  if (mlirTypeIsAFloat(type))
    return kiln_value(b, widens ? "arith.extf" : "arith.truncf", type, x);
  return kiln_value(b,
                    !widens       ? "arith.trunci"
                    : is_unsigned ? "arith.extui"
                                  : "arith.extsi",
                    type, x);
}

MlirValue kiln_bitcast(KilnBuilder *b, MlirValue x, MlirType type) {
  if (kiln_op_is(kiln_definer(x), "vector.bitcast|arith.bitcast"))
    x = kiln_operand(kiln_definer(x), 0);
  if (mlirTypeEqual(kiln_type_of(x), type))
    return x;
  return kiln_value(b, mlirTypeIsAVector(type) ? "vector.bitcast" : "arith.bitcast", type, x);
}

MlirValue kiln_vector(KilnBuilder *b, const MlirValue *elements, int64_t count) {
  return kiln_result(kiln_build(b, "vector.from_elements", {elements, (size_t)count},
                                KILN_TYPES(kiln_vector_type(count, kiln_type_of(elements[0])))));
}

MlirValue kiln_extract(KilnBuilder *b, MlirValue vector, int64_t position) {
  if (kiln_op_is(kiln_definer(vector), "vector.from_elements"))
    return kiln_operand(kiln_definer(vector), position);
  return kiln_result(kiln_build(
      b, "vector.extract", {&vector, 1}, KILN_TYPES(kiln_element_type(kiln_type_of(vector))),
      KILN_ATTRS({"static_position", mlirDenseI64ArrayGet(b->context, 1, &position)})));
}

const char *kiln_combining_op(MlirAttribute kind, MlirType type) {
  static const struct {
    const char *kind, *op, *float_op;
  } kinds[] = {
      {"add>", "arith.addi", "arith.addf"},
      {"mul>", "arith.muli", "arith.mulf"},
      {"xor>", "arith.xori"},
      {"or>", "arith.ori"},
      {"and>", "arith.andi"},
      {"minui>", "arith.minui"},
      {"minsi>", "arith.minsi"},
      {"maxui>", "arith.maxui"},
      {"maxsi>", "arith.maxsi"},
      {"minnumf>", nullptr, "arith.minnumf"},
      {"maxnumf>", nullptr, "arith.maxnumf"},
      {"minimumf>", nullptr, "arith.minimumf"},
      {"maximumf>", nullptr, "arith.maximumf"},
  };
  size_t i = 0;
  while (kind.ptr && i + 1 < KILN_COUNT(kinds) && !kiln_attr_mentions(kind, kinds[i].kind))
    i++;
  return mlirTypeIsAFloat(type) ? kinds[i].float_op : kinds[i].op;
}
