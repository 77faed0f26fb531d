// kiln-narrow-indices: computes in 32 bits the index arithmetic that provably fits. GPUs emulate 64
// bits, and a 64-bit division becomes a long sequence.
//
//   %q = arith.divsi %thread, %c3 : index  ->  %q = index_cast (arith.divui %thread32, %c3 : i32)
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/ranges.h"

typedef struct {
  MlirOperation op;
  bool is_natural; // No operand is negative.
} Candidate;

static bool is_index(MlirValue value) {
  return mlirTypeIsAIndex(kiln_type_of(value));
}

static bool operands_are_at_least(const KilnMap *ranges, MlirOperation op, int64_t least) {
  for (intptr_t i = kiln_op_is(op, "arith.select"); i < mlirOperationGetNumOperands(op); i++)
    if (!is_index(kiln_operand(op, i)) ||
        !kiln_is_within(ranges, kiln_operand(op, i), least, INT32_MAX))
      return false;
  return true;
}

static MlirValue low_word(KilnBuilder *b, MlirValue index) {
  MlirOperation cast = kiln_definer(index);
  if (kiln_op_is(cast, "arith.index_cast*") &&
      kiln_type_bits(kiln_type_of(kiln_operand(cast, 0))) == 32)
    return kiln_operand(cast, 0);
  return kiln_resize(b, index, kiln_int_type(b, 32), false);
}

static void narrow(Candidate candidate) {
  MlirOperation op = candidate.op;
  KilnBuilder b = kiln_builder_before(op);
  MlirType type = kiln_type_of(kiln_result(op));
  MlirValue operands[3] = {};
  size_t count = (size_t)mlirOperationGetNumOperands(op);
  for (size_t i = 0; i < count; i++) {
    operands[i] = kiln_operand(op, (intptr_t)i);
    operands[i] = is_index(operands[i]) ? low_word(&b, operands[i]) : operands[i];
  }
  MlirValue result = operands[0];
  if (candidate.is_natural && kiln_op_is(op, "arith.divsi|arith.remsi"))
    result = kiln_binary(&b, kiln_op_is(op, "arith.divsi") ? "arith.divui" : "arith.remui",
                         operands[0], operands[1]);
  else if (count > 1)
    result = kiln_result(
        kiln_build_like(&b, op, (KilnValues){operands, count},
                        KILN_TYPES(mlirTypeIsAIndex(type) ? kiln_int_type(&b, 32) : type)));
  kiln_replace(op, kiln_resize(&b, result, type, false));
}

KilnStatus kiln_narrow_indices(const KilnPassCall *call) {
  KilnMap ranges = kiln_find_ranges(call->root);
  KilnOpList ops =
      kiln_collect(call->root, "arith.addi|arith.subi|arith.muli|arith.div*|arith.rem*|arith.min*|"
                               "arith.max*|arith.andi|arith.select|arith.cmpi|arith.index_cast");
  KILN_LIST(Candidate) candidates = {};
  KILN_EACH (op, ops) {
    bool is_natural = operands_are_at_least(&ranges, *op, 0);
    MlirValue result = kiln_result(*op);
    if ((is_natural ||
         (!kiln_op_is(*op, "arith.remui") && operands_are_at_least(&ranges, *op, INT32_MIN))) &&
        (!is_index(result) || kiln_is_within(&ranges, result, INT32_MIN, INT32_MAX)))
      KILN_APPEND(candidates, (Candidate){*op, is_natural});
  }
  KILN_EACH (candidate, candidates)
    narrow(*candidate);
  free(candidates.items);
  free(ops.items);
  kiln_map_clear(&ranges, free);
  return KILN_OK;
}
