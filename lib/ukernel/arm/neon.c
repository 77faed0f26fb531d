// Tiles for the Advanced SIMD that every 64-bit Arm has.
#define KERNELS_NAME kiln_neon_kernels
#include "ukernel/arm/neon.h"
#include "ukernel/portable/arithmetics.h"

enum { GROUP_BYTES = 4 };

KILN_INLINE Vector multiply_add(KilnArithmetic arithmetic, Vector sum, Vector lhs, Vector rhs) {
  if (arithmetic == KILN_F32_LANES)
    return (Vector)vfmaq_f32((float32x4_t)sum, (float32x4_t)lhs, (float32x4_t)rhs);
  return (Vector)vmlaq_u32((uint32x4_t)sum, (uint32x4_t)lhs, (uint32x4_t)rhs);
}

#include "ukernel/simd/all.h"
