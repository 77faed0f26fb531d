// Tiles for any CPU, in the compiler's generic vectors.
#define VECTOR_BYTES 16
#define KERNELS_NAME kiln_portable_kernels
#include "ukernel/portable/arithmetics.h"
#include "ukernel/simd/vector.h"

enum { TILE_ROWS = 6, TILE_VECTORS = 2, GROUP_BYTES = 4, FLIPS_LHS = false, MASKS_LOADS = false };

typedef _Float16 F16PerLane __attribute__((vector_size(sizeof(HalfVector))));

PARTIAL_ACCESS Vector load_partial(const char *source, int64_t bytes) {
  return load_through_memory(source, bytes);
}

PARTIAL_ACCESS void store_partial(char *target, Vector vector, int64_t bytes) {
  memcpy(target, &vector, bytes);
}

// A cast would call the compiler's library for each element. Scaling by 2^112 moves the exponent
// to f32's bias and normalizes subnormals.
KILN_INLINE Vector widen_f16(HalfVector halves) {
  Vector bits = __builtin_convertvector(halves, Vector), magnitude = bits & 0x7fff;
  Vector scaled = (Vector)((FloatVector)(magnitude << 13) * 0x1p112F);
  Vector not_finite = (Vector)(magnitude >= 0x7c00) & 0x7f800000;
  return scaled | not_finite | (bits & 0x8000) << 16;
}

KILN_INLINE HalfVector narrow_f16(Vector floats) {
  return (HalfVector) __builtin_convertvector((FloatVector)floats, F16PerLane);
}

KILN_INLINE Vector multiply_add(KilnArithmetic arithmetic, Vector sum, Vector lhs, Vector rhs) {
  if (arithmetic == KILN_F32_LANES)
    return (Vector)((FloatVector)sum + (FloatVector)lhs * (FloatVector)rhs);
  return sum + lhs * rhs;
}

#include "ukernel/simd/all.h"
