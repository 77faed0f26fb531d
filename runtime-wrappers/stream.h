// The device's one ordered stream of commands. It records into one batch while the other runs.
#ifndef KILN_RUNTIME_STREAM_H
#define KILN_RUNTIME_STREAM_H

#include "copier.h"
#include "kiln/runtime.h"
#include "support/memory.h"
#include "vulkan_api.h"

enum {
  KILN_BATCH_COMMANDS = 512,
  KILN_BATCH_DESCRIPTORS = 4096,
  KILN_STAGING_BYTES = 4 << 20,
};

typedef struct {
  void *target;
  size_t staging_offset, size;
} KilnDownload;

// The commands between two timestamps.
typedef struct {
  bool is_transfer;
  KilnKernel *kernel; // Set when the span is one launch.
} KilnSpan;

typedef struct {
  VkCommandBuffer commands;
  VkFence fence;
  VkDescriptorPool descriptors;
  VkQueryPool timestamps;
  KilnBuffer *staging;
  bool running, span_open;
  uint32_t command_count, descriptor_count, span_count;
  size_t staging_used;
  KILN_LIST(KilnDownload) downloads;
  KilnSpan spans[KILN_BATCH_COMMANDS];
} KilnBatch;

typedef struct {
  VkQueue queue;
  VkCommandPool pool;
  KilnBatch batches[2];
  int current;
  KilnCopier *copier;
  // Counts barriers. A buffer last used in an earlier epoch needs no new one.
  uint64_t epoch;
  bool barrier_wanted;
  VkResult failure;
  KilnTiming timing;
  KilnDeviceTimes times;
} KilnStream;

typedef struct {
  const KilnBinding *bindings;
  uint32_t binding_count;
  uint32_t descriptor_count; // Room to keep in the batch.
  size_t staging_bytes;      // Likewise. A command that takes some is a transfer.
  KilnKernel *kernel;
} KilnCommand;

KilnStatus kiln_stream_create(KilnDevice *device);
void kiln_stream_destroy(KilnDevice *device);

// Records the barrier and timestamp that `command` needs, and lends the batch to record it in.
KilnStatus kiln_stream_prepare(KilnDevice *device, const KilnCommand *command,
                               KilnBatch **out_batch);

// Starts what is recorded, without waiting for it.
KilnStatus kiln_stream_submit(KilnDevice *device);

#endif
