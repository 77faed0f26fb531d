// Vulkan bounds the error of sin and cos only on [-pi, pi], and loosely there, and has none of
// these for f64. So they are series on a reduced argument.
#include "passes/expand_math.h"

// x = quarters * pi / 2 + rest, where only the last two bits of `quarters` count.
typedef struct {
  MlirValue rest, quarters;
} Reduced;

// The bits of 2 / pi, after 64 zeros.
static const uint32_t two_over_pi[] = {
    0,          0,          0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041,
    0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e,
    0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b,
    0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d,
    0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b6bab};

// Long numbers are digits of half the float's width, the most significant first.
enum { DIGITS = 6, TABLE_DIGITS = KILN_COUNT(two_over_pi) };

static int64_t digit_bits(const Operands *o) {
  return is_double(o) ? 32 : 16;
}

// The digits of 2 / pi from bit `start` of the table on. A kernel has no constant memory to index,
// so the table is shifted by selects.
static void build_window(const Operands *o, MlirValue start, MlirValue *out_digits) {
  KilnBuilder *b = o->b;
  MlirType type = kiln_type_of(start);
  int64_t bits = digit_bits(o), base = 1LL << bits;
  MlirValue table[TABLE_DIGITS];
  for (int i = 0; i < TABLE_DIGITS; i++)
    table[i] = kiln_integer(
        b, type, is_double(o) ? two_over_pi[i] : two_over_pi[i / 2] >> (i % 2 ? 0 : 16) & 0xffff);
  MlirValue shift = kiln_take_digit(b, &start, bits);
  for (int step = is_double(o) ? 32 : 8; step; step /= 2) {
    MlirValue stays = kiln_below(b, kiln_rem(b, start, 2LL * step), step);
    for (int i = 0; i < DIGITS + step && i + step < TABLE_DIGITS; i++)
      table[i] = kiln_select(b, stays, table[i], table[i + step]);
  }
  for (int i = 0; i < DIGITS; i++) {
    MlirValue pair = kiln_scale_add(b, table[i], base, table[i + 1]);
    out_digits[i] = kiln_div(b, kiln_binary(b, "arith.shli", pair, shift), base);
  }
}

// Payne and Hanek's method: the significand times just those bits of 2 / pi that matter modulo 4.
static Reduced reduce_large(const Operands *o, MlirValue x) {
  KilnBuilder *b = o->b;
  int64_t bits = digit_bits(o), base = 1LL << bits;
  int64_t fraction_bits = is_double(o) ? 52 : 23, bias = is_double(o) ? 1023 : 127;
  MlirType type = kiln_int_type(b, 2 * (int)bits);
  MlirValue exponent = kiln_bitcast(b, x, type), window[DIGITS], product[DIGITS];
  MlirValue significand =
      kiln_plus(b, kiln_take_digit(b, &exponent, 1LL << fraction_bits), 1LL << fraction_bits);
  build_window(o, kiln_plus(b, exponent, 62 - bias - fraction_bits), window);
  for (int i = 0; i < DIGITS; i++) // Starting from a half rounds to the nearest quarter turn.
    product[i] = kiln_integer(b, type, i ? 0 : base / 8);
  for (int place = 0; place < 2; place++) {
    MlirValue factor = kiln_take_digit(b, &significand, base), carry = kiln_integer(b, type, 0);
    for (int i = DIGITS - 1 - place; i >= 0; i--) {
      carry = kiln_add(b, kiln_mul(b, factor, window[i + place]), kiln_add(b, product[i], carry));
      product[i] = kiln_take_digit(b, &carry, base);
    }
  }
  Reduced reduced = {number(o, 0), product[0]};
  product[0] = kiln_plus(b, kiln_take_digit(b, &reduced.quarters, base / 4), -base / 8);
  for (int i = 0; i < DIGITS; i++)
    reduced.rest = scale_add(o, reduced.rest, (double)base,
                             kiln_value(b, "arith.sitofp", kiln_type_of(x), product[i]));
  reduced.rest = mul(o, reduced.rest, number(o, ldexp(M_PI_2, 2 - DIGITS * (int)bits)));
  reduced.quarters = kiln_resize(b, reduced.quarters, kiln_int_type(b, 32), true);
  return reduced;
}

// Reduces |x|. Below the limit, the product of `quarters` and each leading part of pi / 2 is exact.
static Reduced reduce(const Operands *o) {
  static const double parts[][4] = {{0x1.92p0, 0x1.fb4p-12, 0x1.444p-24, 0x1.68c234p-39},
                                    {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69}};
  KilnBuilder *b = o->b;
  MlirValue x = magnitude_of_x(o), rest = x;
  MlirValue quarters = apply(o, "math.roundeven", mul(o, x, number(o, M_2_PI)));
  for (int i = 0; i < 4 && parts[is_double(o)][i] != 0; i++)
    rest = scale_add(o, quarters, -parts[is_double(o)][i], rest);
  MlirValue small[] = {rest, kiln_value(b, "arith.fptosi", kiln_int_type(b, 32), quarters)};
  MlirValue is_large =
      kiln_and(b, is(o, x, "oge", is_double(o) ? 0x1p20 : 0x1p13), is(o, x, "olt", INFINITY));
  kiln_begin_if_else(b, is_large, small, 2);
  Reduced large = reduce_large(o, x);
  kiln_begin_else(b, (MlirValue[]){large.rest, large.quarters}, 2);
  kiln_end_if_else(b, small, 2);
  return (Reduced){small[0], small[1]};
}

// sin(|x| + ahead * pi / 2)
static MlirValue sine(const Operands *o, Reduced x, int ahead) {
  KilnBuilder *b = o->b;
  MlirValue quadrant = kiln_plus(b, x.quarters, ahead), square = mul(o, x.rest, x.rest);
  MlirValue size = kiln_select(b, kiln_below(b, kiln_rem(b, quadrant, 2), 1),
                               mul(o, x.rest, kiln_taylor(o, square, 1, 2, -1)),
                               kiln_taylor(o, square, 0, 2, -1));
  return kiln_select(b, kiln_below(b, kiln_rem(b, quadrant, 4), 2), size,
                     apply(o, "arith.negf", size));
}

static MlirValue as_odd_function(const Operands *o, MlirValue at_magnitude) {
  return mul(o, at_magnitude, with_sign_of_x(o, number(o, 1)));
}

static MlirValue expand_sin(const Operands *o) {
  return as_odd_function(o, sine(o, reduce(o), 0));
}

static MlirValue expand_cos(const Operands *o) {
  return sine(o, reduce(o), 1);
}

static MlirValue expand_tan(const Operands *o) {
  Reduced x = reduce(o);
  return as_odd_function(o, quotient(o, sine(o, x, 0), sine(o, x, 1)));
}

// Reflection about pi / 4 and a turn by pi / 6 leave an angle of at most pi / 12.
static MlirValue expand_atan(const Operands *o) {
  enum { MOST_TERMS = 14 };
  KilnBuilder *b = o->b;
  MlirValue x = magnitude_of_x(o), is_steep = is(o, x, "ogt", 1);
  x = kiln_select(b, is_steep, quotient(o, number(o, 1), x), x);
  MlirValue is_turned = is(o, x, "ogt", 2 - sqrt(3));
  x = kiln_select(
      b, is_turned,
      quotient(o, scale_add(o, x, sqrt(3), number(o, -1)), add(o, x, number(o, sqrt(3)))), x);
  double terms[MOST_TERMS];
  int count = is_double(o) ? MOST_TERMS : 6;
  for (int i = 0; i < count; i++)
    terms[count - 1 - i] = pow(-1, i) / (2 * i + 1);
  MlirValue angle = add(o, mul(o, x, polynomial(o, mul(o, x, x), terms, (size_t)count)),
                        kiln_select(b, is_turned, number(o, M_PI / 6), number(o, 0)));
  return with_sign_of_x(o, kiln_select(b, is_steep, subtract(o, number(o, M_PI_2), angle), angle));
}

// The op's first operand is the ordinate.
static MlirValue expand_atan2(const Operands *o) {
  KilnBuilder *b = o->b;
  MlirValue rise = magnitude_of_x(o), run = apply(o, "math.absf", o->y);
  // Two zeros and two infinities have no quotient.
  MlirValue if_equal = kiln_select(b, is(o, rise, "oeq", 0), number(o, 0), number(o, M_PI_4));
  MlirValue angle = kiln_select(b, kiln_compare(b, "oeq", rise, run), if_equal,
                                apply(o, "math.atan", quotient(o, rise, run)));
  MlirValue is_left = is(o, kiln_binary(b, "math.copysign", number(o, 1), o->y), "olt", 0);
  return with_sign_of_x(o, kiln_select(b, is_left, subtract(o, number(o, M_PI), angle), angle));
}

static MlirValue other_leg(const Operands *o) {
  return mul(o, root_of_sum(o, o->x, 1), root_of_sum(o, apply(o, "arith.negf", o->x), 1));
}

static MlirValue expand_asin(const Operands *o) {
  return expand_atan2(&(Operands){o->b, o->x, other_leg(o)});
}

static MlirValue expand_acos(const Operands *o) {
  return expand_atan2(&(Operands){o->b, other_leg(o), o->x});
}

const KilnExpansion kiln_trigonometry[] = {
    {"math.sin", expand_sin},     {"math.cos", expand_cos},
    {"math.tan", expand_tan},     {"math.atan", expand_atan},
    {"math.atan2", expand_atan2}, {"math.asin", expand_asin},
    {"math.acos", expand_acos},   {},
};
