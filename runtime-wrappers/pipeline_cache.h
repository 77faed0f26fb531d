// The driver's compiled code, kept on disk. The cache only saves time, so nothing here can fail.
#ifndef KILN_RUNTIME_PIPELINE_CACHE_H
#define KILN_RUNTIME_PIPELINE_CACHE_H

#include "spirv_module.h"
#include "vulkan_api.h"

typedef struct {
  VkPipelineCache handle;
  char *path;
  uint64_t key;
  bool was_stored;
} KilnPipelineCache;

KilnPipelineCache kiln_pipeline_cache_open(KilnDevice *device, const KilnSpirvModule *spirv);

// Stores what the driver added, and destroys the cache.
void kiln_pipeline_cache_close(KilnDevice *device, KilnPipelineCache *cache);

#endif
