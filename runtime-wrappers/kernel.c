#include "kernel.h"

#include "device.h"
#include "support/arguments.h"
#include "support/integers.h"

#include <inttypes.h>

// The least maxPushDescriptors that the extension allows.
enum { MAX_PUSHED_DESCRIPTORS = 32 };

static uint32_t find_slot(const KilnKernel *kernel, KilnSlot slot) {
  uint32_t i = 0;
  while (i < kernel->binding_count && memcmp(&kernel->slots[i], &slot, sizeof slot) != 0)
    i++;
  return i;
}

static KilnStatus check_interface(const KilnKernel *kernel) {
  const KilnAdapter *adapter = &kernel->device->adapter;
  if (kernel->set_count > adapter->max_sets || kernel->set_count > KILN_MAX_SETS)
    return kiln_error("descriptor set %u is past the device's limit", kernel->set_count - 1);
  if (kernel->push_bytes > adapter->info.max_push_bytes || kernel->push_bytes % 4)
    return kiln_error("the device cannot take %u bytes of push constants", kernel->push_bytes);
  if (kernel->spirv.push_bytes > kernel->push_bytes)
    return kiln_error("the shader reads %" PRIu64 " bytes of push constants, but is given %u",
                      kernel->spirv.push_bytes, kernel->push_bytes);
  for (uint32_t i = 0; i < kernel->binding_count; i++)
    if (find_slot(kernel, kernel->slots[i]) != i)
      return kiln_error("two buffers are bound to set %u, binding %u", kernel->slots[i].set,
                        kernel->slots[i].binding);
  KILN_EACH (resource, kernel->spirv.resources)
    if (find_slot(kernel, resource->slot) == kernel->binding_count)
      return kiln_error("the shader uses set %u, binding %u, but nothing is bound there",
                        resource->slot.set, resource->slot.binding);
  return KILN_OK;
}

static VkResult create_set_layout(KilnKernel *kernel, uint32_t set) {
  VkDescriptorSetLayoutBinding bindings[KILN_MAX_BINDINGS];
  VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                          .pBindings = bindings};
  if (kernel->pushes_descriptors)
    info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
  for (uint32_t i = 0; i < kernel->binding_count; i++)
    if (kernel->slots[i].set == set)
      bindings[info.bindingCount++] = (VkDescriptorSetLayoutBinding){
          kernel->slots[i].binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
          VK_SHADER_STAGE_COMPUTE_BIT};
  return kernel->device->vk.CreateDescriptorSetLayout(kernel->device->handle, &info, nullptr,
                                                      &kernel->set_layouts[set]);
}

static KilnStatus create_layout(KilnKernel *kernel) {
  KilnDevice *device = kernel->device;
  kernel->pushes_descriptors =
      kiln_device_has(&device->adapter.info, KILN_FEATURE_PUSH_DESCRIPTORS) &&
      kernel->set_count == 1 && kernel->binding_count <= MAX_PUSHED_DESCRIPTORS;
  VkResult result = VK_SUCCESS;
  for (uint32_t set = 0; set < kernel->set_count && result >= 0; set++)
    result = create_set_layout(kernel, set);
  VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, kernel->push_bytes};
  VkPipelineLayoutCreateInfo info = {
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = kernel->set_count,
      .pSetLayouts = kernel->set_layouts, .pushConstantRangeCount = kernel->push_bytes != 0,
      .pPushConstantRanges = &push};
  if (result >= 0)
    result = device->vk.CreatePipelineLayout(device->handle, &info, nullptr, &kernel->layout);
  return kiln_vulkan_check(result, "create a pipeline layout");
}

static KilnStatus initialize(KilnKernel *kernel, const KilnKernelSource *source) {
  const KilnDeviceInfo *info = &kernel->device->adapter.info;
  int64_t max_bindings = kiln_min(info->max_bindings, KILN_MAX_BINDINGS);
  if (source->binding_count > max_bindings)
    return kiln_error("it takes %u buffers; the limit is %d", source->binding_count,
                      (int)max_bindings);
  kernel->slots = KILN_NEW(KilnSlot, source->binding_count);
  for (uint32_t i = 0; i < source->binding_count; i++) {
    kernel->slots[i] = source->slots ? source->slots[i] : (KilnSlot){0, i};
    kernel->set_count =
        (uint32_t)kiln_max(kernel->set_count, kiln_min(kernel->slots[i].set, INT32_MAX) + 1);
  }
  KILN_TRY(kiln_spirv_module_create(source->spirv, source->spirv_bytes, source->entry_point, info,
                                    &kernel->spirv));
  KILN_TRY(check_interface(kernel));
  return create_layout(kernel);
}

KilnStatus kiln_kernel_create(KilnDevice *device, const KilnKernelSource *source,
                              KilnKernel **out_kernel) {
  KILN_REFUSE_NULL(device);
  KILN_REFUSE_NULL(source);
  KILN_REFUSE_NULL(source->entry_point);
  KILN_REFUSE_NULL(out_kernel);
  KilnKernel *kernel = KILN_NEW(KilnKernel, 1);
  *kernel = (KilnKernel){device,
                         kiln_format("%s", source->entry_point),
                         .binding_count = source->binding_count,
                         .push_bytes = source->push_bytes,
                         .trusted = source->trusted,
                         .fixed_subgroup = source->fixed_subgroup};
  KILN_APPEND(device->kernels, kernel);
  KilnStatus status = initialize(kernel, source);
  if (status)
    kiln_kernel_destroy(kernel);
  else
    *out_kernel = kernel;
  return kiln_status_add_context(status, "kernel '%s'", source->entry_point);
}

void kiln_kernel_destroy(KilnKernel *kernel) {
  if (!kernel)
    return;
  KilnDevice *device = kernel->device;
  // A failure here sticks to the device, so the next command reports it.
  kiln_status_destroy(kiln_device_wait(device));
  KILN_EACH (pipeline, kernel->pipelines)
    device->vk.DestroyPipeline(device->handle, pipeline->handle, nullptr);
  device->vk.DestroyPipelineLayout(device->handle, kernel->layout, nullptr);
  for (int set = 0; set < KILN_MAX_SETS && kernel->set_layouts[set]; set++)
    device->vk.DestroyDescriptorSetLayout(device->handle, kernel->set_layouts[set], nullptr);
  size_t kept = 0;
  KILN_EACH (other, device->kernels)
    if (*other != kernel)
      device->kernels.items[kept++] = *other;
  device->kernels.count = kept;
  kiln_spirv_module_destroy(&kernel->spirv);
  free(kernel->pipelines.items);
  free(kernel->slots);
  free(kernel->name);
  free(kernel);
}
