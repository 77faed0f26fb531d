// Bounds on a kernel's integers, where they provably fit in 32 signed bits.
#ifndef KILN_IR_RANGES_H
#define KILN_IR_RANGES_H

#include "ir/ir.h"
#include "support/map.h"

typedef struct {
  int64_t least, most;
} KilnRange;

// Creates the map from values to their KilnRange. Clear it with `free`.
KilnMap kiln_find_ranges(MlirOperation kernel);

static inline bool kiln_is_within(const KilnMap *ranges, MlirValue value, int64_t least,
                                  int64_t most) {
  const KilnRange *range = kiln_map_get(ranges, value.ptr);
  return range && range->least >= least && range->most <= most;
}

#endif
