// The flags that choose between Vulkan and the CPU.
#ifndef KILN_TOOLS_TARGET_H
#define KILN_TOOLS_TARGET_H

#include "kiln/ukernel.h"

typedef struct {
  const char *name, *cpu_features; // NULL if not given.
  int64_t threads;
  bool is_cpu; // Set by kiln_target_settle.
} KilnTargetFlags;

// Checks the flags, and sets `name` if it wasn't given.
KilnStatus kiln_target_settle(KilnTargetFlags *flags);

// Creates the KilnCpu of --target=cpu. For Vulkan it gives NULL.
KilnStatus kiln_target_create_cpu(const KilnTargetFlags *flags, KilnCpu **out_cpu);

#endif
