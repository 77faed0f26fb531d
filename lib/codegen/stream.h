// Kernels that stream their operands straight from memory: any linalg op, and the contractions
// that are bound by bandwidth.
#ifndef KILN_CODEGEN_STREAM_H
#define KILN_CODEGEN_STREAM_H

#include "codegen/box.h"
#include "kiln/config.h"

typedef struct {
  KilnBox box;                     // The sizes of a thread's box, which divide the extents.
  int64_t threads[KILN_MAX_LOOPS]; // Along parallel loops, in a tile; 0 is 1.
  int64_t tiles;                   // To a workgroup.
  int64_t reducers;                // Threads that share a box's reduction.
  int64_t unroll;                  // Boxes that each of them loads at once.
  int64_t splits;                  // Workgroups that share it.
  const KilnOperand *leader;       // Neighbouring threads are neighbours in this operand.
} KilnMapping;

const KilnOperand *kiln_largest_input(const KilnNest *nest);

// The threads of a workgroup: a power of two.
int64_t kiln_stream_threads(const KilnDeviceInfo *device);

// The adjacent elements that a thread of an elementwise op would best take.
int64_t kiln_elementwise_run(const KilnNest *nest);

// `written` and `read` are the contiguous loops of the result and of an input.
static inline bool kiln_is_transposition(const KilnOperand *result, int written, int read) {
  return written >= 0 && read >= 0 && read != written && result->strides[read];
}

KilnMapping kiln_mapping_choose(const KilnNest *nest, const KilnDeviceInfo *device);
KilnMapping kiln_mapping_from_config(const KilnNest *nest, const KilnConfig *config);

void kiln_emit_stream(KilnEmitter *e, const KilnMapping *mapping);

// Emits a large elementwise op, unless its sizes and offsets suit boxes.
bool kiln_emit_points(KilnEmitter *e);

// Emits a reduction with several outputs, or an argmax, unless it must run in order.
bool kiln_emit_joint_reduction(KilnEmitter *e);

// Allocates room for so many accumulators to each result.
KilnOperand kiln_build_scratch(const KilnEmitter *e, int64_t copies);

// Allocates the partial sums of a split reduction. The launch in between sets `e->split`.
void kiln_begin_split(KilnEmitter *e, int64_t splits);

// Launches the kernel that sums them, in a fixed order, and finishes the nest.
void kiln_end_split(KilnEmitter *e, int64_t splits);

#endif
