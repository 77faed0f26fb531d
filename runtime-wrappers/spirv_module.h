// What the runtime reads from a SPIR-V module.
#ifndef KILN_RUNTIME_SPIRV_MODULE_H
#define KILN_RUNTIME_SPIRV_MODULE_H

#include "kiln/runtime.h"
#include "support/memory.h"

typedef struct {
  KilnSlot slot;
  uint64_t fixed_bytes; // The size of the array that it holds, or 0 if that isn't fixed.
} KilnSpirvResource;

typedef struct {
  uint32_t *words;
  size_t word_count;
  int64_t stated_block[3];
  uint32_t *local_size; // The three literals among `words` that state it, or null if constants do.
  uint64_t push_bytes;
  bool uses_matrices;
  KILN_LIST(KilnSpirvResource) resources; // Those that the entry point uses.
} KilnSpirvModule;

// Copies and validates a module, and checks that the device has what it needs.
KilnStatus kiln_spirv_module_create(const void *spirv, size_t bytes, const char *entry_point,
                                    const KilnDeviceInfo *device, KilnSpirvModule *out_module);
void kiln_spirv_module_destroy(KilnSpirvModule *module);

// Checks a workgroup size against the device, and writes it into the words.
KilnStatus kiln_spirv_module_set_block(KilnSpirvModule *module, const KilnDeviceInfo *device,
                                       const int64_t block[3]);

#endif
