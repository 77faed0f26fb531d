// The inside of a KilnCpu: a tile for each type, and scratch memory for each thread.
#ifndef KILN_UKERNEL_CPU_H
#define KILN_UKERNEL_CPU_H

#include "kiln/ukernel.h"
#include "ukernel/kernels.h"

// One type's kernels, with their cache blocks.
typedef struct {
  const char *name;
  const KilnKernels *kernels;
  KilnElement element;
  KilnArithmetic arithmetic;
  int64_t element_bytes, result_bytes;
  int64_t multiplied_bytes; // Of an element in the form of its arithmetic.
  int64_t m0, n0, k0;
  int k0_shift;
  int64_t step_bytes; // Of one step of a whole panel.
  bool widens, flips_lhs;
  int64_t l1_bytes, l2_bytes;
  int64_t block_depth; // The most of K to take at a time.
} KilnTile;

enum { KILN_SCRATCH_BUFFERS = 6 };

// Each buffer holds `l2_bytes`.
typedef union {
  struct {
    char *panels;
    char *lhs;
    char *gathered_lhs, *gathered_rhs; // Dense copies of operands that are not.
    char *sums, *narrow_sums;          // A block of a result that tiles cannot write directly.
  };
  char *buffers[KILN_SCRATCH_BUFFERS];
} KilnScratch;

struct KilnCpu {
  KilnTile tiles[KILN_MATMUL_TYPE_COUNT];
  int threads;
  struct pthreadpool *pool; // Started when first needed.
  double pool_rests_until;
  KilnScratch scratch[];
};

KILN_INLINE int64_t kiln_tile_steps(const KilnTile *tile, int64_t depth) {
  return (depth + tile->k0 - 1) >> tile->k0_shift;
}

// Rounds up to a power of two without dividing.
KILN_INLINE int64_t kiln_align(int64_t size, int64_t alignment) {
  return (size + alignment - 1) & -alignment;
}

// The block size, a multiple of `unit`, that cuts `size` into the fewest and evenest blocks of at
// most `limit` or one unit.
int64_t kiln_even_block(int64_t size, int64_t limit, int64_t unit);

KILN_INLINE KilnStatus kiln_check_type(KilnMatmulType type) {
  return (unsigned)type < KILN_MATMUL_TYPE_COUNT ? KILN_OK
                                                 : kiln_error("%d is not a matmul type", (int)type);
}

KILN_INLINE KilnView kiln_view_of(const KilnMatrix *matrix, int64_t element_bytes) {
  return (KilnView){matrix->data, matrix->row_stride * element_bytes,
                    matrix->column_stride * element_bytes};
}

// How many threads repay their waking for `products` of this shape.
int kiln_cpu_useful_threads(const KilnCpu *cpu, const KilnTile *tile, int64_t products, int64_t m,
                            int64_t n, int64_t k);

// Calls `task` once for each part, in parallel. Part i owns scratch i.
void kiln_cpu_run(KilnCpu *cpu, int parts, void (*task)(void *job, size_t part), void *job);

// Where share `part` of `size` begins, when it is cut in `parts` at multiples of `unit`.
int64_t kiln_share_begin(int64_t size, int64_t unit, int64_t part, int64_t parts);

#endif
