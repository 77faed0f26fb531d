// Loads that bring elements into the form in which they are multiplied.
#ifndef KILN_UKERNEL_SIMD_OPERANDS_H
#define KILN_UKERNEL_SIMD_OPERANDS_H

#include "ukernel/simd/vector.h"

typedef int8_t I8PerLane __attribute__((vector_size(LANES)));
typedef uint8_t U8PerLane __attribute__((vector_size(LANES)));
typedef int16_t I16PerLane __attribute__((vector_size(2 * LANES)));
typedef int8_t I8PairPerLane __attribute__((vector_size(2 * LANES)));
typedef uint8_t U8PairPerLane __attribute__((vector_size(2 * LANES)));
typedef int16_t I16PairPerLane __attribute__((vector_size(VECTOR_BYTES)));

// Expands to the cases of a switch that call `function` with the element as a constant.
#define ELEMENT_CASE(element, function, ...)                                                       \
  case element:                                                                                    \
    if (arithmetics[element])                                                                      \
      function(element, __VA_ARGS__);                                                              \
    break
#define ELEMENT_CASES(...)                                                                         \
  ELEMENT_CASE(KILN_F32, __VA_ARGS__);                                                             \
  ELEMENT_CASE(KILN_F16, __VA_ARGS__);                                                             \
  ELEMENT_CASE(KILN_BF16, __VA_ARGS__);                                                            \
  ELEMENT_CASE(KILN_I8, __VA_ARGS__);                                                              \
  ELEMENT_CASE(KILN_U8, __VA_ARGS__);                                                              \
  ELEMENT_CASE(KILN_I16, __VA_ARGS__);                                                             \
  ELEMENT_CASE(KILN_I32, __VA_ARGS__);                                                             \
  default:                                                                                         \
    break

// kiln_element_bytes, in a form that folds to a constant.
KILN_INLINE int64_t stored_bytes(KilnElement element) {
  if (element == KILN_I8 || element == KILN_U8)
    return 1;
  return element == KILN_F32 || element == KILN_I32 ? 4 : 2;
}

KILN_INLINE int64_t elements_per_lane(KilnElement element) {
  return KILN_LANE_BYTES / kiln_arithmetic_bytes(arithmetics[element]);
}

// Fills `size` bytes of a register from the `available` ones, which may be fewer or negative.
KILN_INLINE void load_into(void *target, int64_t size, const char *source, int64_t available) {
  if (available >= size) {
    memcpy(target, source, size);
  } else {
    Vector partial = load_partial(source, kiln_max(available, 0));
    memcpy(target, &partial, size);
  }
}

// Loads up to `count` elements, one to a lane. Integers are extended, and bf16 bits are not moved.
KILN_INLINE Vector load_one_per_lane(KilnElement element, const char *source, int64_t count) {
  if (stored_bytes(element) == 1) {
    U8PerLane bytes;
    load_into(&bytes, sizeof bytes, source, count);
    return element == KILN_I8 ? __builtin_convertvector((I8PerLane)bytes, Vector)
                              : __builtin_convertvector(bytes, Vector);
  }
  HalfVector halves;
  load_into(&halves, sizeof halves, source, 2 * count);
  if (element == KILN_F16)
    return widen_f16(halves);
  return element == KILN_I16 ? __builtin_convertvector((I16PerLane)halves, Vector)
                             : __builtin_convertvector(halves, Vector);
}

KILN_INLINE Vector widen_pairs(KilnElement element, U8PairPerLane bytes) {
  return (Vector)(element == KILN_I8 ? __builtin_convertvector((I8PairPerLane)bytes, I16PairPerLane)
                                     : __builtin_convertvector(bytes, I16PairPerLane));
}

// Loads up to `count` consecutive elements in the form of their arithmetic.
KILN_INLINE Vector load_operand(KilnElement element, const char *source, int64_t count) {
  if (stored_bytes(element) == kiln_arithmetic_bytes(arithmetics[element])) {
    Vector vector;
    load_into(&vector, sizeof vector, source, count * stored_bytes(element));
    return vector;
  }
  if (elements_per_lane(element) == 1)
    return load_one_per_lane(element, source, count) << (element == KILN_BF16 ? 16 : 0);
  U8PairPerLane bytes;
  load_into(&bytes, sizeof bytes, source, count);
  return widen_pairs(element, bytes);
}

KILN_INLINE bool is_flipped(KilnArithmetic arithmetic) {
  return FLIPS_LHS && kiln_arithmetic_bytes(arithmetic) == 1;
}

// What a vector of left-hand zeros becomes, and so the bits to flip.
KILN_INLINE Vector lhs_zeros(KilnArithmetic arithmetic) {
  return (Vector){} + (is_flipped(arithmetic) ? 0x80808080U : 0U);
}

KILN_INLINE Vector load_lhs(KilnElement element, const char *source, int64_t count) {
  return load_operand(element, source, count) ^ lhs_zeros(arithmetics[element]);
}

#endif
