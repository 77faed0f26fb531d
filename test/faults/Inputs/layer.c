// A Vulkan layer that makes the driver below it misbehave, as the variable FAULT says:
//
//   FAULT="FUNCTION FIRST LAST EFFECT"
//
// Calls FIRST to LAST of FUNCTION, counted from 1 in each instance, are affected; "any" counts
// every function that can fail. EFFECT is the VkResult that they return unrun, or "hang". If
// FAULT_DISCRETE is set, the device also claims to be a discrete GPU. FAULT_REPORTS_CACHE prints
// a line when a pipeline cache comes with data.
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vk_layer.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists.
#define CREATES(name, Info, Object)                                                                \
  X(name, (VkDevice d, const Info *info, const VkAllocationCallbacks *a, Object *out),             \
    (d, info, a, out))

#define FALLIBLE_FUNCTIONS                                                                         \
  CREATES(AllocateMemory, VkMemoryAllocateInfo, VkDeviceMemory)                                    \
  CREATES(CreateBuffer, VkBufferCreateInfo, VkBuffer)                                              \
  CREATES(CreateCommandPool, VkCommandPoolCreateInfo, VkCommandPool)                               \
  CREATES(CreateDescriptorPool, VkDescriptorPoolCreateInfo, VkDescriptorPool)                      \
  CREATES(CreateDescriptorSetLayout, VkDescriptorSetLayoutCreateInfo, VkDescriptorSetLayout)       \
  CREATES(CreateFence, VkFenceCreateInfo, VkFence)                                                 \
  CREATES(CreatePipelineLayout, VkPipelineLayoutCreateInfo, VkPipelineLayout)                      \
  CREATES(CreateQueryPool, VkQueryPoolCreateInfo, VkQueryPool)                                     \
  CREATES(CreateShaderModule, VkShaderModuleCreateInfo, VkShaderModule)                            \
  X(AllocateCommandBuffers,                                                                        \
    (VkDevice d, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *out), (d, info, out))   \
  X(AllocateDescriptorSets,                                                                        \
    (VkDevice d, const VkDescriptorSetAllocateInfo *info, VkDescriptorSet *out), (d, info, out))   \
  X(BeginCommandBuffer, (VkCommandBuffer c, const VkCommandBufferBeginInfo *info), (c, info))      \
  X(BindBufferMemory, (VkDevice d, VkBuffer b, VkDeviceMemory m, VkDeviceSize at), (d, b, m, at))  \
  X(CreateComputePipelines,                                                                        \
    (VkDevice d, VkPipelineCache c, uint32_t n, const VkComputePipelineCreateInfo *infos,          \
     const VkAllocationCallbacks *a, VkPipeline *out),                                             \
    (d, c, n, infos, a, out))                                                                      \
  X(EndCommandBuffer, (VkCommandBuffer c), (c))                                                    \
  X(GetQueryPoolResults,                                                                           \
    (VkDevice d, VkQueryPool p, uint32_t first, uint32_t n, size_t size, void *data,               \
     VkDeviceSize stride, VkQueryResultFlags f),                                                   \
    (d, p, first, n, size, data, stride, f))                                                       \
  X(MapMemory,                                                                                     \
    (VkDevice d, VkDeviceMemory m, VkDeviceSize at, VkDeviceSize size, VkMemoryMapFlags f,         \
     void **out),                                                                                  \
    (d, m, at, size, f, out))                                                                      \
  X(QueueSubmit, (VkQueue q, uint32_t n, const VkSubmitInfo *infos, VkFence f), (q, n, infos, f))  \
  X(ResetFences, (VkDevice d, uint32_t n, const VkFence *fences), (d, n, fences))                  \
  X(WaitForFences, (VkDevice d, uint32_t n, const VkFence *fences, VkBool32 all, uint64_t time),   \
    (d, n, fences, all, time))

// The tests have one instance and one device at a time.
static struct {
  PFN_vkGetInstanceProcAddr instance_lookup;
  PFN_vkGetDeviceProcAddr device_lookup;
  VkInstance instance;
  VkDevice device;
} below;

static struct {
  char function[64], effect[64];
  long first, last;
  atomic_long calls;
} fault;

#define BELOW(name) ((PFN_vk##name)below.device_lookup(below.device, "vk" #name))
#define BELOW_INSTANCE(name) ((PFN_vk##name)below.instance_lookup(below.instance, "vk" #name))

static bool strikes(const char *function, bool can_fail) {
  if (strcmp(fault.function, function) != 0 && !(can_fail && strcmp(fault.function, "any") == 0))
    return false;
  long call = ++fault.calls;
  if (call < fault.first || call > fault.last)
    return false;
  fprintf(stderr, "fault in %s\n", function);
  setenv("FAULT_STRUCK", function, 1);
  while (strcmp(fault.effect, "hang") == 0)
    pause();
  return true;
}

static VkResult failure(void) {
  return (VkResult)strtol(fault.effect, nullptr, 10);
}

#define X(name, parameters, arguments)                                                             \
  static VkResult name parameters {                                                                \
    return strikes("vk" #name, true) ? failure() : BELOW(name) arguments;                          \
  }
FALLIBLE_FUNCTIONS
#undef X
// NOLINTEND(bugprone-macro-parentheses)

// Lavapipe keeps nothing in a pipeline cache, so the layer does, and trusts it as a driver would.
static const char cached[] = "Some compiled code, which is longer than a cache's bare header.";

static VkResult GetPipelineCacheData(VkDevice, VkPipelineCache, size_t *size, void *data) {
  if (strikes("vkGetPipelineCacheData", true))
    return failure();
  *size = sizeof cached;
  if (data)
    memcpy(data, cached, sizeof cached);
  return VK_SUCCESS;
}

static VkResult CreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                                    const VkAllocationCallbacks *a, VkPipelineCache *out) {
  if (info->initialDataSize) {
    if (info->initialDataSize != sizeof cached ||
        memcmp(info->pInitialData, cached, sizeof cached) != 0)
      abort();
    if (getenv("FAULT_REPORTS_CACHE"))
      puts("cache hit");
  }
  return strikes("vkCreatePipelineCache", true)
             ? failure()
             : BELOW(CreatePipelineCache)(device, &(VkPipelineCacheCreateInfo){info->sType}, a,
                                          out);
}

static void CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  if (!strikes("vkCmdDispatch", false))
    BELOW(CmdDispatch)(commands, x, y, z);
}

static PFN_vkGetPhysicalDeviceProperties2 get_properties;

static void GetPhysicalDeviceProperties2(VkPhysicalDevice device,
                                         VkPhysicalDeviceProperties2 *out) {
  get_properties(device, out);
  if (getenv("FAULT_DISCRETE"))
    out->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

static VkResult CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *a,
                               VkInstance *out) {
  char first[24] = "", last[24] = "";
  *fault.function = '\0';
  const char *text = getenv("FAULT");
  if (text)
    sscanf(text, "%63s %23s %23s %63s", fault.function, first, last, fault.effect);
  fault.first = strtol(first, nullptr, 10), fault.last = strtol(last, nullptr, 10), fault.calls = 0;
  VkLayerInstanceCreateInfo *link = (VkLayerInstanceCreateInfo *)info->pNext;
  while (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO ||
         link->function != VK_LAYER_LINK_INFO)
    link = (VkLayerInstanceCreateInfo *)link->pNext;
  below.instance_lookup = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  below.instance = VK_NULL_HANDLE;
  VkResult result = BELOW_INSTANCE(CreateInstance)(info, a, out);
  if (result == VK_SUCCESS) {
    below.instance = *out;
    get_properties = BELOW_INSTANCE(GetPhysicalDeviceProperties2);
  }
  return result;
}

static VkResult CreateDevice(VkPhysicalDevice adapter, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *a, VkDevice *out) {
  if (strikes("vkCreateDevice", true))
    return failure();
  VkLayerDeviceCreateInfo *link = (VkLayerDeviceCreateInfo *)info->pNext;
  while (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ||
         link->function != VK_LAYER_LINK_INFO)
    link = (VkLayerDeviceCreateInfo *)link->pNext;
  below.device_lookup = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  VkResult result = BELOW_INSTANCE(CreateDevice)(adapter, info, a, out);
  if (result == VK_SUCCESS)
    below.device = *out;
  return result;
}

#define X(own, ...)                                                                                \
  if (strcmp(name, "vk" #own) == 0)                                                                \
    return (PFN_vkVoidFunction)(own);

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name) {
  FALLIBLE_FUNCTIONS;
  X(GetPipelineCacheData) X(CreatePipelineCache) X(CmdDispatch) X(GetDeviceProcAddr);
  return below.device_lookup(device, name);
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char *name) {
  X(CreateInstance) X(CreateDevice) X(GetPhysicalDeviceProperties2) X(GetInstanceProcAddr);
  return below.instance_lookup ? below.instance_lookup(instance, name) : nullptr;
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
  pVersionStruct->loaderLayerInterfaceVersion = 2;
  pVersionStruct->pfnGetInstanceProcAddr = GetInstanceProcAddr;
  pVersionStruct->pfnGetDeviceProcAddr = GetDeviceProcAddr;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
