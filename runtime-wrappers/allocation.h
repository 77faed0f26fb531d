// Device memory. Vulkan may allow only 4096 allocations, and each is slow to make, so small
// buffers share one.
#ifndef KILN_RUNTIME_ALLOCATION_H
#define KILN_RUNTIME_ALLOCATION_H

#include "kiln/runtime.h"
#include "vulkan_api.h"

typedef struct {
  VkDeviceMemory handle;
  uint32_t type;
  uint64_t used_bytes;
  int64_t users;
} KilnAllocation;

typedef struct {
  KilnAllocation *shared; // The one that small buffers are taken from now.
  int64_t count;
} KilnAllocator;

// Finds room, in mapped memory for a staging buffer and otherwise in the device's own. Fails with
// VK_ERROR_TOO_MANY_OBJECTS at the device's max_allocations.
VkResult kiln_allocation_acquire(KilnDevice *device, VkMemoryRequirements needs, bool for_staging,
                                 KilnAllocation **out_allocation, uint64_t *out_offset);

// The last user's release frees the memory, so the device must be idle.
void kiln_allocation_release(KilnDevice *device, KilnAllocation *allocation);

#endif
