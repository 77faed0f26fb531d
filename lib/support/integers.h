// Integer helpers for sizes, which are never negative.
#ifndef KILN_SUPPORT_INTEGERS_H
#define KILN_SUPPORT_INTEGERS_H

#include <stdint.h>

static inline int64_t kiln_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline int64_t kiln_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static inline int64_t kiln_ceil_div(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

static inline int64_t kiln_round_up(int64_t a, int64_t multiple) {
  return kiln_ceil_div(a, multiple) * multiple;
}

static inline bool kiln_is_power_of_two(int64_t a) {
  return a > 0 && (a & (a - 1)) == 0;
}

static inline int64_t kiln_next_power_of_two(int64_t a) {
  return a <= 1 ? 1 : (int64_t)1 << (64 - __builtin_clzll((uint64_t)a - 1));
}

// The largest power of two, up to `limit`, that divides `a`. Zero gives `limit`.
static inline int64_t kiln_alignment_of(int64_t a, int64_t limit) {
  return (int64_t)1 << __builtin_ctzll((uint64_t)(a | limit));
}

#endif
