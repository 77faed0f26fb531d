// Reductions that are not one combiner on one output, but can be made of such. Each part is reduced
// into scratch memory in parallel, and a last kernel gives a thread to each result.
#include "codegen/stream.h"

#include "ir/selection.h"
#include "support/integers.h"

enum { SHORTEST = 32, THREADS = 64 };

typedef struct {
  KilnEmitter *e;
  KilnGroup parallel, reduction;
  int outputs;
  KilnOperand totals[KILN_MAX_OPERANDS];
  KilnSelection selection; // Its key is null if each output has a combiner of its own.
} Joint;

// The part is a copy of the root whose outputs' old values are gone. `b` is at its body's end.
static MlirOperation begin_part(const Joint *joint, KilnBuilder *b) {
  MlirOperation part = mlirOperationClone(joint->e->nest->root.op);
  MlirBlock body = kiln_body(part);
  int inputs = joint->e->nest->root.input_count;
  *b = kiln_builder_at_start(body, mlirOperationGetLocation(part));
  for (int i = 0; i < joint->outputs; i++) {
    MlirValue old = mlirBlockGetArgument(body, inputs + i);
    mlirValueReplaceAllUsesOfWith(old, kiln_number(b, kiln_type_of(old), 0));
  }
  *b = kiln_builder_before(mlirBlockGetTerminator(body));
  return part;
}

static KilnOperand reduce_part(const Joint *joint, KilnBuilder *b, MlirOperation part,
                               const char *combiner, MlirValue term) {
  KilnNest *nest = KILN_NEW(KilnNest, 1);
  *nest = *joint->e->nest;
  int inputs = nest->root.input_count;
  for (int i = 0; i < joint->outputs; i++)
    mlirBlockEraseArgument(b->block, (unsigned)inputs);
  MlirValue total = kiln_binary(
      b, combiner, mlirBlockAddArgument(b->block, kiln_type_of(term), b->location), term);
  mlirOperationSetOperands(b->before, 1, &total);
  nest->root.op = part;
  nest->root.operand_count = inputs + 1;
  nest->combiner = combiner;
  nest->accumulator = kiln_accumulator_for(kiln_type_of(term));
  nest->has_no_start = true;
  KilnEmitter e = {joint->e->b, nest, joint->e->device};
  KilnOperand totals = nest->root.operands[inputs] = kiln_build_scratch(&e, 1);
  KilnMapping mapping = kiln_mapping_choose(nest, e.device);
  kiln_emit_stream(&e, &mapping);
  mlirOperationDestroy(part);
  free(nest);
  return totals;
}

static KilnOperand reduce_output(const Joint *joint, int output) {
  MlirOperation root = joint->e->nest->root.op, combiner = kiln_linalg_combiner(root, output);
  MlirValue old = mlirBlockGetArgument(kiln_body(root), kiln_linalg_input_count(root) + output);
  KilnBuilder b;
  MlirOperation part = begin_part(joint, &b);
  MlirValue term = kiln_operand(kiln_definer(kiln_operand(b.before, output)),
                                mlirValueEqual(kiln_operand(combiner, 0), old));
  return reduce_part(joint, &b, part, kiln_op_name(combiner), term);
}

static MlirValue flip(KilnBuilder *b, MlirValue word, int32_t bits) {
  return kiln_binary(b, "arith.xori", word, kiln_integer(b, kiln_type_of(word), bits));
}

// A word that is greater, as an unsigned number, for a better key, and all ones for NaN.
static MlirValue build_rank(KilnBuilder *b, const KilnSelection *selection, MlirValue key) {
  MlirType word = kiln_int_type(b, 32);
  int32_t direction = selection->least_wins ? -1 : 0;
  if (!mlirTypeIsAFloat(kiln_type_of(key)))
    return flip(b, kiln_resize(b, key, word, selection->is_unsigned),
                direction ^ (selection->is_unsigned ? 0 : INT32_MIN));
  key = kiln_resize(b, key, mlirF32TypeGet(b->context), false);
  MlirValue bits = kiln_bitcast(b, key, word);
  MlirValue is_negative = kiln_compare(b, "slt", bits, kiln_integer(b, word, 0));
  MlirValue if_negative = flip(b, bits, ~direction);
  MlirValue rank = kiln_select(b, is_negative, if_negative, flip(b, bits, direction ^ INT32_MIN));
  MlirValue is_nan = kiln_compare(b, "uno", key, key);
  return kiln_select(b, is_nan, kiln_integer(b, word, -1), rank);
}

// The greatest of the ranks, each with its iteration's number in the low half to break ties.
static KilnOperand find_winners(const Joint *joint) {
  // The key is passed through the terminator, so that its copy can be found.
  MlirOperation yield = mlirBlockGetTerminator(kiln_body(joint->e->nest->root.op));
  MlirValue yielded = kiln_operand(yield, 0);
  mlirOperationSetOperand(yield, 0, joint->selection.key);
  KilnBuilder b;
  MlirOperation part = begin_part(joint, &b);
  mlirOperationSetOperand(yield, 0, yielded);
  MlirValue number = kiln_index(&b, 0);
  for (int i = 0; i < joint->reduction.count; i++) {
    int loop = joint->reduction.loops[i];
    number =
        kiln_scale_add(&b, number, joint->e->nest->extents[loop], kiln_build_loop_index(&b, loop));
  }
  number = flip(&b, kiln_resize(&b, number, kiln_int_type(&b, 32), true),
                joint->selection.last_wins ? 0 : -1);
  MlirValue rank = build_rank(&b, &joint->selection, kiln_operand(b.before, 0));
  MlirType wide = kiln_int_type(&b, 64);
  rank = kiln_resize(&b, rank, wide, true);
  return reduce_part(joint, &b, part, "arith.maxui",
                     kiln_scale_add(&b, rank, 1LL << 32, kiln_resize(&b, number, wide, true)));
}

// Runs the op's own body on the winning iteration alone. What NaN and the sign of zero do depends
// on the body and on the order, so a result that involves them takes all its iterations.
static void replay_winner(const Joint *joint, KilnBox box) {
  const KilnEmitter *e = joint->e;
  const KilnStep *root = &e->nest->root;
  KilnBuilder *b = e->b;
  MlirType word = kiln_int_type(b, 32);
  MlirValue winner = kiln_point_load(e, &box, &joint->totals[0]);
  MlirValue first =
      flip(b, kiln_resize(b, winner, word, true), joint->selection.last_wins ? 0 : -1);
  // The bound changes nothing, but lets the loop count in 32 bits.
  first =
      kiln_resize(b, kiln_at_most(b, first, joint->reduction.extent - 1), kiln_index_type(b), true);
  MlirValue end = kiln_plus(b, first, 1);
  if (mlirTypeIsAFloat(kiln_type_of(joint->selection.key))) {
    MlirValue old =
        kiln_point_load(e, &box, &root->operands[root->input_count + joint->selection.key_output]);
    MlirValue rank = kiln_resize(b, kiln_div(b, winner, 1LL << 32), word, true);
    MlirValue is_plain = kiln_compare(b, "ord", old, old);
    static const int32_t nan_and_zeros[] = {-1, INT32_MIN, INT32_MAX};
    for (size_t i = 0; i < KILN_COUNT(nan_and_zeros); i++)
      is_plain = kiln_and(b, is_plain,
                          kiln_compare(b, "ne", rank, kiln_integer(b, word, nan_and_zeros[i])));
    first = kiln_select(b, is_plain, first, kiln_index(b, 0));
    end = kiln_select(b, is_plain, end, kiln_index(b, joint->reduction.extent));
  }
  kiln_box_place(e, &box, &joint->reduction,
                 kiln_begin_for(b, first, end, kiln_index(b, 1), nullptr, 0));
  kiln_box_execute(e, &box, root, nullptr);
  kiln_end_for(b, nullptr, 0);
}

static void join_totals(const Joint *joint, const KilnBox *box) {
  const KilnEmitter *e = joint->e;
  const KilnStep *root = &e->nest->root;
  for (int i = 0; i < joint->outputs; i++) {
    const KilnOperand *output = &root->operands[root->input_count + i];
    MlirValue old =
        kiln_resize(e->b, kiln_point_load(e, box, output), joint->totals[i].element, false);
    MlirValue total = kiln_binary(e->b, kiln_op_name(kiln_linalg_combiner(root->op, i)), old,
                                  kiln_point_load(e, box, &joint->totals[i]));
    total = kiln_resize(e->b, total, output->element, false);
    kiln_box_store(e, box, output, &total);
  }
}

static void finish(const Joint *joint) {
  KilnBuilder *b = joint->e->b;
  int64_t results = joint->parallel.extent;
  int64_t threads = kiln_min(THREADS, kiln_device_max_row_threads(joint->e->device));
  KilnIds ids = kiln_begin_launch(joint->e, kiln_ceil_div(results, threads), threads, "_finish");
  MlirValue result = kiln_scale_add(b, ids.workgroup, threads, ids.thread);
  MlirValue inside = kiln_guard(b, result, kiln_round_up(results, threads) - 1, results);
  kiln_begin_if(b, inside);
  KilnBox box = {};
  kiln_box_place(joint->e, &box, &joint->parallel, result);
  if (joint->selection.key.ptr)
    replay_winner(joint, box);
  else
    join_totals(joint, &box);
  kiln_end_if(b, inside);
  kiln_end_launch(joint->e);
}

// Its body only computes, and all its outputs have an element for each result.
static bool has_joint_form(const Joint *joint) {
  MlirOperation root = joint->e->nest->root.op;
  int first = kiln_linalg_input_count(root);
  KILN_EACH_OP (op, kiln_body(root))
    if (!kiln_op_is(op, "arith.*|math.*|index.*|affine.apply|linalg.index|linalg.yield"))
      return false;
  for (int i = first; i < first + joint->outputs; i++)
    if (!kiln_linalg_covers(root, i) ||
        !mlirAffineMapEqual(kiln_linalg_map(root, i), kiln_linalg_map(root, first)))
      return false;
  return joint->reduction.extent >= SHORTEST;
}

bool kiln_emit_joint_reduction(KilnEmitter *e) {
  const KilnStep *root = &e->nest->root;
  Joint joint = {e, kiln_parallel_loops(e->nest, kiln_nest_result(e->nest)),
                 kiln_group_loops(e->nest, e->nest->reduces, nullptr),
                 root->operand_count - root->input_count};
  if (e->nest->combiner || !has_joint_form(&joint))
    return false;
  int parts = 0;
  while (parts < joint.outputs && kiln_linalg_combiner(root->op, parts).ptr)
    parts++;
  if (parts == joint.outputs) {
    for (int i = 0; i < parts; i++)
      joint.totals[i] = reduce_output(&joint, i);
  } else if (kiln_linalg_is_selection(root->op, &joint.selection) &&
             kiln_type_bits(kiln_type_of(joint.selection.key)) <= 32 &&
             kiln_device_has(e->device, KILN_FEATURE_I64)) {
    parts = 1;
    joint.totals[0] = find_winners(&joint);
  } else {
    return false;
  }
  finish(&joint);
  for (int i = 0; i < parts; i++)
    kiln_build(e->b, "memref.dealloc", KILN_VALUES(joint.totals[i].source));
  return true;
}
