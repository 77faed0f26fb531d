// A device as plain data, so that Kiln can plan and compile without having it.
#ifndef KILN_DEVICE_INFO_H
#define KILN_DEVICE_INFO_H

#include "kiln/element.h"

#include <stdio.h>

typedef enum {
  KILN_FEATURE_F16,
  KILN_FEATURE_F64,
  KILN_FEATURE_I8,
  KILN_FEATURE_I16,
  KILN_FEATURE_I64,
  KILN_FEATURE_STORAGE8,
  KILN_FEATURE_STORAGE16,
  KILN_FEATURE_BF16,
  KILN_FEATURE_BF16_MATRIX,
  KILN_FEATURE_MATRIX,
  KILN_FEATURE_MEMORY_MODEL,
  KILN_FEATURE_MEMORY_MODEL_DEVICE_SCOPE,
  KILN_FEATURE_INTEGER_DOT,
  KILN_FEATURE_ATOMIC_I64,
  KILN_FEATURE_ATOMIC_F32_ADD,
  KILN_FEATURE_VARIABLE_POINTERS,
  KILN_FEATURE_PRESERVE_NAN,
  KILN_FEATURE_SUBGROUP_SIZE,
  KILN_FEATURE_FULL_SUBGROUPS,
  KILN_FEATURE_SUBGROUP_TYPES,
  KILN_FEATURE_SUBGROUP_VOTE,
  KILN_FEATURE_SUBGROUP_ARITHMETIC,
  KILN_FEATURE_SUBGROUP_BALLOT,
  KILN_FEATURE_SUBGROUP_SHUFFLE,
  KILN_FEATURE_SUBGROUP_SHUFFLE_RELATIVE,
  KILN_FEATURE_SUBGROUP_CLUSTERED,
  KILN_FEATURE_PUSH_DESCRIPTORS,
  KILN_FEATURE_PIPELINE_ROBUSTNESS,
  KILN_FEATURE_PIPELINE_STATISTICS,
  KILN_FEATURE_TIMESTAMPS,
  KILN_FEATURE_SHARED_ATOMIC_I64,
  KILN_FEATURE_ATOMIC_F64_ADD,
  KILN_FEATURE_BF16_DOT,
  KILN_FEATURE_UNIFORM8,
  KILN_FEATURE_UNIFORM16,
  KILN_FEATURE_PUSH8,
  KILN_FEATURE_PUSH16,
  KILN_FEATURE_SHARED_POINTERS,
  KILN_FEATURE_SUBGROUP_QUAD,
  KILN_FEATURE_PRESERVE_DENORMALS,
  KILN_FEATURE_FLUSH_DENORMALS,
  KILN_FEATURE_ROUND_TO_EVEN,
  KILN_FEATURE_ROUND_TO_ZERO,
  KILN_FEATURE_ROBUST_ACCESS,
  KILN_FEATURE_PRESERVE_NAN16,
  KILN_FEATURE_PRESERVE_NAN64,
  KILN_FEATURE_DENORMALS16,
  KILN_FEATURE_DENORMALS32,
  KILN_FEATURE_DENORMALS64,
  KILN_FEATURE_ROUND_TO_EVEN16,
  KILN_FEATURE_ROUND_TO_EVEN32,
  KILN_FEATURE_ROUND_TO_EVEN64,
  KILN_FEATURE_COUNT
} KilnFeature;

typedef enum { KILN_DEVICE_SOFTWARE, KILN_DEVICE_INTEGRATED, KILN_DEVICE_DISCRETE } KilnDeviceKind;

// A subgroup-scope cooperative multiply-add: (m x k) times (k x n).
typedef struct {
  int m, n, k;
  KilnElement input, accumulator;
} KilnMatrixShape;

enum { KILN_MAX_MATRIX_SHAPES = 64 };

typedef struct {
  char name[256];
  char driver[520];
  char identity[64]; // Changes with the device model and the driver build; fit for a file name.
  KilnDeviceKind kind;
  bool is_absent;        // Read from a description, so it can be compiled for but not opened.
  int score;             // The default device is the one with the highest.
  int64_t vulkan_minor;  // Of Vulkan 1.x.
  uint64_t features;     // A bit for each KilnFeature.
  int64_t compute_units; // An estimate where the driver doesn't tell.
  int64_t subgroup_size;
  int64_t max_threads; // In a workgroup.
  int64_t max_block[3];
  int64_t max_grid[3];
  int64_t max_shared_bytes;
  int64_t max_buffer_bytes;
  int64_t max_push_bytes;
  int64_t max_bindings;
  int64_t binding_alignment;
  int64_t max_allocation_bytes;
  int64_t max_allocations;
  int shape_count;
  KilnMatrixShape shapes[KILN_MAX_MATRIX_SHAPES];
} KilnDeviceInfo;

static inline bool kiln_device_has(const KilnDeviceInfo *info, KilnFeature feature) {
  return info->features >> feature & 1;
}

static inline void kiln_device_set_feature(KilnDeviceInfo *info, KilnFeature feature,
                                           bool present) {
  info->features = (info->features & ~((uint64_t)1 << feature)) | (uint64_t)present << feature;
}

// Lends the feature's short name, such as "f16".
const char *kiln_feature_name(KilnFeature feature);

// Succeeds if the device has `feature`; otherwise the error names both.
KilnStatus kiln_device_require(const KilnDeviceInfo *info, KilnFeature feature);

// Succeeds if a module may declare this SPIR-V capability.
KilnStatus kiln_device_require_capability(const KilnDeviceInfo *info, uint32_t capability);

// The most threads in a workgroup that extends along x alone.
static inline int64_t kiln_device_max_row_threads(const KilnDeviceInfo *info) {
  return info->max_threads < info->max_block[0] ? info->max_threads : info->max_block[0];
}

// Succeeds if the device can run workgroups of this size.
KilnStatus kiln_device_check_block(const KilnDeviceInfo *info, const int64_t block[3]);

// Takes away the features and matrix shapes that are of no use without others that it lacks.
void kiln_device_info_settle(KilnDeviceInfo *info);

// Takes away features and lowers limits, as in "f16,matrix,max_shared_bytes=16384", and settles.
KilnStatus kiln_device_info_mask(KilnDeviceInfo *info, const char *mask);

void kiln_device_info_print(const KilnDeviceInfo *info, FILE *out);

// Reads what kiln_device_info_print wrote. What the text leaves out is the least that Vulkan 1.1
// allows. Errors call the text `name`.
KilnStatus kiln_device_info_parse(const char *text, const char *name, KilnDeviceInfo *out_info);

#endif
