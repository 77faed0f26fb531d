// Tiles for AVX2 with FMA and F16C.
#define VECTOR_BYTES 32
#define KERNELS_NAME kiln_avx2_kernels
#include "ukernel/simd/vector.h"
#include "ukernel/x86/arithmetics.h"

#include <immintrin.h>

enum { TILE_ROWS = 6, TILE_VECTORS = 2, GROUP_BYTES = 4, FLIPS_LHS = false, MASKS_LOADS = true };

KILN_INLINE __m256i lane_mask(int64_t bytes) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)bytes),
                            _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
}

PARTIAL_ACCESS Vector load_partial(const char *source, int64_t bytes) {
  if (bytes % KILN_LANE_BYTES)
    return load_through_memory(source, bytes);
  return (Vector)_mm256_maskload_epi32((const int *)source, lane_mask(bytes));
}

PARTIAL_ACCESS void store_partial(char *target, Vector vector, int64_t bytes) {
  _mm256_maskstore_epi32((int *)target, lane_mask(bytes), (__m256i)vector);
}

KILN_INLINE Vector widen_f16(HalfVector halves) {
  return (Vector)_mm256_cvtph_ps((__m128i)halves);
}

KILN_INLINE HalfVector narrow_f16(Vector floats) {
  return (HalfVector)_mm256_cvtps_ph((__m256)floats, _MM_FROUND_TO_NEAREST_INT);
}

KILN_INLINE Vector multiply_add(KilnArithmetic arithmetic, Vector sum, Vector lhs, Vector rhs) {
  if (arithmetic == KILN_F32_LANES)
    return (Vector)_mm256_fmadd_ps((__m256)lhs, (__m256)rhs, (__m256)sum);
  if (arithmetic == KILN_I16_PAIRS)
    return sum + (Vector)_mm256_madd_epi16((__m256i)lhs, (__m256i)rhs);
  return sum + lhs * rhs;
}

#include "ukernel/simd/all.h"
