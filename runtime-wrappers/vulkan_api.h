// A Vulkan instance with its own table of entry points.
#ifndef KILN_RUNTIME_VULKAN_API_H
#define KILN_RUNTIME_VULKAN_API_H

#include "kiln/device_info.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

// clang-format off
#define KILN_INSTANCE_FUNCTIONS(X)                                                                 \
  X(CreateDebugUtilsMessengerEXT) X(CreateDevice) X(DestroyDebugUtilsMessengerEXT)                 \
  X(DestroyInstance) X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices)             \
  X(GetDeviceProcAddr) X(GetPhysicalDeviceCooperativeMatrixPropertiesKHR)                          \
  X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceMemoryProperties)                               \
  X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2)                                   \
  X(GetPhysicalDeviceQueueFamilyProperties)

#define KILN_DEVICE_FUNCTIONS(X)                                                                   \
  X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(AllocateMemory) X(BeginCommandBuffer)      \
  X(BindBufferMemory) X(CmdBindDescriptorSets) X(CmdBindPipeline) X(CmdCopyBuffer) X(CmdFillBuffer) X(CmdDispatch)  \
  X(CmdPipelineBarrier) X(CmdPushConstants) X(CmdPushDescriptorSetKHR) X(CmdResetQueryPool)        \
  X(CmdWriteTimestamp) X(CreateBuffer) X(CreateCommandPool) X(CreateComputePipelines)              \
  X(CreateDescriptorPool) X(CreateDescriptorSetLayout) X(CreateFence) X(CreatePipelineCache)       \
  X(CreatePipelineLayout) X(CreateQueryPool) X(CreateShaderModule) X(DestroyBuffer)                \
  X(DestroyCommandPool) X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout) X(DestroyDevice)    \
  X(DestroyFence) X(DestroyPipeline) X(DestroyPipelineCache) X(DestroyPipelineLayout)              \
  X(DestroyQueryPool) X(DestroyShaderModule) X(DeviceWaitIdle) X(EndCommandBuffer) X(FreeMemory)   \
  X(GetBufferMemoryRequirements) X(GetDeviceQueue) X(GetFenceStatus) X(GetPipelineCacheData)       \
  X(GetPipelineExecutableStatisticsKHR) X(GetQueryPoolResults) X(MapMemory) X(QueueSubmit)         \
  X(ResetDescriptorPool) X(ResetFences) X(UpdateDescriptorSets) X(WaitForFences)
// clang-format on

#define KILN_DECLARE_FUNCTION(name) PFN_vk##name name;

typedef struct {
  VkInstance instance;
  int64_t minor; // The newest Vulkan 1.x that it may use.
  VkDebugUtilsMessengerEXT messenger;
  KILN_INSTANCE_FUNCTIONS(KILN_DECLARE_FUNCTION)
  KILN_DEVICE_FUNCTIONS(KILN_DECLARE_FUNCTION)
} KilnVulkan;

// Creates an instance over the system's drivers and, if asked, the lavapipe that set-up installed.
// With no driver at all it succeeds and leaves `instance` null.
KilnStatus kiln_vulkan_create(bool with_lavapipe, KilnVulkan *out_vulkan);
void kiln_vulkan_load_device_functions(KilnVulkan *vulkan, VkDevice device);
void kiln_vulkan_destroy(KilnVulkan *vulkan);

// Turns a failed result into "cannot ACTION: CAUSE".
KilnStatus kiln_vulkan_check(VkResult result, const char *action);

// Whether an environment variable is set to something other than "" or "0".
bool kiln_environment_flag(const char *name);

// Applies KILN_DEVICE_MASK.
KilnStatus kiln_environment_mask(KilnDeviceInfo *info);

#endif
