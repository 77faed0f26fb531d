// Tiles for AVX-512 F, BW, DQ and VL.
#define KERNELS_NAME kiln_avx512_kernels
#include "ukernel/x86/avx512.h"
#include "ukernel/x86/arithmetics.h"

KILN_INLINE Vector multiply_add(KilnArithmetic arithmetic, Vector sum, Vector lhs, Vector rhs) {
  if (arithmetic == KILN_F32_LANES)
    return (Vector)_mm512_fmadd_ps((__m512)lhs, (__m512)rhs, (__m512)sum);
  if (arithmetic == KILN_I16_PAIRS)
    return sum + (Vector)_mm512_madd_epi16((__m512i)lhs, (__m512i)rhs);
  return sum + lhs * rhs;
}

#include "ukernel/simd/all.h"
