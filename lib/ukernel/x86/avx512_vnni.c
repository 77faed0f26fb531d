// Integer tiles for AVX-512 VNNI.
#define KERNELS_NAME kiln_avx512_vnni_kernels
#define HAS_BYTE_QUADS
#include "ukernel/x86/avx512.h"

static const KilnArithmetic arithmetics[KILN_ELEMENT_COUNT] = {
    [KILN_I16] = KILN_I16_PAIRS, [KILN_I8] = KILN_I8_QUADS, [KILN_U8] = KILN_U8_QUADS};

KILN_INLINE Vector multiply_add(KilnArithmetic arithmetic, Vector sum, Vector lhs, Vector rhs) {
  if (arithmetic == KILN_I8_QUADS)
    return (Vector)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)lhs, (__m512i)rhs);
  if (arithmetic == KILN_U8_QUADS)
    return (Vector)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)rhs, (__m512i)lhs);
  // LLVM would split the intrinsic in two to shorten a latency that the tile already hides.
  __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(lhs), "v"(rhs));
  return sum;
}

KILN_INLINE void interleave_quads(const Vector rows[4], Vector out_lanes[4]) {
  // Unpacking works within 128-bit blocks, so each block first gets the bytes that it will need.
  const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  __m512i spread[4];
  KILN_UNROLL
  for (int i = 0; i < 4; i++)
    spread[i] = _mm512_permutexvar_epi32(order, (__m512i)rows[i]);
  __m512i low01 = _mm512_unpacklo_epi8(spread[0], spread[1]);
  __m512i low23 = _mm512_unpacklo_epi8(spread[2], spread[3]);
  __m512i high01 = _mm512_unpackhi_epi8(spread[0], spread[1]);
  __m512i high23 = _mm512_unpackhi_epi8(spread[2], spread[3]);
  out_lanes[0] = (Vector)_mm512_unpacklo_epi16(low01, low23);
  out_lanes[1] = (Vector)_mm512_unpackhi_epi16(low01, low23);
  out_lanes[2] = (Vector)_mm512_unpacklo_epi16(high01, high23);
  out_lanes[3] = (Vector)_mm512_unpackhi_epi16(high01, high23);
}

#include "ukernel/simd/all.h"
