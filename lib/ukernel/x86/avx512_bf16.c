// The bf16 tile for AVX-512 BF16.
#define KERNELS_NAME kiln_avx512_bf16_kernels
#include "ukernel/x86/avx512.h"

static const KilnArithmetic arithmetics[KILN_ELEMENT_COUNT] = {[KILN_BF16] = KILN_BF16_PAIRS};

KILN_INLINE Vector multiply_add(KilnArithmetic, Vector sum, Vector lhs, Vector rhs) {
  // Given the intrinsic, GCC copies the sums at every step until the tile spills.
  __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(lhs), "v"(rhs));
  return sum;
}

#include "ukernel/simd/all.h"
