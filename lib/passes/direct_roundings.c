// kiln-direct-roundings: upstream's arith.truncf ignores its rounding mode on the host, and is
// invalid with one in SPIR-V. So this rounds to the nearest, and then steps to the neighbour.
//
//   arith.truncf %x toward_zero  ->  %r = arith.truncf %x; bits(%r) - (|%r| > |%x|)
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/retype.h"

enum { TO_NEAREST_EVEN, DOWNWARD, UPWARD, TOWARD_ZERO, TO_NEAREST_AWAY };

typedef struct {
  KilnBuilder *b;
  MlirValue exact, nearest;
  MlirType bits;
} Rounding;

// Moves the nearest value by one unit away from zero, or towards it, where `where` holds.
static MlirValue step(const Rounding *r, MlirValue from, const char *how, MlirValue where) {
  MlirValue bits = kiln_binary(r->b, how, kiln_value(r->b, "arith.bitcast", r->bits, from),
                               kiln_value(r->b, "arith.extui", r->bits, where));
  return kiln_value(r->b, "arith.bitcast", kiln_type_of(from), bits);
}

static MlirValue widen(const Rounding *r, MlirValue narrow) {
  return kiln_value(r->b, "arith.extf", kiln_type_of(r->exact), narrow);
}

static MlirValue round_in_mode(const Rounding *r, int64_t mode) {
  KilnBuilder *b = r->b;
  MlirValue back = widen(r, r->nearest);
  MlirValue had = kiln_unary(b, "math.absf", r->exact), has = kiln_unary(b, "math.absf", back);
  MlirValue grew = kiln_compare(b, "ogt", has, had), shrank = kiln_compare(b, "olt", has, had);
  if (mode == TOWARD_ZERO)
    return step(r, r->nearest, "arith.subi", grew);
  if (mode == TO_NEAREST_AWAY) {
    MlirValue next = step(r, r->nearest, "arith.addi", shrank);
    MlirValue is_tie =
        kiln_compare(b, "oeq", kiln_binary(b, "arith.subf", widen(r, next), r->exact),
                     kiln_binary(b, "arith.subf", r->exact, back));
    return kiln_select(b, is_tie, next, r->nearest);
  }
  MlirValue overshot = kiln_compare(b, mode == DOWNWARD ? "ogt" : "olt", back, r->exact);
  return step(r, step(r, r->nearest, "arith.subi", kiln_binary(b, "arith.andi", overshot, grew)),
              "arith.addi", kiln_binary(b, "arith.andi", overshot, shrank));
}

static KilnStatus direct_rounding(MlirOperation op, void *) {
  MlirAttribute attribute = kiln_attr(op, "roundingmode");
  MlirType type = kiln_type_of(kiln_result(op));
  int width = kiln_type_bits(kiln_element_type(type));
  if (!attribute.ptr || width < 16)
    return KILN_OK;
  int64_t mode = mlirIntegerAttrGetValueInt(attribute);
  KilnBuilder b = kiln_builder_before(op);
  Rounding rounding = {&b, kiln_operand(op, 0),
                       kiln_value(&b, "arith.truncf", type, kiln_operand(op, 0)),
                       kiln_type_with_element(type, kiln_int_type(&b, width))};
  kiln_replace(op, mode == TO_NEAREST_EVEN ? rounding.nearest : round_in_mode(&rounding, mode));
  return KILN_OK;
}

KilnStatus kiln_direct_roundings(const KilnPassCall *call) {
  return kiln_rewrite_each(call->root, "arith.truncf", direct_rounding, nullptr);
}
