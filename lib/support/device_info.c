#include "kiln/device_info.h"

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
    [KILN_FEATURE_PIPELINE_ROBUSTNESS] = {"pipeline_robustness", "pipelineRobustness"},
    [KILN_FEATURE_PIPELINE_STATISTICS] = {"pipeline_statistics", "pipelineExecutableInfo"},
};

static const struct {
  const char *name;
  size_t offset;
  int count;
  bool larger_is_stricter;
} limits[] = {
    {"vulkan_minor", offsetof(KilnDeviceInfo, vulkan_minor), 1},
    {"max_threads", offsetof(KilnDeviceInfo, max_threads), 1},
    {"max_block", offsetof(KilnDeviceInfo, max_block), 3},
    {"max_grid", offsetof(KilnDeviceInfo, max_grid), 3},
    {"max_shared_bytes", offsetof(KilnDeviceInfo, max_shared_bytes), 1},
    {"max_buffer_bytes", offsetof(KilnDeviceInfo, max_buffer_bytes), 1},
    {"max_push_bytes", offsetof(KilnDeviceInfo, max_push_bytes), 1},
    {"max_bindings", offsetof(KilnDeviceInfo, max_bindings), 1},
    {"binding_alignment", offsetof(KilnDeviceInfo, binding_alignment), 1, true},
};

const char *kiln_feature_name(KilnFeature feature) {
  return features[feature].name;
}

KilnStatus kiln_device_require(const KilnDeviceInfo *info, KilnFeature feature) {
  if (kiln_device_has(info, feature))
    return KILN_OK;
  return kiln_error("this needs the device feature %s (%s), which '%s' lacks",
                    features[feature].name, features[feature].vulkan_name, info->name);
}

KilnStatus kiln_device_require_capability(const KilnDeviceInfo *info, uint32_t capability) {
  for (int feature = 0; capability && feature < KILN_FEATURE_COUNT; feature++)
    if (features[feature].capability == capability)
      return kiln_device_require(info, (KilnFeature)feature);
  return KILN_OK;
}

KilnStatus kiln_device_check_block(const KilnDeviceInfo *info, const int64_t block[3]) {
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

static KilnStatus apply_mask_item(KilnDeviceInfo *info, char *item) {
  const char *name = strsep(&item, "=");
  for (int feature = 0; !item && feature < KILN_FEATURE_COUNT; feature++) {
    if (strcmp(name, features[feature].name) == 0) {
      info->features &= ~((uint64_t)1 << feature);
      return KILN_OK;
    }
  }
  for (size_t i = 0; item && i < KILN_COUNT(limits); i++) {
    if (strcmp(name, limits[i].name) != 0)
      continue;
    char *end;
    int64_t value = strtoll(item, &end, 10);
    if (*end || value < 1)
      return kiln_error("%s takes a positive number, not '%s'", name, item);
    int64_t *fields = (int64_t *)((char *)info + limits[i].offset);
    for (int dim = 0; dim < limits[i].count; dim++)
      fields[dim] = (limits[i].larger_is_stricter ? kiln_max : kiln_min)(fields[dim], value);
    return KILN_OK;
  }
  return kiln_error("'%s' is not a %s that --list-devices shows", name, item ? "limit" : "feature");
}

KilnStatus kiln_device_info_mask(KilnDeviceInfo *info, const char *mask) {
  char *copy = kiln_format("%s", mask), *rest = copy;
  KilnStatus status = KILN_OK;
  for (char *item = strsep(&rest, ","); item && !status; item = strsep(&rest, ","))
    status = *item ? apply_mask_item(info, item) : KILN_OK;
  free(copy);
  // Kiln emits cooperative matrices and dot products only in SPIR-V 1.6.
  if (info->vulkan_minor < 3)
    info->features &= ~((uint64_t)1 << KILN_FEATURE_MATRIX | 1 << KILN_FEATURE_INTEGER_DOT);
  if (!kiln_device_has(info, KILN_FEATURE_MATRIX))
    info->shape_count = 0;
  return status;
}

void kiln_device_info_print(const KilnDeviceInfo *info, FILE *out) {
  static const char *const kinds[] = {"software", "integrated", "discrete"};
  fprintf(out, "%s\n  kind: %s\n  score: %d\n  driver: %s\n", info->name, kinds[info->kind],
          info->score, info->driver);
  fprintf(out, "  compute units: %" PRId64 "\n  subgroup size: %" PRId64 "\n  limits:",
          info->compute_units, info->subgroup_size);
  for (size_t i = 0; i < KILN_COUNT(limits); i++) {
    const int64_t *fields = (const int64_t *)((const char *)info + limits[i].offset);
    fprintf(out, " %s", limits[i].name);
    for (int dim = 0; dim < limits[i].count; dim++)
      fprintf(out, "%c%" PRId64, dim ? 'x' : '=', fields[dim]);
  }
  fputs("\n  features:", out);
  for (int feature = 0; feature < KILN_FEATURE_COUNT; feature++)
    if (kiln_device_has(info, (KilnFeature)feature))
      fprintf(out, " %s", features[feature].name);
  fputs(info->shape_count ? "\n  cooperative matrices:" : "\n  cooperative matrices: none", out);
  for (const KilnMatrixShape *shape = info->shapes; shape < info->shapes + info->shape_count;
       shape++)
    fprintf(out, " %dx%dx%d:%s->%s", shape->m, shape->n, shape->k,
            kiln_element_info(shape->input)->name, kiln_element_info(shape->accumulator)->name);
  fputc('\n', out);
}
