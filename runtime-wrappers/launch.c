// Records one dispatch.
#include "device.h"
#include "kernel.h"
#include "support/arguments.h"
#include "timing.h"

#include <inttypes.h>

static KilnStatus check_launch(const KilnKernel *kernel, const KilnLaunch *launch) {
  const KilnDeviceInfo *info = &kernel->device->adapter.info;
  for (int dim = 0; dim < 3; dim++)
    if (launch->grid[dim] < 0 || launch->grid[dim] > info->max_grid[dim])
      return kiln_error("the grid has %" PRId64 " workgroups along %c; '%s' takes 0 to %" PRId64,
                        launch->grid[dim], 'x' + dim, info->name, info->max_grid[dim]);
  if (kernel->push_bytes && !launch->push_constants)
    return kiln_error("the launch has no push constants");
  for (uint32_t i = 0; i < kernel->binding_count; i++) {
    const KilnBinding *binding = launch->bindings ? &launch->bindings[i] : nullptr;
    if (!binding || !binding->buffer || binding->buffer->device != kernel->device)
      return kiln_error("buffer %u is missing, or belongs to another device", i);
    if (binding->size > (size_t)info->max_buffer_bytes)
      return kiln_error("buffer %u spans %zu bytes; '%s' binds at most %" PRId64
                        " (max_buffer_bytes)",
                        i, binding->size, info->name, info->max_buffer_bytes);
    if (!binding->size || binding->offset % (size_t)info->binding_alignment)
      return kiln_error("buffer %u must be non-empty and start at a multiple of %" PRId64 " bytes",
                        i, info->binding_alignment);
    KILN_TRY(kiln_buffer_check_range(binding->buffer, binding->offset, binding->size));
  }
  return KILN_OK;
}

static VkResult allocate_sets(const KilnKernel *kernel, KilnBatch *batch, VkDescriptorSet *sets) {
  KilnDevice *device = kernel->device;
  if (!batch->descriptors) {
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, KILN_BATCH_DESCRIPTORS};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = KILN_BATCH_DESCRIPTORS, .poolSizeCount = 1,
                                       .pPoolSizes = &size};
    VkResult result =
        device->vk.CreateDescriptorPool(device->handle, &pool, nullptr, &batch->descriptors);
    if (result < 0)
      return result;
  }
  VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                      batch->descriptors, kernel->set_count, kernel->set_layouts};
  return device->vk.AllocateDescriptorSets(device->handle, &info, sets);
}

static KilnStatus bind_buffers(const KilnKernel *kernel, const KilnBinding *bindings,
                               KilnBatch *batch) {
  KilnDevice *device = kernel->device;
  VkDescriptorSet sets[KILN_MAX_SETS] = {};
  if (!kernel->pushes_descriptors)
    KILN_TRY(kiln_vulkan_check(allocate_sets(kernel, batch, sets), "allocate descriptors"));
  VkDescriptorBufferInfo ranges[KILN_MAX_BINDINGS];
  VkWriteDescriptorSet writes[KILN_MAX_BINDINGS];
  for (uint32_t i = 0; i < kernel->binding_count; i++) {
    ranges[i] =
        (VkDescriptorBufferInfo){bindings[i].buffer->handle, bindings[i].offset, bindings[i].size};
    writes[i] = (VkWriteDescriptorSet){VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       .dstSet = sets[kernel->slots[i].set],
                                       .dstBinding = kernel->slots[i].binding,
                                       .descriptorCount = 1,
                                       .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                       .pBufferInfo = &ranges[i]};
  }
  if (kernel->pushes_descriptors) {
    device->vk.CmdPushDescriptorSetKHR(batch->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                       kernel->layout, 0, kernel->binding_count, writes);
    return KILN_OK;
  }
  device->vk.UpdateDescriptorSets(device->handle, kernel->binding_count, writes, 0, nullptr);
  device->vk.CmdBindDescriptorSets(batch->commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->layout,
                                   0, kernel->set_count, sets, 0, nullptr);
  return KILN_OK;
}

static KilnStatus record_launch(KilnKernel *kernel, const KilnLaunch *launch) {
  KilnDevice *device = kernel->device;
  KILN_TRY(check_launch(kernel, launch));
  VkPipeline pipeline;
  KILN_TRY(kiln_kernel_get_pipeline(kernel, launch->block, &pipeline));
  KilnCommand command = {launch->bindings, kernel->binding_count, .kernel = kernel};
  if (!kernel->pushes_descriptors)
    command.descriptor_count = kernel->binding_count + kernel->set_count;
  KilnBatch *batch;
  KILN_TRY(kiln_stream_prepare(device, &command, &batch));
  device->vk.CmdBindPipeline(batch->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  if (kernel->binding_count)
    KILN_TRY(bind_buffers(kernel, launch->bindings, batch));
  if (kernel->push_bytes)
    device->vk.CmdPushConstants(batch->commands, kernel->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                kernel->push_bytes, launch->push_constants);
  device->vk.CmdDispatch(batch->commands, (uint32_t)launch->grid[0], (uint32_t)launch->grid[1],
                         (uint32_t)launch->grid[2]);
  device->stream.times.launches++;
  return device->stream.timing == KILN_TIMING_PRINT ? kiln_timing_print_launch(device) : KILN_OK;
}

KilnStatus kiln_kernel_launch(KilnKernel *kernel, const KilnLaunch *launch) {
  KILN_REFUSE_NULL(kernel);
  KILN_REFUSE_NULL(launch);
  return kiln_status_add_context(record_launch(kernel, launch), "kernel '%s'", kernel->name);
}
