// One matrix product on one thread.
#ifndef KILN_UKERNEL_PRODUCT_H
#define KILN_UKERNEL_PRODUCT_H

#include "ukernel/cpu.h"

// Panels, as [block of K][panel]. Each is a row of excess and then its steps.
struct KilnPackedRhs {
  const KilnKernels *kernels;
  KilnElement element;
  int64_t k, n;
  int64_t depth; // Of a block of K.
  int64_t block_bytes;
  char *data;
};

typedef struct {
  const KilnTile *tile;
  const KilnScratch *scratch;
  int64_t m, n, k; // All positive.
  KilnView lhs, rhs, result;
  const KilnPackedRhs *packed; // If set, it replaces `rhs` from `packed_column` on.
  int64_t packed_column;
  bool accumulate;
  const KilnCpuBlocks *blocks; // Null unless the caller chose some.
} KilnProduct;

// The part of a product that makes `m` x `n` of the result. `column` begins a panel.
KILN_INLINE KilnProduct kiln_product_part(const KilnProduct *whole, int64_t row, int64_t column,
                                          int64_t m, int64_t n) {
  KilnProduct part = *whole;
  part.m = m;
  part.n = n;
  part.lhs = kiln_view_at(whole->lhs, row, 0);
  part.result = kiln_view_at(whole->result, row, column);
  if (whole->packed)
    part.packed_column += column;
  else
    part.rhs = kiln_view_at(whole->rhs, 0, column);
  return part;
}

// Multiplies into 32-bit sums that are dense along their rows.
void kiln_product_run(const KilnProduct *product);

// Multiplies into the tile's result type, with any strides.
void kiln_product_run_staged(const KilnProduct *product);

// The ways through a product, of which kiln_product_run picks one. None packs more than a cache
// block at a time.

// Many rows: a block of packed panels stays in L2 while the left operand passes by.
void kiln_multiply_blocked(const KilnProduct *product);

// The blocks of K in which kiln_multiply_blocked packs.
int64_t kiln_blocked_depth(const KilnTile *tile, int64_t k);

// Few rows, so that the cost is in fetching the right operand. Only if kiln_prefers_streaming.
void kiln_multiply_streamed(const KilnProduct *product);
bool kiln_prefers_streaming(const KilnProduct *product);

// Fewer columns than a vector has lanes.
void kiln_multiply_dots(const KilnProduct *product);

#endif
