#include "allocation.h"

#include "device.h"
#include "support/integers.h"

enum { SHARED_BYTES = 2 << 20, LARGEST_SHARER = SHARED_BYTES / 16, LEAST_ALIGNMENT = 256 };

// Vulkan orders memory types so that the first one that fits is the fastest.
static int find_memory_type(const KilnDevice *device, uint32_t allowed,
                            VkMemoryPropertyFlags flags) {
  const VkPhysicalDeviceMemoryProperties *memory = &device->adapter.memory;
  for (uint32_t i = 0; i < memory->memoryTypeCount; i++)
    if (allowed >> i & 1 && (memory->memoryTypes[i].propertyFlags & flags) == flags)
      return (int)i;
  return -1;
}

// Every device has a coherent type for buffers, so mapped memory never needs flushing.
static int choose_memory_type(const KilnDevice *device, uint32_t allowed, bool for_staging) {
  VkMemoryPropertyFlags required =
      for_staging ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT : 0;
  VkMemoryPropertyFlags preferred =
      for_staging ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  int type = find_memory_type(device, allowed, required | preferred);
  return type < 0 ? find_memory_type(device, allowed, required) : type;
}

static VkResult allocate(KilnDevice *device, uint64_t size, uint32_t type, bool for_staging,
                         KilnAllocation **out_allocation) {
  // Drivers need not check either of these (VUIDs 01713 and 04101).
  const VkPhysicalDeviceMemoryProperties *memory = &device->adapter.memory;
  if (size > memory->memoryHeaps[memory->memoryTypes[type].heapIndex].size)
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  int64_t reserved = !device->stream.batches[0].staging + !device->stream.batches[1].staging;
  if (device->allocator.count + (for_staging ? 0 : reserved) >=
      device->adapter.info.max_allocations)
    return VK_ERROR_TOO_MANY_OBJECTS;
  VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, size, type};
  VkDeviceMemory handle;
  VkResult result = device->vk.AllocateMemory(device->handle, &info, nullptr, &handle);
  if (result < 0)
    return result;
  device->allocator.count++;
  *out_allocation = KILN_NEW(KilnAllocation, 1);
  **out_allocation = (KilnAllocation){handle, type};
  return VK_SUCCESS;
}

VkResult kiln_allocation_acquire(KilnDevice *device, VkMemoryRequirements needs, bool for_staging,
                                 KilnAllocation **out_allocation, uint64_t *out_offset) {
  int type = choose_memory_type(device, needs.memoryTypeBits, for_staging);
  if (type < 0)
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  bool shares = !for_staging && needs.size <= LARGEST_SHARER;
  KilnAllocation *allocation = shares ? device->allocator.shared : nullptr;
  int64_t alignment = kiln_max((int64_t)needs.alignment, LEAST_ALIGNMENT);
  *out_offset =
      allocation ? (uint64_t)kiln_round_up((int64_t)allocation->used_bytes, alignment) : 0;
  if (!allocation || allocation->type != (uint32_t)type ||
      *out_offset + needs.size > SHARED_BYTES) {
    VkResult result = allocate(device, shares ? SHARED_BYTES : needs.size, (uint32_t)type,
                               for_staging, &allocation);
    if (result < 0)
      return result;
    *out_offset = 0;
  }
  if (shares)
    device->allocator.shared = allocation;
  allocation->used_bytes = *out_offset + needs.size;
  allocation->users++;
  *out_allocation = allocation;
  return VK_SUCCESS;
}

void kiln_allocation_release(KilnDevice *device, KilnAllocation *allocation) {
  if (!allocation || --allocation->users)
    return;
  if (device->allocator.shared == allocation)
    device->allocator.shared = nullptr;
  device->vk.FreeMemory(device->handle, allocation->handle, nullptr);
  device->allocator.count--;
  free(allocation);
}
