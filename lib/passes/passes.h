// Kiln's passes, and what they know beyond the IR.
#ifndef KILN_PASSES_PASSES_H
#define KILN_PASSES_PASSES_H

#include "ir/nest.h"
#include "ir/pipeline.h"
#include "matmul/plan.h"
#include "ukernel/contraction.h"

// On a dispatch function whose types aren't static: it is compiled when it is called.
#define KILN_DYNAMIC_DISPATCH "kiln.dynamic"
// On such a function: which argument only carries values between its ops.
#define KILN_TEMPORARY "kiln.temporary"
// On a dispatch function and its kernels: the user's own code in it computes indices.
#define KILN_USER_INDICES "kiln.user_indices"
// On an allocation that the user wrote, and so frees.
#define KILN_USER_MEMORY "kiln.user_memory"
// On an op that takes a memref's address only to name the allocation.
#define KILN_ADDRESS_ONLY "kiln.address_only"
// On a kernel made from linalg. It stays in bounds, and reads a snapshot of its inputs.
#define KILN_GENERATED "kiln.generated"

// On a gpu.printf whose text is an error, which ends the run, and on the scf.if round it.
#define KILN_FAILS "kiln.fails"
// On a cooperative matrix's load or store: kiln_matrix_reach.
#define KILN_REACH "kiln.reach"

// On a math.fma that stands for a product and a sum, and so need not be fused.
#define KILN_MAY_ROUND_PRODUCT "kiln.may_round_product"

#define KILN_INDEX_TOO_WIDE "an index needs more than 32 bits, and the device has no i64"

// On an scf.for that the user wrote as a parallel loop.
#define KILN_PARALLEL "kiln.parallel"

enum { KILN_MAX_VECTOR = 1 << 14 }; // Elements of a kernel's vector.

// What tells gpu-module-to-binary to serialize the spirv.module inside a gpu.module.
#define KILN_PLAIN_SPIRV_TARGETS                                                                   \
  "[#spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>]"

struct KilnPassEnvironment {
  KilnPipelineOptions pipeline;
  void *user;
  // Lends the device to compile for, opening it on first use.
  KilnStatus (*get_device)(void *user, const KilnDeviceInfo **out_device);
  KilnFragmentTest fragment_test;
  // Whether a program can call `symbol`.
  bool (*has_symbol)(void *user, const char *symbol);
  // Told of each contraction's final config.
  void (*on_config)(void *user, const KilnConfig *config);
  // Replaces `config` by the stored winner for a nest with merged loops, if there is one.
  bool (*take_winner)(void *user, const KilnNest *nest, KilnConfig *config);
  KilnBlockChooser blocks; // Asked ahead of time about each static contraction on the CPU.
  KilnConfig config;       // Knobs that the user fixed.
  MlirOperation schedule;  // The user's, to apply instead of planning; or null.
  bool is_scheduled;       // A stage may run twice, but a user's own schedule must not.
  const char *entry;       // The one function that must stay callable; null for all.
  bool on_cpu;             // Linalg becomes host code and micro-kernel calls.
  bool map_loops, check_bounds;
  const char *loop_options; // As in KilnOptions.
};

// Ends at a pass with no name.
extern const KilnPass kiln_passes[];

// Runs more passes from inside one.
static inline KilnStatus kiln_run_passes(const KilnPassCall *call, const char *text) {
  return kiln_pipeline_run(&call->environment->pipeline, text, call->root);
}

// The same, unless the IR has none of the `ops`.
static inline KilnStatus kiln_run_passes_for(const KilnPassCall *call, const char *ops,
                                             const char *text) {
  return kiln_find(call->root, ops).ptr ? kiln_run_passes(call, text) : KILN_OK;
}

// An error from opening the device is reported at `op`, which is what needs it.
static inline KilnStatus kiln_pass_device(const KilnPassCall *call, MlirOperation op,
                                          const KilnDeviceInfo **out_device) {
  return kiln_op_locate(op, call->environment->get_device(call->environment->user, out_device));
}

// The SPIR-V 1.x that Kiln emits for a device.
static inline int kiln_spirv_minor(const KilnDeviceInfo *device) {
  return device->vulkan_minor >= 3 ? 6 : device->vulkan_minor == 2 ? 5 : 3;
}

// Whether `op` runs on the host, outside any dispatch.
bool kiln_is_host_code(MlirOperation op);

// Whether a function has this name, or had it before kiln-avoid-c-names.
bool kiln_goes_by(MlirOperation function, const char *name);

// Whether a kernel is sure to stay in bounds, and its indices within 32 bits.
static inline bool kiln_is_trusted(MlirOperation kernel) {
  return kiln_has_attr(kernel, KILN_GENERATED) && !kiln_has_attr(kernel, KILN_USER_INDICES);
}

// The elements from the first to the last that a gpu.subgroup_mma load or store touches.
int64_t kiln_matrix_reach(MlirOperation op);

// Replaces each scf.parallel and scf.forall by a nest of scf.for, marked KILN_PARALLEL.
KilnStatus kiln_nest_parallel_loops(const KilnPassCall *call);

// For host code. Upstream's expansion of math.clampf always gives the upper bound.
KilnStatus kiln_expand_clamps(const KilnPassCall *call);

// Replaces the KILN_TEMPORARY argument of a function, now static, by an allocation inside it.
void kiln_localize_temporary(MlirOperation function);

// Destroys a spirv.module, and lends its binary, which lives as long as the context.
KilnStatus kiln_serialize_spirv(const KilnPassCall *call, MlirOperation spirv,
                                MlirStringRef *out_bytes);

// Creates the text of the schedule for the module's contractions, for the caller to free.
KilnStatus kiln_plan_schedule(const KilnPassCall *call, char **out_text);

KilnStatus kiln_prepare_module(const KilnPassCall *call);
KilnStatus kiln_finish_schedule(const KilnPassCall *call);
KilnStatus kiln_gather_tiles(const KilnPassCall *call);
KilnStatus kiln_fuse_tensors(const KilnPassCall *call);
KilnStatus kiln_form_dispatches(const KilnPassCall *call);
KilnStatus kiln_free_temporaries(const KilnPassCall *call);
KilnStatus kiln_lift_contractions(const KilnPassCall *call);
KilnStatus kiln_apply_schedule(const KilnPassCall *call);
KilnStatus kiln_fuse_rows(const KilnPassCall *call);
KilnStatus kiln_lower_dispatches(const KilnPassCall *call);
KilnStatus kiln_direct_roundings(const KilnPassCall *call);
KilnStatus kiln_lower_async(const KilnPassCall *call);
KilnStatus kiln_lower_gpu_host_ops(const KilnPassCall *call);
KilnStatus kiln_split_kernels(const KilnPassCall *call);
KilnStatus kiln_lower_device_prints(const KilnPassCall *call);
KilnStatus kiln_check_bounds(const KilnPassCall *call);
KilnStatus kiln_check_sizes(const KilnPassCall *call);
KilnStatus kiln_expand_shapes(const KilnPassCall *call);
KilnStatus kiln_check_overflow(const KilnPassCall *call);
KilnStatus kiln_sync_host(const KilnPassCall *call);
KilnStatus kiln_lower_launches(const KilnPassCall *call);
KilnStatus kiln_structure_kernels(const KilnPassCall *call);
KilnStatus kiln_lower_collectives(const KilnPassCall *call);
KilnStatus kiln_lower_mma(const KilnPassCall *call);
KilnStatus kiln_unroll_transfers(const KilnPassCall *call);
KilnStatus kiln_lower_memory(const KilnPassCall *call);
KilnStatus kiln_scalarize(const KilnPassCall *call);
KilnStatus kiln_expand_control_flow(const KilnPassCall *call);
KilnStatus kiln_narrow_indices(const KilnPassCall *call);
KilnStatus kiln_expand_arith(const KilnPassCall *call);
KilnStatus kiln_expand_math(const KilnPassCall *call);
KilnStatus kiln_legalize_scalars(const KilnPassCall *call);
KilnStatus kiln_expand_division(const KilnPassCall *call);
KilnStatus kiln_extract_bit_fields(const KilnPassCall *call);
KilnStatus kiln_finalize_spirv(const KilnPassCall *call);
KilnStatus kiln_adopt_spirv(const KilnPassCall *call);
KilnStatus kiln_embed_kernels(const KilnPassCall *call);
KilnStatus kiln_avoid_c_names(const KilnPassCall *call);
KilnStatus kiln_prepare_host(const KilnPassCall *call);
KilnStatus kiln_check_status(const KilnPassCall *call);

#endif
