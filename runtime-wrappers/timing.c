#include "timing.h"

#include "device.h"
#include "kernel.h"
#include "support/arguments.h"
#include "support/clock.h"

enum { TIMESTAMPS = 2 * KILN_BATCH_COMMANDS };

VkResult kiln_timing_begin_batch(KilnDevice *device, KilnBatch *batch) {
  if (device->stream.timing == KILN_TIMING_OFF)
    return VK_SUCCESS;
  if (!batch->timestamps) {
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = TIMESTAMPS};
    VkResult result =
        device->vk.CreateQueryPool(device->handle, &info, nullptr, &batch->timestamps);
    if (result < 0)
      return result;
  }
  device->vk.CmdResetQueryPool(batch->commands, batch->timestamps, 0, TIMESTAMPS);
  return VK_SUCCESS;
}

bool kiln_timing_needs_span(const KilnStream *stream, const KilnBatch *batch,
                            const KilnCommand *command) {
  if (stream->timing != KILN_TIMING_TOTAL)
    return stream->timing != KILN_TIMING_OFF;
  return !batch->span_open ||
         batch->spans[batch->span_count - 1].is_transfer != (command->staging_bytes != 0);
}

static void write_timestamp(KilnDevice *device, KilnBatch *batch, uint32_t index) {
  device->vk.CmdWriteTimestamp(batch->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                               batch->timestamps, index);
}

void kiln_timing_open_span(KilnDevice *device, KilnBatch *batch, const KilnCommand *command) {
  write_timestamp(device, batch, 2 * batch->span_count);
  batch->spans[batch->span_count++] =
      (KilnSpan){.is_transfer = command->staging_bytes != 0,
                 .kernel = device->stream.timing == KILN_TIMING_EACH ? command->kernel : nullptr};
  batch->span_open = true;
}

void kiln_timing_close_span(KilnDevice *device, KilnBatch *batch) {
  if (batch->span_open)
    write_timestamp(device, batch, 2 * batch->span_count - 1);
  batch->span_open = false;
}

VkResult kiln_timing_collect(KilnDevice *device, KilnBatch *batch) {
  if (!batch->span_count)
    return VK_SUCCESS;
  uint64_t ticks[TIMESTAMPS];
  VkResult result = device->vk.GetQueryPoolResults(
      device->handle, batch->timestamps, 0, 2 * batch->span_count, sizeof ticks, ticks,
      sizeof *ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
  uint64_t valid_bits = UINT64_MAX >> (64 - device->adapter.timestamp_bits);
  KilnDeviceTimes *times = &device->stream.times;
  for (uint32_t i = 0; result >= 0 && i < batch->span_count; i++) {
    double seconds = (double)((ticks[2 * i + 1] - ticks[2 * i]) & valid_bits) *
                     device->adapter.timestamp_seconds;
    KilnSpan span = batch->spans[i];
    *(span.is_transfer ? &times->transfer_seconds : &times->kernel_seconds) += seconds;
    if (span.kernel) {
      span.kernel->timed_seconds += seconds;
      span.kernel->timed_launches++;
    }
  }
  batch->span_count = 0;
  return result;
}

KilnStatus kiln_timing_print_launch(KilnDevice *device) {
  double before = device->stream.times.kernel_seconds, start = kiln_now();
  KILN_TRY(kiln_stream_submit(device));
  double submitted = kiln_now();
  KILN_TRY(kiln_device_wait(device));
  double finished = kiln_now();
  printf("Compute shader execution time: %.3fus\n"
         "Command buffer submit time: %.0fus\n"
         "Wait idle time: %.0fus\n",
         1e6 * (device->stream.times.kernel_seconds - before), 1e6 * (submitted - start),
         1e6 * (finished - submitted));
  return KILN_OK;
}

KilnStatus kiln_device_set_timing(KilnDevice *device, KilnTiming timing) {
  KILN_REFUSE_NULL(device);
  if (timing != KILN_TIMING_OFF)
    KILN_TRY(
        kiln_status_add_context(kiln_device_require(&device->adapter.info, KILN_FEATURE_TIMESTAMPS),
                                "cannot time kernels"));
  KILN_TRY(kiln_device_wait(device));
  device->stream.timing = timing;
  device->stream.times = (KilnDeviceTimes){};
  device->pool.growth = 0;
  KILN_EACH (kernel, device->kernels) {
    (*kernel)->timed_seconds = 0;
    (*kernel)->timed_launches = 0;
  }
  return KILN_OK;
}

KilnStatus kiln_device_get_times(KilnDevice *device, KilnDeviceTimes *out_times) {
  KILN_REFUSE_NULL(out_times);
  KILN_TRY(kiln_device_wait(device));
  *out_times = device->stream.times;
  return KILN_OK;
}

void kiln_device_visit_kernel_times(const KilnDevice *device,
                                    void (*visit)(void *user, const char *name, int64_t launches,
                                                  double seconds),
                                    void *user) {
  KILN_EACH (kernel, device->kernels)
    if ((*kernel)->timed_launches)
      visit(user, (*kernel)->name, (*kernel)->timed_launches, (*kernel)->timed_seconds);
}
