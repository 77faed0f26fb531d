// The feature sets that have tiles, and the caches of this machine.
#ifndef KILN_UKERNEL_MACHINE_H
#define KILN_UKERNEL_MACHINE_H

#include "ukernel/kernels.h"

typedef struct {
  const char *name;
  const KilnKernels *kernels;
  bool (*is_present)(void); // Given that the set before it is.
} KilnFeatureSet;

// Finds the set called `name`, or the best one for "host". Fails if this machine lacks it.
KilnStatus kiln_feature_set_find(const char *name, const KilnFeatureSet **out_set);

// The best set, of `limit` and those that it includes, that has a tile for `element`.
const KilnFeatureSet *kiln_feature_set_for(const KilnFeatureSet *limit, KilnElement element);

// The size of one core's data cache at level 1 or 2.
int64_t kiln_cache_bytes(int level);

#endif
