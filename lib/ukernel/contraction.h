// Any sum of products over strided memory, as calls of the matmul or of mmt4d.
#ifndef KILN_UKERNEL_CONTRACTION_H
#define KILN_UKERNEL_CONTRACTION_H

#include "kiln/ukernel.h"

enum { KILN_CONTRACTION_LOOPS = 16 };

typedef struct {
  int64_t extent;
  int64_t reduces;    // Nonzero if the result ignores this loop.
  int64_t strides[3]; // Of lhs, rhs and result, in elements.
} KilnCpuLoop;

// Every field is a 64-bit word, so that compiled code can fill it in. Only the first `loop_count`
// loops need exist.
typedef struct {
  int64_t type; // A KilnMatmulType. An f16 result is rounded once if only one loop reduces.
  int64_t accumulate;
  void *data[3];
  int64_t loop_count;
  KilnCpuLoop loops[KILN_CONTRACTION_LOOPS];
} KilnCpuContraction;

// Gives the blocks for the matmul, without data, that a contraction comes down to.
typedef struct {
  KilnCpuBlocks (*choose)(void *user, const KilnCpuMatmul *matmul);
  void *user;
} KilnBlockChooser;

// An operand may overlap the result, and is then read as it was before the call. With no `cpu`, it
// only asks the chooser.
KilnStatus kiln_cpu_contract(KilnCpu *cpu, const KilnCpuContraction *contraction,
                             KilnBlockChooser chooser);

#endif
