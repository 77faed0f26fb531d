// kiln-expand-arith: rewrites the scalar ops that upstream converts wrongly or not at all, and
// whose expansion is exact, in terms of simpler ones.
//
//   index.floordivs %a, %b  ->  arith.floordivsi %a, %b
//   arith.remsi %a, %b      ->  %a - (%a / %b) * %b
#include "passes/passes.h"

#include "ir/arith.h"

#include <float.h>
#include <math.h>

// Upstream's own index.floordivs has the arms of its select swapped.
static KilnStatus index_op_to_arith(MlirOperation op, void *) {
  static const char *const renamed[][2] = {
      {"add", "addi"},
      {"sub", "subi"},
      {"mul", "muli"},
      {"divs", "divsi"},
      {"divu", "divui"},
      {"rems", "remsi"},
      {"remu", "remui"},
      {"ceildivs", "ceildivsi"},
      {"ceildivu", "ceildivui"},
      {"floordivs", "floordivsi"},
      {"maxs", "maxsi"},
      {"maxu", "maxui"},
      {"mins", "minsi"},
      {"minu", "minui"},
      {"shl", "shli"},
      {"shrs", "shrsi"},
      {"shru", "shrui"},
      {"and", "andi"},
      {"or", "ori"},
      {"xor", "xori"},
  };
  KilnBuilder b = kiln_builder_before(op);
  const char *name = kiln_op_name(op) + strlen("index.");
  MlirValue value = {nullptr};
  if (kiln_op_is(op, "index.constant|index.bool.constant")) {
    value = kiln_constant(&b, kiln_attr(op, "value"));
  } else if (kiln_op_is(op, "index.sizeof")) {
    value = kiln_index(&b, 64);
  } else if (kiln_op_is(op, "index.casts|index.castu")) {
    value = kiln_resize(&b, kiln_operand(op, 0), kiln_type_of(kiln_result(op)), name[4] == 'u');
  } else if (kiln_op_is(op, "index.cmp")) {
    char *text = kiln_attr_print(kiln_attr(op, "pred")), *predicate = strrchr(text, ' ') + 1;
    predicate[strcspn(predicate, ">")] = '\0';
    value = kiln_compare(&b, predicate, kiln_operand(op, 0), kiln_operand(op, 1));
    free(text);
  }
  for (size_t i = 0; i < KILN_COUNT(renamed); i++) {
    if (strcmp(name, renamed[i][0]) == 0) {
      char *arith = kiln_format("arith.%s", renamed[i][1]);
      value = kiln_binary(&b, arith, kiln_operand(op, 0), kiln_operand(op, 1));
      free(arith);
    }
  }
  if (value.ptr)
    kiln_replace(op, value);
  return KILN_OK;
}

// SPIR-V's booleans are not numbers.
static KilnStatus widen_booleans(MlirOperation op, void *) {
  enum { FIRST_ORDERED_PREDICATE = 2, FIRST_UNSIGNED_PREDICATE = 6 };
  if (kiln_type_bits(kiln_type_of(kiln_operand(op, 0))) != 1)
    return KILN_OK;
  MlirAttribute attribute = kiln_attr(op, "predicate");
  int64_t predicate = attribute.ptr ? mlirIntegerAttrGetValueInt(attribute) : 0;
  if (attribute.ptr && predicate < FIRST_ORDERED_PREDICATE)
    return KILN_OK;
  bool is_unsigned = predicate >= FIRST_UNSIGNED_PREDICATE || strstr(kiln_op_name(op), "ui");
  KilnBuilder b = kiln_builder_before(op);
  MlirType word = kiln_int_type(&b, 32), type = kiln_type_of(kiln_result(op));
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    mlirOperationSetOperand(op, i, kiln_resize(&b, kiln_operand(op, i), word, is_unsigned));
  if (kiln_op_is(op, "arith.cmpi|arith.sitofp"))
    return KILN_OK;
  MlirValue wide = kiln_binary(&b, kiln_op_name(op), kiln_operand(op, 0), kiln_operand(op, 1));
  kiln_replace(op, kiln_resize(&b, wide, type, false));
  return KILN_OK;
}

// Upstream's has the wrong sign for the least integer.
static MlirValue expand_remsi(KilnBuilder *b, MlirOperation op) {
  MlirValue x = kiln_operand(op, 0), y = kiln_operand(op, 1);
  return kiln_binary(b, "arith.subi", x, kiln_mul(b, kiln_binary(b, "arith.divsi", x, y), y));
}

static MlirValue expand_ipowi(KilnBuilder *b, MlirOperation op) {
  MlirValue base = kiln_operand(op, 0), exponent = kiln_operand(op, 1);
  MlirType type = kiln_type_of(base);
  MlirValue zero = kiln_integer(b, type, 0), one = kiln_integer(b, type, 1);
  MlirValue state[] = {one, base, exponent}; // The product, the next square and the bits left.
  kiln_begin_counting(b, kiln_type_bits(type), 1, state, KILN_COUNT(state));
  MlirValue is_odd = kiln_compare(b, "ne", kiln_and(b, state[2], one), zero);
  state[0] = kiln_select(b, is_odd, kiln_mul(b, state[0], state[1]), state[0]);
  state[1] = kiln_mul(b, state[1], state[1]);
  state[2] = kiln_binary(b, "arith.shrui", state[2], one);
  kiln_end_for(b, state, KILN_COUNT(state));
  MlirValue is_fraction = kiln_and(b, kiln_compare(b, "slt", exponent, zero),
                                   kiln_compare(b, "ne", kiln_unary(b, "math.absi", base), one));
  return kiln_select(b, is_fraction, zero, state[0]);
}

static MlirValue expand_constant_cmpf(KilnBuilder *b, MlirOperation op) {
  enum { ALWAYS_FALSE = 0, ALWAYS_TRUE = 15 };
  int64_t predicate = mlirIntegerAttrGetValueInt(kiln_attr(op, "predicate"));
  if (predicate != ALWAYS_FALSE && predicate != ALWAYS_TRUE)
    return (MlirValue){nullptr};
  return kiln_integer(b, kiln_int_type(b, 1), predicate == ALWAYS_TRUE);
}

// Upstream's instruction is OpenCL's alone.
static MlirValue expand_isfinite(KilnBuilder *b, MlirOperation op) {
  MlirValue size = kiln_unary(b, "math.absf", kiln_operand(op, 0));
  return kiln_compare(b, "olt", size, kiln_number(b, kiln_type_of(size), INFINITY));
}

static MlirValue expand_isnormal(KilnBuilder *b, MlirOperation op) {
  MlirValue size = kiln_unary(b, "math.absf", kiln_operand(op, 0));
  MlirType type = kiln_type_of(size);
  double least = mlirTypeIsAF16(type) ? 0x1p-14 : mlirTypeIsAF64(type) ? DBL_MIN : FLT_MIN;
  return kiln_and(b, kiln_compare(b, "oge", size, kiln_number(b, type, least)),
                  expand_isfinite(b, op));
}

static MlirValue expand_float_to_boolean(KilnBuilder *b, MlirOperation op) {
  MlirType type = kiln_type_of(kiln_result(op));
  if (kiln_type_bits(type) != 1)
    return (MlirValue){nullptr};
  return kiln_resize(b, kiln_value(b, kiln_op_name(op), kiln_int_type(b, 32), kiln_operand(op, 0)),
                     type, false);
}

static MlirValue expand_clampf(KilnBuilder *b, MlirOperation op) {
  return kiln_binary(b, "arith.maximumf", kiln_operand(op, 1),
                     kiln_binary(b, "arith.minimumf", kiln_operand(op, 0), kiln_operand(op, 2)));
}

static MlirValue expand_sincos(KilnBuilder *b, MlirOperation op) {
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 1),
                                kiln_unary(b, "math.cos", kiln_operand(op, 0)));
  return kiln_unary(b, "math.sin", kiln_operand(op, 0));
}

// An expansion gives a null value to leave its op alone.
static const struct {
  const char *name;
  MlirValue (*expand)(KilnBuilder *b, MlirOperation op);
} expansions[] = {
    {"arith.remsi", expand_remsi},        {"math.ipowi", expand_ipowi},
    {"arith.cmpf", expand_constant_cmpf}, {"math.isfinite", expand_isfinite},
    {"math.isnormal", expand_isnormal},   {"math.clampf", expand_clampf},
    {"math.sincos", expand_sincos},       {"arith.fpto*", expand_float_to_boolean},
};

static KilnStatus expand_op(MlirOperation op, void *) {
  size_t i = 0;
  while (i < KILN_COUNT(expansions) && !kiln_op_is(op, expansions[i].name))
    i++;
  if (i == KILN_COUNT(expansions))
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  MlirValue value = expansions[i].expand(&b, op);
  if (value.ptr)
    kiln_replace(op, value);
  return KILN_OK;
}

KilnStatus kiln_expand_clamps(const KilnPassCall *call) {
  return kiln_rewrite_each(call->root, "math.clampf", expand_op, nullptr);
}

KilnStatus kiln_expand_arith(const KilnPassCall *call) {
  KILN_TRY(kiln_rewrite_each(call->root, "index.*", index_op_to_arith, nullptr));
  KILN_TRY(kiln_rewrite_each(call->root,
                             "arith.addi|arith.subi|arith.muli|arith.max*|arith.min*|arith.div*|"
                             "arith.rem*|arith.sh*|arith.cmpi|arith.sitofp",
                             widen_booleans, nullptr));
  return kiln_rewrite_each(call->root, "arith.remsi|arith.cmpf|arith.fpto*|math.*", expand_op,
                           nullptr);
}
