#include "device.h"

#include "support/arguments.h"
#include "support/integers.h"

enum { SMALLEST_BUFFER = 256, POOL_ALLOWANCE = 64 << 20 };

static VkResult back_with_memory(KilnBuffer *buffer, bool for_staging) {
  KilnDevice *device = buffer->device;
  VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = buffer->capacity,
                             .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkResult result = device->vk.CreateBuffer(device->handle, &info, nullptr, &buffer->handle);
  if (result < 0)
    return result;
  VkMemoryRequirements needs;
  uint64_t offset;
  device->vk.GetBufferMemoryRequirements(device->handle, buffer->handle, &needs);
  result = kiln_allocation_acquire(device, needs, for_staging, &buffer->memory, &offset);
  if (result >= 0)
    result =
        device->vk.BindBufferMemory(device->handle, buffer->handle, buffer->memory->handle, offset);
  if (result >= 0 && for_staging)
    result = device->vk.MapMemory(device->handle, buffer->memory->handle, 0, VK_WHOLE_SIZE, 0,
                                  (void **)&buffer->mapped);
  return result;
}

static KilnStatus allocate(KilnDevice *device, size_t capacity, bool for_staging,
                           KilnBuffer **out_buffer) {
  KilnBuffer *buffer = KILN_NEW(KilnBuffer, 1);
  *buffer = (KilnBuffer){device, .capacity = capacity};
  char *action = kiln_format("allocate a buffer of %zu bytes", capacity);
  KilnStatus status = kiln_vulkan_check(back_with_memory(buffer, for_staging), action);
  free(action);
  if (status)
    kiln_buffer_release(buffer);
  else
    *out_buffer = buffer;
  return status;
}

KilnStatus kiln_buffer_create_staging(KilnDevice *device, size_t size, KilnBuffer **out_buffer) {
  return allocate(device, size, true, out_buffer);
}

void kiln_buffer_release(KilnBuffer *buffer) {
  if (!buffer)
    return;
  buffer->device->vk.DestroyBuffer(buffer->device->handle, buffer->handle, nullptr);
  kiln_allocation_release(buffer->device, buffer->memory);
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

static KilnStatus allocate_pooled(KilnDevice *device, size_t capacity, KilnBuffer **out_buffer) {
  KilnBufferPool *pool = &device->pool;
  if (pool->free_bytes <= pool->peak_live_bytes + POOL_ALLOWANCE) {
    KilnStatus status = allocate(device, capacity, false, out_buffer);
    if (!status || !pool->free_bytes)
      return status;
    kiln_status_destroy(status);
  }
  KILN_TRY(kiln_device_wait(device));
  kiln_buffer_pool_clear(device);
  return allocate(device, capacity, false, out_buffer);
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
    return kiln_error(
        "a buffer of %zu bytes is past the %zu that '%s' can allocate (max_allocation_bytes)", size,
        largest, device->adapter.info.name);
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
