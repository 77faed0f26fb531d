#include "ir/ranges.h"

#include "ir/arith.h"
#include "support/integers.h"

static const KilnRange unknown = {INT64_MIN, INT64_MAX};

static KilnRange hull(KilnRange x, KilnRange y) {
  return (KilnRange){kiln_min(x.least, y.least), kiln_max(x.most, y.most)};
}

static KilnRange scale(KilnRange x, int64_t factor) {
  return hull((KilnRange){x.least * factor, x.least * factor},
              (KilnRange){x.most * factor, x.most * factor});
}

static KilnRange of_binary(MlirOperation op, const KilnRange *x, const KilnRange *y) {
  bool is_natural = x && x->least >= 0;
  if (y && y->least > 0 &&
      (kiln_op_is(op, "arith.remui") || (is_natural && kiln_op_is(op, "arith.remsi"))))
    return (KilnRange){0, y->most - 1};
  if (y && y->least >= 0 && kiln_op_is(op, "arith.andi|arith.minui"))
    return (KilnRange){0, y->most};
  if (!x || !y)
    return unknown;
  if (kiln_op_is(op, "arith.addi"))
    return (KilnRange){x->least + y->least, x->most + y->most};
  if (kiln_op_is(op, "arith.subi"))
    return (KilnRange){x->least - y->most, x->most - y->least};
  if (kiln_op_is(op, "arith.muli"))
    return hull(scale(*x, y->least), scale(*x, y->most));
  if (kiln_op_is(op, "arith.minsi"))
    return (KilnRange){kiln_min(x->least, y->least), kiln_min(x->most, y->most)};
  if (kiln_op_is(op, "arith.maxsi"))
    return (KilnRange){kiln_max(x->least, y->least), kiln_max(x->most, y->most)};
  if (is_natural && y->least > 0 && kiln_op_is(op, "arith.divui|arith.divsi"))
    return (KilnRange){x->least / y->most, x->most / y->least};
  return unknown;
}

// Upstream's affine division and remainder select on a sign, which is usually known.
static KilnRange of_select(const KilnMap *ranges, MlirOperation op) {
  MlirOperation test = kiln_definer(kiln_operand(op, 0));
  const KilnRange *x = kiln_map_get(ranges, kiln_operand(op, 1).ptr);
  const KilnRange *y = kiln_map_get(ranges, kiln_operand(op, 2).ptr);
  if (y && kiln_op_is(test, "arith.cmpi") && strcmp(kiln_predicate_of(test), "slt") == 0 &&
      kiln_is_within(ranges, kiln_operand(test, 0), 0, INT32_MAX) &&
      kiln_is_within(ranges, kiln_operand(test, 1), 0, 0))
    return *y;
  return x && y ? hull(*x, *y) : unknown;
}

static KilnRange of_counter(const KilnMap *ranges, MlirOperation loop) {
  const KilnRange *lower = kiln_map_get(ranges, kiln_operand(loop, 0).ptr);
  const KilnRange *upper = kiln_map_get(ranges, kiln_operand(loop, 1).ptr);
  // A step past the last value must not wrap.
  if (!lower || !upper || kiln_has_attr(loop, "unsignedCmp") ||
      !kiln_is_within(ranges, kiln_operand(loop, 2), 1, INT32_MAX - upper->most))
    return unknown;
  int64_t step = 1;
  if (lower->least == lower->most)
    kiln_constant_of(kiln_operand(loop, 2), &step);
  return (KilnRange){lower->least,
                     lower->least + kiln_max(upper->most - 1 - lower->least, 0) / step * step};
}

static KilnRange of_result(const KilnMap *ranges, MlirOperation op) {
  int64_t constant;
  if (kiln_constant_of(kiln_result(op), &constant))
    return (KilnRange){constant, constant};
  if (kiln_op_is(op, "gpu.thread_id|gpu.block_id") && kiln_has_attr(op, "upper_bound"))
    return (KilnRange){0, mlirIntegerAttrGetValueInt(kiln_attr(op, "upper_bound")) - 1};
  if (kiln_op_is(op, "arith.select"))
    return of_select(ranges, op);
  if (!kiln_op_is(op, "arith.*") || !mlirOperationGetNumOperands(op))
    return unknown;
  const KilnRange *x = kiln_map_get(ranges, kiln_operand(op, 0).ptr);
  if (mlirOperationGetNumOperands(op) == 2)
    return of_binary(op, x, kiln_map_get(ranges, kiln_operand(op, 1).ptr));
  return x && x->least >= 0 && kiln_op_is(op, "arith.index_cast*|arith.ext*|arith.trunci")
             ? *x
             : unknown;
}

static MlirWalkResult visit(MlirOperation op, void *ranges) {
  bool is_loop = kiln_op_is(op, "scf.for");
  if (!is_loop && mlirOperationGetNumResults(op) != 1)
    return MlirWalkResultAdvance;
  MlirValue value = is_loop ? mlirBlockGetArgument(kiln_body(op), 0) : kiln_result(op);
  if (kiln_type_bits(kiln_type_of(value)) < 32 || mlirTypeIsAFloat(kiln_type_of(value)))
    return MlirWalkResultAdvance;
  KilnRange range = is_loop ? of_counter(ranges, op) : of_result(ranges, op);
  if (range.least >= INT32_MIN && range.most <= INT32_MAX)
    kiln_map_set(ranges, value.ptr, memcpy(KILN_NEW(KilnRange, 1), &range, sizeof range));
  return MlirWalkResultAdvance;
}

KilnMap kiln_find_ranges(MlirOperation kernel) {
  KilnMap ranges = {};
  mlirOperationWalk(kernel, visit, &ranges, MlirWalkPreOrder);
  return ranges;
}
