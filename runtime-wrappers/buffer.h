// Buffers, and the pool that keeps destroyed ones for reuse.
#ifndef KILN_RUNTIME_BUFFER_H
#define KILN_RUNTIME_BUFFER_H

#include "allocation.h"

struct KilnBuffer {
  KilnDevice *device;
  VkBuffer handle;
  KilnAllocation *memory;
  size_t capacity, requested;
  int size_class;
  char *mapped;                     // Only in a staging buffer.
  uint64_t read_epoch, write_epoch; // See KilnStream.epoch.
  KilnBuffer *next_free;
};

enum { KILN_SIZE_CLASSES = 64 * 8 };

typedef struct {
  KilnBuffer *free_lists[KILN_SIZE_CLASSES];
  size_t free_bytes, live_bytes, peak_live_bytes;
  int64_t growth; // In bytes requested, since timing began.
} KilnBufferPool;

// Creates a mapped, coherent buffer outside the pool; kiln_buffer_release ends it.
KilnStatus kiln_buffer_create_staging(KilnDevice *device, size_t size, KilnBuffer **out_buffer);

// These two free memory at once, so the device must be idle.
void kiln_buffer_release(KilnBuffer *buffer);
void kiln_buffer_pool_clear(KilnDevice *device);

// Succeeds if the range lies inside the buffer.
KilnStatus kiln_buffer_check_range(const KilnBuffer *buffer, size_t offset, size_t size);

#endif
