// Has the driver compile a kernel.
#include "kernel.h"

#include "device.h"
#include "pipeline_cache.h"

#include <inttypes.h>

static void print_statistics(const KilnKernel *kernel, VkPipeline pipeline) {
  VkPipelineExecutableStatisticKHR rows[32];
  uint32_t count = KILN_COUNT(rows);
  for (uint32_t i = 0; i < count; i++)
    rows[i] =
        (VkPipelineExecutableStatisticKHR){VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
  VkPipelineExecutableInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr,
                                      pipeline, 0};
  KilnDevice *device = kernel->device;
  if (device->vk.GetPipelineExecutableStatisticsKHR(device->handle, &info, &count, rows) < 0)
    return;
  fprintf(stderr, "kernel '%s':", kernel->name);
  for (uint32_t i = 0; i < count; i++)
    if (rows[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR)
      fprintf(stderr, " %s=%" PRIu64 ";", rows[i].name, rows[i].value.u64);
  fputc('\n', stderr);
}

static VkResult compile(KilnKernel *kernel, int64_t block_x, VkShaderModule module,
                        VkPipeline *out_pipeline) {
  KilnDevice *device = kernel->device;
  const KilnDeviceInfo *features = &device->adapter.info;
  VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                .module = module, .pName = kernel->name},
                                      .layout = kernel->layout};
  VkPipelineRobustnessCreateInfoEXT robustness = {
      VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,
      .storageBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT};
  if (!kernel->trusted && kiln_device_has(features, KILN_FEATURE_ROBUST_ACCESS) &&
      kiln_device_has(features, KILN_FEATURE_PIPELINE_ROBUSTNESS))
    info.pNext = &robustness;
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr,
      (uint32_t)features->subgroup_size};
  bool is_fixed = kernel->fixed_subgroup || kernel->spirv.uses_matrices;
  if (is_fixed && device->adapter.subgroups_vary &&
      kiln_device_has(features, KILN_FEATURE_SUBGROUP_SIZE))
    info.stage.pNext = &subgroup;
  if (is_fixed && kiln_device_has(features, KILN_FEATURE_FULL_SUBGROUPS) &&
      block_x % features->subgroup_size == 0)
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  bool statistics = kiln_device_has(features, KILN_FEATURE_PIPELINE_STATISTICS) &&
                    kiln_environment_flag("KILN_KERNEL_STATISTICS");
  if (statistics)
    info.flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;

  KilnPipelineCache cache = kiln_pipeline_cache_open(device, &kernel->spirv);
  VkResult result = device->vk.CreateComputePipelines(device->handle, cache.handle, 1, &info,
                                                      nullptr, out_pipeline);
  kiln_pipeline_cache_close(device, &cache);
  if (result >= 0 && statistics)
    print_statistics(kernel, *out_pipeline);
  return result;
}

KilnStatus kiln_kernel_get_pipeline(KilnKernel *kernel, const int64_t block[3],
                                    VkPipeline *out_pipeline) {
  if (!block[0])
    block = kernel->spirv.stated_block;
  KILN_EACH (pipeline, kernel->pipelines) {
    if (memcmp(pipeline->block, block, sizeof pipeline->block) == 0) {
      *out_pipeline = pipeline->handle;
      return KILN_OK;
    }
  }
  KilnDevice *device = kernel->device;
  KILN_TRY(kiln_spirv_module_set_block(&kernel->spirv, &device->adapter.info, block));
  VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                   .codeSize = 4 * kernel->spirv.word_count,
                                   .pCode = kernel->spirv.words};
  VkShaderModule module = VK_NULL_HANDLE;
  VkResult result = device->vk.CreateShaderModule(device->handle, &info, nullptr, &module);
  if (result >= 0)
    result = compile(kernel, block[0], module, out_pipeline);
  device->vk.DestroyShaderModule(device->handle, module, nullptr);
  KILN_TRY(kiln_vulkan_check(result, "compile it for the device"));
  KILN_APPEND(kernel->pipelines, (KilnPipeline){{block[0], block[1], block[2]}, *out_pipeline});
  return KILN_OK;
}
