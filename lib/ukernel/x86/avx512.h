// What the AVX-512 tiles share.
#ifndef KILN_UKERNEL_X86_AVX512_H
#define KILN_UKERNEL_X86_AVX512_H

#define VECTOR_BYTES 64
#include "ukernel/simd/vector.h"

#include <immintrin.h>

enum { TILE_ROWS = 6, TILE_VECTORS = 4, GROUP_BYTES = 4, FLIPS_LHS = true, MASKS_LOADS = true };

PARTIAL_ACCESS Vector load_partial(const char *source, int64_t bytes) {
  return (Vector)_mm512_maskz_loadu_epi8(_bzhi_u64(~0ULL, bytes), source);
}

PARTIAL_ACCESS void store_partial(char *target, Vector vector, int64_t bytes) {
  // Even its masked lanes make a store straddle cache lines, so the narrowest one is the quickest.
  __mmask16 mask = _bzhi_u32(~0U, (uint64_t)bytes / KILN_LANE_BYTES);
  if (bytes <= 16)
    _mm_mask_storeu_epi32(target, (__mmask8)mask, _mm512_castsi512_si128((__m512i)vector));
  else if (bytes <= 32)
    _mm256_mask_storeu_epi32(target, (__mmask8)mask, _mm512_castsi512_si256((__m512i)vector));
  else
    _mm512_mask_storeu_epi32(target, mask, (__m512i)vector);
}

KILN_INLINE Vector widen_f16(HalfVector halves) {
  return (Vector)_mm512_cvtph_ps((__m256i)halves);
}

KILN_INLINE HalfVector narrow_f16(Vector floats) {
  return (HalfVector)_mm512_cvtps_ph((__m512)floats, _MM_FROUND_TO_NEAREST_INT);
}

#endif
