// The bf16 tile for AVX-512 BF16.
#define KERNELS_NAME kiln_avx512_bf16_kernels
#include "ukernel/x86/avx512.h"

static const KilnArithmetic arithmetics[KILN_ELEMENT_COUNT] = {[KILN_BF16] = KILN_BF16_PAIRS};

KILN_INLINE Vector multiply_add(KilnArithmetic, Vector sum, Vector lhs, Vector rhs) {
  return (Vector)_mm512_dpbf16_ps((__m512)sum, (__m512bh)lhs, (__m512bh)rhs);
}

#include "ukernel/simd/all.h"
