// kiln-fuse-tensors: fuses chains of elementwise ops, and lines up each reduction with the op that
// starts its result and the op that consumes it, for kiln-form-dispatches.
//
//   %z = fill; %m = matmul outs(%z); ...; %a = add(%m, %b); %r = max(%a, 0)
//     ->  ...; %z = fill; %m = matmul outs(%z); %r = generic(%m, %b) {add, max}
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/nest.h"
#include "support/map.h"

static const char decompositions[] =
    "%softmax = transform.structured.match ops{[\"linalg.softmax\"]} in %root : (!op) -> !op\n"
    "transform.structured.decompose_interface %softmax : (!op) -> !op\n"
    "%pack = transform.structured.match ops{[\"linalg.pack\"]} in %root\n"
    "    : (!op) -> !transform.op<\"linalg.pack\">\n"
    "transform.foreach %pack : !transform.op<\"linalg.pack\"> {\n"
    "^bb0(%one: !transform.op<\"linalg.pack\">):\n"
    "  transform.structured.lower_pack %one {lowerPadLikeWithInsertSlice = false}\n"
    "      : (!transform.op<\"linalg.pack\">) -> (!transform.op<\"tensor.pad\">,\n"
    "         !transform.op<\"tensor.expand_shape\">, !transform.op<\"linalg.transpose\">)\n"
    "}\n"
    "%unpack = transform.structured.match ops{[\"linalg.unpack\"]} in %root\n"
    "    : (!op) -> !transform.op<\"linalg.unpack\">\n"
    "transform.foreach %unpack : !transform.op<\"linalg.unpack\"> {\n"
    "^bb0(%one: !transform.op<\"linalg.unpack\">):\n"
    "  transform.structured.lower_unpack %one {lowerUnpadLikeWithExtractSlice = false}\n"
    "      : (!transform.op<\"linalg.unpack\">) -> (!transform.op<\"tensor.empty\">,\n"
    "         !transform.op<\"linalg.transpose\">, !transform.op<\"tensor.collapse_shape\">,\n"
    "         !transform.op<\"tensor.extract_slice\">)\n"
    "}\n"
    "transform.apply_patterns to %root {\n"
    "  transform.apply_patterns.linalg.decompose_pad\n"
    "  transform.apply_patterns.tensor.decompose_concat\n"
    "} : !op";

static bool is_on_tensors(MlirOperation op) {
  return kiln_is_structured(op) && mlirOperationGetNumResults(op) > 0;
}

// Such an op can be moved, repeated or dropped.
static bool is_elementwise(MlirOperation op) {
  return is_on_tensors(op) && mlirOperationGetNumResults(op) == 1 && kiln_linalg_is_parallel(op) &&
         kiln_linalg_effect(op) == KILN_BODY_PURE;
}

// A transposition, broadcast or widening, which a contraction can do as it reads.
static bool only_moves_data(MlirOperation op) {
  if (!is_elementwise(op) || kiln_linalg_input_count(op) != 1 || kiln_op_is(op, "linalg.fill"))
    return false;
  MlirValue yielded = kiln_operand(mlirBlockGetTerminator(kiln_body(op)), 0);
  if (kiln_op_is(kiln_definer(yielded), "arith.extf|arith.extsi|arith.extui"))
    yielded = kiln_operand(kiln_definer(yielded), 0);
  return mlirValueEqual(yielded, mlirBlockGetArgument(kiln_body(op), 0));
}

// A cast with a second operand, which nothing folds, keeps a producer from fusing.
static MlirValue build_fence(KilnBuilder *b, MlirValue tensor) {
  MlirValue cast = kiln_value(b, "builtin.unrealized_conversion_cast", kiln_type_of(tensor), tensor,
                              kiln_index(b, 0));
  kiln_set_flag(kiln_definer(cast), "kiln.fence");
  return cast;
}

static void fence(MlirOperation op, int operand) {
  KilnBuilder b = kiln_builder_before(op);
  mlirOperationSetOperand(op, operand, build_fence(&b, kiln_operand(op, operand)));
}

// Upstream would fuse any producer into a contraction, which then is one no longer. Returns whether
// anything may fuse.
static bool fence_input(MlirOperation op, int operand) {
  MlirValue input = kiln_operand(op, operand);
  MlirOperation producer = kiln_definer(input);
  if (only_moves_data(producer) && kiln_use_count(input) == 1) {
    fence_input(producer, 0);
    return true;
  }
  fence(op, operand);
  return false;
}

static bool only_one_user(MlirValue value) {
  MlirOpOperand first = mlirValueGetFirstUse(value);
  KILN_EACH_USE (use, value)
    if (mlirOpOperandGetOwner(use).ptr != mlirOpOperandGetOwner(first).ptr)
      return false;
  return true;
}

// A kernel binds a buffer for each input, and upstream fuses a chain in quadratic time.
enum { MAX_FUSED_INPUTS = 20, MAX_FUSED_OPS = 200 };

// What an op would be with its producers fused in.
typedef struct {
  int ops, input_count;
  MlirValue inputs[2 * MAX_FUSED_INPUTS];
} Fused;

static void add_input(Fused *fused, MlirValue input) {
  bool is_new = mlirTypeIsATensor(kiln_type_of(input));
  for (int i = 0; i < fused->input_count; i++)
    is_new &= !mlirValueEqual(fused->inputs[i], input);
  if (is_new && fused->input_count < (int)KILN_COUNT(fused->inputs))
    fused->inputs[fused->input_count++] = input;
}

typedef struct {
  const KilnPassCall *call;
  KilnMap by_op;
} Limiter;

// Every device binds four buffers, of which the output takes one.
static int most_inputs(const Limiter *limiter, MlirOperation op, int wanted) {
  const KilnDeviceInfo *device = nullptr;
  if (wanted > 3 && !limiter->call->environment->on_cpu)
    kiln_status_destroy(kiln_pass_device(limiter->call, op, &device));
  return device && device->max_bindings <= MAX_FUSED_INPUTS ? (int)device->max_bindings - 1
                                                            : MAX_FUSED_INPUTS;
}

static KilnStatus limit_fusion(MlirOperation op, void *user) {
  Limiter *limiter = user;
  Fused *fused = KILN_NEW(Fused, 1);
  fused->ops = 1;
  for (int operand = 0, count = kiln_linalg_input_count(op); operand < count; operand++) {
    MlirValue input = kiln_operand(op, operand);
    while (kiln_op_is(kiln_definer(input), "tensor.expand_shape|tensor.collapse_shape|tensor.cast"))
      input = kiln_operand(kiln_definer(input), 0);
    const Fused *producer = kiln_map_get(&limiter->by_op, kiln_definer(input).ptr);
    Fused joined = *fused;
    for (int i = 0; producer && i < producer->input_count; i++)
      add_input(&joined, producer->inputs[i]);
    joined.ops += producer ? producer->ops : 0;
    int wanted = joined.input_count + count - operand - 1;
    if (producer && joined.ops <= MAX_FUSED_OPS && wanted <= most_inputs(limiter, op, wanted)) {
      *fused = joined;
      continue;
    }
    if (producer)
      fence(op, operand);
    add_input(fused, input);
  }
  if (is_elementwise(op) && only_one_user(kiln_result(op)))
    kiln_map_set(&limiter->by_op, op.ptr, fused);
  else
    free(fused);
  return KILN_OK;
}

// Upstream can bufferize only the arith dialect's.
static KilnStatus bitcast_to_arith(MlirOperation op, void *) {
  KilnBuilder b = kiln_builder_before(op);
  kiln_replace(op, kiln_bitcast(&b, kiln_operand(op, 0), kiln_type_of(kiln_result(op))));
  return KILN_OK;
}

// Upstream fuses a fill into its users, but would give a splat a kernel of its own.
static KilnStatus splat_to_fill(MlirOperation op, void *) {
  KilnBuilder b = kiln_builder_before(op);
  MlirValue scalar = kiln_operand(op, 0);
  MlirType type = kiln_type_of(kiln_result(op)), element = kiln_type_of(scalar);
  KilnValueList sizes = {};
  for (intptr_t i = 1; i < mlirOperationGetNumOperands(op); i++)
    KILN_APPEND(sizes, kiln_operand(op, i));
  MlirValue empty =
      kiln_result(kiln_build(&b, "tensor.empty", KILN_LIST_VALUES(sizes), {&type, 1}));
  free(sizes.items);
  MlirOperation fill = kiln_build(&b, "linalg.fill", KILN_VALUES(scalar, empty), {&type, 1},
                                  KILN_ATTRS(KILN_SEGMENTS(&b, 1, 1)), .regions = 1);
  b = kiln_builder_at_end(kiln_add_block(fill, 0, KILN_TYPES(element, element)), b.location);
  kiln_build(&b, "linalg.yield", KILN_VALUES(mlirBlockGetArgument(b.block, 0)));
  kiln_replace(op, kiln_result(fill));
  return KILN_OK;
}

// Upstream fuses an op that updates its output together with that output, and so updates it again
// in each iteration of a consumer that reduces or broadcasts.
static void stop_updating(MlirOperation op) {
  if (!is_on_tensors(op) || !kiln_linalg_is_parallel(op))
    return;
  bool updates = false, may_fuse = false;
  for (int i = 0; i < mlirOperationGetNumResults(op); i++) {
    updates |= kiln_linalg_reads(op, kiln_linalg_input_count(op) + i);
    KILN_EACH_USE (use, mlirOperationGetResult(op, i))
      may_fuse |=
          !kiln_op_is(mlirOpOperandGetOwner(use),
                      "scf.yield|func.return|tensor.insert_slice|tensor.parallel_insert_slice");
  }
  if (updates && may_fuse)
    kiln_linalg_read_through_inputs(op);
}

// Upstream discards an output that the body doesn't read, even if the op writes only a part of it.
// A choice that always takes the new value, but that nothing folds, counts as a read.
static void keep_partial_outputs(MlirOperation op) {
  if (!is_on_tensors(op) || !kiln_op_is(op, "linalg.generic") || !kiln_linalg_loop_count(op))
    return;
  MlirOperation yield = mlirBlockGetTerminator(kiln_body(op));
  KilnBuilder b = kiln_builder_before(yield);
  for (int i = 0; i < mlirOperationGetNumResults(op); i++) {
    int output = kiln_linalg_input_count(op) + i;
    if (kiln_linalg_reads(op, output) || kiln_linalg_covers(op, output))
      continue;
    MlirValue always = kiln_compare(&b, "sge", kiln_build_loop_index(&b, 0), kiln_index(&b, 0));
    mlirOperationSetOperand(yield, i,
                            kiln_select(&b, always, kiln_operand(yield, i),
                                        mlirBlockGetArgument(kiln_body(op), output)));
  }
}

// Upstream fuses an op whose body uses memory too, which then does so later, or more often.
static void fence_effects(MlirOperation op) {
  if (!is_on_tensors(op) || kiln_linalg_effect(op) == KILN_BODY_PURE)
    return;
  KilnBuilder b = kiln_builder_after(op);
  for (int i = 0; i < mlirOperationGetNumResults(op); i++) {
    MlirValue result = mlirOperationGetResult(op, i), fenced = build_fence(&b, result);
    mlirValueReplaceAllUsesExcept(result, fenced, 1, (MlirOperation[]){kiln_definer(fenced)});
  }
}

static void prepare_op(MlirOperation op) {
  bool is_unsigned[2];
  if (!is_on_tensors(op) || kiln_op_is(op, "linalg.fill"))
    return;
  bool may_fuse = true;
  if (kiln_is_reorderable_reduction(op) && kiln_linalg_is_product_sum(op, is_unsigned)) {
    may_fuse = fence_input(op, 0);
    may_fuse |= fence_input(op, 1);
  }
  if (may_fuse)
    kiln_linalg_generalize(op);
}

static KilnStatus remove_fence(MlirOperation op, void *) {
  if (kiln_has_attr(op, "kiln.fence"))
    kiln_replace(op, kiln_operand(op, 0));
  return KILN_OK;
}

// Gives the op its own copy of the cheap ops that make its output, just before it. Shared ones
// would bufferize to copies.
static void pull_output_producer(MlirOperation op) {
  int output = kiln_linalg_input_count(op);
  MlirValue value = kiln_operand(op, output);
  MlirOperation producer = kiln_definer(value);
  if (kiln_op_is(producer, "tensor.empty|linalg.fill") || only_moves_data(producer)) {
    KilnBuilder b = kiln_builder_before(op);
    producer = kiln_insert_clone(&b, producer);
    mlirOperationSetOperand(op, output, kiln_result(producer));
  } else if (is_elementwise(producer) && kiln_use_count(value) == 1 &&
             mlirBlockEqual(mlirOperationGetBlock(producer), mlirOperationGetBlock(op))) {
    mlirOperationMoveBefore(producer, op);
  } else {
    return;
  }
  if (kiln_is_structured(producer))
    pull_output_producer(producer);
}

static void line_up(MlirOperation op) {
  if (!is_on_tensors(op))
    return;
  MlirOpOperand use = mlirValueGetFirstUse(kiln_result(op));
  if (kiln_is_reorderable_reduction(op) && kiln_linalg_effect(op) == KILN_BODY_PURE && use.ptr &&
      !mlirOpOperandGetNextUse(use).ptr) {
    MlirOperation consumer = mlirOpOperandGetOwner(use);
    if (is_elementwise(consumer) &&
        mlirBlockEqual(mlirOperationGetBlock(consumer), mlirOperationGetBlock(op)))
      mlirOperationMoveBefore(op, consumer);
  }
  if (!kiln_linalg_is_parallel(op) ||
      kiln_op_is(kiln_definer(kiln_linalg_output(op)), "tensor.empty"))
    pull_output_producer(op);
}

static void erase_unused_tensors(MlirOperation root) {
  KilnOpList ops = kiln_collect(root, "linalg.*|tensor.empty");
  KilnOpList candidates = {};
  KILN_EACH (op, ops)
    if (kiln_op_is(*op, "tensor.empty") || is_elementwise(*op))
      KILN_APPEND(candidates, *op);
  for (size_t i = candidates.count; i-- > 0;)
    if (!mlirValueGetFirstUse(kiln_result(candidates.items[i])).ptr)
      mlirOperationDestroy(candidates.items[i]);
  free(candidates.items);
  free(ops.items);
}

static void rewrite_structured(MlirOperation root, void (*rewrite)(MlirOperation op)) {
  KilnOpList ops = kiln_collect_structured(root);
  KILN_EACH (op, ops)
    rewrite(*op);
  free(ops.items);
}

KilnStatus kiln_fuse_tensors(const KilnPassCall *call) {
  MlirOperation root = call->root;
  if (kiln_find(root, "linalg.softmax|linalg.pack|linalg.unpack|tensor.pad|tensor.concat").ptr)
    KILN_TRY(kiln_ir_transform_with(call->environment->pipeline.ir, root, decompositions));
  KILN_TRY(kiln_rewrite_each(root, "tensor.bitcast", bitcast_to_arith, nullptr));
  KILN_TRY(kiln_run_passes(call, "convert-elementwise-to-linalg"));
  KILN_TRY(kiln_rewrite_each(root, "tensor.splat", splat_to_fill, nullptr));
  rewrite_structured(root, stop_updating);
  rewrite_structured(root, keep_partial_outputs);
  rewrite_structured(root, fence_effects);
  rewrite_structured(root, prepare_op);
  Limiter limiter = {call};
  KilnStatus status = kiln_rewrite_each(root, "linalg.generic", limit_fusion, &limiter);
  kiln_map_clear(&limiter.by_op, free);
  KILN_TRY(status);
  KILN_TRY(kiln_run_passes_for(call, "linalg.generic", "linalg-fuse-elementwise-ops"));
  KILN_TRY(kiln_rewrite_each(root, "builtin.unrealized_conversion_cast", remove_fence, nullptr));
  rewrite_structured(root, line_up);
  erase_unused_tensors(root);
  return KILN_OK;
}
