// kiln-finish-schedule: makes sound kernels of the launches that upstream's transform ops leave.
// Promoted tiles get their types, and a subgroup's contractions go to the matrix units.
//
//   %t = memref.view (memref.alloc i8)        %t = memref.alloc : memref<32x16xf16, workgroup>
//   linalg.fill outs(%t)                 ->   scf.for %i = %thread ... { store }; gpu.barrier
//   vector.contract on 8x8 tiles              gpu.subgroup_mma_compute
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/memref.h"
#include "support/map.h"

#include <mlir-c/AffineExpr.h>
#include <mlir-c/AffineMap.h>

// Upstream has every thread clear the whole tile, with no barrier before the copies into it.
static void share_fill(MlirOperation fill, MlirOperation launch) {
  KilnBuilder builder = kiln_builder_before(fill), *b = &builder;
  MlirType type = kiln_type_of(kiln_operand(fill, 1));
  MlirValue thread = kiln_index(b, 0), threads = kiln_index(b, 1);
  for (int dim = 0; dim < 3; dim++) {
    thread =
        kiln_add(b, thread, kiln_mul(b, mlirBlockGetArgument(kiln_body(launch), 3 + dim), threads));
    threads = kiln_mul(b, threads, mlirBlockGetArgument(kiln_body(launch), 9 + dim));
  }
  MlirValue rest =
      kiln_begin_for(b, thread, kiln_index(b, kiln_shape_count(type)), threads, nullptr, 0);
  MlirValue operands[2 + KILN_MAX_RANK] = {kiln_operand(fill, 0), kiln_operand(fill, 1)};
  size_t rank = (size_t)mlirShapedTypeGetRank(type);
  for (size_t dim = rank; dim-- > 0;)
    operands[2 + dim] = kiln_take_digit(b, &rest, mlirShapedTypeGetDimSize(type, (intptr_t)dim));
  kiln_build(b, "memref.store", {operands, 2 + rank});
  kiln_end_for(b, nullptr, 0);
  kiln_build(b, "gpu.barrier", .regions = 0);
  mlirOperationDestroy(fill);
}

static KilnStatus settle_promoted_tile(MlirOperation view, void *) {
  MlirOperation launch = kiln_parent(view, "gpu.launch"),
                bytes = kiln_definer(kiln_operand(view, 0));
  MlirType type = kiln_type_of(kiln_result(view));
  KilnLayout layout;
  if (!launch.ptr || !kiln_op_is(bytes, "memref.alloc") || !kiln_layout_of(type, &layout) ||
      !kiln_layout_is_static(&layout) || !kiln_shape_count(type) ||
      !kiln_attr_mentions(mlirMemRefTypeGetMemorySpace(type), "workgroup"))
    return KILN_OK;
  MlirOperation dealloc = {nullptr}, fill = mlirOperationGetNextInBlock(view);
  KILN_EACH_USE (use, kiln_result(bytes))
    if (kiln_op_is(mlirOpOperandGetOwner(use), "memref.dealloc"))
      dealloc = mlirOpOperandGetOwner(use);
  if (kiln_use_count(kiln_result(bytes)) != 1 + (size_t)(dealloc.ptr != nullptr))
    return KILN_OK;
  while (kiln_op_is(fill, "memref.subview|arith.constant"))
    fill = mlirOperationGetNextInBlock(fill);
  if (kiln_op_is(fill, "linalg.fill") && mlirValueEqual(kiln_operand(fill, 1), kiln_result(view)) &&
      kiln_parent(fill, "scf.if|gpu.launch").ptr == launch.ptr)
    share_fill(fill, launch);
  KilnBuilder b = kiln_builder_at_start(kiln_body(launch), mlirOperationGetLocation(view));
  kiln_replace(view, kiln_result(kiln_build(&b, "memref.alloc", .results = {&type, 1},
                                            .attrs = KILN_ATTRS(KILN_SEGMENTS(&b, 0, 0)))));
  if (dealloc.ptr)
    mlirOperationDestroy(dealloc);
  mlirOperationDestroy(bytes);
  return KILN_OK;
}

static bool is_thread_x(MlirOperation op) {
  return kiln_op_is(op, "gpu.thread_id") && kiln_attr_mentions(kiln_attr(op, "dimension"), " x>");
}

// Whether the expression reads a thread's x other than through a division by whole subgroups.
static bool reads_lane(MlirOperation apply, MlirAffineExpr expr, int64_t subgroup) {
  if (mlirAffineExprIsABinary(expr)) {
    MlirAffineExpr right = mlirAffineBinaryOpExprGetRHS(expr);
    if (mlirAffineExprIsAFloorDiv(expr) && mlirAffineExprIsAConstant(right) &&
        mlirAffineConstantExprGetValue(right) % subgroup == 0)
      return false;
    return reads_lane(apply, mlirAffineBinaryOpExprGetLHS(expr), subgroup) ||
           reads_lane(apply, right, subgroup);
  }
  if (mlirAffineExprIsAConstant(expr))
    return false;
  intptr_t dims = mlirAffineMapGetNumDims(mlirAffineMapAttrGetValue(kiln_attr(apply, "map")));
  return is_thread_x(kiln_definer(kiln_operand(
      apply, mlirAffineExprIsADim(expr) ? mlirAffineDimExprGetPosition(expr)
                                        : dims + mlirAffineSymbolExprGetPosition(expr))));
}

static bool varies_by_lane(MlirOperation op, int64_t subgroup, KilnMap *seen) {
  if (!op.ptr || kiln_map_get(seen, op.ptr))
    return false;
  kiln_map_set(seen, op.ptr, op.ptr);
  bool is_apply = kiln_op_is(op, "affine.apply");
  bool varies =
      is_thread_x(op) || kiln_op_is(op, "gpu.lane_id") ||
      (is_apply &&
       reads_lane(op, mlirAffineMapGetResult(mlirAffineMapAttrGetValue(kiln_attr(op, "map")), 0),
                  subgroup));
  for (intptr_t i = 0; !varies && i < mlirOperationGetNumOperands(op); i++) {
    MlirOperation definer = kiln_definer(kiln_operand(op, i));
    varies = !(is_apply && is_thread_x(definer)) && varies_by_lane(definer, subgroup, seen);
  }
  return varies;
}

// Upstream converts every contraction or none, so one that is a thread's own rules all of them out.
static MlirOperation find_thread_contraction(MlirOperation root, int64_t subgroup) {
  KilnOpList contractions = kiln_collect(root, "vector.contract");
  KilnMap seen = {};
  MlirOperation found = {nullptr};
  KILN_EACH (op, contractions)
    if (!found.ptr && varies_by_lane(*op, subgroup, &seen))
      found = *op;
  kiln_map_clear(&seen, nullptr);
  free(contractions.items);
  return found;
}

static KilnStatus check_warp_size(MlirOperation op, void *device) {
  const KilnDeviceInfo *info = device;
  MlirAttribute stated = kiln_attr(op, "warp_size");
  int64_t size = stated.ptr ? mlirIntegerAttrGetValueInt(stated) : 32;
  if (size == info->subgroup_size)
    return KILN_OK;
  return kiln_op_error(op, "the schedule maps to warps of %d, but '%s' needs warp_size = %d",
                       (int)size, info->name, (int)info->subgroup_size);
}

static bool maps_to_warps(MlirOperation schedule) {
  KilnOpList ops = kiln_collect(schedule, "transform.*");
  bool found = false;
  KILN_EACH (op, ops)
    found = found || kiln_attr_mentions(kiln_attr(*op, "mapping"), "#gpu.warp<");
  free(ops.items);
  return found;
}

// Upstream learns an integer matrix's signedness only from an extension before the contraction.
static KilnStatus spell_out_extension(MlirOperation contraction, void *) {
  KilnBuilder b = kiln_builder_before(contraction);
  MlirType sum = kiln_element_type(kiln_type_of(kiln_result(contraction)));
  for (int i = 0; i < 2 && mlirTypeIsAInteger(sum); i++) {
    MlirType type = kiln_type_of(kiln_operand(contraction, i));
    if (mlirShapedTypeGetRank(type) != 2 || mlirTypeEqual(kiln_element_type(type), sum))
      continue;
    int64_t shape[] = {mlirShapedTypeGetDimSize(type, 0), mlirShapedTypeGetDimSize(type, 1)};
    mlirOperationSetOperand(contraction, i,
                            kiln_value(&b, "arith.extsi", mlirVectorTypeGet(2, shape, sum),
                                       kiln_operand(contraction, i)));
  }
  return KILN_OK;
}

static KilnStatus use_matrix_units(const KilnPassCall *call) {
  KilnIr *ir = call->environment->pipeline.ir;
  KILN_TRY(kiln_run_passes(
      call, "fold-memref-alias-ops,canonicalize,cse,loop-invariant-code-motion,cse"));
  KILN_TRY(kiln_ir_transform_with(
      ir, call->root,
      "%f = transform.structured.match ops {[\"func.func\"]} in %root : (!op) -> !op\n"
      "transform.memref.erase_dead_alloc_and_stores %f : (!op) -> ()\n"
      "transform.structured.hoist_redundant_vector_transfers %f {verify_non_zero_trip} : (!op) -> "
      "!op"));
  KILN_TRY(kiln_rewrite_each(call->root, "vector.contract", spell_out_extension, nullptr));
  return kiln_run_passes(call, "convert-vector-to-gpu,canonicalize");
}

KilnStatus kiln_finish_schedule(const KilnPassCall *call) {
  MlirOperation schedule = call->environment->schedule,
                launch = kiln_find(call->root, "gpu.launch");
  KILN_TRY(kiln_rewrite_each(call->root, "memref.view", settle_promoted_tile, nullptr));
  if (!launch.ptr || !schedule.ptr || !maps_to_warps(schedule))
    return KILN_OK;
  const KilnDeviceInfo *device;
  KILN_TRY(kiln_pass_device(call, launch, &device));
  KILN_TRY(kiln_rewrite_each(schedule, "transform.gpu.map_nested_forall_to_threads",
                             check_warp_size, (void *)device));
  if (kiln_find(call->root, "vector.contract").ptr &&
      kiln_device_has(device, KILN_FEATURE_MATRIX) &&
      !find_thread_contraction(call->root, device->subgroup_size).ptr)
    KILN_TRY(use_matrix_units(call));
  MlirOperation left = kiln_find(call->root, "vector.contract");
  if (left.ptr)
    kiln_ir_report(call->environment->pipeline.ir, left, "remark",
                   "this contraction stays off the matrix units");
  return KILN_OK;
}
