// The flags that choose between Vulkan and the CPU.
#ifndef KILN_TOOLS_TARGET_H
#define KILN_TOOLS_TARGET_H

#include "kiln/ukernel.h"

typedef struct {
  const char *name, *cpu_features; // Null if not given.
  int64_t threads;
  bool is_cpu; // Set by kiln_target_settle.
} KilnTargetFlags;

// The rows of a tool's flag table that set them, all but `threads`.
#define KILN_TARGET_FLAGS(target)                                                                  \
  {"target", "NAME", "vulkan (the default) or cpu", .text = &(target).name}, {                     \
    "cpu_features", "NAME",                                                                        \
        "host, avx2_fma, avx512_base, avx512_vnni, ..., or empty for portable C",                  \
        .text = &(target).cpu_features                                                             \
  }

#define KILN_DEVICE_FLAG(selector)                                                                 \
  {"device", "INDEX|NAME|@FILE",                                                                   \
   "the device (the best by score), or a saved description to --emit for", .text = &(selector)}

// Checks the flags, and sets `name` if it wasn't given.
KilnStatus kiln_target_settle(KilnTargetFlags *flags);

// Creates the KilnCpu of --target=cpu. For Vulkan it gives null.
KilnStatus kiln_target_create_cpu(const KilnTargetFlags *flags, KilnCpu **out_cpu);

#endif
