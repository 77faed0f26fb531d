// Byte dot products, which the i8mm tiles also use for narrow results.
#ifndef KILN_UKERNEL_ARM_DOTPROD_H
#define KILN_UKERNEL_ARM_DOTPROD_H

#define HAS_BYTE_QUADS
#include "ukernel/arm/neon.h"

static const KilnArithmetic arithmetics[KILN_ELEMENT_COUNT] = {[KILN_I8] = KILN_I8_QUADS,
                                                               [KILN_U8] = KILN_U8_QUADS};

KILN_INLINE Vector multiply_add(KilnArithmetic arithmetic, Vector sum, Vector lhs, Vector rhs) {
  if (arithmetic == KILN_I8_QUADS)
    return (Vector)vdotq_s32((int32x4_t)sum, (int8x16_t)lhs, (int8x16_t)rhs);
  return (Vector)vdotq_u32((uint32x4_t)sum, (uint8x16_t)lhs, (uint8x16_t)rhs);
}

KILN_INLINE void interleave_quads(const Vector rows[4], Vector out_lanes[4]) {
  uint8x16x2_t upper = vzipq_u8((uint8x16_t)rows[0], (uint8x16_t)rows[1]);
  uint8x16x2_t lower = vzipq_u8((uint8x16_t)rows[2], (uint8x16_t)rows[3]);
  KILN_UNROLL
  for (int half = 0; half < 2; half++) {
    uint16x8x2_t quads = vzipq_u16((uint16x8_t)upper.val[half], (uint16x8_t)lower.val[half]);
    out_lanes[2 * half] = (Vector)quads.val[0];
    out_lanes[2 * half + 1] = (Vector)quads.val[1];
  }
}

#endif
