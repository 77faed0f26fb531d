// kiln-expand-math: rewrites the scalar math that Vulkan lacks, or that upstream lowers wrongly,
// in terms of what it has. Narrow floats are computed in f32 and rounded once.
//
//   math.erf %x : bf16  ->  arith.truncf (a polynomial in arith.extf %x)
#include "passes/passes.h"

#include "passes/expand_math.h"

// Near zero, where the closed form cancels, takes x times a Taylor polynomial in `variable`.
static MlirValue series_near_zero(const Operands *o, double radius, MlirValue variable,
                                  const double *coefficients, size_t count, MlirValue elsewhere) {
  return kiln_select(o->b, is(o, apply(o, "math.absf", o->x), "olt", radius),
                     mul(o, o->x, polynomial(o, variable, coefficients, count)), elsewhere);
}

// Abramowitz and Stegun 7.1.26, within 1.5e-7.
static MlirValue erfc_of_magnitude(const Operands *o) {
  static const double denominator[] = {0.3275911, 1};
  static const double terms[] = {1.061405429,  -1.453152027, 1.421413741,
                                 -0.284496736, 0.254829592,  0};
  MlirValue t =
      quotient(o, number(o, 1), polynomial(o, apply(o, "math.absf", o->x), denominator, 2));
  return mul(o, polynomial(o, t, terms, KILN_COUNT(terms)),
             apply(o, "math.exp", apply(o, "arith.negf", mul(o, o->x, o->x))));
}

static MlirValue expand_erf(const Operands *o) {
  static const double taylor[] = {-M_2_SQRTPI / 1320, M_2_SQRTPI / 216, -M_2_SQRTPI / 42,
                                  M_2_SQRTPI / 10,    -M_2_SQRTPI / 3,  M_2_SQRTPI};
  MlirValue far =
      with_sign_of_x(o, kiln_binary(o->b, "arith.subf", number(o, 1), erfc_of_magnitude(o)));
  return series_near_zero(o, 0.5, mul(o, o->x, o->x), taylor, KILN_COUNT(taylor), far);
}

static MlirValue expand_erfc(const Operands *o) {
  MlirValue tail = erfc_of_magnitude(o);
  return kiln_select(o->b, is(o, o->x, "olt", 0),
                     kiln_binary(o->b, "arith.subf", number(o, 2), tail), tail);
}

static MlirValue expand_expm1(const Operands *o) {
  static const double taylor[] = {1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2, 1};
  return series_near_zero(
      o, 0.25, o->x, taylor, KILN_COUNT(taylor),
      kiln_binary(o->b, "arith.subf", apply(o, "math.exp", o->x), number(o, 1)));
}

static MlirValue expand_log1p(const Operands *o) {
  static const double taylor[] = {-1. / 8, 1. / 7, -1. / 6, 1. / 5, -1. / 4, 1. / 3, -1. / 2, 1};
  return series_near_zero(
      o, 0.125, o->x, taylor, KILN_COUNT(taylor),
      apply(o, "math.log", kiln_binary(o->b, "arith.addf", o->x, number(o, 1))));
}

// Drivers divide exponentials, which gives NaN for large arguments and cancels for small ones.
static MlirValue expand_tanh(const Operands *o) {
  static const double taylor[] = {62. / 2835, -17. / 315, 2. / 15, -1. / 3, 1};
  MlirValue decay = apply(o, "math.exp", mul(o, apply(o, "math.absf", o->x), number(o, -2)));
  MlirValue far = quotient(o, kiln_binary(o->b, "arith.subf", number(o, 1), decay),
                           kiln_binary(o->b, "arith.addf", number(o, 1), decay));
  return series_near_zero(o, 0.25, mul(o, o->x, o->x), taylor, KILN_COUNT(taylor),
                          with_sign_of_x(o, far));
}

static MlirValue expand_trunc(const Operands *o) {
  return with_sign_of_x(o, apply(o, "math.floor", apply(o, "math.absf", o->x)));
}

static MlirValue expand_exp2(const Operands *o) {
  return apply(o, "spirv.GL.Exp2", o->x);
}

static MlirValue is_whole(const Operands *o, MlirValue value) {
  return kiln_compare(o->b, "oeq", apply(o, "math.floor", value), value);
}

static MlirValue power_of_magnitude(const Operands *o, MlirValue exponent) {
  if (mlirTypeIsAF64(kiln_type_of(o->x))) {
    MlirValue logarithm =
        kiln_expand_f64(&(Operands){o->b, apply(o, "math.absf", o->x)}, "math.log");
    return kiln_expand_f64(&(Operands){o->b, mul(o, exponent, logarithm)}, "math.exp");
  }
  return apply(o, "spirv.GL.Exp2",
               mul(o, exponent, apply(o, "spirv.GL.Log2", apply(o, "math.absf", o->x))));
}

// Vulkan's pow is undefined for a base that isn't positive; this follows C's.
static MlirValue expand_power(const Operands *o) {
  KilnBuilder *b = o->b;
  MlirValue exponent = o->y;
  if (!mlirTypeIsAFloat(kiln_type_of(exponent)))
    exponent = kiln_value(b, "arith.sitofp", kiln_type_of(o->x), exponent);
  MlirValue magnitude = power_of_magnitude(o, exponent);
  MlirValue if_whole = kiln_select(b, is_whole(o, mul(o, exponent, number(o, 0.5))), magnitude,
                                   with_sign_of_x(o, magnitude));
  MlirValue has_no_root = kiln_and(b, is(o, o->x, "olt", 0), is(o, o->x, "ogt", -INFINITY));
  MlirValue otherwise = kiln_select(b, has_no_root, number(o, NAN), magnitude);
  MlirValue base = kiln_select(b, is(o, apply(o, "math.absf", exponent), "oeq", INFINITY),
                               apply(o, "math.absf", o->x), o->x);
  MlirValue is_one = kiln_binary(b, "arith.ori", is(o, exponent, "oeq", 0), is(o, base, "oeq", 1));
  return kiln_select(b, is_one, number(o, 1),
                     kiln_select(b, is_whole(o, exponent), if_whole, otherwise));
}

static MlirValue expand_cbrt(const Operands *o) {
  return with_sign_of_x(o, power_of_magnitude(o, number(o, 1. / 3)));
}

// The op's first operand is the ordinate.
static MlirValue expand_atan2(const Operands *o) {
  KilnBuilder *b = o->b;
  MlirValue rise = apply(o, "math.absf", o->x), run = apply(o, "math.absf", o->y);
  // Two zeros and two infinities have no quotient.
  MlirValue if_equal = kiln_select(b, is(o, rise, "oeq", 0), number(o, 0), number(o, M_PI_4));
  MlirValue angle = kiln_select(b, kiln_compare(b, "oeq", rise, run), if_equal,
                                apply(o, "math.atan", quotient(o, rise, run)));
  MlirValue is_left = is(o, kiln_binary(b, "math.copysign", number(o, 1), o->y), "olt", 0);
  return with_sign_of_x(
      o, kiln_select(b, is_left, kiln_binary(b, "arith.subf", number(o, M_PI), angle), angle));
}

static MlirValue root_of_sum(const Operands *o, MlirValue x, double constant) {
  return apply(o, "math.sqrt", kiln_binary(o->b, "arith.addf", x, number(o, constant)));
}

static MlirValue other_leg(const Operands *o) {
  return mul(o, root_of_sum(o, o->x, 1), root_of_sum(o, apply(o, "arith.negf", o->x), 1));
}

// Drivers give asin and acos only four digits.
static MlirValue expand_asin(const Operands *o) {
  return expand_atan2(&(Operands){o->b, o->x, other_leg(o)});
}

static MlirValue expand_acos(const Operands *o) {
  return expand_atan2(&(Operands){o->b, other_leg(o), o->x});
}

// Vulkan's is undefined below 1.
static MlirValue expand_acosh(const Operands *o) {
  MlirValue root = mul(o, root_of_sum(o, o->x, 1), root_of_sum(o, o->x, -1));
  return apply(o, "math.log", kiln_binary(o->b, "arith.addf", o->x, root));
}

// Vulkan's remainder is x - y * trunc(x / y), which rounds. Long division doesn't.
static MlirValue expand_remf(const Operands *o) {
  KilnBuilder *b = o->b;
  MlirType type = kiln_type_of(o->x), bits = kiln_int_type(b, kiln_type_bits(type));
  int64_t twice = 1LL << (mlirTypeIsAF64(type) ? 52 : 23); // Added to a float's bits.
  MlirValue x = apply(o, "math.absf", o->x), y = apply(o, "math.absf", o->y);
  MlirValue y_bits = kiln_bitcast(b, y, bits);
  MlirValue doublings =
      kiln_div(b, kiln_binary(b, "arith.subi", kiln_bitcast(b, x, bits), y_bits), twice);
  MlirValue is_ordinary =
      kiln_and(b, kiln_and(b, is(o, x, "olt", INFINITY), kiln_compare(b, "oge", x, y)),
               kiln_compare(b, "uge", y_bits, kiln_integer(b, bits, twice)));
  MlirValue zero = kiln_integer(b, bits, 0);
  MlirValue state[] = {x, kiln_bitcast(b, kiln_scale_add(b, doublings, twice, y_bits), type)};
  kiln_begin_for(b, zero, kiln_select(b, is_ordinary, kiln_plus(b, doublings, 1), zero),
                 kiln_integer(b, bits, 1), state, 2);
  state[0] = kiln_select(b, kiln_compare(b, "oge", state[0], state[1]),
                         kiln_binary(b, "arith.subf", state[0], state[1]), state[0]);
  state[1] = mul(o, state[1], number(o, 0.5));
  kiln_end_for(b, state, 2);
  MlirValue is_exact = kiln_binary(b, "arith.ori", is_ordinary, kiln_compare(b, "olt", x, y));
  return kiln_select(b, is_exact, with_sign_of_x(o, state[0]),
                     kiln_binary(b, "arith.remf", o->x, o->y));
}

// Vulkan counts the bits of 32-bit integers only.
static MlirValue count_ones(KilnBuilder *b, MlirValue x) {
  MlirType type = kiln_type_of(x), word = kiln_int_type(b, 32);
  MlirValue count = kiln_unary(b, "spirv.BitCount", kiln_resize(b, x, word, true));
  if (kiln_type_bits(type) > 32)
    count = kiln_add(
        b, count,
        kiln_unary(b, "spirv.BitCount", kiln_resize(b, kiln_div(b, x, 1LL << 32), word, true)));
  return kiln_resize(b, count, type, true);
}

static MlirValue expand_ctpop(const Operands *o) {
  return count_ones(o->b, o->x);
}

static MlirValue complement(const Operands *o, MlirValue x) {
  return kiln_binary(o->b, "arith.xori", x, number(o, -1));
}

static MlirValue expand_cttz(const Operands *o) {
  return count_ones(o->b, kiln_and(o->b, complement(o, o->x), kiln_plus(o->b, o->x, -1)));
}

static MlirValue expand_ctlz(const Operands *o) {
  MlirValue smeared = o->x;
  for (int shift = 1; shift < kiln_type_bits(kiln_type_of(o->x)); shift *= 2)
    smeared = kiln_binary(o->b, "arith.ori", smeared,
                          kiln_binary(o->b, "arith.shrui", smeared, number(o, shift)));
  return count_ones(o->b, complement(o, smeared));
}

static const struct {
  const char *name;
  MlirValue (*expand)(const Operands *o);
} expansions[] = {
    {"math.erf", expand_erf},     {"math.erfc", expand_erfc},
    {"math.expm1", expand_expm1}, {"math.log1p", expand_log1p},
    {"math.tanh", expand_tanh},   {"math.trunc", expand_trunc},
    {"math.exp2", expand_exp2},   {"math.powf|math.fpowi", expand_power},
    {"math.cbrt", expand_cbrt},   {"math.atan2", expand_atan2},
    {"math.ctpop", expand_ctpop}, {"math.cttz", expand_cttz},
    {"math.ctlz", expand_ctlz},   {"arith.remf", expand_remf},
    {"math.asin", expand_asin},   {"math.acos", expand_acos},
    {"math.acosh", expand_acosh},
};

static KilnStatus expand_op(MlirOperation op, void *user) {
  (void)user;
  KilnBuilder b = kiln_builder_before(op);
  Operands operands = {&b, kiln_operand(op, 0),
                       kiln_operand(op, mlirOperationGetNumOperands(op) - 1)};
  if (mlirTypeIsAF64(kiln_type_of(operands.x))) {
    if (!kiln_op_is(op, KILN_F64_MATH "|arith.remf"))
      return kiln_op_error(op, "Vulkan has no '%s' for f64", kiln_op_name(op));
    MlirValue value = kiln_expand_f64(&operands, kiln_op_name(op));
    if (value.ptr) {
      kiln_replace(op, value);
      return KILN_OK;
    }
  }
  for (size_t i = 0; i < KILN_COUNT(expansions); i++) {
    if (kiln_op_is(op, expansions[i].name)) {
      kiln_replace(op, expansions[i].expand(&operands));
      break;
    }
  }
  return KILN_OK;
}

static bool needs_widening(MlirOperation op, MlirType type) {
  return mlirTypeIsABF16(type) || (mlirTypeIsAF16(type) && kiln_op_is(op, "math.*|arith.remf") &&
                                   !kiln_op_is(op, "math.fma"));
}

static KilnStatus widen_op(MlirOperation op, void *user) {
  (void)user;
  enum { MOST = 3 };
  if (kiln_op_is(op, "arith.constant|arith.select|arith.bitcast") ||
      mlirOperationGetNumResults(op) != 1)
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  MlirType f32 = mlirF32TypeGet(b.context), type = kiln_type_of(kiln_result(op));
  MlirValue operands[MOST];
  size_t count = (size_t)mlirOperationGetNumOperands(op);
  bool widens = needs_widening(op, type);
  for (size_t i = 0; i < count; i++) {
    operands[i] = kiln_operand(op, (intptr_t)i);
    if (needs_widening(op, kiln_type_of(operands[i]))) {
      operands[i] = kiln_resize(&b, operands[i], f32, false);
      widens = true;
    }
  }
  if (!widens || !count)
    return KILN_OK;
  MlirValue wide =
      kiln_op_is(op, "arith.extf|arith.truncf")
          ? kiln_resize(&b, operands[0], f32, false)
          : kiln_result(kiln_build_like(&b, op, (KilnValues){operands, count},
                                        KILN_TYPES(needs_widening(op, type) ? f32 : type)));
  kiln_replace(op, kiln_resize(&b, wide, type, false));
  return KILN_OK;
}

static bool is_bf16(MlirType type) {
  return mlirTypeIsABF16(type);
}

KilnStatus kiln_expand_math(const KilnPassCall *call) {
  KILN_TRY(kiln_rewrite_each(call->root, "arith.*|math.*", widen_op, NULL));
  KILN_TRY(kiln_rewrite_each(call->root, "math.*|arith.remf", expand_op, NULL));
  if (kiln_find(call->root, "arith.extf|arith.truncf").ptr &&
      kiln_find_type(call->root, is_bf16).ptr)
    return kiln_run_passes(call, "arith-expand{include-bf16}");
  return KILN_OK;
}
