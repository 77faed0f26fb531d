#include "passes/stages.h"

#include "ir/linalg.h"
#include "matmul/schedule.h"
#include "passes/checks.h"
#include "passes/cpu_passes.h"

static bool is_tensor(MlirType type) {
  return mlirTypeIsATensor(type);
}

static bool host_has_tensors(MlirOperation module) {
  KILN_EACH_OP (op, kiln_body(module))
    if (!kiln_has_attr(op, KILN_DISPATCH) && kiln_find_type(op, is_tensor).ptr)
      return true;
  return false;
}

static KilnStatus mark_user_memory(MlirOperation op, void *) {
  if (kiln_has_attr(op, "alignment"))
    kiln_set_flag(op, KILN_USER_MEMORY);
  return KILN_OK;
}

static bool has_affine_tensors(MlirOperation module) {
  KilnOpList yields = kiln_collect(module, "affine.yield");
  bool found = false;
  KILN_EACH (yield, yields)
    found |= kiln_find_type(*yield, is_tensor).ptr != nullptr;
  free(yields.items);
  return found;
}

// Upstream can fold such a bound to no terms at all, if it uses the counter of an empty loop.
static bool has_affine_bound_of_many_terms(MlirOperation module) {
  KilnOpList loops = kiln_collect(module, "affine.for");
  bool found = false;
  KILN_EACH (loop, loops)
    for (int end = 0; end < 2; end++)
      found |= mlirAffineMapGetNumResults(mlirAffineMapAttrGetValue(
                   kiln_attr(*loop, end ? "upperBoundMap" : "lowerBoundMap"))) > 1;
  free(loops.items);
  return found;
}

KilnStatus kiln_bufferize_host(const KilnPassCall *call) {
  if (!host_has_tensors(call->root))
    return KILN_OK;
  KILN_TRY(kiln_run_passes_for(call, "func.call", "inline"));
  KILN_TRY(kiln_rewrite_each(call->root, "memref.alloc", mark_user_memory, nullptr));
  // Upstream can't bufferize the affine dialect's loops and branches.
  if (has_affine_tensors(call->root))
    KILN_TRY(kiln_run_passes(call, "lower-affine"));
  MlirOperation unlowered = kiln_find(call->root, "linalg.winograd*|tensor.gather|tensor.scatter");
  if (unlowered.ptr)
    return kiln_op_error(unlowered, "'%s' is not supported", kiln_op_name(unlowered));
  KILN_TRY(kiln_check_packs(call));
  if (call->environment->on_cpu)
    KILN_TRY(kiln_run_passes(call, "kiln-call-packers"));
  return kiln_run_passes(call, "kiln-gather-tiles,kiln-fuse-tensors,"
                               "one-shot-bufferize{bufferize-function-boundaries "
                               "function-boundary-type-conversion=identity-layout-map "
                               "allow-return-allocs-from-loops},"
                               "convert-bufferization-to-memref,cse,canonicalize,cse,canonicalize");
}

KilnStatus kiln_stage_linalg(const KilnPassCall *call) {
  KilnPassEnvironment *environment = call->environment;
  KILN_TRY(kiln_run_passes(call, "kiln-prepare-module"));
  KILN_TRY(kiln_run_passes_for(call, "async.*", "kiln-lower-async"));
  KILN_TRY(kiln_run_passes_for(call, "arith.truncf", "kiln-direct-roundings"));
  KILN_TRY(kiln_run_passes_for(
      call, "tosa.*",
      "func.func(tosa-infer-shapes,tosa-optional-decompositions,canonicalize,tosa-make-"
      "broadcastable,"
      "tosa-to-linalg-named,canonicalize,tosa-layerwise-constant-fold,tosa-make-broadcastable,"
      "tosa-to-scf,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor),"
      "canonicalize"));
  if (environment->schedule.ptr && !kiln_has_attr(environment->schedule, KILN_SCHEDULE_ATTR) &&
      !environment->is_scheduled) {
    environment->is_scheduled = true;
    KILN_TRY(kiln_ir_transform(environment->pipeline.ir, call->root, environment->schedule));
    KILN_TRY(kiln_run_passes(call, "kiln-finish-schedule"));
  }
  if (has_affine_bound_of_many_terms(call->root))
    KILN_TRY(kiln_run_passes(call, "lower-affine"));
  bool had_tensors = host_has_tensors(call->root);
  KILN_TRY(kiln_run_passes(call, "kiln-lower-gpu-host-ops,kiln-bufferize-host"));
  if (environment->map_loops && !environment->on_cpu)
    KILN_TRY(kiln_run_passes(call, "kiln-map-loops"));
  if (!environment->on_cpu)
    KILN_TRY(kiln_run_passes(call, "kiln-form-dispatches,kiln-lift-contractions"));
  return had_tensors ? kiln_free_temporaries(call) : KILN_OK;
}

KilnStatus kiln_stage_tiled(const KilnPassCall *call) {
  if (call->environment->on_cpu)
    return kiln_stage_cpu_loops(call);
  KILN_TRY(kiln_run_passes(call, "kiln-apply-schedule"));
  return kiln_run_passes_for(call, "bufferization.*",
                             "one-shot-bufferize,cse,canonicalize,cse,canonicalize");
}

KilnStatus kiln_stage_vector(const KilnPassCall *call) {
  return kiln_run_passes_for(call, "linalg.*", "kiln-fuse-rows,kiln-lower-dispatches,cse");
}

KilnStatus kiln_stage_gpu(const KilnPassCall *call) {
  // Outlining copies the functions that a kernel calls, which may be of no use to the host.
  return kiln_run_passes_for(call, "gpu.launch",
                             "gpu-launch-sink-index-computations,gpu-kernel-outlining,symbol-dce");
}

// Upstream's passes here each walk a whole kernel, so they run only where they have work.
static KilnStatus spell_out_accesses(const KilnPassCall *call) {
  KILN_TRY(kiln_run_passes_for(call, "memref.copy|vector.*", "kiln-unroll-transfers"));
  KILN_TRY(kiln_run_passes_for(call, "linalg.*", "convert-linalg-to-loops"));
  return kiln_run_passes_for(call, "affine.*",
                             "affine-expand-index-ops,lower-affine,kiln-unroll-transfers");
}

static KilnStatus add_checks(const KilnPassCall *call) {
  const KilnDeviceInfo *device;
  MlirOperation kernel = kiln_find(call->root, "gpu.func");
  if (!kernel.ptr || kiln_is_trusted(kernel) || kiln_find(call->root, "spirv.module").ptr)
    return KILN_OK;
  KILN_TRY(kiln_pass_device(call, kernel, &device));
  if (!kiln_device_has(device, KILN_FEATURE_I64)) {
    KILN_TRY(spell_out_accesses(call));
    KILN_TRY(kiln_run_passes(call, "kiln-expand-arith,kiln-check-overflow"));
  }
  if (!call->environment->check_bounds)
    return KILN_OK;
  KILN_TRY(spell_out_accesses(call));
  return kiln_run_passes(call, "kiln-check-bounds");
}

KilnStatus kiln_lower_kernel(const KilnPassCall *call) {
  KILN_TRY(spell_out_accesses(call));
  KILN_TRY(kiln_run_passes_for(
      call, "memref.subview|memref.expand_shape|memref.collapse_shape",
      "kiln-expand-shapes,expand-strided-metadata,affine-expand-index-ops,lower-affine"));
  KILN_TRY(kiln_run_passes_for(call, "complex.*", "convert-complex-to-standard,canonicalize"));
  KILN_TRY(kiln_run_passes(call, "kiln-expand-control-flow"));
  KILN_TRY(kiln_run_passes_for(call, "gpu.subgroup_mma*", "kiln-lower-mma"));
  KILN_TRY(kiln_run_passes(call, "kiln-lower-memory,kiln-scalarize"));
  MlirOperation kernel = kiln_find(call->root, "gpu.func");
  if (kernel.ptr && !kiln_is_trusted(kernel))
    KILN_TRY(kiln_run_passes(call, "kiln-narrow-indices"));
  KILN_TRY(kiln_run_passes(call, "kiln-expand-arith,kiln-expand-math,kiln-legalize-scalars"));
  KILN_TRY(kiln_run_passes_for(call, "arith.ceildiv*|arith.floordivsi", "arith-expand"));
  KILN_TRY(kiln_run_passes(call, "kiln-expand-division,kiln-extract-bit-fields,cse"));
  return kiln_run_passes_for(call, "math.*", "convert-math-to-spirv");
}

static bool awaits_launch_lowering(MlirOperation module) {
  KILN_EACH_OP (op, kiln_body(module))
    if (kiln_op_is(op, "gpu.module") || kiln_has_attr(op, KILN_DYNAMIC_DISPATCH))
      return true;
  return false;
}

KilnStatus kiln_stage_spirv(const KilnPassCall *call) {
  KILN_TRY(kiln_run_passes_for(call, "spirv.module", "kiln-adopt-spirv"));
  if (!call->environment->on_cpu)
    KILN_TRY(kiln_run_passes(call, "kiln-check-sizes"));
  if (!awaits_launch_lowering(call->root))
    return KILN_OK;
  KILN_EACH_OP (module, kiln_body(call->root))
    if (kiln_op_is(module, "gpu.module") &&
        kiln_find(module, "func.call|cf.br|cf.cond_br|cf.switch").ptr)
      KILN_TRY(kiln_pipeline_run(&call->environment->pipeline, "kiln-structure-kernels", module));
  KILN_TRY(kiln_run_passes(call, "kiln-lower-collectives,kiln-split-kernels"));
  KILN_EACH_OP (module, kiln_body(call->root))
    if (kiln_op_is(module, "gpu.module"))
      KILN_TRY(add_checks(&(KilnPassCall){call->environment, module, ""}));
  return kiln_run_passes(
      call,
      "kiln-lower-device-prints,kiln-sync-host,kiln-lower-launches,gpu.module(kiln-lower-kernel),"
      "convert-gpu-to-spirv,spirv.module(spirv-lower-abi-attrs,spirv-update-vce),"
      "kiln-finalize-spirv");
}

static bool is_vector(MlirType type) {
  return mlirTypeIsAVector(type);
}

// For each scf op that it lowers, upstream moves the whole rest of the block.
static KilnStatus split_long_body(MlirOperation function, void *) {
  enum { OPS_IN_A_BLOCK = 16 };
  KilnOpList ops = kiln_collect(function, "scf.*");
  size_t seen = 0;
  for (size_t i = ops.count; i-- > 0;) {
    if (mlirOperationGetParentOperation(ops.items[i]).ptr != function.ptr ||
        ++seen % OPS_IN_A_BLOCK)
      continue;
    MlirBlock rest = kiln_split_block_after(ops.items[i]);
    KilnBuilder b = kiln_builder_after(ops.items[i]);
    kiln_build(&b, "cf.br", .successors = {&rest, 1});
  }
  free(ops.items);
  return KILN_OK;
}

KilnStatus kiln_stage_llvm(const KilnPassCall *call) {
  KILN_TRY(kiln_run_passes(call, "kiln-embed-kernels"));
  if (call->environment->check_bounds)
    KILN_TRY(kiln_run_passes(
        call, "convert-linalg-to-loops,affine-expand-index-ops,lower-affine,kiln-check-bounds"));
  KILN_TRY(kiln_run_passes(call, "kiln-avoid-c-names,kiln-prepare-host"));
  KILN_TRY(kiln_run_passes_for(call, "linalg.*", "convert-linalg-to-loops"));
  if (kiln_find(call->root, "vector.scan").ptr)
    KILN_TRY(kiln_ir_transform_with(call->environment->pipeline.ir, call->root,
                                    "transform.apply_patterns to %root {\n"
                                    "transform.apply_patterns.vector.lower_scan } : !op"));
  KILN_TRY(kiln_run_passes_for(call, "vector.*",
                               "func.func(lower-vector-mask,lower-vector-multi-reduction),"
                               "convert-vector-to-scf"));
  KILN_TRY(kiln_run_passes_for(call, "memref.realloc", "expand-realloc"));
  KILN_TRY(kiln_run_passes_for(call, "memref.subview|memref.expand_shape|memref.collapse_shape",
                               "kiln-expand-shapes,expand-strided-metadata"));
  KILN_TRY(kiln_run_passes_for(call, "affine.*", "affine-expand-index-ops,lower-affine"));
  KILN_TRY(kiln_run_passes_for(call, "arith.ceildiv*|arith.floordivsi", "arith-expand"));
  KILN_TRY(kiln_run_passes_for(call, "math.ipowi|math.fpowi", "convert-math-to-funcs"));
  KILN_TRY(kiln_expand_clamps(call));
  // The next pass would call an rsqrt, which the C library lacks.
  KILN_TRY(kiln_run_passes_for(call, "math.rsqrt", "math-expand-ops{ops=rsqrt}"));
  KILN_TRY(kiln_run_passes_for(call, "math.erf*|math.cbrt|math.asinh|math.acosh|math.atanh",
                               "convert-math-to-libm"));
  KILN_TRY(kiln_run_passes_for(call, "complex.*", "convert-complex-to-standard"));
  KILN_TRY(kiln_rewrite_each(call->root, "func.func", split_long_body, nullptr));
  KILN_TRY(kiln_run_passes_for(call, "scf.*", "convert-scf-to-cf"));
  if (kiln_find(call->root, "vector.*").ptr || kiln_find_type(call->root, is_vector).ptr)
    KILN_TRY(kiln_run_passes(call, "convert-vector-to-llvm"));
  KILN_TRY(kiln_run_passes(call, "finalize-memref-to-llvm{use-generic-functions}"));
  KILN_TRY(kiln_run_passes_for(
      call, "gpu.launch_func",
      "gpu-to-llvm{use-bare-pointers-for-kernels intersperse-sizes-for-kernels}"));
  KILN_TRY(kiln_run_passes(call, "convert-to-llvm,reconcile-unrealized-casts,kiln-check-status"));
  KilnOpList ops = kiln_collect(call->root, "*");
  MlirOperation left = {nullptr};
  KILN_EACH (op, ops)
    if (!kiln_op_is(*op, "llvm.*|gpu.binary|gpu.launch_func|omp.*") &&
        (!left.ptr || kiln_op_is(left, "builtin.unrealized_conversion_cast")))
      left = *op;
  free(ops.items);
  return left.ptr ? kiln_op_error(left, "'%s' is not supported in host code", kiln_op_name(left))
                  : KILN_OK;
}
