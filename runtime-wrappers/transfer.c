// Copies to, from and on the device.
#include "device.h"

#include "support/arguments.h"
#include "support/integers.h"

static KilnStatus transfer(KilnBuffer *buffer, size_t offset, const char *upload, char *download,
                           size_t size) {
  KILN_TRY(kiln_buffer_check_range(buffer, offset, size));
  if (size && !upload && !download)
    return kiln_error("the host's side of a transfer is null");
  KilnDevice *device = buffer->device;
  KilnBinding use = {buffer, .read_only = !upload};
  for (size_t done = 0; done < size; done += KILN_STAGING_BYTES) {
    size_t chunk = (size_t)kiln_min((int64_t)(size - done), KILN_STAGING_BYTES);
    KilnCommand command = {&use, 1, .staging_bytes = (size_t)kiln_round_up((int64_t)chunk, 64)};
    KilnBatch *batch;
    KilnStatus status = kiln_stream_prepare(device, &command, &batch);
    if (status) {
      // Told of a failure, the caller may free what earlier downloads are still to fill.
      kiln_status_destroy(kiln_device_wait(device));
      return status;
    }
    size_t staged = batch->staging_used;
    batch->staging_used += command.staging_bytes;
    if (upload) {
      kiln_copier_run(&device->stream.copier,
                      (KilnCopy){batch->staging->mapped + staged, upload + done, chunk});
      device->vk.CmdCopyBuffer(batch->commands, batch->staging->handle, buffer->handle, 1,
                               &(VkBufferCopy){staged, offset + done, chunk});
    } else {
      device->vk.CmdCopyBuffer(batch->commands, buffer->handle, batch->staging->handle, 1,
                               &(VkBufferCopy){offset + done, staged, chunk});
      KILN_APPEND(batch->downloads, (KilnDownload){download + done, staged, chunk});
    }
  }
  KilnDeviceTimes *times = &device->stream.times;
  *(upload ? &times->uploaded_bytes : &times->downloaded_bytes) += (int64_t)size;
  return KILN_OK;
}

KilnStatus kiln_buffer_write(KilnBuffer *buffer, size_t offset, const void *data, size_t size) {
  KILN_REFUSE_NULL(buffer);
  return transfer(buffer, offset, data, nullptr, size);
}

KilnStatus kiln_buffer_read(KilnBuffer *buffer, size_t offset, void *data, size_t size) {
  KILN_REFUSE_NULL(buffer);
  return transfer(buffer, offset, nullptr, data, size);
}

KilnStatus kiln_buffer_copy(KilnBuffer *source, size_t source_offset, KilnBuffer *target,
                            size_t target_offset, size_t size) {
  KILN_REFUSE_NULL(source);
  KILN_REFUSE_NULL(target);
  KILN_TRY(kiln_buffer_check_range(source, source_offset, size));
  KILN_TRY(kiln_buffer_check_range(target, target_offset, size));
  if (!size)
    return KILN_OK;
  if (source->device != target->device)
    return kiln_error("the buffers of a copy belong to different devices");
  if (source == target && source_offset < target_offset + size &&
      target_offset < source_offset + size)
    return kiln_error("the ranges of a copy overlap");
  KilnBinding uses[] = {{source, .read_only = true}, {target}};
  KilnBatch *batch;
  KILN_TRY(kiln_stream_prepare(source->device, &(KilnCommand){uses, 2}, &batch));
  source->device->vk.CmdCopyBuffer(batch->commands, source->handle, target->handle, 1,
                                   &(VkBufferCopy){source_offset, target_offset, size});
  return KILN_OK;
}
