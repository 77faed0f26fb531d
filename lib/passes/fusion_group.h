// Which neighbouring linalg ops on memrefs may run as one kernel.
#ifndef KILN_PASSES_FUSION_GROUP_H
#define KILN_PASSES_FUSION_GROUP_H

#include "ir/nest.h"

typedef struct {
  MlirOperation init, root, epilogue; // The first and the last may be null.
  bool passes_through_temporary;      // The root's output need never reach memory.
} KilnFusionGroup;

// Rewrites a copy into the root's output as a linalg op, if that lets it join.
KilnFusionGroup kiln_find_fusion_group(MlirOperation root);

#endif
