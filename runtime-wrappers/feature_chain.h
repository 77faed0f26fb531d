// The Vulkan structs and extensions behind each KilnFeature.
#ifndef KILN_RUNTIME_FEATURE_CHAIN_H
#define KILN_RUNTIME_FEATURE_CHAIN_H

#include "kiln/device_info.h"
#include "vulkan_api.h"

typedef struct {
  VkExtensionProperties *items;
  uint32_t count;
} KilnExtensions;

// Creates the device's extension list; free its items.
KilnExtensions kiln_extensions_list(const KilnVulkan *vulkan, VkPhysicalDevice device);
bool kiln_extensions_have(KilnExtensions extensions, const char *name);

// Points into itself, so it is never copied.
typedef struct {
  VkPhysicalDeviceFeatures2 core;
  VkPhysicalDevice16BitStorageFeatures storage16;
  VkPhysicalDevice8BitStorageFeatures storage8;
  VkPhysicalDeviceVariablePointersFeatures pointers;
  VkPhysicalDeviceShaderFloat16Int8Features narrow;
  VkPhysicalDeviceShaderBfloat16FeaturesKHR bf16;
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix;
  VkPhysicalDeviceVulkanMemoryModelFeatures memory_model;
  VkPhysicalDeviceShaderIntegerDotProductFeatures dot;
  VkPhysicalDeviceShaderAtomicInt64Features atomic_i64;
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float;
  VkPhysicalDeviceSubgroupSizeControlFeatures subgroup_size;
  VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures subgroup_types;
  VkPhysicalDeviceMaintenance4Features maintenance4;
  VkPhysicalDevicePipelineRobustnessFeaturesEXT robustness;
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics;
  const char *extensions[20];
  uint32_t extension_count;
} KilnFeatureChain;

// Fills the chain with what to enable on the device, and returns those features as bits.
uint64_t kiln_feature_chain_query(const KilnVulkan *vulkan, VkPhysicalDevice device,
                                  int64_t vulkan_minor, KilnFeatureChain *out_chain);

// Turns off what `info` lacks, so that the validation layer holds a masked device to its mask.
void kiln_feature_chain_restrict(KilnFeatureChain *chain, const KilnDeviceInfo *info);

#endif
