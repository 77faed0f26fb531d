// The implementations that kiln-bench-cpu times. They all get the same row-major matrices.
#ifndef KILN_BENCH_CONTENDER_H
#define KILN_BENCH_CONTENDER_H

#include "kiln/ukernel.h"

typedef struct {
  const char *name;
  // Does what a user would do once for a shape. Leaves `*out_state` null to sit the problem out.
  KilnStatus (*create)(const KilnCpuMatmul *problem, void **out_state);
  KilnStatus (*run)(const KilnCpuMatmul *problem, void *state);
  void (*destroy)(void *state); // Optional.
} Contender;

extern const Contender kiln_contender, kiln_two_threads_contender, kiln_chain_contender;
// The build leaves out the peers that it does not find.
extern const Contender onednn_matmul_contender __attribute__((weak));
extern const Contender onednn_gemm_contender __attribute__((weak));
extern const Contender openblas_contender __attribute__((weak));

static inline void *matrix_in_batch(const KilnMatrix *matrix, int64_t index, int64_t bytes) {
  return (char *)matrix->data + index * matrix->batch_stride * bytes;
}

#endif
