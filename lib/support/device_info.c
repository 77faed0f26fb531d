#include "kiln/device_info.h"

#include "support/arguments.h"
#include "support/integers.h"
#include "support/memory.h"

#include <inttypes.h>

static const struct {
  const char *name, *vulkan_name;
  uint32_t capability; // The SPIR-V capability that it allows, or 0.
} features[KILN_FEATURE_COUNT] = {
    [KILN_FEATURE_F16] = {"f16", "shaderFloat16", 9},
    [KILN_FEATURE_F64] = {"f64", "shaderFloat64", 10},
    [KILN_FEATURE_I8] = {"i8", "shaderInt8", 39},
    [KILN_FEATURE_I16] = {"i16", "shaderInt16", 22},
    [KILN_FEATURE_I64] = {"i64", "shaderInt64", 11},
    [KILN_FEATURE_STORAGE8] = {"storage8", "storageBuffer8BitAccess", 4448},
    [KILN_FEATURE_STORAGE16] = {"storage16", "storageBuffer16BitAccess", 4433},
    [KILN_FEATURE_BF16] = {"bf16", "shaderBFloat16Type", 5116},
    [KILN_FEATURE_BF16_MATRIX] = {"bf16_matrix", "shaderBFloat16CooperativeMatrix", 5118},
    [KILN_FEATURE_MATRIX] = {"matrix", "cooperativeMatrix", 6022},
    [KILN_FEATURE_MEMORY_MODEL] = {"memory_model", "vulkanMemoryModel", 5345},
    [KILN_FEATURE_MEMORY_MODEL_DEVICE_SCOPE] = {"device_scope", "vulkanMemoryModelDeviceScope",
                                                5346},
    [KILN_FEATURE_INTEGER_DOT] = {"integer_dot", "shaderIntegerDotProduct", 6019},
    [KILN_FEATURE_ATOMIC_I64] = {"atomic_i64", "shaderBufferInt64Atomics", 12},
    [KILN_FEATURE_ATOMIC_F32_ADD] = {"atomic_f32_add", "shaderBufferFloat32AtomicAdd", 6033},
    [KILN_FEATURE_VARIABLE_POINTERS] = {"variable_pointers", "variablePointersStorageBuffer", 4441},
    [KILN_FEATURE_PRESERVE_NAN] = {"preserve_nan", "shaderSignedZeroInfNanPreserveFloat32", 4466},
    [KILN_FEATURE_PRESERVE_NAN16] = {"preserve_nan16", "shaderSignedZeroInfNanPreserveFloat16"},
    [KILN_FEATURE_PRESERVE_NAN64] = {"preserve_nan64", "shaderSignedZeroInfNanPreserveFloat64"},
    [KILN_FEATURE_SUBGROUP_SIZE] = {"subgroup_size_control", "subgroupSizeControl"},
    [KILN_FEATURE_FULL_SUBGROUPS] = {"full_subgroups", "computeFullSubgroups"},
    [KILN_FEATURE_SUBGROUP_TYPES] = {"subgroup_types", "shaderSubgroupExtendedTypes"},
    [KILN_FEATURE_SUBGROUP_VOTE] = {"subgroup_vote", "subgroup vote operations", 62},
    [KILN_FEATURE_SUBGROUP_ARITHMETIC] = {"subgroup_arithmetic", "subgroup arithmetic", 63},
    [KILN_FEATURE_SUBGROUP_BALLOT] = {"subgroup_ballot", "subgroup ballots", 64},
    [KILN_FEATURE_SUBGROUP_SHUFFLE] = {"subgroup_shuffle", "subgroup shuffles", 65},
    [KILN_FEATURE_SUBGROUP_SHUFFLE_RELATIVE] = {"subgroup_shuffle_relative",
                                                "relative subgroup shuffles", 66},
    [KILN_FEATURE_SUBGROUP_CLUSTERED] = {"subgroup_clustered", "clustered subgroup operations", 67},
    [KILN_FEATURE_PUSH_DESCRIPTORS] = {"push_descriptors", "VK_KHR_push_descriptor"},
    [KILN_FEATURE_ROBUST_ACCESS] = {"robust_access", "robustBufferAccess"},
    [KILN_FEATURE_PIPELINE_ROBUSTNESS] = {"pipeline_robustness", "pipelineRobustness"},
    [KILN_FEATURE_PIPELINE_STATISTICS] = {"pipeline_statistics", "pipelineExecutableInfo"},
    [KILN_FEATURE_TIMESTAMPS] = {"timestamps", "timestampValidBits"},
    [KILN_FEATURE_SHARED_ATOMIC_I64] = {"shared_atomic_i64", "shaderSharedInt64Atomics"},
    [KILN_FEATURE_ATOMIC_F64_ADD] = {"atomic_f64_add", "shaderBufferFloat64AtomicAdd", 6034},
    [KILN_FEATURE_BF16_DOT] = {"bf16_dot", "shaderBFloat16DotProduct", 5117},
    [KILN_FEATURE_UNIFORM8] = {"uniform8", "uniformAndStorageBuffer8BitAccess", 4449},
    [KILN_FEATURE_UNIFORM16] = {"uniform16", "uniformAndStorageBuffer16BitAccess", 4434},
    [KILN_FEATURE_PUSH8] = {"push8", "storagePushConstant8", 4450},
    [KILN_FEATURE_PUSH16] = {"push16", "storagePushConstant16", 4435},
    [KILN_FEATURE_SHARED_POINTERS] = {"shared_pointers", "variablePointers", 4442},
    [KILN_FEATURE_SUBGROUP_QUAD] = {"subgroup_quad", "subgroup quad operations", 68},
    [KILN_FEATURE_PRESERVE_DENORMALS] = {"preserve_denormals", "shaderDenormPreserve", 4464},
    [KILN_FEATURE_FLUSH_DENORMALS] = {"flush_denormals", "shaderDenormFlushToZero", 4465},
    [KILN_FEATURE_ROUND_TO_EVEN] = {"round_to_even", "shaderRoundingModeRTE", 4467},
    [KILN_FEATURE_ROUND_TO_ZERO] = {"round_to_zero", "shaderRoundingModeRTZ", 4468},
    [KILN_FEATURE_DENORMALS16] = {"denormals16", "shaderDenormPreserveFloat16"},
    [KILN_FEATURE_DENORMALS32] = {"denormals32", "shaderDenormPreserveFloat32"},
    [KILN_FEATURE_DENORMALS64] = {"denormals64", "shaderDenormPreserveFloat64"},
    [KILN_FEATURE_ROUND_TO_EVEN16] = {"round_to_even16", "shaderRoundingModeRTEFloat16"},
    [KILN_FEATURE_ROUND_TO_EVEN32] = {"round_to_even32", "shaderRoundingModeRTEFloat32"},
    [KILN_FEATURE_ROUND_TO_EVEN64] = {"round_to_even64", "shaderRoundingModeRTEFloat64"},
};

const char *kiln_feature_name(KilnFeature feature) {
  return features[feature].name;
}

KilnStatus kiln_device_require(const KilnDeviceInfo *info, KilnFeature feature) {
  KILN_REFUSE_NULL(info);
  if (kiln_device_has(info, feature))
    return KILN_OK;
  return kiln_error("this needs the device feature %s (%s), which '%s' lacks",
                    features[feature].name, features[feature].vulkan_name, info->name);
}

// The Vulkan specification's appendix, "Vulkan Environment for SPIR-V", has the whole table.
KilnStatus kiln_device_require_capability(const KilnDeviceInfo *info, uint32_t capability) {
  KILN_REFUSE_NULL(info);
  enum { FIRST_DOT_INPUT = 6016, LAST_DOT_INPUT = 6018, SHADER_NON_UNIFORM = 5301 };
  // Matrix, Shader, those for images, GroupNonUniform and DeviceGroup.
  static const uint32_t always[] = {0, 1, 40, 43, 44, 46, 47, 49, 50, 51, 61, 4437};
  for (size_t i = 0; i < KILN_COUNT(always); i++)
    if (always[i] == capability)
      return KILN_OK;
  if (capability == SHADER_NON_UNIFORM && info->vulkan_minor >= 2)
    return KILN_OK;
  if (capability >= FIRST_DOT_INPUT && capability <= LAST_DOT_INPUT)
    return kiln_device_require(info, KILN_FEATURE_INTEGER_DOT);
  for (int feature = 0; feature < KILN_FEATURE_COUNT; feature++)
    if (features[feature].capability == capability)
      return kiln_device_require(info, (KilnFeature)feature);
  return kiln_error("SPIR-V capability %u needs a Vulkan feature that Kiln does not turn on",
                    capability);
}

KilnStatus kiln_device_check_block(const KilnDeviceInfo *info, const int64_t block[3]) {
  KILN_REFUSE_NULL(info);
  KILN_REFUSE_NULL(block);
  bool fits = true;
  for (int dim = 0; dim < 3; dim++)
    fits &= block[dim] >= 1 && block[dim] <= info->max_block[dim];
  if (fits && block[0] * block[1] * block[2] <= info->max_threads)
    return KILN_OK;
  return kiln_error("a workgroup of %" PRId64 "x%" PRId64 "x%" PRId64
                    " threads does not fit '%s', which takes %" PRId64 "x%" PRId64 "x%" PRId64
                    " and %" PRId64 " in all",
                    block[0], block[1], block[2], info->name, info->max_block[0],
                    info->max_block[1], info->max_block[2], info->max_threads);
}

static bool has_shape_types(const KilnDeviceInfo *info, const KilnMatrixShape *shape) {
  if (shape->input == KILN_F16)
    return kiln_device_has(info, KILN_FEATURE_F16);
  if (shape->input == KILN_BF16)
    return kiln_device_has(info, KILN_FEATURE_BF16_MATRIX);
  return kiln_element_bytes(shape->input) != 1 || kiln_device_has(info, KILN_FEATURE_I8);
}

void kiln_device_info_settle(KilnDeviceInfo *info) {
  static const struct {
    KilnFeature feature, prerequisite;
  } needs[] = {
      {KILN_FEATURE_MATRIX, KILN_FEATURE_MEMORY_MODEL},
      {KILN_FEATURE_MEMORY_MODEL_DEVICE_SCOPE, KILN_FEATURE_MEMORY_MODEL},
      {KILN_FEATURE_BF16_MATRIX, KILN_FEATURE_BF16},
      {KILN_FEATURE_BF16_DOT, KILN_FEATURE_BF16},
      {KILN_FEATURE_ATOMIC_I64, KILN_FEATURE_I64},
      {KILN_FEATURE_SHARED_ATOMIC_I64, KILN_FEATURE_ATOMIC_I64},
      {KILN_FEATURE_UNIFORM8, KILN_FEATURE_STORAGE8},
      {KILN_FEATURE_UNIFORM16, KILN_FEATURE_STORAGE16},
      {KILN_FEATURE_SHARED_POINTERS, KILN_FEATURE_VARIABLE_POINTERS},
      {KILN_FEATURE_DENORMALS16, KILN_FEATURE_PRESERVE_DENORMALS},
      {KILN_FEATURE_DENORMALS32, KILN_FEATURE_PRESERVE_DENORMALS},
      {KILN_FEATURE_DENORMALS64, KILN_FEATURE_PRESERVE_DENORMALS},
      {KILN_FEATURE_ROUND_TO_EVEN16, KILN_FEATURE_ROUND_TO_EVEN},
      {KILN_FEATURE_ROUND_TO_EVEN32, KILN_FEATURE_ROUND_TO_EVEN},
      {KILN_FEATURE_ROUND_TO_EVEN64, KILN_FEATURE_ROUND_TO_EVEN},
  };
  for (size_t i = 0; i < KILN_COUNT(needs); i++)
    if (!kiln_device_has(info, needs[i].prerequisite))
      kiln_device_set_feature(info, needs[i].feature, false);
  // Kiln emits cooperative matrices and dot products only in SPIR-V 1.6.
  if (info->vulkan_minor < 3) {
    kiln_device_set_feature(info, KILN_FEATURE_MATRIX, false);
    kiln_device_set_feature(info, KILN_FEATURE_INTEGER_DOT, false);
  }
  int kept = 0;
  for (int i = 0; kiln_device_has(info, KILN_FEATURE_MATRIX) && i < info->shape_count; i++)
    if (has_shape_types(info, &info->shapes[i]))
      info->shapes[kept++] = info->shapes[i];
  info->shape_count = kept;
  info->max_buffer_bytes = kiln_min(info->max_buffer_bytes, info->max_allocation_bytes);
}
