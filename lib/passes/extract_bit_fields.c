// kiln-extract-bit-fields: spells two things as bit fields, which NVIDIA's optimizer leaves alone.
// It tests the low bit of a 64-bit value against uninitialized memory, and it folds a negation into
// the sign extension after it, which turns -(-128) into 128.
//
//   arith.andi %x, %c1 : i64     ->  spirv.BitFieldUExtract (arith.trunci %x), 0, 1
//   arith.extsi %sum : i8 to i32 ->  spirv.BitFieldSExtract (arith.extui %sum), 0, 8
#include "passes/passes.h"

#include "ir/arith.h"

static MlirValue low_field(KilnBuilder *b, const char *op, MlirValue x, int bits) {
  MlirType word = kiln_int_type(b, 32);
  return kiln_value(b, op, word, kiln_resize(b, x, word, true), kiln_integer(b, word, 0),
                    kiln_integer(b, word, bits));
}

static bool is_constant(MlirValue value, int64_t wanted) {
  int64_t constant;
  return kiln_constant_of(value, &constant) && constant == wanted;
}

// The value whose low bit alone the op gives, or null.
static MlirValue low_bit_source(MlirOperation op) {
  MlirValue x = kiln_operand(op, 0), none = {nullptr};
  if (!mlirTypeIsAInteger(kiln_type_of(x)) || kiln_type_bits(kiln_type_of(x)) == 1)
    return none;
  if (kiln_op_is(op, "arith.trunci"))
    return kiln_type_bits(kiln_type_of(kiln_result(op))) == 1 ? x : none;
  MlirValue y = kiln_operand(op, 1);
  if (kiln_op_is(op, "arith.remui"))
    return is_constant(y, 2) ? x : none;
  return is_constant(y, 1) ? x : is_constant(x, 1) ? y : none;
}

static KilnStatus extract_low_bit(MlirOperation op, void *) {
  MlirValue x = low_bit_source(op);
  KilnBuilder b = kiln_builder_before(op);
  if (x.ptr)
    kiln_replace(op, kiln_resize(&b, low_field(&b, "spirv.BitFieldUExtract", x, 1),
                                 kiln_type_of(kiln_result(op)), true));
  return KILN_OK;
}

static KilnStatus extend_sign(MlirOperation op, void *) {
  MlirValue x = kiln_operand(op, 0);
  MlirOperation source = kiln_definer(x);
  int bits = kiln_type_bits(kiln_type_of(x));
  if ((bits != 8 && bits != 16) || !kiln_op_is(source, "arith.*|math.*|scf.*") ||
      kiln_op_is(source, "arith.bitcast|arith.constant"))
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  MlirValue wide = low_field(&b, "spirv.BitFieldSExtract", x, bits);
  if (kiln_op_is(op, "arith.sitofp"))
    mlirOperationSetOperand(op, 0, wide);
  else
    kiln_replace(op, kiln_resize(&b, wide, kiln_type_of(kiln_result(op)), false));
  return KILN_OK;
}

static bool is_wide_integer(MlirType type) {
  return mlirTypeIsAInteger(type) && kiln_type_bits(type) == 64;
}

KilnStatus kiln_extract_bit_fields(const KilnPassCall *call) {
  // A narrower value may be cut from a wide one, which the driver sees through.
  if (kiln_find_type(call->root, is_wide_integer).ptr)
    KILN_TRY(kiln_rewrite_each(call->root, "arith.andi|arith.remui|arith.trunci", extract_low_bit,
                               nullptr));
  return kiln_rewrite_each(call->root, "arith.extsi|arith.sitofp", extend_sign, nullptr);
}
