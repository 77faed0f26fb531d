// A dispatch function as one loop nest over strided memory: an optional elementwise op that sets
// the result's first values, the root op, and an optional elementwise op on the finished values.
// It reads the same from the function's memref, tensor and tiled forms.
#ifndef KILN_IR_NEST_H
#define KILN_IR_NEST_H

#include "ir/linalg.h"
#include "ir/memref.h"

// Marks a function that holds one nest, with static types.
#define KILN_DISPATCH "kiln.dispatch"

typedef struct {
  MlirValue source; // An argument or a scalar. Null for the values that pass between the ops.
  MlirType element;
  bool is_read;
  // The element at loop indices i is number `offset` + i . `strides` of the `span` that start at
  // `first` in the argument's allocation. Loops are the root's.
  int64_t first, span, offset;
  int64_t strides[KILN_MAX_LOOPS];
  MlirAffineMap map;    // Set instead of `strides` if the map isn't linear.
  MlirValue *registers; // If set, a thread's elements are here and not in memory.
} KilnOperand;

typedef struct {
  MlirOperation op;
  int input_count, operand_count;
  KilnOperand operands[KILN_MAX_OPERANDS];
  int root_loop[KILN_MAX_LOOPS]; // For each of the op's own loops; -1 for one of extent 1 that the
                                 // root lacks.
} KilnStep;

typedef struct {
  MlirOperation function;
  int loop_count;
  int64_t extents[KILN_MAX_LOOPS];
  bool reduces[KILN_MAX_LOOPS];
  KilnStep init, root, epilogue;
  const char *combiner; // Set if the root's iterations may be summed in any order.
  bool is_product, is_unsigned[2];
  MlirType accumulator;
  bool has_no_start; // The result is the totals alone.
} KilnNest;

// Whether a reduction's iterations may be regrouped, and so other ops fused into it.
bool kiln_is_reorderable_reduction(MlirOperation op);

// Narrow floats are reduced in f32.
MlirType kiln_accumulator_for(MlirType type);

// Creates the nest, for the caller to free.
KilnStatus kiln_nest_read(MlirOperation function, KilnNest **out_nest);

// Folds each loop that merely continues another into it, leaving it an extent of 1.
void kiln_nest_merge_loops(KilnNest *nest);

// The operand that receives the finished values.
static inline const KilnOperand *kiln_nest_result(const KilnNest *nest) {
  const KilnStep *last = nest->epilogue.op.ptr ? &nest->epilogue : &nest->root;
  return &last->operands[last->input_count];
}

// The loop along which an operand's elements are adjacent, or -1.
int kiln_contiguous_loop(const KilnNest *nest, const KilnOperand *operand);

// Loops that act as one, outermost first.
typedef struct {
  int count;
  int loops[KILN_MAX_LOOPS];
  int64_t extent;
} KilnGroup;

// The chosen loops whose extent isn't 1, in order of falling stride in `operand`.
KilnGroup kiln_group_loops(const KilnNest *nest, const bool *chosen, const KilnOperand *operand);
KilnGroup kiln_parallel_loops(const KilnNest *nest, const KilnOperand *operand);

static inline int kiln_group_innermost(const KilnGroup *group) {
  return group->count ? group->loops[group->count - 1] : -1;
}

#endif
