// Builds the launch of a nest whose loops are dealt out over workgroups and threads.
#include "loops/mapping.h"

#include "ir/arith.h"
#include "support/integers.h"

#include <stdckdint.h>

enum { UNKNOWN_GRID_LIMIT = 64 };

typedef struct {
  const KilnMapping *mapping;
  MlirValue sizes[2][3];
  MlirOperation exact[2][3]; // The loop whose trip count is that size.
  MlirBlock body;
} Launch;

bool kiln_has_invariant_bounds(MlirOperation loop, MlirOperation root) {
  for (int i = 0; i < 3; i++)
    if (!kiln_is_invariant(kiln_operand(loop, i), root))
      return false;
  return true;
}

static bool constant_trip_count(MlirOperation loop, int64_t *out_trips) {
  int64_t lower, upper, step, distance;
  if (!kiln_constant_of(kiln_operand(loop, 0), &lower) ||
      !kiln_constant_of(kiln_operand(loop, 1), &upper) ||
      !kiln_constant_of(kiln_operand(loop, 2), &step) || step < 1 ||
      ckd_sub(&distance, upper, lower))
    return false;
  *out_trips = distance > 0 ? (distance - 1) / step + 1 : 0;
  return true;
}

MlirValue kiln_build_trip_count(KilnBuilder *b, MlirOperation loop, MlirOperation root) {
  int64_t trips;
  if (constant_trip_count(loop, &trips))
    return kiln_index(b, trips);
  MlirValue bounds[3];
  for (int i = 0; i < 3; i++) {
    kiln_hoist_invariant(kiln_operand(loop, i), root);
    bounds[i] = kiln_resize(b, kiln_operand(loop, i), kiln_index_type(b), false);
  }
  MlirValue distance = kiln_binary(b, "arith.subi", bounds[1], bounds[0]);
  distance = kiln_binary(b, "arith.maxsi", distance, kiln_index(b, 0));
  return kiln_binary(b, "arith.ceildivui", distance, bounds[2]);
}

MlirOperation kiln_begin_loop_launch(KilnBuilder *b, MlirValue sizes[2][3]) {
  MlirOperation launch = kiln_open_launch(b, sizes[KILN_WORKGROUPS], sizes[KILN_THREADS]);
  *b = kiln_builder_before(kiln_build(b, "gpu.terminator", .regions = 0));
  return launch;
}

static MlirValue build_steps(KilnBuilder *b, MlirOperation loop, MlirValue count) {
  MlirValue step = kiln_operand(loop, 2);
  return kiln_mul(b, kiln_resize(b, count, kiln_type_of(step), false), step);
}

void kiln_replace_by_iteration(MlirOperation loop, MlirValue number) {
  KilnBuilder b = kiln_builder_before(loop);
  mlirValueReplaceAllUsesOfWith(kiln_induction_variable(loop),
                                kiln_add(&b, build_steps(&b, loop, number), kiln_operand(loop, 0)));
  kiln_move_body(kiln_body(loop), loop);
  mlirOperationDestroy(loop);
}

// The size that the loops on a dimension would fill.
static int64_t wanted_size(const KilnMapping *mapping, KilnLevel level, int dim) {
  int64_t size = 1, trips;
  KILN_EACH (spread, mapping->spreads) {
    if (spread->level != level || spread->first_dim != dim)
      continue;
    if (!constant_trip_count(spread->loop, &trips))
      trips = kiln_trip_bound(spread->loop,
                              level == KILN_THREADS ? KILN_USUAL_THREADS : UNKNOWN_GRID_LIMIT);
    size = kiln_max(size, trips);
  }
  return size;
}

// A workgroup is cut down to what the device takes. The runtime splits a grid that is too large.
static void choose_sizes(Launch *launch, KilnBuilder *b) {
  const KilnMapping *mapping = launch->mapping;
  MlirOperation root = mapping->dependences.root;
  int64_t room = kiln_min(mapping->device->max_threads,
                          mapping->max_threads ? mapping->max_threads : INT64_MAX);
  for (KilnLevel level = KILN_WORKGROUPS; level <= KILN_THREADS; level++)
    for (int dim = 0; dim < 3; dim++) {
      int64_t size = mapping->sizes[level][dim], trips;
      bool is_free = !size;
      size = is_free ? wanted_size(mapping, level, dim) : size;
      if (level == KILN_THREADS) {
        size = kiln_min(size, kiln_min(room, mapping->device->max_block[dim]));
        room /= size;
      }
      KILN_EACH (spread, mapping->spreads)
        if (is_free && level == KILN_WORKGROUPS && spread->level == level &&
            spread->first_dim == dim && !constant_trip_count(spread->loop, &trips) &&
            kiln_has_invariant_bounds(spread->loop, root)) {
          launch->sizes[level][dim] = kiln_build_trip_count(b, spread->loop, root);
          launch->exact[level][dim] = spread->loop;
        }
      if (!launch->exact[level][dim].ptr)
        launch->sizes[level][dim] = kiln_index(b, size);
    }
}

// Gives the processor's number within some dimensions, and how many there are.
static MlirValue build_id(const Launch *launch, KilnBuilder *b, const KilnSpread *spread,
                          MlirValue *out_count) {
  MlirValue id = kiln_index(b, 0);
  *out_count = kiln_index(b, 1);
  for (int dim = spread->first_dim; dim < spread->first_dim + spread->dim_count; dim++) {
    MlirValue own = mlirBlockGetArgument(launch->body, 3 * spread->level + dim);
    id = kiln_add(b, id, kiln_mul(b, own, *out_count));
    *out_count = kiln_mul(b, *out_count, launch->sizes[spread->level][dim]);
  }
  return id;
}

static void spread_loop(const Launch *launch, const KilnSpread *spread) {
  MlirOperation loop = spread->loop;
  KilnBuilder b = kiln_builder_before(loop);
  MlirValue count, id = build_id(launch, &b, spread, &count);
  int64_t trips, processors;
  if ((spread->dim_count == 1 && launch->exact[spread->level][spread->first_dim].ptr == loop.ptr) ||
      (constant_trip_count(loop, &trips) && kiln_constant_of(count, &processors) &&
       trips == processors)) {
    kiln_replace_by_iteration(loop, id);
    return;
  }
  mlirOperationSetOperand(loop, 0, kiln_add(&b, build_steps(&b, loop, id), kiln_operand(loop, 0)));
  mlirOperationSetOperand(loop, 2, build_steps(&b, loop, count));
}

// Builds an empty scf.if, and gives its terminator.
static MlirOperation build_guard(KilnBuilder b, MlirValue condition) {
  kiln_begin_if(&b, condition);
  MlirBlock block = b.block;
  kiln_end_if(&b, condition);
  return mlirBlockGetTerminator(block);
}

static void order_threads(const Launch *launch, KilnBuilder *b) {
  const KilnMapping *mapping = launch->mapping;
  KILN_EACH (op, mapping->barriers) {
    KilnBuilder before = kiln_builder_before(*op);
    kiln_build(&before, "gpu.barrier", .regions = 0);
  }
  if (!mapping->run_once.count && !mapping->one_lane.ptr)
    return;
  MlirValue count, id = build_id(launch, b, &(KilnSpread){.level = KILN_THREADS, 0, 3}, &count);
  MlirValue is_first = kiln_compare(b, "eq", id, kiln_index(b, 0));
  KILN_EACH (op, mapping->run_once)
    mlirOperationMoveBefore(*op, build_guard(kiln_builder_before(*op), is_first));
  if (!mapping->one_lane.ptr)
    return;
  MlirBlock body = kiln_body(mapping->one_lane);
  MlirOperation end = build_guard(kiln_builder_at_start(body, b->location), is_first);
  KILN_EACH_OP (op, body)
    if (op_next.ptr && op.ptr != mlirOperationGetParentOperation(end).ptr)
      mlirOperationMoveBefore(op, end);
}

MlirOperation kiln_launch_spreads(const KilnMapping *mapping) {
  MlirOperation root = mapping->dependences.root;
  KilnBuilder b = kiln_builder_before(root);
  Launch launch = {mapping};
  choose_sizes(&launch, &b);
  MlirOperation op = kiln_begin_loop_launch(&b, launch.sizes);
  launch.body = b.block;
  mlirOperationMoveBefore(root, b.before);
  b.before = root;
  order_threads(&launch, &b);
  KILN_EACH (spread, mapping->spreads)
    spread_loop(&launch, spread);
  return op;
}
