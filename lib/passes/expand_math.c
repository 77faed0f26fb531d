// kiln-expand-math: rewrites the scalar math that Vulkan lacks, or that upstream lowers wrongly,
// in terms of what it has. Narrow floats are computed in f32 and rounded once.
//
//   math.erf %x : bf16  ->  arith.truncf (a polynomial in arith.extf %x)
#include "passes/expand_math.h"

MlirValue kiln_taylor(const Operands *o, MlirValue variable, int first, int step, double sign) {
  enum { HIGHEST_POWER = 17 };
  double coefficients[HIGHEST_POWER + 1];
  int count = ((is_double(o) ? HIGHEST_POWER : 10) - first) / step + 1;
  for (int i = 0; i < count; i++)
    coefficients[count - 1 - i] = pow(sign, i) / tgamma(first + step * i + 1);
  return polynomial(o, variable, coefficients, (size_t)count);
}

// Near zero, where the closed form cancels, takes x times a Taylor polynomial in `variable`.
static MlirValue series_near_zero(const Operands *o, double radius, MlirValue variable,
                                  const double *coefficients, size_t count, MlirValue elsewhere) {
  return kiln_select(o->b, is(o, magnitude_of_x(o), "olt", radius),
                     mul(o, o->x, polynomial(o, variable, coefficients, count)), elsewhere);
}

// Abramowitz and Stegun 7.1.26: within 1.5e-7, which is all that an f32 erf can show.
static MlirValue rough_erfc_of_magnitude(const Operands *o) {
  static const double denominator[] = {0.3275911, 1};
  static const double terms[] = {1.061405429,  -1.453152027, 1.421413741,
                                 -0.284496736, 0.254829592,  0};
  MlirValue t = quotient(o, number(o, 1), polynomial(o, magnitude_of_x(o), denominator, 2));
  return mul(o, polynomial(o, t, terms, KILN_COUNT(terms)),
             apply(o, "math.exp", apply(o, "arith.negf", mul(o, o->x, o->x))));
}

// For |x| from 0.5, by the trapezoid rule on (x / pi) * the integral of e^-(t^2 + x^2) / (t^2 +
// x^2), with a term for the integrand's poles. Its relative error is about e^-(pi / step)^2.
static MlirValue erfc_of_magnitude(const Operands *o) {
  double step = is_double(o) ? 0.5 : 0.75;
  MlirValue x = magnitude_of_x(o);
  x = kiln_select(o->b, is(o, x, "ogt", 30), number(o, 30), x);
  MlirValue square = mul(o, x, x), sum = quotient(o, number(o, 0.5), square);
  for (int i = 1; i * step < M_PI / step; i++)
    sum = add(o, sum,
              quotient(o, number(o, exp(-pow(i * step, 2))),
                       add(o, square, number(o, pow(i * step, 2)))));
  // The square of `coarse` is exact.
  MlirValue coarse = mul(o, apply(o, "math.floor", mul(o, x, number(o, 64))), number(o, -1. / 64));
  sum = mul(o, mul(o, sum, mul(o, x, number(o, 2 * step / M_PI))),
            apply(o, "math.exp", mul(o, add(o, x, coarse), subtract(o, coarse, x))));
  sum = mul(o, sum, apply(o, "math.exp", apply(o, "arith.negf", mul(o, coarse, coarse))));
  MlirValue poles = quotient(
      o, number(o, 2),
      subtract(o, number(o, 1), apply(o, "math.exp", mul(o, x, number(o, 2 * M_PI / step)))));
  return kiln_select(o->b, is(o, x, "olt", M_PI / step), add(o, sum, poles), sum);
}

static MlirValue erf_from_tail(const Operands *o, MlirValue tail) {
  enum { MOST_TERMS = 13 };
  double terms[MOST_TERMS];
  int count = is_double(o) ? MOST_TERMS : 6;
  for (int i = 0; i < count; i++)
    terms[count - 1 - i] = M_2_SQRTPI * pow(-1, i) / (tgamma(i + 1) * (2 * i + 1));
  return series_near_zero(o, 0.5, mul(o, o->x, o->x), terms, (size_t)count,
                          with_sign_of_x(o, subtract(o, number(o, 1), tail)));
}

static MlirValue expand_erf(const Operands *o) {
  return erf_from_tail(o, is_double(o) ? erfc_of_magnitude(o) : rough_erfc_of_magnitude(o));
}

static MlirValue expand_erfc(const Operands *o) {
  MlirValue tail = erfc_of_magnitude(o);
  return kiln_select(o->b, is(o, o->x, "oge", 0.5), tail,
                     subtract(o, number(o, 1), erf_from_tail(o, tail)));
}

static MlirValue expand_expm1(const Operands *o) {
  static const double taylor[] = {1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2, 1};
  return series_near_zero(o, 0.25, o->x, taylor, KILN_COUNT(taylor),
                          subtract(o, apply(o, "math.exp", o->x), number(o, 1)));
}

static MlirValue expand_log1p(const Operands *o) {
  static const double taylor[] = {-1. / 8, 1. / 7, -1. / 6, 1. / 5, -1. / 4, 1. / 3, -1. / 2, 1};
  return series_near_zero(o, 0.125, o->x, taylor, KILN_COUNT(taylor),
                          apply(o, "math.log", add(o, o->x, number(o, 1))));
}

// Drivers divide exponentials, which gives NaN for large arguments and cancels for small ones.
static MlirValue expand_tanh(const Operands *o) {
  static const double taylor[] = {62. / 2835, -17. / 315, 2. / 15, -1. / 3, 1};
  MlirValue decay = apply(o, "math.exp", mul(o, magnitude_of_x(o), number(o, -2)));
  MlirValue far = quotient(o, subtract(o, number(o, 1), decay), add(o, number(o, 1), decay));
  return series_near_zero(o, 0.25, mul(o, o->x, o->x), taylor, KILN_COUNT(taylor),
                          with_sign_of_x(o, far));
}

static MlirValue expand_trunc(const Operands *o) {
  return with_sign_of_x(o, apply(o, "math.floor", magnitude_of_x(o)));
}

static MlirValue expand_exp2(const Operands *o) {
  return apply(o, "spirv.GL.Exp2", o->x);
}

static MlirValue power_of_magnitude(const Operands *o, MlirValue exponent) {
  MlirValue logarithm = apply(o, is_double(o) ? "math.log2" : "spirv.GL.Log2", magnitude_of_x(o));
  return apply(o, "math.exp2", mul(o, exponent, logarithm));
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
                               magnitude_of_x(o), o->x);
  MlirValue is_one = kiln_binary(b, "arith.ori", is(o, exponent, "oeq", 0), is(o, base, "oeq", 1));
  return kiln_select(b, is_one, number(o, 1),
                     kiln_select(b, is_whole(o, exponent), if_whole, otherwise));
}

static MlirValue expand_cbrt(const Operands *o) {
  return with_sign_of_x(o, power_of_magnitude(o, number(o, 1. / 3)));
}

// (e^|x| + sign * e^-|x|) / 2, by way of the root of e^|x|, which overflows only if the result
// does.
static MlirValue hyperbolic(const Operands *o, double sign) {
  MlirValue root = apply(o, "math.exp", mul(o, magnitude_of_x(o), number(o, 0.5)));
  MlirValue inverse = quotient(o, number(o, 1), root);
  return scale_add(o, mul(o, inverse, inverse), sign / 2,
                   mul(o, mul(o, root, number(o, 0.5)), root));
}

// Vulkan's hyperbolic functions are the textbook formulas, which cancel near zero.
static MlirValue expand_sinh(const Operands *o) {
  return kiln_select(o->b, is(o, magnitude_of_x(o), "olt", 1),
                     mul(o, o->x, kiln_taylor(o, mul(o, o->x, o->x), 1, 2, 1)),
                     with_sign_of_x(o, hyperbolic(o, -1)));
}

static MlirValue expand_cosh(const Operands *o) {
  return hyperbolic(o, 1);
}

// log(1 + excess), which for a huge x is log(2 x).
static MlirValue area(const Operands *o, MlirValue x, MlirValue excess) {
  MlirValue is_huge = is(o, x, "ogt", 1e9);
  return add(o,
             apply(o, "math.log1p", kiln_select(o->b, is_huge, add(o, x, number(o, -1)), excess)),
             kiln_select(o->b, is_huge, number(o, M_LN2), number(o, 0)));
}

static MlirValue expand_asinh(const Operands *o) {
  MlirValue x = magnitude_of_x(o), square = mul(o, x, x);
  MlirValue excess =
      add(o, x, quotient(o, square, add(o, root_of_sum(o, square, 1), number(o, 1))));
  return with_sign_of_x(o, area(o, x, excess));
}

static MlirValue expand_acosh(const Operands *o) {
  MlirValue root = mul(o, root_of_sum(o, o->x, 1), root_of_sum(o, o->x, -1));
  return area(o, o->x, add(o, add(o, o->x, number(o, -1)), root));
}

static MlirValue expand_atanh(const Operands *o) {
  MlirValue x = magnitude_of_x(o), excess = quotient(o, add(o, x, x), subtract(o, number(o, 1), x));
  return with_sign_of_x(o, mul(o, apply(o, "math.log1p", excess), number(o, 0.5)));
}

// Vulkan's remainder is x - y * trunc(x / y), which rounds. Long division doesn't.
static MlirValue expand_remf(const Operands *o) {
  KilnBuilder *b = o->b;
  MlirType type = kiln_type_of(o->x), bits = kiln_int_type(b, kiln_type_bits(type));
  int64_t twice = 1LL << (mlirTypeIsAF64(type) ? 52 : 23); // Added to a float's bits.
  MlirValue x = magnitude_of_x(o), y = apply(o, "math.absf", o->y);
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

// NVIDIA's BitCount of a widened i8 or i16 counts what lies above it in the register too.
static MlirValue count_ones_in_halfword(KilnBuilder *b, MlirValue word) {
  static const int64_t masks[] = {0x5555, 0x3333, 0x0f0f, 0x00ff};
  for (size_t i = 0; i < KILN_COUNT(masks); i++) {
    MlirValue mask = kiln_integer(b, kiln_type_of(word), masks[i]);
    word =
        kiln_add(b, kiln_and(b, word, mask), kiln_and(b, kiln_div(b, word, 1 << (1 << i)), mask));
  }
  return word;
}

// Vulkan counts the bits of 32-bit integers only.
static MlirValue count_ones(KilnBuilder *b, MlirValue x) {
  MlirType type = kiln_type_of(x), word = kiln_int_type(b, 32);
  MlirValue low = kiln_resize(b, x, word, true);
  MlirValue count = kiln_type_bits(type) < 32 ? count_ones_in_halfword(b, low)
                                              : kiln_unary(b, "spirv.BitCount", low);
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

static const KilnExpansion expansions[] = {
    {"math.erf", expand_erf},
    {"math.erfc", expand_erfc},
    {"math.expm1", expand_expm1},
    {"math.log1p", expand_log1p},
    {"math.tanh", expand_tanh},
    {"math.trunc", expand_trunc},
    {"math.exp2", expand_exp2},
    {"math.powf|math.fpowi", expand_power},
    {"math.cbrt", expand_cbrt},
    {"math.ctpop", expand_ctpop},
    {"math.cttz", expand_cttz},
    {"math.ctlz", expand_ctlz},
    {"arith.remf", expand_remf},
    {"math.sinh", expand_sinh},
    {"math.cosh", expand_cosh},
    {"math.asinh", expand_asinh},
    {"math.acosh", expand_acosh},
    {"math.atanh", expand_atanh},
    {},
};

static KilnStatus expand_op(MlirOperation op, void *changed) {
  KilnBuilder b = kiln_builder_before(op);
  Operands operands = {&b, kiln_operand(op, 0),
                       kiln_operand(op, mlirOperationGetNumOperands(op) - 1)};
  const KilnExpansion *tables[] = {kiln_f64_expansions, kiln_trigonometry, expansions};
  for (size_t i = !is_double(&operands); i < KILN_COUNT(tables); i++) {
    for (const KilnExpansion *expansion = tables[i]; expansion->name; expansion++) {
      if (kiln_op_is(op, expansion->name)) {
        kiln_replace(op, expansion->expand(&operands));
        *(bool *)changed = true;
        return KILN_OK;
      }
    }
  }
  return KILN_OK;
}

static bool is_bf16(MlirType type) {
  return mlirTypeIsABF16(type);
}

KilnStatus kiln_expand_math(const KilnPassCall *call) {
  KILN_TRY(kiln_round_floats(call));
  bool changed = false;
  KILN_TRY(kiln_rewrite_each(call->root, "arith.remf", expand_op, &changed));
  do {
    changed = false;
    KILN_TRY(kiln_rewrite_each(call->root, "math.*", expand_op, &changed));
  } while (changed);
  if (kiln_find(call->root, "arith.extf|arith.truncf").ptr &&
      kiln_find_type(call->root, is_bf16).ptr)
    return kiln_run_passes(call, "arith-expand{include-bf16}");
  return KILN_OK;
}
