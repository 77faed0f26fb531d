// The steps that planners share.
#include "loops/mapping.h"

void kiln_mapping_refuse(KilnMapping *mapping, MlirOperation loop, char *reason) {
  if (mapping->reason) {
    free(reason);
    return;
  }
  mapping->culprit = loop;
  mapping->reason = reason;
}

bool kiln_mapping_is_parallel(KilnMapping *mapping, MlirOperation loop, bool required) {
  char *reason = nullptr;
  if (mlirOperationGetNumResults(loop))
    reason = kiln_format("carries a reduction or another value from one iteration to the next");
  else if (kiln_type_bits(kiln_type_of(kiln_operand(loop, 0))) < 32 ||
           kiln_has_attr(loop, "unsignedCmp"))
    reason = kiln_format("counts in an unsigned or narrow type");
  else if (!mapping->assume_parallel && !kiln_has_attr(loop, KILN_PARALLEL))
    reason = kiln_why_sequential(&mapping->dependences, loop);
  bool is_parallel = !reason;
  if (reason && required)
    kiln_mapping_refuse(mapping, loop, reason);
  else
    free(reason);
  return is_parallel;
}

MlirOperation kiln_mapping_inner_loop(KilnMapping *mapping, MlirOperation loop) {
  MlirOperation inner = {nullptr};
  KILN_EACH_OP (op, kiln_body(loop))
    inner = kiln_op_is(op, "scf.for") ? op : inner;
  KILN_EACH_OP (op, kiln_body(loop))
    if (inner.ptr && op.ptr != inner.ptr &&
        (kiln_op_is(op, "scf.for|memref.alloca") || kiln_op_writes(op) ||
         kiln_ops_conflict(&mapping->dependences, op, inner)))
      return (MlirOperation){nullptr};
  return inner;
}

// Where the nest ends early, its last loop takes all the dimensions that are left.
MlirOperation kiln_mapping_spread_nest(KilnMapping *mapping, MlirOperation loop, KilnLevel level,
                                       bool required) {
  for (int dim = mapping->dims[level] - 1;; dim--) {
    MlirOperation inner = dim ? kiln_mapping_inner_loop(mapping, loop) : (MlirOperation){nullptr};
    if (!inner.ptr || !kiln_mapping_is_parallel(mapping, inner, required)) {
      KILN_APPEND(mapping->spreads, (KilnSpread){loop, level, 0, dim + 1});
      return loop;
    }
    KILN_APPEND(mapping->spreads, (KilnSpread){loop, level, dim, 1});
    loop = inner;
  }
}

// Threads can share neither a stack allocation nor the results of an op that only one of them runs.
static bool can_share_body(MlirOperation loop) {
  KILN_EACH_OP (op, kiln_body(loop))
    if (kiln_op_is(op, "memref.alloca") || (mlirOperationGetNumResults(op) && kiln_op_writes(op)))
      return false;
  return true;
}

static bool holds_parallel_loop(KilnMapping *mapping, MlirOperation loop) {
  if (!can_share_body(loop))
    return false;
  KILN_EACH_OP (op, kiln_body(loop))
    if (kiln_op_is(op, "scf.for") && kiln_op_writes(op) &&
        (kiln_mapping_is_parallel(mapping, op, false) || holds_parallel_loop(mapping, op)))
      return true;
  return false;
}

// Gives whether all the threads take part in `op`. Every value between the levels is the same for
// all of them, so they reach the same barriers.
static bool share_op(KilnMapping *mapping, MlirOperation op, bool required) {
  bool is_loop = kiln_op_is(op, "scf.for");
  if (is_loop && kiln_mapping_is_parallel(mapping, op, required)) {
    kiln_mapping_spread_nest(mapping, op, KILN_THREADS, required);
  } else if (is_loop && !required && holds_parallel_loop(mapping, op)) {
    kiln_mapping_share_body(mapping, op, false);
    KILN_APPEND(mapping->barriers, mlirBlockGetTerminator(kiln_body(op)));
  } else if (kiln_op_writes(op)) {
    KILN_APPEND(mapping->run_once, op);
    return false;
  }
  return true;
}

void kiln_mapping_share_body(KilnMapping *mapping, MlirOperation loop, bool required) {
  if (!can_share_body(loop)) {
    mapping->one_lane = loop;
    return;
  }
  KilnOpList since_barrier[2] = {}; // Ops of the first thread, and ops of all.
  KILN_EACH_OP (op, kiln_body(loop)) {
    bool by_all = share_op(mapping, op, required), waits = false;
    for (int kind = !by_all; kind < 2; kind++)
      KILN_EACH (earlier, since_barrier[kind])
        waits = waits || kiln_ops_conflict(&mapping->dependences, *earlier, op);
    if (waits) {
      KILN_APPEND(mapping->barriers, op);
      since_barrier[0].count = since_barrier[1].count = 0;
    }
    KILN_APPEND(since_barrier[by_all], op);
  }
  free(since_barrier[0].items);
  free(since_barrier[1].items);
}

void kiln_mapping_clear(KilnMapping *mapping) {
  mapping->spreads.count = mapping->band.count = 0;
  mapping->run_once.count = mapping->barriers.count = 0;
  mapping->one_lane.ptr = nullptr;
}
