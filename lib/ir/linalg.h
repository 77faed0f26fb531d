// Structured linalg ops, named or generic, on tensors or memrefs.
#ifndef KILN_IR_LINALG_H
#define KILN_IR_LINALG_H

#include "ir/builder.h"

#include <mlir-c/AffineMap.h>

enum { KILN_MAX_LOOPS = 16, KILN_MAX_OPERANDS = 64 };

bool kiln_is_structured(MlirOperation op);

// Creates the list of structured ops below `root`, in program order.
KilnOpList kiln_collect_structured(MlirOperation root);

int kiln_linalg_input_count(MlirOperation op);
int kiln_linalg_loop_count(MlirOperation op);
MlirAffineMap kiln_linalg_map(MlirOperation op, int operand);

static inline MlirValue kiln_linalg_output(MlirOperation op) {
  return kiln_operand(op, kiln_linalg_input_count(op));
}

bool kiln_linalg_uses_loop(MlirOperation op, int operand, int loop);

// Whether some output ignores the loop, so that its iterations all update the same elements.
bool kiln_linalg_reduces(MlirOperation op, int loop);
bool kiln_linalg_is_parallel(MlirOperation op);

// Whether each of the operand's dimensions is a loop of its own, or has one element, at index 0.
bool kiln_linalg_covers(MlirOperation op, int operand);

// Whether the body looks at the operand's elements.
bool kiln_linalg_reads(MlirOperation op, int operand);

// What the body does with memory other than through the op's operands. Printing counts as writing.
typedef enum { KILN_BODY_PURE, KILN_BODY_READS, KILN_BODY_WRITES } KilnBodyEffect;
KilnBodyEffect kiln_linalg_effect(MlirOperation op);

// The loop that a map's result is, or -1 if it is anything else.
int kiln_map_loop(MlirAffineMap map, int result);

// A constant plus a multiple of each loop's index.
typedef struct {
  int64_t constant;
  int64_t coefficients[KILN_MAX_LOOPS];
} KilnLinearIndex;

// False if the map's result is not of that form. The map has at most KILN_MAX_LOOPS loops.
bool kiln_map_linear(MlirAffineMap map, int result, KilnLinearIndex *out_index);

// A dimension whose size is the loop's extent. False if the op has none.
bool kiln_linalg_extent_source(MlirOperation op, int loop, int *out_operand, int *out_dim);

// Whether the body adds the product of its two inputs, at most widened, to its one output.
bool kiln_linalg_is_product_sum(MlirOperation op, bool out_unsigned[2]);

// The associative op that folds a value into an output, or null if the body does anything else.
MlirOperation kiln_linalg_combiner(MlirOperation op, int output);

// The value that leaves others unchanged under the op that `combiner` names.
MlirValue kiln_build_identity(KilnBuilder *b, const char *combiner, MlirType type);

MlirValue kiln_build_loop_index(KilnBuilder *b, int64_t loop);

// Builds a linalg.generic whose region is still empty.
MlirOperation kiln_build_generic(KilnBuilder *b, KilnValues operands, int input_count,
                                 const MlirAffineMap *maps);

// Builds a generic that copies between two memrefs of one shape.
MlirOperation kiln_build_copy(KilnBuilder *b, MlirValue source, MlirValue target);

// Builds a copy of `op` on other operands. Outputs that are tensors become results.
MlirOperation kiln_linalg_rebuild(KilnBuilder *b, MlirOperation op, const MlirValue *operands);

// Replaces a named op by the same linalg.generic.
MlirOperation kiln_linalg_generalize(MlirOperation op);

// Replaces a parallel op that updates its outputs by one that takes the old values as inputs.
MlirOperation kiln_linalg_read_through_inputs(MlirOperation op);

#endif
