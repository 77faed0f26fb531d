// kiln-check-overflow: on a device with no i64 an index has 32 bits, so a kernel reports each
// result that would differ from the host's.
//
//   %r = arith.muli %a, %b : index  ->  ...; cf.assert %fits, "the index needs more than 32 bits"
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/ranges.h"

static MlirValue is_natural(KilnBuilder *b, MlirValue x) {
  return kiln_compare(b, "sge", x, kiln_integer(b, kiln_type_of(x), 0));
}

static MlirValue build_test(KilnBuilder *b, MlirOperation op) {
  MlirValue x = kiln_operand(op, 0), result = kiln_result(op);
  if (kiln_op_is(op, "arith.index_castui"))
    return is_natural(b, result);
  MlirValue y = kiln_operand(op, 1);
  if (kiln_op_is(op, "arith.shli"))
    return kiln_and(b, kiln_below(b, y, 32),
                    kiln_compare(b, "eq", kiln_binary(b, "arith.shrsi", result, y), x));
  if (kiln_op_is(op, "arith.addi|arith.subi")) {
    bool adds = kiln_op_is(op, "arith.addi");
    return kiln_compare(b, "eq", kiln_compare(b, adds ? "sge" : "sle", result, x),
                        is_natural(b, y));
  }
  if (!kiln_op_is(op, "arith.muli"))
    return is_natural(b, x); // An unsigned op would see 32 more ones.
  MlirType type = kiln_type_of(x);
  MlirOperation wide =
      kiln_build(b, "arith.mulsi_extended", KILN_VALUES(x, y), KILN_TYPES(type, type));
  return kiln_compare(b, "eq", mlirOperationGetResult(wide, 1),
                      kiln_binary(b, "arith.shrsi", result, kiln_index(b, 31)));
}

static KilnStatus check_op(MlirOperation op, void *ranges) {
  if (!mlirTypeIsAIndex(kiln_type_of(kiln_result(op))) ||
      kiln_is_within(ranges, kiln_op_is(op, "arith.remui") ? kiln_operand(op, 0) : kiln_result(op),
                     INT32_MIN, INT32_MAX))
    return KILN_OK;
  KilnBuilder b = kiln_builder_after(op);
  kiln_build(&b, "cf.assert", KILN_VALUES(build_test(&b, op)),
             .attrs = KILN_ATTRS({"msg", kiln_text_attr(&b, KILN_INDEX_TOO_WIDE)}));
  return KILN_OK;
}

KilnStatus kiln_check_overflow(const KilnPassCall *call) {
  KilnMap ranges = kiln_find_ranges(call->root);
  KilnStatus status = kiln_rewrite_each(call->root,
                                        "arith.addi|arith.subi|arith.muli|arith.shli|arith.shrui|"
                                        "arith.divui|arith.remui|arith.index_castui",
                                        check_op, &ranges);
  kiln_map_clear(&ranges, free);
  return status;
}
