// Conversions of dense rows: to the form that is multiplied, and from f32 sums to f16.
#ifndef KILN_UKERNEL_SIMD_CONVERT_H
#define KILN_UKERNEL_SIMD_CONVERT_H

#include "ukernel/simd/operands.h"

KILN_INLINE void convert_rows_of(KilnElement element, const char *source, int64_t source_stride,
                                 int64_t rows, int64_t count, char *target, int64_t target_stride) {
  const int64_t chunk = LANES * elements_per_lane(element);
  const int64_t chunk_bytes = chunk * stored_bytes(element);
  const int64_t whole = (uint64_t)count / chunk, rest = count - whole * chunk;
  // Hardware prefetching starts afresh with each row, which is too short to repay it.
  const int64_t ahead = 2 * source_stride;
  for (int64_t row = 0; whole && row < rows; row++)
    for (int64_t i = 0; i < whole; i++) {
      const char *next = source + row * source_stride + i * chunk_bytes;
      __builtin_prefetch(next + ahead);
      store(target + row * target_stride + i * VECTOR_BYTES, load_lhs(element, next, chunk));
    }
  for (int64_t row = 0; rest && row < rows; row++)
    store(target + row * target_stride + whole * VECTOR_BYTES,
          load_lhs(element, source + row * source_stride + whole * chunk_bytes, rest));
}

static void convert_rows(KilnElement element, const char *source, int64_t source_stride,
                         int64_t rows, int64_t count, char *target, int64_t target_stride) {
  switch (element) {
    ELEMENT_CASES(convert_rows_of, source, source_stride, rows, count, target, target_stride);
  }
}

// Reads and writes whole vectors.
static void narrow_to_f16(const char *source, int64_t count, char *target) {
  for (int64_t i = 0; i < count; i += LANES) {
    HalfVector halves = narrow_f16(load(source + i * sizeof(float)));
    memcpy(target + i * sizeof(uint16_t), &halves, sizeof halves);
  }
}

#endif
