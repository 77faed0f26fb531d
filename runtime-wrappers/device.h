// An open device, as the runtime's own files see it.
#ifndef KILN_RUNTIME_DEVICE_H
#define KILN_RUNTIME_DEVICE_H

#include "adapter.h"
#include "buffer.h"
#include "stream.h"

struct KilnDevice {
  KilnVulkan vk;
  KilnAdapter adapter;
  VkDevice handle;
  KilnAllocator allocator;
  KilnBufferPool pool;
  bool poisons_new_buffers;
  KilnStream stream;
  KILN_LIST(KilnKernel *) kernels;
};

#endif
