// What the Arm tiles share.
#ifndef KILN_UKERNEL_ARM_NEON_H
#define KILN_UKERNEL_ARM_NEON_H

#define VECTOR_BYTES 16
#include "ukernel/simd/vector.h"

#include <arm_neon.h>

enum { TILE_ROWS = 6, TILE_VECTORS = 4, FLIPS_LHS = false, MASKS_LOADS = false };

PARTIAL_ACCESS Vector load_partial(const char *source, int64_t bytes) {
  return load_through_memory(source, bytes);
}

PARTIAL_ACCESS void store_partial(char *target, Vector vector, int64_t bytes) {
  memcpy(target, &vector, bytes);
}

KILN_INLINE Vector widen_f16(HalfVector halves) {
  return (Vector)vcvt_f32_f16((float16x4_t)halves);
}

KILN_INLINE HalfVector narrow_f16(Vector floats) {
  return (HalfVector)vcvt_f16_f32((float32x4_t)floats);
}

#endif
