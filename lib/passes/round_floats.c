// Vulkan lets a quotient or a root be a few units off, and has no bf16 arithmetic. These rewrites
// give each op that IEEE 754 defines its result: rounded once, to the nearest.
#include "passes/expand_math.h"

#include "ir/spirv.h"

static bool needs_widening(MlirOperation op, MlirType type) {
  return mlirTypeIsABF16(type) ||
         (mlirTypeIsAF16(type) && kiln_op_is(op, "math.*|arith.remf|arith.divf") &&
          !kiln_op_is(op, "math.fma"));
}

static KilnStatus widen_op(MlirOperation op, void *) {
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

// An f64 reaches the narrow types by way of f32. Rounding it to odd in its high word first makes
// that step exact, without making a tie.
static KilnStatus round_to_odd_first(MlirOperation op, void *) {
  MlirValue x = kiln_operand(op, 0);
  if (!mlirTypeIsAF64(kiln_type_of(x)) || kiln_type_bits(kiln_type_of(kiln_result(op))) >= 32)
    return KILN_OK;
  KilnBuilder builder = kiln_builder_before(op), *b = &builder;
  MlirType word = kiln_int_type(b, 32), pair = mlirVectorTypeGet(1, (int64_t[]){2}, word);
  MlirValue words = kiln_value(b, "spirv.Bitcast", pair, x), zero = kiln_integer(b, word, 0);
  MlirValue is_inexact = kiln_resize(
      b, kiln_compare(b, "ne", kiln_composite_extract(b, words, word, 0), zero), word, true);
  MlirValue odd[] = {
      zero, kiln_binary(b, "arith.ori", kiln_composite_extract(b, words, word, 1), is_inexact)};
  MlirValue rounded =
      kiln_value(b, "spirv.Bitcast", kiln_type_of(x), kiln_composite_vector(b, odd, 2));
  mlirOperationSetOperand(op, 0, kiln_resize(b, rounded, mlirF32TypeGet(b->context), false));
  return KILN_OK;
}

// The same for an integer on its way to bf16. Each step keeps from 10 to 24 bits.
static KilnStatus round_integer_to_odd_first(MlirOperation op, void *) {
  enum { LEAST_KEPT = 10, STEP = 14 };
  if (!mlirTypeIsABF16(kiln_type_of(kiln_result(op))))
    return KILN_OK;
  KilnBuilder builder = kiln_builder_before(op), *b = &builder;
  MlirValue x = kiln_operand(op, 0);
  MlirType type = kiln_type_of(x);
  for (int dropped = STEP; dropped + LEAST_KEPT < kiln_type_bits(type); dropped += STEP) {
    MlirValue size = kiln_op_is(op, "arith.sitofp") ? kiln_unary(b, "math.absi", x) : x;
    MlirValue low = kiln_integer(b, type, (1LL << dropped) - 1);
    MlirValue sticky = kiln_binary(b, "arith.ori", x, kiln_add(b, kiln_and(b, x, low), low));
    x = kiln_select(b, kiln_below(b, size, 1LL << (dropped + LEAST_KEPT)), x,
                    kiln_and(b, sticky, kiln_integer(b, type, -(1LL << dropped))));
  }
  mlirOperationSetOperand(op, 0, x);
  return KILN_OK;
}

// The product of two narrow floats is exact in f32, so Knuth's two-sum gives the error of the sum.
static MlirValue sum_rounded_to_odd(const Operands *o, MlirValue addend) {
  KilnBuilder *b = o->b;
  MlirType word = kiln_int_type(b, 32);
  MlirValue product = mul(o, o->x, o->y), sum = fused(o, o->x, o->y, addend);
  MlirValue added = subtract(o, sum, product);
  MlirValue error =
      add(o, subtract(o, product, subtract(o, sum, added)), subtract(o, addend, added));
  MlirValue bits = kiln_bitcast(b, sum, word);
  MlirValue was_rounded_out =
      kiln_div(b, kiln_binary(b, "arith.xori", bits, kiln_bitcast(b, error, word)), 1LL << 31);
  MlirValue odd = kiln_binary(b, "arith.ori", kiln_binary(b, "arith.subi", bits, was_rounded_out),
                              kiln_integer(b, word, 1));
  MlirValue is_inexact =
      kiln_and(b, is(o, error, "one", 0), is(o, apply(o, "math.absf", product), "olt", INFINITY));
  return kiln_select(b, is_inexact, kiln_bitcast(b, odd, kiln_type_of(sum)), sum);
}

// Lavapipe rounds the product of an f16 fma.
static KilnStatus fuse_narrow_fma(MlirOperation op, void *is_software) {
  MlirType type = kiln_type_of(kiln_result(op)), f32 = mlirF32TypeGet(mlirTypeGetContext(type));
  if (!mlirTypeIsABF16(type) &&
      !(mlirTypeIsAF16(type) && *(bool *)is_software && !kiln_has_attr(op, KILN_MAY_ROUND_PRODUCT)))
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  MlirValue wide[3];
  for (int i = 0; i < 3; i++)
    wide[i] = kiln_resize(&b, kiln_operand(op, i), f32, false);
  MlirValue sum = sum_rounded_to_odd(&(Operands){&b, wide[0], wide[1]}, wide[2]);
  kiln_replace(op, kiln_resize(&b, sum, type, false));
  return KILN_OK;
}

// Operands beyond these are scaled, so that no remainder or reciprocal underflows.
static const double TINY = 0x1p-64, VAST = 0x1p64;

// One step of Newton's method. Zeros, infinities and NaNs are left to `rough`.
static MlirValue corrected(const Operands *o, MlirValue rough, MlirValue estimate,
                           MlirValue remainder, MlirValue slope) {
  MlirValue better = fused(o, remainder, slope, estimate);
  return kiln_select(o->b, is(o, better, "one", 0), better, rough);
}

static bool was_f16(MlirValue x) {
  MlirOperation op = kiln_definer(x);
  return op.ptr && kiln_op_is(op, "arith.extf") &&
         mlirTypeIsAF16(kiln_type_of(kiln_operand(op, 0)));
}

static MlirValue quotient_in_range(const Operands *o, MlirValue x, MlirValue y) {
  MlirValue one = number(o, 1), rough = quotient(o, one, y), minus_y = apply(o, "arith.negf", y);
  MlirValue inverse = fused(o, fused(o, minus_y, rough, one), rough, rough);
  MlirValue estimate = mul(o, x, inverse);
  MlirValue plain = mul(o, x, rough);
  return corrected(o, plain, estimate, fused(o, minus_y, estimate, x), inverse);
}

// Each operand is scaled by itself, so that quotients with one divisor share its reciprocal.
static MlirValue exact_quotient(const Operands *o) {
  static const double UP = 0x1p48, DOWN = 0.25;
  if (was_f16(o->x) && was_f16(o->y))
    return quotient_in_range(o, o->x, o->y);
  KilnBuilder *b = o->b;
  MlirValue size = apply(o, "math.absf", o->y), is_small = is(o, magnitude_of_x(o), "olt", 1);
  MlirValue is_vast = is(o, size, "ogt", VAST), shrink = number(o, 1 / UP);
  MlirValue y_scale = kiln_select(b, is_vast, shrink, number(o, 1));
  MlirValue is_tiny = is(o, size, "olt", TINY), up = number(o, UP);
  y_scale = kiln_select(b, is_tiny, up, y_scale);
  MlirValue x = mul(o, o->x, kiln_select(b, is_small, up, number(o, DOWN)));
  MlirValue back_if_small = mul(o, y_scale, shrink);
  MlirValue back = kiln_select(b, is_small, back_if_small, mul(o, y_scale, number(o, 1 / DOWN)));
  return mul(o, quotient_in_range(o, x, mul(o, o->y, y_scale)), back);
}

static MlirValue exact_root(const Operands *o) {
  MlirValue is_tiny = is(o, o->x, "olt", TINY), one = number(o, 1);
  MlirValue x = mul(o, o->x, kiln_select(o->b, is_tiny, number(o, VAST), one));
  MlirValue inverse = apply(o, "math.rsqrt", x), estimate = mul(o, x, inverse);
  MlirValue plain = apply(o, "math.sqrt", x);
  MlirValue residue = fused(o, apply(o, "arith.negf", estimate), estimate, x);
  MlirValue root = corrected(o, plain, estimate, residue, mul(o, inverse, number(o, 0.5)));
  return mul(o, root, kiln_select(o->b, is_tiny, number(o, sqrt(TINY)), one));
}

static bool has_flag(MlirOperation op, const char *flag) {
  MlirAttribute flags = kiln_attr(op, "fastmath");
  return kiln_attr_mentions(flags, "<fast>") || kiln_attr_mentions(flags, flag);
}

static KilnStatus refine_op(MlirOperation op, void *) {
  bool divides = kiln_op_is(op, "arith.divf");
  if (!mlirTypeIsAF32(kiln_type_of(kiln_result(op))) || has_flag(op, "afn") ||
      (divides && has_flag(op, "arcp")))
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  Operands operands = {&b, kiln_operand(op, 0), kiln_operand(op, divides)};
  kiln_replace(op, (divides ? exact_quotient : exact_root)(&operands));
  return KILN_OK;
}

static MlirValue extremum(const Operands *o, bool is_max) {
  KilnBuilder *b = o->b;
  MlirOperation definer = kiln_definer(o->y);
  double bound = kiln_op_is(definer, "arith.constant")
                     ? mlirFloatAttrGetValueDouble(kiln_attr(definer, "value"))
                     : NAN;
  if (!isnan(bound) && (bound != 0 || !signbit(bound) == is_max))
    return kiln_select(b, kiln_compare(b, is_max ? "ugt" : "ult", o->x, o->y), o->x, o->y);
  MlirValue wins = kiln_compare(b, is_max ? "ogt" : "olt", o->x, o->y);
  MlirValue takes_x = kiln_binary(b, "arith.ori", wins, kiln_compare(b, "uno", o->x, o->x));
  MlirValue of_zeros =
      is_max ? add(o, o->x, o->y)
             : apply(o, "arith.negf", subtract(o, apply(o, "arith.negf", o->x), o->y));
  MlirValue x_is_zero = is(o, o->x, "oeq", 0);
  MlirValue are_zeros = kiln_and(b, x_is_zero, is(o, o->y, "oeq", 0));
  return kiln_select(b, are_zeros, of_zeros, kiln_select(b, takes_x, o->x, o->y));
}

// Vulkan's FMax and FMin may take the two zeros for equal.
static KilnStatus order_zeros(MlirOperation op, void *) {
  if (has_flag(op, "nsz"))
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  Operands operands = {&b, kiln_operand(op, 0), kiln_operand(op, 1)};
  kiln_replace(op, extremum(&operands, kiln_op_is(op, "arith.maximumf")));
  return KILN_OK;
}

KilnStatus kiln_round_floats(const KilnPassCall *call) {
  MlirOperation first = kiln_find(call->root, "math.fma|math.sqrt|arith.divf");
  const KilnDeviceInfo *device = nullptr;
  if (first.ptr)
    KILN_TRY(kiln_pass_device(call, first, &device));
  bool is_software = device && device->kind == KILN_DEVICE_SOFTWARE;
  KILN_TRY(kiln_rewrite_each(call->root, "arith.truncf", round_to_odd_first, nullptr));
  KILN_TRY(kiln_rewrite_each(call->root, "arith.sitofp|arith.uitofp", round_integer_to_odd_first,
                             nullptr));
  KILN_TRY(kiln_rewrite_each(call->root, "math.fma", fuse_narrow_fma, &is_software));
  KILN_TRY(kiln_rewrite_each(call->root, "arith.*|math.*", widen_op, nullptr));
  KILN_TRY(kiln_rewrite_each(call->root, "arith.maximumf|arith.minimumf", order_zeros, nullptr));
  // A processor divides exactly, and may have no fused multiply-add.
  return is_software ? KILN_OK
                     : kiln_rewrite_each(call->root, "arith.divf|math.sqrt", refine_op, nullptr);
}
