// The f64 ops that can't be left to the driver. Vulkan's exponentials and logarithms take no f64,
// so those are series.
#include "passes/expand_math.h"

#include <float.h>

enum { FRACTION_BITS = 52, BIAS = 1023 };

// The high part has so few bits that its product with a small integer is exact.
static const double LN2_HIGH = 0x1.62e42feep-1, LN2_LOW = 0x1.a39ef35793c76p-33;

static Operands of(const Operands *o, MlirValue x) {
  return (Operands){o->b, x};
}

static MlirValue integer(const Operands *o, int64_t value) {
  return kiln_integer(o->b, kiln_int_type(o->b, 64), value);
}

static MlirValue power_of_two(const Operands *o, MlirValue whole) {
  MlirValue field =
      kiln_plus(o->b, kiln_value(o->b, "arith.fptosi", kiln_int_type(o->b, 64), whole), BIAS);
  return kiln_bitcast(o->b, kiln_binary(o->b, "arith.shli", field, integer(o, FRACTION_BITS)),
                      kiln_type_of(whole));
}

static MlirValue clamp(const Operands *o, double limit) {
  MlirValue x = kiln_select(o->b, is(o, o->x, "ogt", limit), number(o, limit), o->x);
  return kiln_select(o->b, is(o, x, "olt", -limit), number(o, -limit), x);
}

// 2^twos * e^rest, in two steps, since 2^twos alone may be out of range.
static MlirValue scaled_exponential(const Operands *o, MlirValue twos, MlirValue rest) {
  MlirValue half = apply(o, "math.floor", mul(o, twos, number(o, 0.5)));
  return mul(o, mul(o, kiln_taylor(o, rest, 0, 1, 1), power_of_two(o, half)),
             power_of_two(o, subtract(o, twos, half)));
}

static MlirValue expand_exp(const Operands *o) {
  MlirValue x = clamp(o, 750), twos = apply(o, "math.roundeven", mul(o, x, number(o, M_LOG2E)));
  return scaled_exponential(o, twos,
                            scale_add(o, twos, -LN2_LOW, scale_add(o, twos, -LN2_HIGH, x)));
}

static MlirValue expand_exp2(const Operands *o) {
  MlirValue x = clamp(o, 1100), twos = apply(o, "math.roundeven", x);
  return scaled_exponential(o, twos, mul(o, subtract(o, x, twos), number(o, M_LN2)));
}

// x = 2^twos * m with m near 1, and log m = 2 atanh((m - 1) / (m + 1)).
static MlirValue expand_log(const Operands *o) {
  static const double odd[] = {2. / 21, 2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11,
                               2. / 9,  2. / 7,  2. / 5,  2. / 3,  2};
  static const int64_t root_of_half = 0x3fe6a09e667f3bcd;
  KilnBuilder *b = o->b;
  MlirValue is_tiny = is(o, o->x, "olt", DBL_MIN);
  MlirValue bits = kiln_bitcast(b, kiln_select(b, is_tiny, mul(o, o->x, number(o, 0x1p54)), o->x),
                                kiln_int_type(b, 64));
  MlirValue exponent =
      kiln_binary(b, "arith.shrsi", kiln_plus(b, bits, -root_of_half), integer(o, FRACTION_BITS));
  MlirValue m = kiln_bitcast(b, kiln_scale_add(b, exponent, -(1LL << FRACTION_BITS), bits),
                             kiln_type_of(o->x));
  MlirValue twos = add(o, kiln_value(b, "arith.sitofp", kiln_type_of(m), exponent),
                       kiln_select(b, is_tiny, number(o, -54), number(o, 0)));
  MlirValue s = quotient(o, add(o, m, number(o, -1)), add(o, m, number(o, 1)));
  MlirValue result = mul(o, s, polynomial(o, mul(o, s, s), odd, KILN_COUNT(odd)));
  result = scale_add(o, twos, LN2_HIGH, scale_add(o, twos, LN2_LOW, result));
  result = kiln_select(b, is(o, o->x, "oeq", 0), number(o, -INFINITY), result);
  result = kiln_select(b, is(o, o->x, "oeq", INFINITY), o->x, result);
  return kiln_select(b, is(o, o->x, "ult", 0), number(o, NAN), result);
}

static MlirValue expand_log2(const Operands *o) {
  return mul(o, expand_log(o), number(o, M_LOG2E));
}

static MlirValue expand_log10(const Operands *o) {
  return mul(o, expand_log(o), number(o, M_LOG10E));
}

static MlirValue expand_expm1(const Operands *o) {
  return kiln_select(o->b, is(o, magnitude_of_x(o), "olt", 0.5),
                     mul(o, o->x, kiln_taylor(o, o->x, 1, 1, 1)),
                     add(o, expand_exp(o), number(o, -1)));
}

// The quotient undoes the rounding of 1 + x.
static MlirValue expand_log1p(const Operands *o) {
  Operands sum = of(o, add(o, o->x, number(o, 1)));
  MlirValue rounded = add(o, sum.x, number(o, -1));
  MlirValue result = mul(o, expand_log(&sum), quotient(o, o->x, rounded));
  result = kiln_select(o->b, is(o, o->x, "oeq", INFINITY), o->x, result);
  return kiln_select(o->b, is(o, rounded, "oeq", 0), o->x, result);
}

static MlirValue expand_tanh(const Operands *o) {
  Operands twice = of(o, mul(o, magnitude_of_x(o), number(o, -2)));
  MlirValue drop = expand_expm1(&twice);
  return with_sign_of_x(o, quotient(o, drop, add(o, drop, number(o, 2))));
}

// On a CPU without AVX-512, lavapipe's RoundEven misrounds ties and skips numbers past 2^24.
static MlirValue expand_roundeven(const Operands *o) {
  KilnBuilder *b = o->b;
  MlirValue size = magnitude_of_x(o), whole = apply(o, "math.floor", size);
  MlirValue fraction = subtract(o, size, whole),
            is_even = is_whole(o, mul(o, whole, number(o, 0.5)));
  MlirValue is_past_half = is(o, fraction, "ogt", 0.5);
  MlirValue rises = kiln_select(b, is_even, is_past_half, is(o, fraction, "oge", 0.5));
  return with_sign_of_x(o, kiln_select(b, rises, add(o, whole, number(o, 1)), whole));
}

const KilnExpansion kiln_f64_expansions[] = {
    {"math.exp", expand_exp},
    {"math.exp2", expand_exp2},
    {"math.expm1", expand_expm1},
    {"math.log", expand_log},
    {"math.log2", expand_log2},
    {"math.log10", expand_log10},
    {"math.log1p", expand_log1p},
    {"math.tanh", expand_tanh},
    {"math.roundeven", expand_roundeven},
    {},
};
