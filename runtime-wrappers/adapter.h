// A physical device: what it offers, and opening it with those features on.
#ifndef KILN_RUNTIME_ADAPTER_H
#define KILN_RUNTIME_ADAPTER_H

#include "kiln/device_info.h"
#include "vulkan_api.h"

typedef struct {
  VkPhysicalDevice handle;
  KilnDeviceInfo info;
  uint32_t queue_family;
  uint32_t timestamp_bits;
  double timestamp_seconds;
  uint32_t max_sets;
  bool subgroups_vary; // The driver may choose among sizes, unless a pipeline sets one.
  VkPhysicalDeviceMemoryProperties memory;
} KilnAdapter;

// Creates the list of the instance's devices that have Vulkan 1.1 and compute, to be freed.
KilnStatus kiln_adapter_list(const KilnVulkan *vulkan, KilnAdapter **out_adapters, int *out_count);

// Reads the description of an absent device.
KilnStatus kiln_adapter_read(const char *path, KilnAdapter *out_adapter);

KilnStatus kiln_adapter_open(const KilnVulkan *vulkan, const KilnAdapter *adapter,
                             VkDevice *out_device);

#endif
