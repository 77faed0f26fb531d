// kiln-lower-gpu-host-ops: device memory is any allocation to the runtime, and its one stream runs
// in program order. So the host's gpu ops become memref ops, and async tokens and the device's
// memory spaces go.
//
//   %m, %t = gpu.alloc async [%0] () : memref<4xf32>   ->  %m = memref.alloc() : memref<4xf32>
//   gpu.memcpy async [%t] %m, %host                        memref.copy %host, %m
#include "passes/passes.h"

#include "ir/linalg.h"
#include "ir/retype.h"
#include "passes/host_calls.h"

#include <mlir-c/Dialect/GPU.h>

static void lower_alloc(KilnBuilder *b, MlirOperation op) {
  KilnValueList sizes = {};
  for (intptr_t i = kiln_segment_start(op, 1); i < mlirOperationGetNumOperands(op); i++)
    KILN_APPEND(sizes, kiln_operand(op, i));
  MlirOperation alloc = kiln_build(b, "memref.alloc", KILN_LIST_VALUES(sizes),
                                   KILN_TYPES(kiln_type_of(kiln_result(op))),
                                   KILN_ATTRS(KILN_SEGMENTS(b, (int32_t)kiln_segment_size(op, 1),
                                                            (int32_t)kiln_segment_size(op, 2))));
  mlirValueReplaceAllUsesOfWith(kiln_result(op), kiln_result(alloc));
  free(sizes.items);
}

static void lower_memset(KilnBuilder *b, MlirValue target, MlirValue value) {
  intptr_t rank = mlirShapedTypeGetRank(kiln_type_of(target));
  MlirOperation fill =
      kiln_build_generic(b, KILN_VALUES(value, target), 1,
                         (MlirAffineMap[]){mlirAffineMapZeroResultGet(b->context, rank, 0),
                                           mlirAffineMapMultiDimIdentityGet(b->context, rank)});
  KilnBuilder body = kiln_builder_at_end(
      kiln_add_block(fill, 0, KILN_TYPES(kiln_type_of(value), kiln_type_of(value))), b->location);
  kiln_build(&body, "linalg.yield", KILN_VALUES(mlirBlockGetArgument(body.block, 0)));
}

// Both kinds of launch keep their dependencies in the first group of operands.
static void make_synchronous(KilnBuilder *b, MlirOperation op) {
  KilnValueList operands = {};
  for (intptr_t i = kiln_segment_size(op, 0); i < mlirOperationGetNumOperands(op); i++)
    KILN_APPEND(operands, kiln_operand(op, i));
  MlirOperation copy = kiln_build_like(b, op, KILN_LIST_VALUES(operands), (KilnTypes){});
  int32_t segments[16] = {};
  intptr_t count = mlirDenseArrayGetNumElements(kiln_attr(op, "operandSegmentSizes"));
  for (int i = 1; i < count; i++)
    segments[i] = (int32_t)kiln_segment_size(op, i);
  kiln_set_attr(copy, "operandSegmentSizes", mlirDenseI32ArrayGet(b->context, count, segments));
  if (mlirOperationGetNumRegions(op))
    mlirRegionTakeBody(mlirOperationGetRegion(copy, 0), mlirOperationGetRegion(op, 0));
  free(operands.items);
}

static KilnStatus lower_op(MlirOperation op, void *host) {
  KilnBuilder b = kiln_builder_before(op);
  intptr_t count = mlirOperationGetNumOperands(op), results = mlirOperationGetNumResults(op);
  if (kiln_op_is(op, "gpu.launch|gpu.launch_func")) {
    if (!results && !kiln_segment_size(op, 0))
      return KILN_OK;
    make_synchronous(&b, op);
  } else if (kiln_op_is(op, "gpu.alloc")) {
    lower_alloc(&b, op);
  } else if (kiln_op_is(op, "gpu.dealloc")) {
    kiln_build(&b, "memref.dealloc", KILN_VALUES(kiln_operand(op, count - 1)));
  } else if (kiln_op_is(op, "gpu.memcpy")) {
    kiln_build(&b, "memref.copy",
               KILN_VALUES(kiln_operand(op, count - 1), kiln_operand(op, count - 2)));
  } else if (kiln_op_is(op, "gpu.memset")) {
    lower_memset(&b, kiln_operand(op, count - 2), kiln_operand(op, count - 1));
  } else if (kiln_op_is(op, "gpu.wait") && !results) {
    kiln_host_call(host, &b, "wait", (KilnValues){});
  }
  // A token may pass through loops and calls, so a placeholder stays until it is retyped.
  MlirValue token = results ? mlirOperationGetResult(op, results - 1) : (MlirValue){nullptr};
  if (token.ptr && mlirTypeIsAGPUAsyncTokenType(kiln_type_of(token)))
    mlirValueReplaceAllUsesOfWith(token, kiln_integer(&b, kiln_int_type(&b, 1), 0));
  mlirOperationDestroy(op);
  return KILN_OK;
}

static bool is_device_space(MlirAttribute space) {
  enum { GLOBAL = 1, CONSTANT = 4 };
  if (space.ptr && mlirAttributeIsAInteger(space))
    return mlirIntegerAttrGetValueInt(space) == GLOBAL ||
           mlirIntegerAttrGetValueInt(space) == CONSTANT;
  return kiln_attr_mentions(space, "<global>") || kiln_attr_mentions(space, "<StorageBuffer>");
}

static MlirType host_type(MlirType type) {
  MlirAttribute none = mlirAttributeGetNull();
  if (mlirTypeIsAGPUAsyncTokenType(type))
    return mlirIntegerTypeGet(mlirTypeGetContext(type), 1);
  if (mlirTypeIsAUnrankedMemRef(type) && is_device_space(mlirUnrankedMemrefGetMemorySpace(type)))
    return mlirUnrankedMemRefTypeGet(kiln_element_type(type), none);
  if (!mlirTypeIsAMemRef(type) || !is_device_space(mlirMemRefTypeGetMemorySpace(type)))
    return type;
  return kiln_memref_like(type, kiln_element_type(type), none);
}

// Outlining would copy a global into the kernel's module, where the host's writes don't reach it.
static KilnStatus hoist_global(MlirOperation op, void *) {
  MlirOperation launch = kiln_parent(op, "gpu.launch");
  if (launch.ptr && !mlirMemRefTypeGetMemorySpace(kiln_type_of(kiln_result(op))).ptr)
    mlirOperationMoveBefore(op, launch);
  return KILN_OK;
}

KilnStatus kiln_lower_gpu_host_ops(const KilnPassCall *call) {
  KilnHost host = kiln_host_open(call->root);
  KilnStatus status = kiln_rewrite_each(
      call->root,
      "gpu.launch|gpu.launch_func|gpu.alloc|gpu.dealloc|gpu.memcpy|gpu.memset|gpu.wait|"
      "gpu.host_register|gpu.host_unregister|gpu.set_default_device",
      lower_op, &host);
  kiln_host_close(&host);
  KILN_TRY(status);
  kiln_retype(call->root, host_type);
  return kiln_rewrite_each(call->root, "memref.get_global", hoist_global, nullptr);
}
