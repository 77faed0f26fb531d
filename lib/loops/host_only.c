// What keeps a nest out of a kernel, whatever its dependences.
#include "loops/mapping.h"

#include "ir/arith.h"
#include "ir/function.h"
#include "ir/memref.h"

#include <inttypes.h>

enum { MAX_CALL_DEPTH = 8 };

static const char pure_ops[] =
    "arith.*|math.*|index.*|affine.apply|affine.min|affine.max|scf.for|scf.if|scf.while|"
    "scf.condition|scf.yield|scf.index_switch|func.return|vector.broadcast|vector.extract|"
    "vector.insert|vector.from_elements|vector.to_elements|vector.fma|vector.reduction|"
    "vector.shuffle|vector.shape_cast|vector.transpose|vector.contract|vector.outerproduct";
static const char memory_ops[] =
    "memref.load|memref.store|memref.dim|memref.subview|memref.cast|memref.expand_shape|"
    "memref.collapse_shape|memref.transpose|memref.copy|memref.atomic_rmw|vector.load|vector.store|"
    "vector.transfer_read|vector.transfer_write";

static bool is_f64(MlirType type) {
  return mlirTypeIsAF64(kiln_element_type(type));
}

static bool is_i64(MlirType type) {
  return mlirTypeIsAInteger(kiln_element_type(type)) &&
         kiln_type_bits(kiln_element_type(type)) == 64;
}

static bool is_foreign_type(MlirType type) {
  KilnLayout layout;
  KilnElement unused;
  MlirType element = kiln_element_type(kiln_element_type(type));
  if (kiln_type_is_memref(type))
    return !kiln_layout_of(type, &layout) || mlirMemRefTypeGetMemorySpace(type).ptr ||
           mlirTypeIsAIndex(element) || is_foreign_type(element);
  return mlirTypeIsATensor(type) ||
         (!mlirTypeIsAIndex(element) && !kiln_element_for_type(element, &unused));
}

// Only the nest itself may touch memory: the analysis doesn't follow calls.
static MlirOperation find_obstacle(MlirOperation root, const KilnDeviceInfo *device,
                                   bool takes_linalg, int depth) {
  MlirOperation found = {nullptr};
  KilnOpList ops = kiln_collect(root, "*");
  for (size_t i = 0; !found.ptr && i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    bool fits = kiln_op_is(op, pure_ops) || (!depth && kiln_op_is(op, memory_ops)) ||
                (!depth && takes_linalg && kiln_op_is(op, "linalg.*")) ||
                (!depth && kiln_op_is(op, "memref.alloca") && !mlirOperationGetNumOperands(op));
    if (kiln_op_is(op, "func.call") && depth < MAX_CALL_DEPTH) {
      MlirOperation callee =
          kiln_lookup(kiln_parent(op, "builtin.module"), kiln_attr_text(kiln_attr(op, "callee")));
      fits = callee.ptr && kiln_function_has_body(callee) &&
             !find_obstacle(callee, device, false, depth + 1).ptr;
    }
    found = fits ? found : op;
  }
  free(ops.items);
  if (!found.ptr)
    found = kiln_find_type(root, is_foreign_type);
  if (!found.ptr && !kiln_device_has(device, KILN_FEATURE_F64))
    found = kiln_find_type(root, is_f64);
  if (!found.ptr && !kiln_device_has(device, KILN_FEATURE_I64))
    found = kiln_find_type(root, is_i64);
  return found;
}

// The bytes of the allocation that a memref lies in, or -1 if they aren't known.
static int64_t allocation_bytes(MlirValue memref) {
  MlirType type = kiln_type_of(kiln_memref_root(memref));
  return kiln_memref_is_plain(type) && mlirShapedTypeHasStaticShape(type)
             ? kiln_shape_count(type) * kiln_type_bytes(kiln_element_type(type))
             : -1;
}

static char *why_not_passed(MlirOperation root, const KilnDeviceInfo *device) {
  KilnValueList captured = kiln_captured_values(root);
  char *reason = nullptr;
  int64_t bindings = 0;
  for (size_t i = 0; !reason && i < captured.count; i++) {
    MlirValue value = captured.items[i];
    bool is_memref = kiln_type_is_memref(kiln_type_of(value));
    if (mlirTypeIsAVector(kiln_type_of(value)) &&
        !kiln_op_is(kiln_definer(value), "arith.constant"))
      reason = kiln_format("uses a vector from outside, which a kernel cannot take");
    else if (is_memref && ++bindings >= device->max_bindings)
      reason = kiln_format("uses more memrefs than the device can bind");
    else if (is_memref && allocation_bytes(value) > device->max_buffer_bytes)
      reason = kiln_format("uses a memref past the device's limit of %" PRId64 " bytes",
                           device->max_buffer_bytes);
  }
  free(captured.items);
  return reason;
}

char *kiln_why_host_only(MlirOperation root, const KilnDeviceInfo *device, bool takes_linalg) {
  MlirOperation obstacle = find_obstacle(root, device, takes_linalg, 0);
  if (!obstacle.ptr)
    return why_not_passed(root, device);
  char *place = kiln_location_text(mlirOperationGetLocation(obstacle));
  char *reason = kiln_format("holds the '%s' at %s, which cannot move into a kernel",
                             kiln_op_name(obstacle), place);
  free(place);
  return reason;
}

MlirValue kiln_build_fit_test(KilnBuilder *b, MlirOperation root, const KilnDeviceInfo *device) {
  KilnValueList captured = kiln_captured_values(root);
  MlirValue fits = {nullptr}, begin, end;
  KILN_EACH (value, captured) {
    if (!kiln_type_is_memref(kiln_type_of(*value)) || allocation_bytes(*value) >= 0)
      continue;
    KilnLayoutValues layout = kiln_build_layout_values(b, *value);
    kiln_build_byte_span(b, *value, &layout, &begin, &end);
    fits = kiln_and(b, fits, kiln_below(b, end, device->max_buffer_bytes + 1));
  }
  free(captured.items);
  return fits;
}
