// kiln-expand-division: leaves the driver only 32-bit integers to divide. NVIDIA's calls a
// subroutine for 64 bits and then takes one call's result for another's. Narrower operands are
// widened in the open, so that kiln-extract-bit-fields sees it.
//
//   arith.divui %n, %c7 : i64  ->  the high half of a product with a reciprocal, and shifts
//   arith.divui %n, %d : i64   ->  four estimates in f32, each taken off the remainder
//   arith.divsi %n, %d : i8    ->  arith.divsi on i32
#include "passes/passes.h"

#include "ir/arith.h"
#include "support/integers.h"

static MlirValue subtract(KilnBuilder *b, MlirValue x, MlirValue y) {
  return kiln_binary(b, "arith.subi", x, y);
}

static MlirValue with_constant(KilnBuilder *b, const char *op, MlirValue x, uint64_t constant) {
  return kiln_binary(b, op, x, kiln_integer(b, kiln_type_of(x), (int64_t)constant));
}

static MlirValue high_half(KilnBuilder *b, MlirValue x) {
  return with_constant(b, "arith.shrui", x, 32);
}

static MlirValue low_half(KilnBuilder *b, MlirValue x) {
  return with_constant(b, "arith.andi", x, UINT32_MAX);
}

static MlirValue multiply_add(KilnBuilder *b, MlirValue x, uint64_t factor, MlirValue addend) {
  return kiln_binary(b, "arith.addi", with_constant(b, "arith.muli", x, factor), addend);
}

static MlirValue high_product(KilnBuilder *b, MlirValue x, uint64_t factor) {
  MlirValue low = low_half(b, x), high = high_half(b, x);
  MlirValue carry = high_half(b, with_constant(b, "arith.muli", low, (uint32_t)factor));
  MlirValue first = multiply_add(b, high, (uint32_t)factor, carry);
  MlirValue second = multiply_add(b, low, factor >> 32, low_half(b, first));
  MlirValue first_carry = high_half(b, first);
  return multiply_add(b, high, factor >> 32,
                      kiln_binary(b, "arith.addi", first_carry, high_half(b, second)));
}

// Granlund and Montgomery's method.
static MlirValue divide_by_constant(KilnBuilder *b, MlirValue n, uint64_t d) {
  if ((d & (d - 1)) == 0)
    return with_constant(b, "arith.shrui", n, (uint64_t)__builtin_ctzll(d));
  int bits = 64 - __builtin_clzll(d);
  uint64_t factor = (uint64_t)(((((__uint128_t)1 << bits) - d) << 64) / d) + 1;
  MlirValue high = high_product(b, n, factor);
  MlirValue half = with_constant(b, "arith.shrui", subtract(b, n, high), 1);
  return with_constant(b, "arith.shrui", kiln_binary(b, "arith.addi", high, half),
                       (uint64_t)bits - 1);
}

// Vulkan's conversions, division and products err by less than 2^-20 together. So each estimate is
// too small, but by under 2^-18 of itself, and four leave a remainder below twice the divisor.
static MlirValue divide_by_estimates(KilnBuilder *b, MlirValue n, MlirValue d) {
  MlirType type = kiln_type_of(n), real = mlirF32TypeGet(b->context);
  MlirValue reciprocal = kiln_binary(b, "arith.divf", kiln_number(b, real, 1 - 0x1p-19),
                                     kiln_value(b, "arith.uitofp", real, d));
  MlirValue quotient = kiln_integer(b, type, 0);
  for (int step = 0; step < 4; step++) {
    MlirValue estimate = kiln_value(
        b, "arith.fptoui", type,
        kiln_binary(b, "arith.mulf", kiln_value(b, "arith.uitofp", real, n), reciprocal));
    quotient = kiln_add(b, quotient, estimate);
    n = subtract(b, n, kiln_mul(b, estimate, d));
  }
  return kiln_add(b, quotient, kiln_resize(b, kiln_compare(b, "uge", n, d), type, true));
}

// `sign` is 0 or all ones.
static MlirValue negate_if(KilnBuilder *b, MlirValue x, MlirValue sign) {
  return subtract(b, kiln_binary(b, "arith.xori", x, sign), sign);
}

static MlirValue divide_wide(KilnBuilder *b, MlirValue n, MlirValue d, bool is_signed) {
  int64_t constant;
  bool is_constant = kiln_constant_of(d, &constant) && constant;
  if (!is_signed)
    return is_constant ? divide_by_constant(b, n, (uint64_t)constant)
                       : divide_by_estimates(b, n, d);
  MlirValue n_sign = with_constant(b, "arith.shrsi", n, 63);
  MlirValue d_sign = with_constant(b, "arith.shrsi", d, 63), size = negate_if(b, n, n_sign);
  MlirValue quotient =
      is_constant
          ? divide_by_constant(b, size, constant < 0 ? -(uint64_t)constant : (uint64_t)constant)
          : divide_by_estimates(b, size, negate_if(b, d, d_sign));
  return negate_if(b, quotient, kiln_binary(b, "arith.xori", n_sign, d_sign));
}

static KilnStatus expand(MlirOperation op, void *) {
  MlirValue n = kiln_operand(op, 0), d = kiln_operand(op, 1);
  MlirType type = kiln_type_of(n);
  KilnBuilder b = kiln_builder_before(op);
  bool is_signed = kiln_op_is(op, "arith.divsi|arith.remsi");
  int bits = mlirTypeIsAInteger(type) ? kiln_type_bits(type) : 32;
  int64_t constant;
  if (bits == 64 && kiln_op_is(op, "arith.remui") && kiln_constant_of(d, &constant) &&
      kiln_is_power_of_two(constant)) {
    kiln_replace(op, with_constant(&b, "arith.andi", n, (uint64_t)constant - 1));
  } else if (bits == 64) {
    MlirValue quotient = divide_wide(&b, n, d, is_signed);
    kiln_replace(op, kiln_op_is(op, "arith.div*") ? quotient
                                                  : subtract(&b, n, kiln_mul(&b, quotient, d)));
  } else if (bits < 32) {
    MlirType word = kiln_int_type(&b, 32);
    MlirValue wide = kiln_binary(&b, kiln_op_name(op), kiln_resize(&b, n, word, !is_signed),
                                 kiln_resize(&b, d, word, !is_signed));
    kiln_replace(op, kiln_resize(&b, wide, type, true));
  }
  return KILN_OK;
}

KilnStatus kiln_expand_division(const KilnPassCall *call) {
  return kiln_rewrite_each(call->root, "arith.divui|arith.divsi|arith.remui|arith.remsi", expand,
                           nullptr);
}
