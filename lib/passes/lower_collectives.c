// kiln-lower-collectives: rewrites the ops by which a kernel's threads work together. Upstream's
// reductions need capabilities that Vulkan forbids, and its shuffles only a full subgroup's width.
//
//   gpu.all_reduce add %x       ->  a tree of sums in workgroup memory, for any workgroup size
//   gpu.subgroup_reduce add %x  ->  spirv.GroupNonUniformFAdd
#include "passes/subgroups.h"

#include "ir/arith.h"
#include "ir/memref.h"
#include "ir/spirv.h"
#include "support/integers.h"

static MlirValue query(KilnBuilder *b, const char *name, MlirAttribute dimension) {
  return kiln_result(kiln_build(b, name, .results = KILN_TYPES(kiln_index_type(b)),
                                .attrs = KILN_ATTRS({"dimension", dimension})));
}

static KilnStatus lower_global_id(MlirOperation op, void *) {
  KilnBuilder b = kiln_builder_before(op);
  MlirAttribute dimension = kiln_attr(op, "dimension");
  MlirValue block = query(&b, "gpu.block_id", dimension);
  MlirValue first = kiln_mul(&b, block, query(&b, "gpu.block_dim", dimension));
  kiln_replace(op, kiln_add(&b, first, query(&b, "gpu.thread_id", dimension)));
  return KILN_OK;
}

MlirValue kiln_workgroup_scratch(KilnWorkgroup *workgroup, MlirType element) {
  MlirValue scratch = {kiln_map_get(&workgroup->scratch, element.ptr)};
  if (scratch.ptr)
    return scratch;
  MlirAttribute known = kiln_attr(workgroup->kernel, "known_block_size");
  int64_t threads = known.ptr ? 1 : workgroup->device->max_threads;
  for (int dim = 0; known.ptr && dim < 3; dim++)
    threads *= mlirDenseI32ArrayGetElement(known, dim);
  KilnBuilder top = kiln_builder_at_start(kiln_body(workgroup->kernel),
                                          mlirOperationGetLocation(workgroup->kernel));
  scratch = kiln_build_alloc(&top, element, threads, true);
  kiln_map_set(&workgroup->scratch, element.ptr, scratch.ptr);
  return scratch;
}

MlirValue kiln_build_thread_number(KilnBuilder *b, MlirValue *out_count) {
  MlirValue thread = kiln_index(b, 0);
  *out_count = kiln_index(b, 1);
  for (int dim = 0; dim < 3; dim++) {
    MlirAttribute dimension = kiln_parse_attr(b, "#gpu<dim %c>", 'x' + dim);
    thread = kiln_add(b, thread, kiln_mul(b, query(b, "gpu.thread_id", dimension), *out_count));
    *out_count = kiln_mul(b, *out_count, query(b, "gpu.block_dim", dimension));
  }
  return thread;
}

static KilnStatus lower_all_reduce(MlirOperation op, void *workgroup) {
  KilnBuilder b = kiln_builder_before(op);
  MlirValue value = kiln_operand(op, 0), threads, pair[2];
  MlirType type = kiln_type_of(value);
  if (kiln_body(op).ptr && mlirBlockGetNextInRegion(kiln_body(op)).ptr)
    return kiln_op_error(op, "the body of gpu.all_reduce must be one block");
  MlirValue scratch = kiln_workgroup_scratch(workgroup, type);
  MlirValue thread = kiln_build_thread_number(&b, &threads);
  kiln_build_store(&b, scratch, thread, 1, &value);
  kiln_build(&b, "gpu.barrier", .regions = 0);
  for (int64_t half = kiln_next_power_of_two(kiln_shape_count(kiln_type_of(scratch))) / 2; half;
       half /= 2) {
    MlirValue partner = kiln_plus(&b, thread, half);
    MlirValue is_low = kiln_below(&b, thread, half);
    MlirValue works = kiln_and(&b, is_low, kiln_compare(&b, "ult", partner, threads));
    kiln_begin_if(&b, works);
    kiln_build_load(&b, scratch, thread, 1, &pair[0]);
    kiln_build_load(&b, scratch, partner, 1, &pair[1]);
    if (kiln_body(op).ptr)
      kiln_inline_block(&b, kiln_body(op), pair, nullptr, nullptr, &value);
    else
      value = kiln_binary(&b, kiln_combining_op(kiln_attr(op, "op"), type), pair[0], pair[1]);
    kiln_build_store(&b, scratch, thread, 1, &value);
    kiln_end_if(&b, works);
    kiln_build(&b, "gpu.barrier", .regions = 0);
  }
  kiln_build_load(&b, scratch, kiln_index(&b, 0), 1, &value);
  kiln_build(&b, "gpu.barrier", .regions = 0);
  kiln_replace(op, value);
  return KILN_OK;
}

static MlirValue lane_id(KilnBuilder *b) {
  return kiln_resize(b, query(b, "gpu.lane_id", mlirAttributeGetNull()), kiln_int_type(b, 32),
                     true);
}

static MlirValue shuffle(KilnBuilder *b, MlirValue value, MlirValue lane) {
  return kiln_result(kiln_build(b, "spirv.GroupNonUniformShuffle", KILN_VALUES(value, lane),
                                KILN_TYPES(kiln_type_of(value)),
                                KILN_ATTRS({"execution_scope", kiln_scope_attr(b, "Subgroup")})));
}

// Only words can be shuffled without shaderSubgroupExtendedTypes.
static MlirValue read_lane(KilnBuilder *b, MlirValue value, MlirValue lane) {
  MlirType type = kiln_type_of(value), word = kiln_int_type(b, 32);
  if (mlirTypeIsAF32(type) || mlirTypeIsAF64(type))
    return shuffle(b, value, lane);
  MlirType bits = kiln_int_type(b, kiln_type_bits(type));
  value = kiln_bitcast(b, value, bits);
  MlirValue read = kiln_resize(b, shuffle(b, kiln_resize(b, value, word, true), lane), bits, true);
  if (kiln_type_bits(type) > 32) {
    MlirValue high = shuffle(b, kiln_resize(b, kiln_div(b, value, 1LL << 32), word, true), lane);
    read = kiln_scale_add(b, kiln_resize(b, high, bits, true), 1LL << 32, read);
  }
  return kiln_bitcast(b, read, type);
}

// Applies `lower` to a scalar, or to each element of a one-dimensional vector.
static MlirValue lower_elements(KilnBuilder *b, MlirOperation op, MlirValue argument,
                                MlirValue (*lower)(KilnBuilder *, MlirOperation, MlirValue,
                                                   MlirValue)) {
  MlirValue value = kiln_operand(op, 0);
  if (!mlirTypeIsAVector(kiln_type_of(value)))
    return lower(b, op, value, argument);
  int64_t count = kiln_shape_count(kiln_type_of(value));
  MlirValue *elements = KILN_NEW(MlirValue, count);
  for (int64_t i = 0; i < count; i++)
    elements[i] = lower(b, op, kiln_extract(b, value, i), argument);
  value = kiln_vector(b, elements, count);
  free(elements);
  return value;
}

static MlirValue shuffle_element(KilnBuilder *b, MlirOperation, MlirValue value, MlirValue source) {
  return read_lane(b, value, source);
}

static KilnStatus lower_shuffle(MlirOperation op, void *) {
  KilnBuilder b = kiln_builder_before(op);
  MlirAttribute mode = kiln_attr(op, "mode");
  MlirValue lane = lane_id(&b), source = kiln_operand(op, 1);
  if (!kiln_attr_mentions(mode, " idx"))
    source = kiln_binary(&b,
                         kiln_attr_mentions(mode, " xor")  ? "arith.xori"
                         : kiln_attr_mentions(mode, " up") ? "arith.subi"
                                                           : "arith.addi",
                         lane, source);
  MlirValue valid = kiln_compare(&b, "ult", source, kiln_operand(op, 2));
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 1), valid);
  kiln_replace(op, lower_elements(&b, op, kiln_select(&b, valid, source, lane), shuffle_element));
  return KILN_OK;
}

static KilnStatus lower_rotate(MlirOperation op, void *) {
  KilnBuilder b = kiln_builder_before(op);
  int64_t width = mlirIntegerAttrGetValueInt(kiln_attr(op, "width"));
  MlirValue lane = lane_id(&b);
  MlirValue ahead = kiln_plus(&b, lane, mlirIntegerAttrGetValueInt(kiln_attr(op, "offset")));
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 1), kiln_below(&b, lane, width));
  MlirValue first = kiln_times(&b, kiln_div(&b, lane, width), width);
  MlirValue source = kiln_add(&b, first, kiln_rem(&b, ahead, width));
  kiln_replace(op, lower_elements(&b, op, source, shuffle_element));
  return KILN_OK;
}

static const char *const instructions[][2] = {
    {"arith.addf", "FAdd"},       {"arith.addi", "IAdd"},     {"arith.mulf", "FMul"},
    {"arith.muli", "IMul"},       {"arith.minsi", "SMin"},    {"arith.minui", "UMin"},
    {"arith.maxsi", "SMax"},      {"arith.maxui", "UMax"},    {"arith.minnumf", "FMin"},
    {"arith.maxnumf", "FMax"},    {"arith.minimumf", "FMin"}, {"arith.maximumf", "FMax"},
    {"arith.andi", "BitwiseAnd"}, {"arith.ori", "BitwiseOr"}, {"arith.xori", "BitwiseXor"}};

const char *kiln_combiner_of(MlirOperation instruction) {
  const char *name = kiln_op_name(instruction) + strlen("spirv.GroupNonUniform");
  for (size_t i = 0; i < KILN_COUNT(instructions); i++)
    if (strcmp(instructions[i][1], name) == 0)
      return instructions[i][0];
  return nullptr;
}

static MlirValue reduce_subgroup(KilnBuilder *b, const char *combiner, MlirValue value) {
  size_t i = 0;
  while (i + 1 < KILN_COUNT(instructions) && strcmp(instructions[i][0], combiner) != 0)
    i++;
  char *name = kiln_format("spirv.GroupNonUniform%s", instructions[i][1]);
  MlirOperation op = kiln_build(
      b, name, {&value, 1}, KILN_TYPES(kiln_type_of(value)),
      KILN_ATTRS({"execution_scope", kiln_scope_attr(b, "Subgroup")},
                 {"group_operation", kiln_parse_attr(b, "#spirv.group_operation<Reduce>")}));
  free(name);
  return kiln_result(op);
}

static MlirValue reduce_element(KilnBuilder *b, MlirOperation op, MlirValue value, MlirValue lane) {
  MlirType type = kiln_type_of(value);
  const char *combiner = kiln_combining_op(kiln_attr(op, "op"), type);
  MlirAttribute cluster = kiln_attr(op, "cluster_size"), stride = kiln_attr(op, "cluster_stride");
  if (cluster.ptr) {
    for (int64_t step = 1; step < mlirIntegerAttrGetValueInt(cluster); step *= 2) {
      MlirValue distance = kiln_integer(
          b, kiln_type_of(lane), step * (stride.ptr ? mlirIntegerAttrGetValueInt(stride) : 1));
      value = kiln_binary(b, combiner, value,
                          read_lane(b, value, kiln_binary(b, "arith.xori", lane, distance)));
    }
    return value;
  }
  bool is_unsigned = kiln_type_bits(type) == 1 || strstr(combiner, "ui");
  if (kiln_type_bits(type) < 32)
    value = kiln_resize(b, value,
                        mlirTypeIsAFloat(type) ? mlirF32TypeGet(b->context) : kiln_int_type(b, 32),
                        is_unsigned);
  MlirValue total = reduce_subgroup(b, combiner, value);
  if (strstr(combiner, "imumf")) {
    // The instruction skips a NaN, which these two must pass on.
    MlirValue is_nan = kiln_compare(b, "uno", value, value);
    MlirValue nan_or_zero =
        kiln_select(b, is_nan, value, kiln_number(b, kiln_type_of(value), -0.0));
    total = kiln_binary(b, "arith.addf", total, reduce_subgroup(b, "arith.addf", nan_or_zero));
  }
  return kiln_resize(b, total, type, is_unsigned);
}

static KilnStatus lower_subgroup_reduce(MlirOperation op, void *) {
  KilnBuilder b = kiln_builder_before(op);
  kiln_replace(op, lower_elements(&b, op, lane_id(&b), reduce_element));
  return KILN_OK;
}

static KilnStatus lower_broadcast(MlirOperation op, void *) {
  KilnBuilder b = kiln_builder_before(op);
  MlirValue source = mlirOperationGetNumOperands(op) > 1
                         ? kiln_operand(op, 1)
                         : reduce_subgroup(&b, "arith.minui", lane_id(&b));
  kiln_replace(op, lower_elements(&b, op, source, shuffle_element));
  return KILN_OK;
}

static KilnStatus lower_kernel(MlirOperation kernel, void *call) {
  KILN_TRY(kiln_rewrite_each(kernel, "gpu.global_id", lower_global_id, nullptr));
  MlirOperation first = kiln_find(kernel, KILN_SUBGROUP_OPS "|gpu.all_reduce");
  if (!first.ptr)
    return KILN_OK;
  KilnWorkgroup workgroup = {.kernel = kernel};
  MlirValue size;
  KILN_TRY(kiln_pass_device(call, first, &workgroup.device));
  KILN_TRY(kiln_settle_subgroup_size(call, &workgroup, &size));
  KILN_TRY(kiln_rewrite_each(kernel, "gpu.shuffle", lower_shuffle, nullptr));
  KILN_TRY(kiln_rewrite_each(kernel, "gpu.rotate", lower_rotate, nullptr));
  KILN_TRY(kiln_rewrite_each(kernel, "gpu.subgroup_broadcast", lower_broadcast, nullptr));
  KILN_TRY(kiln_rewrite_each(kernel, "gpu.subgroup_reduce", lower_subgroup_reduce, nullptr));
  KilnStatus status = size.ptr ? kiln_emulate_subgroups(&workgroup, size) : KILN_OK;
  if (!status)
    status = kiln_rewrite_each(kernel, "gpu.all_reduce", lower_all_reduce, &workgroup);
  kiln_map_clear(&workgroup.scratch, nullptr);
  return status;
}

KilnStatus kiln_lower_collectives(const KilnPassCall *call) {
  return kiln_rewrite_each(call->root, "gpu.func", lower_kernel, (void *)call);
}
