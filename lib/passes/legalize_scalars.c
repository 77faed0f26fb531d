// kiln-legalize-scalars: leaves a kernel only the scalar types and ops that upstream converts to
// SPIR-V rightly. An index becomes an i64, or an i32 where Kiln knows that this is enough.
//
//   %q = arith.addi %a, %b : index    ->  %q = arith.addi %a, %b : i64
//   %r = scf.for ... iter_args(%x)    ->  %r = select(lower < upper, scf.for ..., %x)
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/spirv.h"

// Upstream's loop leaves its results undefined when it runs zero times.
static KilnStatus guard_zero_trips(MlirOperation loop, void *) {
  int64_t lower, upper;
  intptr_t count = mlirOperationGetNumResults(loop);
  if (!count || (kiln_constant_of(kiln_operand(loop, 0), &lower) &&
                 kiln_constant_of(kiln_operand(loop, 1), &upper) && lower < upper))
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(loop);
  MlirValue *values = KILN_NEW(MlirValue, 2 * count), *initial = values + count;
  for (intptr_t i = 0; i < count; i++) {
    values[i] = mlirOperationGetResult(loop, i);
    initial[i] = kiln_operand(loop, 3 + i);
  }
  kiln_begin_if_else(&b, kiln_compare(&b, "slt", kiln_operand(loop, 0), kiln_operand(loop, 1)),
                     values, (size_t)count);
  for (intptr_t i = 0; i < count; i++)
    mlirValueReplaceAllUsesOfWith(values[i],
                                  mlirOperationGetResult(mlirBlockGetParentOperation(b.block), i));
  mlirOperationRemoveFromParent(loop);
  kiln_insert(&b, loop);
  kiln_begin_else(&b, values, (size_t)count);
  kiln_end_if_else(&b, initial, (size_t)count);
  free(values);
  return KILN_OK;
}

static void retype_value(MlirValue value, MlirType index_type) {
  MlirType type = kiln_type_of(value);
  if (mlirTypeIsAIndex(type))
    mlirValueSetType(value, index_type);
  else if (mlirTypeIsABF16(type))
    mlirValueSetType(value, mlirIntegerTypeGet(mlirTypeGetContext(type), 16));
}

static void retype_constant(KilnBuilder *b, MlirOperation op, MlirType index_type) {
  MlirAttribute value = kiln_attr(op, "value");
  MlirType type = kiln_type_of(kiln_result(op));
  uint16_t bits;
  if (mlirTypeIsAIndex(type)) {
    kiln_set_attr(op, "value", mlirIntegerAttrGet(index_type, mlirIntegerAttrGetValueInt(value)));
  } else if (mlirTypeIsABF16(type)) {
    kiln_element_store(KILN_BF16, &bits, 0, mlirFloatAttrGetValueDouble(value));
    kiln_set_attr(op, "value", kiln_int_attr(b, 16, (int16_t)bits));
  }
}

// By now bf16 values are only moved, so their bits will do.
static KilnStatus retype_op(MlirOperation op, void *user) {
  MlirType index_type = *(MlirType *)user;
  if (kiln_op_is(op, "spirv.*"))
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  if (kiln_op_is(op, "gpu.*") && mlirOperationGetNumResults(op) == 1 &&
      mlirTypeIsAIndex(kiln_type_of(kiln_result(op)))) {
    kiln_replace(op, kiln_resize(&b, kiln_result(kiln_insert_clone(&b, op)), index_type, true));
    return KILN_OK;
  }
  if (kiln_op_is(op, "arith.constant"))
    retype_constant(&b, op, index_type);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    retype_value(mlirOperationGetResult(op, i), index_type);
  for (intptr_t region = 0; region < mlirOperationGetNumRegions(op); region++) {
    MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
    for (intptr_t i = 0; block.ptr && i < mlirBlockGetNumArguments(block); i++)
      retype_value(mlirBlockGetArgument(block, i), index_type);
  }
  MlirType type = mlirOperationGetNumResults(op) ? kiln_type_of(kiln_result(op)) : index_type;
  if (kiln_op_is(op, "arith.index_cast|arith.index_castui"))
    kiln_replace(op,
                 kiln_resize(&b, kiln_operand(op, 0), type, kiln_op_is(op, "arith.index_castui")));
  else if (kiln_op_is(op, "arith.bitcast") &&
           mlirTypeEqual(kiln_type_of(kiln_operand(op, 0)), type))
    kiln_replace(op, kiln_operand(op, 0));
  else if (kiln_op_is(op, "ub.poison"))
    kiln_replace(op, kiln_number(&b, type, 0));
  return KILN_OK;
}

// Upstream's barrier orders only workgroup memory, but gpu.barrier promises buffers too.
static KilnStatus strengthen_barrier(MlirOperation op, void *) {
  KilnBuilder b = kiln_builder_before(op);
  MlirAttribute scope = kiln_scope_attr(&b, "Workgroup");
  kiln_build(&b, "spirv.ControlBarrier",
             .attrs = KILN_ATTRS(
                 {"execution_scope", scope}, {"memory_scope", scope},
                 {"memory_semantics", kiln_parse_attr(&b, "#spirv.memory_semantics<AcquireRelease|"
                                                          "UniformMemory|WorkgroupMemory>")}));
  mlirOperationDestroy(op);
  return KILN_OK;
}

// Upstream would compute with a wider type in its place, which wraps and rounds differently.
static bool is_odd_number(MlirType type) {
  int bits = kiln_type_bits(type);
  if (mlirTypeIsAInteger(type))
    return bits != 1 && bits != 8 && bits != 16 && bits != 32 && bits != 64;
  return mlirTypeIsAFloat(type) && bits != 16 && bits != 32 && bits != 64;
}

static KilnStatus reject_wide_index(MlirOperation op, void *) {
  int64_t constant;
  MlirValue value = kiln_result(op);
  bool is_wide = mlirTypeIsAIndex(kiln_type_of(value)) && kiln_constant_of(value, &constant) &&
                 constant != (int32_t)constant;
  return is_wide && mlirValueGetFirstUse(value).ptr ? kiln_op_error(op, KILN_INDEX_TOO_WIDE)
                                                    : KILN_OK;
}

static KilnStatus reject_unsupported(MlirOperation op, void *) {
  if (kiln_op_is(op, "arith.*|math.*|spirv.*|scf.for|scf.if|scf.while|scf.yield|scf.condition|"
                     "gpu.return|gpu.barrier|gpu.thread_id|gpu.block_id|gpu.lane_id|"
                     "gpu.subgroup_id|gpu.subgroup_size|gpu.num_subgroups"))
    return KILN_OK;
  return kiln_op_error(op, "'%s' is not supported in a kernel", kiln_op_name(op));
}

// Upstream would emulate a missing type, an f64 by an f32, so the target it is told of has them
// all.
static void attach_target(MlirOperation module, const KilnDeviceInfo *device) {
  KilnBuilder b = kiln_builder_before(module);
  kiln_set_attr(
      module, "spirv.target_env",
      kiln_parse_attr(
          &b,
          "#spirv.target_env<#spirv.vce<v1.%d, [Shader, Float16, Float64, Int8, Int16, Int64, "
          "Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniform, "
          "GroupNonUniformArithmetic, GroupNonUniformShuffle, GroupNonUniformBallot, "
          "GroupNonUniformVote, DotProduct, DotProductInput4x8BitPacked, CooperativeMatrixKHR, "
          "VulkanMemoryModel, BFloat16TypeKHR, BFloat16CooperativeMatrixKHR], "
          "[SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage, "
          "SPV_KHR_integer_dot_product, SPV_KHR_cooperative_matrix, SPV_KHR_vulkan_memory_model, "
          "SPV_KHR_bfloat16]>, api=Vulkan, #spirv.resource_limits<subgroup_size = %d>>",
          kiln_spirv_minor(device), (int)device->subgroup_size));
}

static KilnStatus legalize_kernel(MlirOperation kernel, void *user) {
  const KilnDeviceInfo *device;
  KILN_TRY(kiln_pass_device(user, kernel, &device));
  MlirOperation odd = kiln_find_type(kernel, is_odd_number);
  if (odd.ptr)
    return kiln_op_error(odd, "a kernel computes only with i1, i8, i16, i32, i64, index, f16, "
                              "bf16, f32 and f64");
  KILN_TRY(kiln_rewrite_each(kernel, "scf.for", guard_zero_trips, nullptr));
  bool generated = kiln_has_attr(kernel, KILN_GENERATED);
  bool is_wide = !kiln_is_trusted(kernel) && kiln_device_has(device, KILN_FEATURE_I64);
  if (!is_wide && !kiln_is_trusted(kernel))
    KILN_TRY(kiln_rewrite_each(kernel, "arith.constant", reject_wide_index, nullptr));
  MlirType index_type = mlirIntegerTypeGet(mlirOperationGetContext(kernel), is_wide ? 64 : 32);
  KILN_TRY(kiln_rewrite_each(kernel, "*", retype_op, &index_type));
  if (!generated)
    KILN_TRY(kiln_rewrite_each(kernel, "gpu.barrier", strengthen_barrier, nullptr));
  attach_target(kiln_parent(kernel, "gpu.module"), device);
  return kiln_rewrite_each(kernel, "*", reject_unsupported, nullptr);
}

KilnStatus kiln_legalize_scalars(const KilnPassCall *call) {
  return kiln_rewrite_each(call->root, "gpu.func", legalize_kernel, (void *)call);
}
