#include "device.h"

#include "support/arguments.h"
#include "support/clock.h"
#include "timing.h"

static const VkPipelineStageFlags WORK_STAGES =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
static const VkAccessFlags WRITES = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
static const VkAccessFlags READS = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

// Blocking on a fence takes some 30 us longer than polling it, which only short waits notice.
static const double POLL_SECONDS = 2e-3;

static VkResult create_batch(KilnDevice *device, KilnBatch *batch) {
  const KilnVulkan *vk = &device->vk;
  VkCommandBufferAllocateInfo commands = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandPool = device->stream.pool,
                                          .commandBufferCount = 1};
  VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VkResult result = vk->AllocateCommandBuffers(device->handle, &commands, &batch->commands);
  return result < 0 ? result : vk->CreateFence(device->handle, &fence, nullptr, &batch->fence);
}

KilnStatus kiln_stream_create(KilnDevice *device) {
  KilnStream *stream = &device->stream;
  stream->epoch = 1;
  device->vk.GetDeviceQueue(device->handle, device->adapter.queue_family, 0, &stream->queue);
  VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                  VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                  device->adapter.queue_family};
  VkResult result = device->vk.CreateCommandPool(device->handle, &pool, nullptr, &stream->pool);
  for (int i = 0; i < 2 && result >= 0; i++)
    result = create_batch(device, &stream->batches[i]);
  return kiln_vulkan_check(result, "create command buffers");
}

void kiln_stream_destroy(KilnDevice *device) {
  kiln_copier_destroy(device->stream.copier);
  device->vk.DestroyCommandPool(device->handle, device->stream.pool, nullptr);
  for (KilnBatch *batch = device->stream.batches; batch < device->stream.batches + 2; batch++) {
    device->vk.DestroyFence(device->handle, batch->fence, nullptr);
    device->vk.DestroyDescriptorPool(device->handle, batch->descriptors, nullptr);
    device->vk.DestroyQueryPool(device->handle, batch->timestamps, nullptr);
    kiln_buffer_release(batch->staging);
    free(batch->downloads.items);
  }
}

// The first failure sticks: whatever follows it would work on stale data.
static KilnStatus check(KilnDevice *device, VkResult result) {
  KilnStream *stream = &device->stream;
  if (result < 0 && !stream->failure) {
    stream->failure = result;
    // Even on a lost device, nothing may be destroyed until this has returned.
    device->vk.DeviceWaitIdle(device->handle);
  }
  return kiln_vulkan_check(stream->failure, "run commands on the device");
}

static VkResult wait_for_fence(KilnDevice *device, VkFence fence) {
  // A software device needs the core that polling would take.
  if (device->adapter.info.kind != KILN_DEVICE_SOFTWARE) {
    for (double start = kiln_now(); kiln_now() - start < POLL_SECONDS;) {
      VkResult result = device->vk.GetFenceStatus(device->handle, fence);
      if (result != VK_NOT_READY)
        return result;
    }
  }
  return device->vk.WaitForFences(device->handle, 1, &fence, VK_TRUE, UINT64_MAX);
}

static KilnStatus retire(KilnDevice *device, KilnBatch *batch) {
  if (!batch->running)
    return KILN_OK;
  KilnStream *stream = &device->stream;
  KILN_TRY(check(device, wait_for_fence(device, batch->fence)));
  KILN_TRY(check(device, device->vk.ResetFences(device->handle, 1, &batch->fence)));
  KILN_TRY(check(device, kiln_timing_collect(device, batch)));
  // Upstream's ABIs don't say which buffers are constants, which lie in read-only pages.
  KILN_EACH (download, batch->downloads)
    kiln_copier_run(&stream->copier,
                    (KilnCopy){download->target, batch->staging->mapped + download->staging_offset,
                               download->size, .spares_equal = true});
  if (batch->descriptor_count && batch->descriptors)
    device->vk.ResetDescriptorPool(device->handle, batch->descriptors, 0);
  batch->running = false;
  batch->command_count = batch->descriptor_count = 0;
  batch->staging_used = batch->downloads.count = 0;
  return KILN_OK;
}

static void record_barrier(KilnDevice *device, KilnBatch *batch, VkPipelineStageFlags stages,
                           VkAccessFlags accesses) {
  VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, WRITES, accesses};
  device->vk.CmdPipelineBarrier(batch->commands, WORK_STAGES, stages, 0, 1, &barrier, 0, nullptr, 0,
                                nullptr);
}

KilnStatus kiln_stream_submit(KilnDevice *device) {
  KilnStream *stream = &device->stream;
  KilnBatch *batch = &stream->batches[stream->current];
  KILN_TRY(check(device, VK_SUCCESS));
  if (batch->running || !batch->command_count)
    return KILN_OK;
  kiln_timing_close_span(device, batch);
  if (batch->downloads.count)
    record_barrier(device, batch, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  KILN_TRY(check(device, device->vk.EndCommandBuffer(batch->commands)));
  VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                         .pCommandBuffers = &batch->commands};
  KILN_TRY(check(device, device->vk.QueueSubmit(stream->queue, 1, &submit, batch->fence)));
  batch->running = true;
  stream->current ^= 1;
  return KILN_OK;
}

KilnStatus kiln_device_wait(KilnDevice *device) {
  KILN_REFUSE_NULL(device);
  KilnStream *stream = &device->stream;
  KILN_TRY(kiln_stream_submit(device));
  KILN_TRY(retire(device, &stream->batches[stream->current]));
  return retire(device, &stream->batches[stream->current ^ 1]);
}

void kiln_device_serialize(KilnDevice *device) {
  device->stream.barrier_wanted = true;
}

static KilnStatus make_room(KilnDevice *device, const KilnCommand *command) {
  KilnStream *stream = &device->stream;
  KilnBatch *batch = &stream->batches[stream->current];
  KILN_TRY(check(device, VK_SUCCESS));
  if (batch->command_count == KILN_BATCH_COMMANDS ||
      batch->descriptor_count + command->descriptor_count > KILN_BATCH_DESCRIPTORS ||
      batch->staging_used + command->staging_bytes > KILN_STAGING_BYTES)
    KILN_TRY(kiln_stream_submit(device));
  batch = &stream->batches[stream->current];
  KILN_TRY(retire(device, batch));
  if (command->staging_bytes && !batch->staging)
    KILN_TRY(kiln_buffer_create_staging(device, KILN_STAGING_BYTES, &batch->staging));
  if (batch->command_count)
    return KILN_OK;
  VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                    VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  KILN_TRY(check(device, device->vk.BeginCommandBuffer(batch->commands, &begin)));
  return check(device, kiln_timing_begin_batch(device, batch));
}

static bool has_hazard(const KilnStream *stream, const KilnCommand *command) {
  for (uint32_t i = 0; i < command->binding_count; i++) {
    const KilnBinding *use = &command->bindings[i];
    if (use->buffer->write_epoch == stream->epoch ||
        (!use->read_only && use->buffer->read_epoch == stream->epoch))
      return true;
  }
  return false;
}

KilnStatus kiln_stream_prepare(KilnDevice *device, const KilnCommand *command,
                               KilnBatch **out_batch) {
  KILN_TRY(make_room(device, command));
  KilnStream *stream = &device->stream;
  KilnBatch *batch = &stream->batches[stream->current];
  bool new_span = kiln_timing_needs_span(stream, batch, command);
  if (new_span)
    kiln_timing_close_span(device, batch);
  if (new_span || stream->barrier_wanted || has_hazard(stream, command)) {
    record_barrier(device, batch, WORK_STAGES, READS | WRITES);
    stream->epoch++;
    stream->barrier_wanted = false;
  }
  if (new_span)
    kiln_timing_open_span(device, batch, command);
  for (uint32_t i = 0; i < command->binding_count; i++) {
    const KilnBinding *use = &command->bindings[i];
    *(use->read_only ? &use->buffer->read_epoch : &use->buffer->write_epoch) = stream->epoch;
  }
  batch->command_count++;
  batch->descriptor_count += command->descriptor_count;
  *out_batch = batch;
  return KILN_OK;
}
