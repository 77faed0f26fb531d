// A kernel: its SPIR-V, its layout, and a pipeline for each workgroup size that it has run at.
#ifndef KILN_RUNTIME_KERNEL_H
#define KILN_RUNTIME_KERNEL_H

#include "spirv_module.h"
#include "vulkan_api.h"

enum { KILN_MAX_SETS = 32, KILN_MAX_BINDINGS = 256 };

typedef struct {
  int64_t block[3];
  VkPipeline handle;
} KilnPipeline;

struct KilnKernel {
  KilnDevice *device;
  char *name;
  KilnSpirvModule spirv;
  KilnSlot *slots;
  uint32_t binding_count, set_count, push_bytes;
  bool trusted, fixed_subgroup, pushes_descriptors;
  VkDescriptorSetLayout set_layouts[KILN_MAX_SETS];
  VkPipelineLayout layout;
  KILN_LIST(KilnPipeline) pipelines;
  int64_t timed_launches;
  double timed_seconds;
};

// Lends the pipeline for a workgroup size, compiling it on first use.
KilnStatus kiln_kernel_get_pipeline(KilnKernel *kernel, const int64_t block[3],
                                    VkPipeline *out_pipeline);

#endif
