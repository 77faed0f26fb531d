// kiln-expand-math: rewrites the scalar math that Vulkan lacks, or that upstream lowers wrongly,
// in terms of what it has. Narrow floats are computed in f32 and rounded once.
//
//   math.erf %x : bf16  ->  arith.truncf (a polynomial in arith.extf %x)
#include "passes/passes.h"

#include "ir/arith.h"

#include <math.h>

typedef struct {
  KilnBuilder *b;
  MlirValue x, y;
} Operands;

static MlirValue number(const Operands *o, double value) {
  return kiln_number(o->b, kiln_type_of(o->x), value);
}

static MlirValue apply(const Operands *o, const char *name, MlirValue x) {
  return kiln_unary(o->b, name, x);
}

static MlirValue mul(const Operands *o, MlirValue x, MlirValue y) {
  return kiln_binary(o->b, "arith.mulf", x, y);
}

static MlirValue quotient(const Operands *o, MlirValue x, MlirValue y) {
  return kiln_binary(o->b, "arith.divf", x, y);
}

static MlirValue is(const Operands *o, MlirValue x, const char *predicate, double value) {
  return kiln_compare(o->b, predicate, x, number(o, value));
}

static MlirValue with_sign_of_x(const Operands *o, MlirValue magnitude) {
  return kiln_binary(o->b, "math.copysign", magnitude, o->x);
}

// The coefficients start with the highest power's.
static MlirValue polynomial(const Operands *o, MlirValue x, const double *coefficients,
                            size_t count) {
  MlirValue sum = number(o, coefficients[0]);
  for (size_t i = 1; i < count; i++)
    sum = kiln_value(o->b, "math.fma", kiln_type_of(x), sum, x, number(o, coefficients[i]));
  return sum;
}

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
  MlirValue otherwise = kiln_select(b, is(o, o->x, "olt", 0), number(o, NAN), magnitude);
  MlirValue is_one = kiln_binary(b, "arith.ori", is(o, exponent, "oeq", 0), is(o, o->x, "oeq", 1));
  return kiln_select(b, is_one, number(o, 1),
                     kiln_select(b, is_whole(o, exponent), if_whole, otherwise));
}

static MlirValue expand_cbrt(const Operands *o) {
  return with_sign_of_x(o, power_of_magnitude(o, number(o, 1. / 3)));
}

// The op's first operand is the ordinate.
static MlirValue expand_atan2(const Operands *o) {
  KilnBuilder *b = o->b;
  MlirValue slope = quotient(o, apply(o, "math.absf", o->x), apply(o, "math.absf", o->y));
  MlirValue angle =
      kiln_select(b, is(o, o->x, "oeq", 0), number(o, 0), apply(o, "math.atan", slope));
  MlirValue is_left = is(o, kiln_binary(b, "math.copysign", number(o, 1), o->y), "olt", 0);
  return with_sign_of_x(
      o, kiln_select(b, is_left, kiln_binary(b, "arith.subf", number(o, M_PI), angle), angle));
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
    {"math.ctlz", expand_ctlz},
};

static KilnStatus expand_op(MlirOperation op, void *user) {
  (void)user;
  KilnBuilder b = kiln_builder_before(op);
  if (mlirTypeIsAF64(kiln_type_of(kiln_operand(op, 0))) && !kiln_op_is(op, KILN_F64_MATH))
    return kiln_op_error(op, "Vulkan has no '%s' for f64", kiln_op_name(op));
  for (size_t i = 0; i < KILN_COUNT(expansions); i++) {
    if (kiln_op_is(op, expansions[i].name)) {
      Operands operands = {&b, kiln_operand(op, 0),
                           kiln_operand(op, mlirOperationGetNumOperands(op) - 1)};
      kiln_replace(op, expansions[i].expand(&operands));
      break;
    }
  }
  return KILN_OK;
}

static bool needs_widening(MlirOperation op, MlirType type) {
  return mlirTypeIsABF16(type) ||
         (mlirTypeIsAF16(type) && kiln_op_is(op, "math.*") && !kiln_op_is(op, "math.fma"));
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
  KILN_TRY(kiln_rewrite_each(call->root, "math.*", expand_op, NULL));
  if (kiln_find(call->root, "arith.extf|arith.truncf").ptr &&
      kiln_find_type(call->root, is_bf16).ptr)
    return kiln_run_passes(call, "arith-expand{include-bf16}");
  return KILN_OK;
}
