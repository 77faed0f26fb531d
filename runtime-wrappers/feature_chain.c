#include "feature_chain.h"

#include "support/memory.h"

enum { NEVER_CORE = 99 };

#define AT(member) offsetof(KilnFeatureChain, member)
#define TYPE(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name

static const struct {
  const char *extension;
  int core_minor; // The Vulkan 1.x that took the extension in.
  size_t offset;  // 0 for an extension that has no feature struct.
  VkStructureType type;
} groups[] = {
    {"VK_KHR_16bit_storage", 1, AT(storage16), TYPE(16BIT_STORAGE_FEATURES)},
    {"VK_KHR_variable_pointers", 1, AT(pointers), TYPE(VARIABLE_POINTERS_FEATURES)},
    {"VK_KHR_8bit_storage", 2, AT(storage8), TYPE(8BIT_STORAGE_FEATURES)},
    {"VK_KHR_shader_float16_int8", 2, AT(narrow), TYPE(SHADER_FLOAT16_INT8_FEATURES)},
    {"VK_KHR_vulkan_memory_model", 2, AT(memory_model), TYPE(VULKAN_MEMORY_MODEL_FEATURES)},
    {"VK_KHR_shader_atomic_int64", 2, AT(atomic_i64), TYPE(SHADER_ATOMIC_INT64_FEATURES)},
    {"VK_KHR_shader_subgroup_extended_types", 2, AT(subgroup_types),
     TYPE(SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES)},
    {"VK_KHR_shader_integer_dot_product", 3, AT(dot), TYPE(SHADER_INTEGER_DOT_PRODUCT_FEATURES)},
    {"VK_EXT_subgroup_size_control", 3, AT(subgroup_size), TYPE(SUBGROUP_SIZE_CONTROL_FEATURES)},
    {"VK_KHR_maintenance4", 3, AT(maintenance4), TYPE(MAINTENANCE_4_FEATURES)},
    {"VK_KHR_shader_bfloat16", NEVER_CORE, AT(bf16), TYPE(SHADER_BFLOAT16_FEATURES_KHR)},
    {"VK_KHR_cooperative_matrix", NEVER_CORE, AT(matrix), TYPE(COOPERATIVE_MATRIX_FEATURES_KHR)},
    {"VK_EXT_shader_atomic_float", NEVER_CORE, AT(atomic_float),
     TYPE(SHADER_ATOMIC_FLOAT_FEATURES_EXT)},
    {"VK_EXT_pipeline_robustness", NEVER_CORE, AT(robustness),
     TYPE(PIPELINE_ROBUSTNESS_FEATURES_EXT)},
    {"VK_KHR_pipeline_executable_properties", NEVER_CORE, AT(statistics),
     TYPE(PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR)},
    {"VK_KHR_shader_float_controls", 2},
    {"VK_KHR_push_descriptor", NEVER_CORE},
};

static const size_t feature_fields[KILN_FEATURE_COUNT] = {
    [KILN_FEATURE_F16] = AT(narrow.shaderFloat16),
    [KILN_FEATURE_F64] = AT(core.features.shaderFloat64),
    [KILN_FEATURE_I8] = AT(narrow.shaderInt8),
    [KILN_FEATURE_I16] = AT(core.features.shaderInt16),
    [KILN_FEATURE_I64] = AT(core.features.shaderInt64),
    [KILN_FEATURE_STORAGE8] = AT(storage8.storageBuffer8BitAccess),
    [KILN_FEATURE_STORAGE16] = AT(storage16.storageBuffer16BitAccess),
    [KILN_FEATURE_BF16] = AT(bf16.shaderBFloat16Type),
    [KILN_FEATURE_BF16_MATRIX] = AT(bf16.shaderBFloat16CooperativeMatrix),
    [KILN_FEATURE_MATRIX] = AT(matrix.cooperativeMatrix),
    [KILN_FEATURE_MEMORY_MODEL] = AT(memory_model.vulkanMemoryModel),
    [KILN_FEATURE_MEMORY_MODEL_DEVICE_SCOPE] = AT(memory_model.vulkanMemoryModelDeviceScope),
    [KILN_FEATURE_INTEGER_DOT] = AT(dot.shaderIntegerDotProduct),
    [KILN_FEATURE_ATOMIC_I64] = AT(atomic_i64.shaderBufferInt64Atomics),
    [KILN_FEATURE_ATOMIC_F32_ADD] = AT(atomic_float.shaderBufferFloat32AtomicAdd),
    [KILN_FEATURE_VARIABLE_POINTERS] = AT(pointers.variablePointersStorageBuffer),
    [KILN_FEATURE_SUBGROUP_SIZE] = AT(subgroup_size.subgroupSizeControl),
    [KILN_FEATURE_FULL_SUBGROUPS] = AT(subgroup_size.computeFullSubgroups),
    [KILN_FEATURE_SUBGROUP_TYPES] = AT(subgroup_types.shaderSubgroupExtendedTypes),
    [KILN_FEATURE_ROBUST_ACCESS] = AT(core.features.robustBufferAccess),
    [KILN_FEATURE_PIPELINE_ROBUSTNESS] = AT(robustness.pipelineRobustness),
    [KILN_FEATURE_PIPELINE_STATISTICS] = AT(statistics.pipelineExecutableInfo),
    [KILN_FEATURE_SHARED_ATOMIC_I64] = AT(atomic_i64.shaderSharedInt64Atomics),
    [KILN_FEATURE_ATOMIC_F64_ADD] = AT(atomic_float.shaderBufferFloat64AtomicAdd),
    [KILN_FEATURE_BF16_DOT] = AT(bf16.shaderBFloat16DotProduct),
    [KILN_FEATURE_UNIFORM8] = AT(storage8.uniformAndStorageBuffer8BitAccess),
    [KILN_FEATURE_UNIFORM16] = AT(storage16.uniformAndStorageBuffer16BitAccess),
    [KILN_FEATURE_PUSH8] = AT(storage8.storagePushConstant8),
    [KILN_FEATURE_PUSH16] = AT(storage16.storagePushConstant16),
    [KILN_FEATURE_SHARED_POINTERS] = AT(pointers.variablePointers),
};

KilnExtensions kiln_extensions_list(const KilnVulkan *vulkan, VkPhysicalDevice device) {
  KilnExtensions extensions = {};
  vulkan->EnumerateDeviceExtensionProperties(device, nullptr, &extensions.count, nullptr);
  extensions.items = KILN_NEW(VkExtensionProperties, extensions.count);
  vulkan->EnumerateDeviceExtensionProperties(device, nullptr, &extensions.count, extensions.items);
  return extensions;
}

bool kiln_extensions_have(KilnExtensions extensions, const char *name) {
  for (uint32_t i = 0; i < extensions.count; i++)
    if (strcmp(extensions.items[i].extensionName, name) == 0)
      return true;
  return false;
}

uint64_t kiln_feature_chain_query(const KilnVulkan *vulkan, VkPhysicalDevice device,
                                  int64_t vulkan_minor, KilnFeatureChain *out_chain) {
  *out_chain = (KilnFeatureChain){.core = {TYPE(FEATURES_2)}};
  KilnExtensions extensions = kiln_extensions_list(vulkan, device);
  for (size_t i = 0; i < KILN_COUNT(groups); i++) {
    if (vulkan_minor < groups[i].core_minor) {
      if (!kiln_extensions_have(extensions, groups[i].extension))
        continue;
      out_chain->extensions[out_chain->extension_count++] = groups[i].extension;
    }
    if (groups[i].offset) {
      VkBaseOutStructure *link = (VkBaseOutStructure *)((char *)out_chain + groups[i].offset);
      *link = (VkBaseOutStructure){groups[i].type, out_chain->core.pNext};
      out_chain->core.pNext = link;
    }
  }
  uint64_t features = (uint64_t)kiln_extensions_have(extensions, "VK_KHR_push_descriptor")
                      << KILN_FEATURE_PUSH_DESCRIPTORS;
  free(extensions.items);

  vulkan->GetPhysicalDeviceFeatures2(device, &out_chain->core);
  VkPhysicalDeviceFeatures core = out_chain->core.features;
  out_chain->core.features =
      (VkPhysicalDeviceFeatures){.robustBufferAccess = core.robustBufferAccess,
                                 .shaderFloat64 = core.shaderFloat64,
                                 .shaderInt64 = core.shaderInt64,
                                 .shaderInt16 = core.shaderInt16};
  for (int feature = 0; feature < KILN_FEATURE_COUNT; feature++)
    if (feature_fields[feature] && *(VkBool32 *)((char *)out_chain + feature_fields[feature]))
      features |= (uint64_t)1 << feature;
  return features;
}

void kiln_feature_chain_restrict(KilnFeatureChain *chain, const KilnDeviceInfo *info) {
  for (KilnFeature feature = 0; feature < KILN_FEATURE_COUNT; feature++)
    if (feature_fields[feature] && !kiln_device_has(info, feature))
      *(VkBool32 *)((char *)chain + feature_fields[feature]) = VK_FALSE;
}
