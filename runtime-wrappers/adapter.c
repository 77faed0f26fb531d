#include "adapter.h"

#include "feature_chain.h"
#include "support/files.h"
#include "support/integers.h"
#include "support/memory.h"

#include <unistd.h>

#define TYPE(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name

// Points into itself, so it is never copied.
typedef struct {
  VkPhysicalDeviceProperties2 core;
  VkPhysicalDeviceSubgroupProperties subgroup;
  VkPhysicalDeviceMaintenance3Properties allocation;
  VkPhysicalDeviceMaintenance4Properties buffers;
  VkPhysicalDeviceCooperativeMatrixPropertiesKHR matrix;
  VkPhysicalDeviceDriverProperties driver;
  VkPhysicalDeviceFloatControlsProperties floats;
  VkPhysicalDeviceSubgroupSizeControlProperties subgroup_size;
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia;
  VkPhysicalDeviceShaderCoreProperties2AMD amd;
} Properties;

static void link_properties(Properties *properties, void *member, VkStructureType type) {
  *(VkBaseOutStructure *)member = (VkBaseOutStructure){type, properties->core.pNext};
  properties->core.pNext = member;
}

static void query_properties(const KilnVulkan *vulkan, const KilnAdapter *adapter, Properties *p) {
  *p = (Properties){.core = {TYPE(PROPERTIES_2)}};
  KilnExtensions extensions = kiln_extensions_list(vulkan, adapter->handle);
  link_properties(p, &p->subgroup, TYPE(SUBGROUP_PROPERTIES));
  link_properties(p, &p->allocation, TYPE(MAINTENANCE_3_PROPERTIES));
  if (adapter->info.vulkan_minor >= 2)
    link_properties(p, &p->driver, TYPE(DRIVER_PROPERTIES));
  if (adapter->info.vulkan_minor >= 2 ||
      kiln_extensions_have(extensions, "VK_KHR_shader_float_controls"))
    link_properties(p, &p->floats, TYPE(FLOAT_CONTROLS_PROPERTIES));
  if (adapter->info.vulkan_minor >= 3)
    link_properties(p, &p->buffers, TYPE(MAINTENANCE_4_PROPERTIES));
  if (kiln_device_has(&adapter->info, KILN_FEATURE_MATRIX))
    link_properties(p, &p->matrix, TYPE(COOPERATIVE_MATRIX_PROPERTIES_KHR));
  if (kiln_device_has(&adapter->info, KILN_FEATURE_SUBGROUP_SIZE))
    link_properties(p, &p->subgroup_size, TYPE(SUBGROUP_SIZE_CONTROL_PROPERTIES));
  if (kiln_extensions_have(extensions, "VK_NV_shader_sm_builtins"))
    link_properties(p, &p->nvidia, TYPE(SHADER_SM_BUILTINS_PROPERTIES_NV));
  if (kiln_extensions_have(extensions, "VK_AMD_shader_core_properties2"))
    link_properties(p, &p->amd, TYPE(SHADER_CORE_PROPERTIES_2_AMD));
  free(extensions.items);
  vulkan->GetPhysicalDeviceProperties2(adapter->handle, &p->core);
}

// Widths that must share a mode (VUIDs 06289 to 06292) have it only if all of them do.
static void describe_widths(KilnDeviceInfo *info, KilnFeature first, const VkBool32 has[3],
                            VkShaderFloatControlsIndependence independence) {
  for (int i = 0; i < 3; i++) {
    bool others_allow =
        independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE
            ? has[0] && has[1] && has[2]
            : independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL || has[2 - i];
    kiln_device_set_feature(info, (KilnFeature)(first + i), has[i] && others_allow);
  }
}

static void describe_float_controls(const VkPhysicalDeviceFloatControlsProperties *floats,
                                    KilnDeviceInfo *info) {
#define ANY_WIDTH(name) (floats->name##Float16 || floats->name##Float32 || floats->name##Float64)
#define EACH_WIDTH(name)                                                                           \
  (VkBool32[]){floats->name##Float16, floats->name##Float32, floats->name##Float64}
  describe_widths(info, KILN_FEATURE_DENORMALS16, EACH_WIDTH(shaderDenormPreserve),
                  floats->denormBehaviorIndependence);
  describe_widths(info, KILN_FEATURE_ROUND_TO_EVEN16, EACH_WIDTH(shaderRoundingModeRTE),
                  floats->roundingModeIndependence);
  kiln_device_set_feature(info, KILN_FEATURE_PRESERVE_NAN,
                          floats->shaderSignedZeroInfNanPreserveFloat32);
  kiln_device_set_feature(info, KILN_FEATURE_PRESERVE_NAN16,
                          floats->shaderSignedZeroInfNanPreserveFloat16);
  kiln_device_set_feature(info, KILN_FEATURE_PRESERVE_NAN64,
                          floats->shaderSignedZeroInfNanPreserveFloat64);
  kiln_device_set_feature(info, KILN_FEATURE_PRESERVE_DENORMALS, ANY_WIDTH(shaderDenormPreserve));
  kiln_device_set_feature(info, KILN_FEATURE_FLUSH_DENORMALS, ANY_WIDTH(shaderDenormFlushToZero));
  kiln_device_set_feature(info, KILN_FEATURE_ROUND_TO_EVEN, ANY_WIDTH(shaderRoundingModeRTE));
  kiln_device_set_feature(info, KILN_FEATURE_ROUND_TO_ZERO, ANY_WIDTH(shaderRoundingModeRTZ));
}

static void describe_subgroups(const Properties *p, KilnAdapter *adapter) {
  KilnDeviceInfo *info = &adapter->info;
  // Vulkan's bits for these six are consecutive, as KilnFeature's are.
  for (int i = 0; i <= KILN_FEATURE_SUBGROUP_CLUSTERED - KILN_FEATURE_SUBGROUP_VOTE; i++)
    kiln_device_set_feature(info, (KilnFeature)(KILN_FEATURE_SUBGROUP_VOTE + i),
                            p->subgroup.supportedOperations & VK_SUBGROUP_FEATURE_VOTE_BIT << i);
  kiln_device_set_feature(info, KILN_FEATURE_SUBGROUP_QUAD,
                          p->subgroup.supportedOperations & VK_SUBGROUP_FEATURE_QUAD_BIT);
  info->subgroup_size = p->subgroup.subgroupSize;
  const VkPhysicalDeviceSubgroupSizeControlProperties *sizes = &p->subgroup_size;
  bool is_settable = sizes->requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT;
  kiln_device_set_feature(info, KILN_FEATURE_SUBGROUP_SIZE, is_settable);
  adapter->subgroups_vary = sizes->minSubgroupSize != sizes->maxSubgroupSize;
  // A workgroup whose subgroup size is set can have only so many subgroups (VUID 02756).
  if (is_settable && adapter->subgroups_vary)
    info->max_threads =
        kiln_min(info->max_threads, info->subgroup_size * sizes->maxComputeWorkgroupSubgroups);
  // Matrix kernels count on the stated size, which in SPIR-V 1.6 may vary unless it is set.
  if ((!is_settable && adapter->subgroups_vary) ||
      !(p->matrix.cooperativeMatrixSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT))
    kiln_device_set_feature(info, KILN_FEATURE_MATRIX, false);
}

static int64_t as_limit(uint64_t value) {
  return value > INT64_MAX ? INT64_MAX : (int64_t)value;
}

static void describe_limits(const Properties *p, KilnDeviceInfo *info) {
  const VkPhysicalDeviceLimits *limits = &p->core.properties.limits;
  for (int dim = 0; dim < 3; dim++) {
    info->max_block[dim] = limits->maxComputeWorkGroupSize[dim];
    info->max_grid[dim] = limits->maxComputeWorkGroupCount[dim];
  }
  info->max_threads = limits->maxComputeWorkGroupInvocations;
  info->max_shared_bytes = limits->maxComputeSharedMemorySize;
  info->max_buffer_bytes = limits->maxStorageBufferRange;
  info->max_push_bytes = limits->maxPushConstantsSize;
  info->max_bindings =
      kiln_min(limits->maxPerStageDescriptorStorageBuffers,
               kiln_min(limits->maxDescriptorSetStorageBuffers, limits->maxPerStageResources));
  info->max_allocations = limits->maxMemoryAllocationCount;
  info->max_allocation_bytes = as_limit(p->allocation.maxMemoryAllocationSize);
  if (p->buffers.maxBufferSize)
    info->max_allocation_bytes =
        kiln_min(info->max_allocation_bytes, as_limit(p->buffers.maxBufferSize));
  info->binding_alignment = (int64_t)limits->minStorageBufferOffsetAlignment;
  info->compute_units = p->nvidia.shaderSMCount + p->amd.activeComputeUnitCount;
  if (!info->compute_units)
    info->compute_units = info->kind == KILN_DEVICE_SOFTWARE   ? sysconf(_SC_NPROCESSORS_ONLN)
                          : info->kind == KILN_DEVICE_DISCRETE ? 32
                                                               : 8;
}

static void describe_identity(const Properties *p, KilnDeviceInfo *info) {
  const VkPhysicalDeviceProperties *core = &p->core.properties;
  snprintf(info->name, sizeof info->name, "%s", core->deviceName);
  if (p->driver.driverName[0])
    snprintf(info->driver, sizeof info->driver, "%s %s", p->driver.driverName,
             p->driver.driverInfo);
  else
    snprintf(info->driver, sizeof info->driver, "version %#x", core->driverVersion);
  int length = snprintf(info->identity, sizeof info->identity, "%x-%x-%x-", core->vendorID,
                        core->deviceID, core->driverVersion);
  for (unsigned i = 0; i < VK_UUID_SIZE; i++, length += 2)
    snprintf(info->identity + length, 3, "%02x", core->pipelineCacheUUID[i]);
  info->kind = core->deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? KILN_DEVICE_DISCRETE
               : core->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU        ? KILN_DEVICE_SOFTWARE
                                                                        : KILN_DEVICE_INTEGRATED;
}

static bool find_element(VkComponentTypeKHR type, KilnElement *out_element) {
  static const struct {
    VkComponentTypeKHR type;
    KilnElement element;
  } known[] = {
      {VK_COMPONENT_TYPE_FLOAT16_KHR, KILN_F16}, {VK_COMPONENT_TYPE_BFLOAT16_KHR, KILN_BF16},
      {VK_COMPONENT_TYPE_FLOAT32_KHR, KILN_F32}, {VK_COMPONENT_TYPE_SINT8_KHR, KILN_I8},
      {VK_COMPONENT_TYPE_UINT8_KHR, KILN_U8},    {VK_COMPONENT_TYPE_SINT32_KHR, KILN_I32},
      {VK_COMPONENT_TYPE_UINT32_KHR, KILN_U32},
  };
  for (size_t i = 0; i < KILN_COUNT(known); i++) {
    if (known[i].type == type) {
      *out_element = known[i].element;
      return true;
    }
  }
  return false;
}

static void describe_matrix_shapes(const KilnVulkan *vulkan, KilnAdapter *adapter) {
  KilnDeviceInfo *info = &adapter->info;
  if (!kiln_device_has(info, KILN_FEATURE_MATRIX))
    return;
  uint32_t count = 0;
  vulkan->GetPhysicalDeviceCooperativeMatrixPropertiesKHR(adapter->handle, &count, nullptr);
  VkCooperativeMatrixPropertiesKHR *offers = KILN_NEW(VkCooperativeMatrixPropertiesKHR, count);
  for (uint32_t i = 0; i < count; i++)
    offers[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
  vulkan->GetPhysicalDeviceCooperativeMatrixPropertiesKHR(adapter->handle, &count, offers);
  for (uint32_t i = 0; i < count && info->shape_count < KILN_MAX_MATRIX_SHAPES; i++) {
    const VkCooperativeMatrixPropertiesKHR *offer = &offers[i];
    KilnMatrixShape shape = {(int)offer->MSize, (int)offer->NSize, (int)offer->KSize};
    if (offer->scope == VK_SCOPE_SUBGROUP_KHR && !offer->saturatingAccumulation &&
        offer->AType == offer->BType && offer->CType == offer->ResultType &&
        find_element(offer->AType, &shape.input) && find_element(offer->CType, &shape.accumulator))
      info->shapes[info->shape_count++] = shape;
  }
  free(offers);
}

static bool choose_queue(const KilnVulkan *vulkan, KilnAdapter *adapter) {
  VkQueueFamilyProperties families[32];
  uint32_t count = KILN_COUNT(families);
  vulkan->GetPhysicalDeviceQueueFamilyProperties(adapter->handle, &count, families);
  for (uint32_t i = 0; i < count; i++) {
    if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) {
      adapter->queue_family = i;
      adapter->timestamp_bits = families[i].timestampValidBits;
      return true;
    }
  }
  return false;
}

// The kind decides; matrix units and then memory only break ties.
static int score(const KilnAdapter *adapter) {
  uint64_t largest_heap = 0;
  for (uint32_t i = 0; i < adapter->memory.memoryHeapCount; i++) {
    VkMemoryHeap heap = adapter->memory.memoryHeaps[i];
    if (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT && heap.size > largest_heap)
      largest_heap = heap.size;
  }
  return 1000 * (int)adapter->info.kind + (adapter->info.shape_count ? 500 : 0) +
         (int)kiln_min((int64_t)(largest_heap >> 30), 499);
}

static bool describe(const KilnVulkan *vulkan, VkPhysicalDevice handle, KilnAdapter *adapter) {
  *adapter = (KilnAdapter){.handle = handle};
  KilnDeviceInfo *info = &adapter->info;
  VkPhysicalDeviceProperties core;
  vulkan->GetPhysicalDeviceProperties(handle, &core);
  info->vulkan_minor = kiln_min(VK_API_VERSION_MINOR(core.apiVersion), vulkan->minor);
  if (info->vulkan_minor < 1 || !choose_queue(vulkan, adapter))
    return false;
  KilnFeatureChain chain;
  info->features = kiln_feature_chain_query(vulkan, handle, info->vulkan_minor, &chain);
  Properties properties;
  query_properties(vulkan, adapter, &properties);
  describe_identity(&properties, info);
  describe_limits(&properties, info);
  describe_subgroups(&properties, adapter);
  describe_float_controls(&properties.floats, info);
  kiln_device_set_feature(info, KILN_FEATURE_TIMESTAMPS, adapter->timestamp_bits != 0);
  describe_matrix_shapes(vulkan, adapter);
  vulkan->GetPhysicalDeviceMemoryProperties(handle, &adapter->memory);
  adapter->timestamp_seconds = 1e-9 * core.limits.timestampPeriod;
  adapter->max_sets = core.limits.maxBoundDescriptorSets;
  info->score = score(adapter);
  return true;
}

KilnStatus kiln_adapter_list(const KilnVulkan *vulkan, KilnAdapter **out_adapters, int *out_count) {
  VkPhysicalDevice handles[64];
  uint32_t count = KILN_COUNT(handles);
  // The loader reports drivers that find no hardware as a failure.
  if (!vulkan->instance || vulkan->EnumeratePhysicalDevices(vulkan->instance, &count, handles) < 0)
    count = 0;
  KilnAdapter *adapters = *out_adapters = KILN_NEW(KilnAdapter, count);
  *out_count = 0;
  for (uint32_t i = 0; i < count; i++)
    if (describe(vulkan, handles[i], &adapters[*out_count]))
      KILN_TRY(kiln_environment_mask(&adapters[(*out_count)++].info));
  return KILN_OK;
}

KilnStatus kiln_adapter_read(const char *path, KilnAdapter *out_adapter) {
  char *text;
  size_t size;
  KILN_TRY(kiln_file_read(path, &text, &size));
  KilnStatus status = kiln_device_info_parse(text, path, &out_adapter->info);
  free(text);
  return status ? status : kiln_environment_mask(&out_adapter->info);
}

KilnStatus kiln_adapter_open(const KilnVulkan *vulkan, const KilnAdapter *adapter,
                             VkDevice *out_device) {
  if (adapter->info.is_absent)
    return kiln_error(
        "'%s' is only a description, so nothing can run on it; --emit compiles for it",
        adapter->info.name);
  KilnFeatureChain chain;
  kiln_feature_chain_query(vulkan, adapter->handle, adapter->info.vulkan_minor, &chain);
  kiln_feature_chain_restrict(&chain, &adapter->info);
  // Robust access costs time, so it is device-wide only where pipelines can't choose it.
  chain.core.features.robustBufferAccess =
      kiln_device_has(&adapter->info, KILN_FEATURE_ROBUST_ACCESS) &&
      !kiln_device_has(&adapter->info, KILN_FEATURE_PIPELINE_ROBUSTNESS);
  float priority = 1;
  VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                   .queueFamilyIndex = adapter->queue_family, .queueCount = 1,
                                   .pQueuePriorities = &priority};
  VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                             &chain.core,
                             .queueCreateInfoCount = 1,
                             .pQueueCreateInfos = &queue,
                             .enabledExtensionCount = chain.extension_count,
                             .ppEnabledExtensionNames = chain.extensions};
  return kiln_vulkan_check(vulkan->CreateDevice(adapter->handle, &info, nullptr, out_device),
                           "open the device");
}
