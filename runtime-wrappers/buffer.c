#include "device.h"

#include "support/arguments.h"
#include "support/integers.h"

#include <inttypes.h>

enum { SMALLEST_BUFFER = 256, POOL_ALLOWANCE = 64 << 20 };

// Vulkan orders memory types so that the first one that fits is the fastest.
static int find_memory_type(const KilnDevice *device, uint32_t allowed,
                            VkMemoryPropertyFlags flags) {
  const VkPhysicalDeviceMemoryProperties *memory = &device->adapter.memory;
  for (uint32_t i = 0; i < memory->memoryTypeCount; i++)
    if (allowed >> i & 1 && (memory->memoryTypes[i].propertyFlags & flags) == flags)
      return (int)i;
  return -1;
}

static VkResult back_with_memory(KilnBuffer *buffer, VkMemoryPropertyFlags required,
                                 VkMemoryPropertyFlags preferred) {
  KilnDevice *device = buffer->device;
  VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = buffer->capacity,
                             .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkResult result = device->vk.CreateBuffer(device->handle, &info, NULL, &buffer->handle);
  if (result < 0)
    return result;
  VkMemoryRequirements needs;
  device->vk.GetBufferMemoryRequirements(device->handle, buffer->handle, &needs);
  int type = find_memory_type(device, needs.memoryTypeBits, required | preferred);
  if (type < 0)
    type = find_memory_type(device, needs.memoryTypeBits, required);
  // Drivers need not check this themselves (VUID 01713).
  const VkPhysicalDeviceMemoryProperties *memory = &device->adapter.memory;
  if (type < 0 || needs.size > memory->memoryHeaps[memory->memoryTypes[type].heapIndex].size)
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size,
                                     (uint32_t)type};
  result = device->vk.AllocateMemory(device->handle, &allocation, NULL, &buffer->memory);
  if (result >= 0)
    result = device->vk.BindBufferMemory(device->handle, buffer->handle, buffer->memory, 0);
  if (result >= 0 && required & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT)
    result = device->vk.MapMemory(device->handle, buffer->memory, 0, VK_WHOLE_SIZE, 0,
                                  (void **)&buffer->mapped);
  return result;
}

static KilnStatus allocate(KilnDevice *device, size_t capacity, VkMemoryPropertyFlags required,
                           VkMemoryPropertyFlags preferred, KilnBuffer **out_buffer) {
  KilnBuffer *buffer = KILN_NEW(KilnBuffer, 1);
  device->pool.buffer_count++;
  *buffer = (KilnBuffer){device, .capacity = capacity};
  char *action = kiln_format("allocate a buffer of %zu bytes", capacity);
  KilnStatus status = kiln_vulkan_check(back_with_memory(buffer, required, preferred), action);
  free(action);
  if (status)
    kiln_buffer_release(buffer);
  else
    *out_buffer = buffer;
  return status;
}

KilnStatus kiln_buffer_create_staging(KilnDevice *device, size_t size, KilnBuffer **out_buffer) {
  return allocate(device, size,
                  VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                  VK_MEMORY_PROPERTY_HOST_CACHED_BIT, out_buffer);
}

void kiln_buffer_release(KilnBuffer *buffer) {
  if (!buffer)
    return;
  buffer->device->vk.DestroyBuffer(buffer->device->handle, buffer->handle, NULL);
  buffer->device->vk.FreeMemory(buffer->device->handle, buffer->memory, NULL);
  buffer->device->pool.buffer_count--;
  free(buffer);
}

void kiln_buffer_pool_clear(KilnDevice *device) {
  for (int size_class = 0; size_class < KILN_SIZE_CLASSES; size_class++) {
    KilnBuffer **list = &device->pool.free_lists[size_class];
    while (*list) {
      KilnBuffer *buffer = *list;
      *list = buffer->next_free;
      kiln_buffer_release(buffer);
    }
  }
  device->pool.free_bytes = 0;
}

// Eight classes to each power of two waste at most an eighth of a buffer.
static int classify(size_t size, size_t *out_capacity) {
  size = size < SMALLEST_BUFFER ? SMALLEST_BUFFER : size;
  int shift = 63 - __builtin_clzll(size - 1) - 3;
  size_t steps = ((size - 1) >> shift) + 1;
  *out_capacity = steps << shift;
  return shift * 8 + (int)steps - 9;
}

static KilnStatus allocate_on_device(KilnDevice *device, size_t capacity, KilnBuffer **out_buffer) {
  const KilnDeviceInfo *info = &device->adapter.info;
  int64_t unmade_staging = !device->stream.batches[0].staging + !device->stream.batches[1].staging;
  if (device->pool.buffer_count + unmade_staging >= info->max_allocations)
    return kiln_error("too many buffers are in use; '%s' allows %" PRId64 " allocations at once",
                      info->name, info->max_allocations);
  return allocate(device, capacity, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, out_buffer);
}

static KilnStatus allocate_pooled(KilnDevice *device, size_t capacity, KilnBuffer **out_buffer) {
  KilnBufferPool *pool = &device->pool;
  if (pool->free_bytes <= pool->peak_live_bytes + POOL_ALLOWANCE) {
    KilnStatus status = allocate_on_device(device, capacity, out_buffer);
    if (!status || !pool->free_bytes)
      return status;
    kiln_status_destroy(status);
  }
  KILN_TRY(kiln_device_wait(device));
  kiln_buffer_pool_clear(device);
  return allocate_on_device(device, capacity, out_buffer);
}

void kiln_device_poison_new_buffers(KilnDevice *device, bool on) {
  device->poisons_new_buffers = on;
}

static KilnStatus poison(KilnBuffer *buffer) {
  KilnBatch *batch;
  KILN_TRY(kiln_stream_prepare(buffer->device, &(KilnCommand){&(KilnBinding){buffer}, 1}, &batch));
  buffer->device->vk.CmdFillBuffer(batch->commands, buffer->handle, 0, VK_WHOLE_SIZE, UINT32_MAX);
  return KILN_OK;
}

KilnStatus kiln_buffer_create(KilnDevice *device, size_t size, KilnBuffer **out_buffer) {
  KILN_REFUSE_NULL(device);
  KILN_REFUSE_NULL(out_buffer);
  size_t largest = (size_t)device->adapter.info.max_allocation_bytes;
  if (size > largest)
    return kiln_error("a buffer of %zu bytes is past the %zu that '%s' can allocate", size, largest,
                      device->adapter.info.name);
  KilnBufferPool *pool = &device->pool;
  size_t capacity;
  int size_class = classify(size, &capacity);
  KilnBuffer *buffer = pool->free_lists[size_class];
  if (buffer) {
    pool->free_lists[size_class] = buffer->next_free;
    pool->free_bytes -= buffer->capacity;
  } else {
    KILN_TRY(allocate_pooled(device, capacity < largest ? capacity : largest, &buffer));
    buffer->size_class = size_class;
  }
  pool->growth += (int64_t)(buffer->requested = size);
  device->stream.times.scratch_bytes = kiln_max(device->stream.times.scratch_bytes, pool->growth);
  pool->live_bytes += buffer->capacity;
  if (pool->live_bytes > pool->peak_live_bytes)
    pool->peak_live_bytes = pool->live_bytes;
  KilnStatus status = device->poisons_new_buffers ? poison(buffer) : KILN_OK;
  if (status)
    kiln_buffer_destroy(buffer);
  else
    *out_buffer = buffer;
  return status;
}

void kiln_buffer_destroy(KilnBuffer *buffer) {
  if (!buffer)
    return;
  KilnBufferPool *pool = &buffer->device->pool;
  buffer->next_free = pool->free_lists[buffer->size_class];
  pool->free_lists[buffer->size_class] = buffer;
  pool->growth -= (int64_t)buffer->requested;
  pool->live_bytes -= buffer->capacity;
  pool->free_bytes += buffer->capacity;
}

KilnStatus kiln_buffer_check_range(const KilnBuffer *buffer, size_t offset, size_t size) {
  // A binding covers whole words.
  size_t end = (size_t)kiln_round_up((int64_t)buffer->requested, 4);
  if (offset <= end && size <= end - offset)
    return KILN_OK;
  return kiln_error("%zu bytes at offset %zu lie outside a buffer of %zu bytes", size, offset,
                    buffer->requested);
}
