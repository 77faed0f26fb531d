// kiln-finalize-spirv: sets what upstream's conversion leaves out: the version, the memory model
// that cooperative matrices need, exact float arithmetic and loop hints. Then it checks the
// module's types against the device.
//
//   spirv.module Logical GLSL450 requires v1.0  ->  spirv.module Logical Vulkan requires v1.6
#include "passes/passes.h"

#include "ir/builder.h"
#include "passes/kernel_interface.h"

static bool is_f16(MlirType type) {
  return mlirTypeIsAF16(kiln_element_type(type));
}

static bool is_f64(MlirType type) {
  return mlirTypeIsAF64(kiln_element_type(type));
}

static bool is_integer(MlirType type, int bits) {
  return mlirTypeIsAInteger(kiln_element_type(type)) &&
         kiln_type_bits(kiln_element_type(type)) == bits;
}

static bool is_i8(MlirType type) {
  return is_integer(type, 8);
}

static bool is_i16(MlirType type) {
  return is_integer(type, 16);
}

static bool is_i64(MlirType type) {
  return is_integer(type, 64);
}

// The runtime checks every capability, but only here can the error point at the op.
static KilnStatus check_types(MlirOperation module, const KilnDeviceInfo *device) {
  static bool (*const has_type[])(MlirType) = {[KILN_FEATURE_F16] = is_f16,
                                               [KILN_FEATURE_F64] = is_f64,
                                               [KILN_FEATURE_I8] = is_i8,
                                               [KILN_FEATURE_I16] = is_i16,
                                               [KILN_FEATURE_I64] = is_i64};
  for (KilnFeature feature = 0; feature < KILN_COUNT(has_type); feature++) {
    MlirOperation op = kiln_device_has(device, feature) ? (MlirOperation){nullptr}
                                                        : kiln_find_type(module, has_type[feature]);
    if (op.ptr)
      return kiln_op_locate(op, kiln_device_require(device, feature));
  }
  // No capability stands for this one.
  KilnOpList group_ops = kiln_collect(module, "spirv.GroupNonUniform*");
  KilnStatus status = KILN_OK;
  KILN_EACH (op, group_ops)
    if (!status && is_i64(kiln_type_of(kiln_result(*op))))
      status = kiln_op_locate(*op, kiln_device_require(device, KILN_FEATURE_SUBGROUP_TYPES));
  free(group_ops.items);
  return status;
}

typedef struct {
  bool generated, vulkan_model, has_barrier, subgroup_ids, wide_atomics;
} Traits;

// In the Vulkan memory model, a barrier orders only the accesses that are marked as shared.
static void mark_shared_access(KilnBuilder *b, MlirOperation op, const Traits *traits) {
  char *pointer = kiln_type_text(kiln_type_of(kiln_operand(op, 0)));
  if (strstr(pointer, "Workgroup>") || (!traits->generated && strstr(pointer, "StorageBuffer>")))
    kiln_set_attr(op, kiln_op_is(op, "spirv.KHR.*") ? "memory_operand" : "memory_access",
                  kiln_parse_attr(b, "#spirv.memory_access<NonPrivatePointer>"));
  // The validation layer takes a buffer that only matrix ops touch for a hazard. Drivers drop this.
  if (kiln_op_is(op, "spirv.KHR.*") && strstr(pointer, "StorageBuffer>")) {
    *strrchr(pointer, ',') = '\0';
    kiln_value(b, "spirv.Load", kiln_parse_type(b, "%s", strchr(pointer, '<') + 1),
               kiln_operand(op, 0));
  }
  free(pointer);
}

// Mesa cancels these against their inverses, which loses rounding, overflow and NaNs.
static bool might_be_cancelled(MlirOperation op) {
  return kiln_op_is(op, "spirv.ConvertSToF|spirv.ConvertUToF|spirv.GL.Log*|spirv.GL.Sqrt|"
                        "spirv.GL.InverseSqrt") ||
         (kiln_op_is(op, "spirv.FConvert") &&
          kiln_type_bits(kiln_type_of(kiln_result(op))) <
              kiln_type_bits(kiln_type_of(kiln_operand(op, 0))));
}

// NVIDIA's compiler crashes on boolean OpPhis that take each other.
static void copy_carried_booleans(KilnBuilder *b, MlirOperation branch) {
  MlirBlock target = mlirOperationGetSuccessor(branch, 0);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(branch); i++) {
    MlirValue value = kiln_operand(branch, i);
    if (!mlirValueIsABlockArgument(value) ||
        !mlirBlockEqual(mlirBlockArgumentGetOwner(value), target) ||
        !is_integer(kiln_type_of(value), 1))
      continue;
    mlirOperationSetOperand(branch, i, kiln_binary(b, "spirv.LogicalAnd", value, value));
  }
}

static KilnStatus finalize_op(MlirOperation op, void *user) {
  Traits *traits = user;
  KilnBuilder b = kiln_builder_before(op);
  traits->wide_atomics |= kiln_op_is(op, "spirv.Atomic*") && is_i64(kiln_type_of(kiln_result(op)));
  if (kiln_op_is(op, "spirv.FAdd|spirv.FSub|spirv.FMul|spirv.FDiv|spirv.GL.Fma") ||
      might_be_cancelled(op)) {
    // Otherwise the driver may fuse and reorder them, which arith forbids. SPIR-V defines the
    // decoration for arithmetic alone, but Mesa heeds it on the others too.
    if (kiln_type_bits(kiln_type_of(kiln_result(op))))
      kiln_set_flag(op, "no_contraction");
  } else if (kiln_op_is(op, "spirv.Branch")) {
    copy_carried_booleans(&b, op);
  } else if (kiln_op_is(op, "spirv.mlir.loop")) {
    if (traits->generated)
      kiln_set_attr(op, "loop_control", kiln_parse_attr(&b, "#spirv.loop_control<DontUnroll>"));
  } else if (kiln_op_is(op, "spirv.GlobalVariable")) {
    traits->subgroup_ids |= kiln_attr_mentions(kiln_attr(op, "built_in"), "Subgroup");
    if (!traits->generated && traits->has_barrier && !traits->vulkan_model &&
        kiln_has_attr(op, "binding"))
      kiln_set_flag(op, "coherent");
  } else if (traits->vulkan_model && kiln_op_is(op, "spirv.ControlBarrier")) {
    kiln_set_attr(
        op, "memory_semantics",
        kiln_parse_attr(
            &b,
            "#spirv.memory_semantics<AcquireRelease|%sWorkgroupMemory|MakeAvailable|MakeVisible>",
            traits->generated ? "" : "UniformMemory|"));
  } else if (traits->vulkan_model && kiln_op_is(op, "spirv.Atomic*")) {
    if (kiln_attr_mentions(kiln_attr(op, "memory_scope"), "Device"))
      kiln_set_attr(op, "memory_scope", kiln_parse_attr(&b, "#spirv.scope<QueueFamily>"));
  } else if (traits->vulkan_model &&
             kiln_op_is(op, "spirv.Load|spirv.Store|spirv.KHR.CooperativeMatrixLoad|"
                            "spirv.KHR.CooperativeMatrixStore")) {
    mark_shared_access(&b, op, traits);
  }
  return KILN_OK;
}

// Unless it is asked, a driver may drop NaNs and subnormals, and round towards zero. Each mode has
// a capability of the same name.
static const struct {
  const char *name;
  KilnFeature widths[3];
} float_modes[] = {
    {"SignedZeroInfNanPreserve",
     {KILN_FEATURE_PRESERVE_NAN16, KILN_FEATURE_PRESERVE_NAN, KILN_FEATURE_PRESERVE_NAN64}},
    {"DenormPreserve",
     {KILN_FEATURE_DENORMALS16, KILN_FEATURE_DENORMALS32, KILN_FEATURE_DENORMALS64}},
    {"RoundingModeRTE",
     {KILN_FEATURE_ROUND_TO_EVEN16, KILN_FEATURE_ROUND_TO_EVEN32, KILN_FEATURE_ROUND_TO_EVEN64}},
};

// Unused widths get their modes too, since a device may tie them together. Creates the text of the
// capabilities.
static char *set_float_modes(MlirOperation module, MlirOperation kernel,
                             const KilnDeviceInfo *device) {
  KilnBuilder b = kiln_builder_at_end(kiln_body(module), mlirOperationGetLocation(module));
  char *capabilities = kiln_format("%s", "");
  for (size_t i = 0; i < KILN_COUNT(float_modes); i++) {
    const char *name = float_modes[i].name;
    for (int width = 0; width < 3; width++) {
      if (!kiln_device_has(device, float_modes[i].widths[width]))
        continue;
      kiln_build(&b, "spirv.ExecutionMode",
                 .attrs = KILN_ATTRS(
                     {"fn", kiln_symbol_attr(&b, kiln_symbol_name(kernel))},
                     {"execution_mode", kiln_parse_attr(&b, "#spirv.execution_mode<%s>", name)},
                     {"values", kiln_parse_attr(&b, "[%d : i32]", 16 << width)}));
      if (strstr(capabilities, name))
        continue;
      char *longer = kiln_format("%s%s, ", capabilities, name);
      free(capabilities);
      capabilities = longer;
    }
  }
  return capabilities;
}

// spirv-update-vce gives the lowest version, which may not be the one that the entry point's
// interface was listed for. It also misses what built-ins, atomics and bf16 matrices need.
static void set_requirements(MlirOperation module, const KilnDeviceInfo *device,
                             const Traits *traits, const char *controls) {
  char *found = kiln_attr_print(kiln_attr(module, "vce_triple"));
  const char *capabilities = strchr(found, '[') + 1, *extensions = strrchr(found, '[') + 1;
  bool needs_controls = *controls && kiln_spirv_minor(device) < 4;
  bool bf16_matrices = strstr(found, "BFloat16TypeKHR") && !strstr(found, "BFloat16Coop");
  KilnBuilder b = kiln_builder_before(module);
  kiln_set_attr(
      module, "vce_triple",
      kiln_parse_attr(
          &b, "#spirv.vce<v1.%d, [%s%s%s%s%s%.*s], [%s%s%s", kiln_spirv_minor(device),
          traits->subgroup_ids && !strstr(found, "GroupNonUniform") ? "GroupNonUniform, " : "",
          traits->vulkan_model ? "VulkanMemoryModel, " : "",
          traits->wide_atomics ? "Int64Atomics, " : "",
          bf16_matrices ? "BFloat16CooperativeMatrixKHR, " : "", controls,
          (int)strcspn(capabilities, "]"), capabilities,
          needs_controls ? "SPV_KHR_float_controls" : "",
          needs_controls && *extensions != ']' ? ", " : "", extensions));
  if (traits->vulkan_model)
    kiln_set_attr(module, "memory_model", kiln_parse_attr(&b, "#spirv.memory_model<Vulkan>"));
  kiln_remove_attr(module, "spirv.target_env");
  free(found);
}

static KilnStatus finalize_module(MlirOperation module, void *call) {
  MlirOperation kernel = kiln_find(module, "spirv.func");
  if (!kernel.ptr || !kiln_has_attr(kernel, KILN_IMAGE) ||
      !kiln_has_attr(module, "spirv.target_env"))
    return KILN_OK;
  const KilnDeviceInfo *device;
  KILN_TRY(kiln_pass_device(call, module, &device));
  KILN_TRY(check_types(module, device));
  Traits traits = {kiln_has_attr(kernel, KILN_GENERATED),
                   kiln_attr_mentions(kiln_attr(module, "vce_triple"), "CooperativeMatrixKHR"),
                   kiln_find(kernel, "spirv.ControlBarrier").ptr != nullptr};
  KILN_TRY(kiln_rewrite_each(module, "spirv.*", finalize_op, &traits));
  char *controls = set_float_modes(module, kernel, device);
  set_requirements(module, device, &traits, controls);
  free(controls);
  return KILN_OK;
}

KilnStatus kiln_finalize_spirv(const KilnPassCall *call) {
  KILN_EACH_OP (op, kiln_body(call->root))
    if (kiln_op_is(op, "gpu.module"))
      mlirOperationDestroy(op);
  return kiln_rewrite_each(call->root, "spirv.module", finalize_module, (void *)call);
}
