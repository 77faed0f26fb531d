// Kernels are often written for warps of 32, and lavapipe has subgroups of 8. The widths and lanes
// that a kernel names tell what it counts on.
#include "passes/subgroups.h"

#include "ir/arith.h"

enum { WARP = 32 };

// An op needs a subgroup of `value` + `plus` lanes, or of `plus` if the value is null.
typedef struct {
  MlirValue value;
  int64_t plus;
} Reach;

static int64_t integer_attr(MlirOperation op, const char *name, int64_t otherwise) {
  return kiln_has_attr(op, name) ? mlirIntegerAttrGetValueInt(kiln_attr(op, name)) : otherwise;
}

static Reach reach_of(MlirOperation op) {
  if (kiln_op_is(op, "gpu.rotate"))
    return (Reach){.plus = integer_attr(op, "width", 0)};
  if (kiln_op_is(op, "gpu.subgroup_reduce"))
    return (Reach){.plus =
                       integer_attr(op, "cluster_size", 0) * integer_attr(op, "cluster_stride", 1)};
  intptr_t count = mlirOperationGetNumOperands(op);
  if (count == 1)
    return (Reach){};
  Reach reach = {kiln_operand(op, count - 1), kiln_op_is(op, "gpu.subgroup_broadcast")};
  while (kiln_op_is(kiln_definer(reach.value), "arith.index_cast*|index.cast*"))
    reach.value = kiln_operand(kiln_definer(reach.value), 0);
  int64_t constant;
  if (kiln_constant_of(reach.value, &constant))
    return (Reach){.plus = reach.plus + constant};
  return kiln_op_is(kiln_definer(reach.value), "gpu.subgroup_size") ? (Reach){} : reach;
}

static MlirValue build_reach(KilnBuilder *b, Reach reach) {
  return reach.value.ptr
             ? kiln_plus(b, kiln_resize(b, reach.value, kiln_index_type(b), false), reach.plus)
             : kiln_index(b, reach.plus);
}

// A size must be the same for all threads, and known when they start. Emulation is slow, so a
// device with whole warps gets it only for constants.
static bool calls_for_emulation(const KilnWorkgroup *workgroup, Reach reach) {
  if (!reach.value.ptr)
    return reach.plus > workgroup->device->subgroup_size;
  return workgroup->device->subgroup_size < WARP &&
         (mlirValueIsABlockArgument(reach.value)
              ? mlirBlockEqual(mlirBlockArgumentGetOwner(reach.value), kiln_body(workgroup->kernel))
              : kiln_op_is(kiln_definer(reach.value), "gpu.block_dim"));
}

static bool needs_emulation(const KilnWorkgroup *workgroup) {
  KilnOpList ops = kiln_collect(workgroup->kernel, KILN_SUBGROUP_OPS);
  bool found = false;
  KILN_EACH (op, ops)
    found |= calls_for_emulation(workgroup, reach_of(*op));
  free(ops.items);
  // A matrix is spread over the device's own subgroup.
  return found && !kiln_find(workgroup->kernel, "gpu.subgroup_mma*").ptr;
}

// The device's own size if that is enough, and otherwise whole warps.
static MlirValue build_size(const KilnWorkgroup *workgroup) {
  KilnBuilder top = kiln_builder_at_start(kiln_body(workgroup->kernel),
                                          mlirOperationGetLocation(workgroup->kernel));
  MlirValue own = kiln_index(&top, workgroup->device->subgroup_size), most = own;
  KilnOpList ops = kiln_collect(workgroup->kernel, KILN_SUBGROUP_OPS);
  KILN_EACH (op, ops) {
    Reach reach = reach_of(*op);
    if (!calls_for_emulation(workgroup, reach))
      continue;
    if (reach.value.ptr && kiln_definer(reach.value).ptr)
      reach.value = kiln_result(kiln_insert_clone(&top, kiln_definer(reach.value)));
    most = kiln_binary(&top, "arith.maxsi", most, build_reach(&top, reach));
  }
  free(ops.items);
  MlirValue whole = kiln_times(&top, kiln_div(&top, kiln_plus(&top, most, WARP - 1), WARP), WARP);
  return kiln_select(&top, kiln_compare(&top, "eq", most, own), own, whole);
}

static void check_reach(MlirOperation op, Reach reach, MlirValue size) {
  KilnBuilder b = kiln_builder_before(op);
  char *message = kiln_format("%s reaches past the subgroup, whose size --list-devices shows",
                              kiln_op_name(op));
  kiln_build(&b, "cf.assert", KILN_VALUES(kiln_compare(&b, "sle", build_reach(&b, reach), size)),
             .attrs = KILN_ATTRS({"msg", kiln_text_attr(&b, message)}));
  free(message);
}

KilnStatus kiln_settle_subgroup_size(const KilnPassCall *call, const KilnWorkgroup *workgroup,
                                     MlirValue *out_size) {
  out_size->ptr = nullptr;
  if (needs_emulation(workgroup)) {
    KILN_TRY(kiln_pipeline_run(&call->environment->pipeline,
                               "lower-affine,kiln-expand-control-flow,scf-for-to-while",
                               workgroup->kernel));
    *out_size = build_size(workgroup);
  }
  // A checked launch is synchronous, which a device with whole warps is spared by default.
  int64_t own = workgroup->device->subgroup_size;
  bool checks_values = own < WARP || call->environment->check_bounds;
  KilnOpList ops = kiln_collect(workgroup->kernel, KILN_SUBGROUP_OPS);
  KILN_EACH (op, ops) {
    KilnBuilder b = kiln_builder_before(*op);
    Reach reach = reach_of(*op);
    if (!(out_size->ptr && calls_for_emulation(workgroup, reach)) &&
        (reach.value.ptr ? checks_values : reach.plus > own))
      check_reach(*op, reach, out_size->ptr ? *out_size : kiln_index(&b, own));
  }
  free(ops.items);
  return KILN_OK;
}
