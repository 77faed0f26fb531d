// Elementwise kernels for sizes and offsets that allow no wide box. A thread takes several single
// points instead, and loads for all of them before it computes.
#include "codegen/stream.h"

#include "matmul/contraction.h"
#include "support/integers.h"

enum { MOST_POINTS = 16, SPREAD_POINTS = 4, WAVE_WORKGROUPS = 4 };
// A part of a cache line costs more to write than to read.
enum { TILE_WRITTEN = 64, TILE_READ = 32, SHORTEST_TILE = 16 };

typedef struct {
  KilnEmitter *e;
  KilnStep step; // The root, with each operand in registers.
  KilnGroup loops;
  int64_t threads, count;
  KilnBox points[MOST_POINTS];
  MlirValue registers[KILN_MAX_OPERANDS][MOST_POINTS];
} Kernel;

static const KilnOperand *in_memory(const Kernel *k, int operand) {
  return &k->e->nest->root.operands[operand];
}

static bool needs_loading(const Kernel *k, int operand) {
  return in_memory(k, operand)->span && in_memory(k, operand)->is_read;
}

static void load_points(Kernel *k, int operand) {
  for (int64_t p = 0; p < k->count; p++)
    k->registers[operand][p] = kiln_point_load(k->e, &k->points[p], in_memory(k, operand));
}

static void execute_point(Kernel *k, int64_t p) {
  k->points[p].first_register = p;
  kiln_box_execute(k->e, &k->points[p], &k->step, nullptr);
}

// Whether the operand's elements follow one another in the order of the loops.
static bool is_dense(const Kernel *k, const KilnOperand *operand) {
  int64_t stride = 1;
  for (int i = k->loops.count - 1; i >= 0; stride *= k->e->nest->extents[k->loops.loops[i--]])
    if (operand->strides[k->loops.loops[i]] != stride)
      return false;
  return !operand->map.ptr && kiln_type_bits(operand->element) != 1;
}

// Neighbouring points make one vector access, but would waste cache lines of any other large
// operand.
static bool takes_neighbours(const Kernel *k, int64_t run) {
  for (int i = 0; i < k->step.operand_count; i++) {
    const KilnOperand *operand = in_memory(k, i);
    if (operand->span >= k->loops.extent / 2 &&
        !(is_dense(k, operand) && (operand->first + operand->offset) % run == 0))
      return false;
  }
  return true;
}

// Moves a dense operand's elements at the points `first`, `first` + `apart` and so on.
static void move_dense(Kernel *k, int operand, MlirValue first, int64_t apart, bool stores) {
  const KilnOperand *memory = in_memory(k, operand);
  int64_t length = apart == 1 ? k->count : 1;
  for (int64_t p = 0; p < k->count; p += length) {
    MlirValue address = kiln_plus(k->e->b, first, memory->offset + p * apart);
    if (stores)
      kiln_build_store(k->e->b, memory->source, address, length, k->registers[operand] + p);
    else
      kiln_build_load(k->e->b, memory->source, address, length, k->registers[operand] + p);
  }
}

static void execute_flat_points(Kernel *k, MlirValue first, int64_t apart) {
  for (int64_t p = 0; p < k->count; p++)
    kiln_box_place(k->e, &k->points[p], &k->loops, kiln_plus(k->e->b, first, p * apart));
  for (int i = 0; i < k->step.operand_count; i++) {
    if (needs_loading(k, i) && is_dense(k, in_memory(k, i)))
      move_dense(k, i, first, apart, false);
    else if (needs_loading(k, i))
      load_points(k, i);
  }
  for (int64_t p = 0; p < k->count; p++)
    execute_point(k, p);
  for (int i = k->step.input_count; i < k->step.operand_count; i++) {
    if (is_dense(k, in_memory(k, i)))
      move_dense(k, i, first, apart, true);
    else
      for (int64_t p = 0; p < k->count; p++)
        kiln_box_store(k->e, &k->points[p], in_memory(k, i), k->registers[i] + p);
  }
}

// Numbers the points straight through all loops. Threads at the end take theirs one at a time.
static void emit_flat(Kernel *k, int64_t run, int64_t most_points) {
  KilnBuilder *b = k->e->b;
  int64_t extent = k->loops.extent, apart = takes_neighbours(k, run) ? 1 : k->threads;
  k->count = kiln_min(apart == 1 ? run : SPREAD_POINTS, most_points);
  int64_t share = k->threads * k->count;
  KilnIds ids = kiln_begin_launch(k->e, kiln_ceil_div(extent, share), k->threads, "");
  MlirValue first =
      kiln_scale_add(b, ids.workgroup, share, kiln_times(b, ids.thread, apart == 1 ? k->count : 1));
  kiln_begin_if_else(b, kiln_below(b, first, extent - (k->count - 1) * apart), nullptr, 0);
  execute_flat_points(k, first, apart);
  kiln_begin_else(b, nullptr, 0);
  KilnBox point = {};
  MlirValue start = kiln_at_most(b, first, extent), end = kiln_index(b, extent);
  kiln_box_place(k->e, &point, &k->loops,
                 kiln_begin_for(b, start, end, kiln_index(b, apart), nullptr, 0));
  kiln_box_execute(k->e, &point, &k->e->nest->root, nullptr);
  kiln_end_for(b, nullptr, 0);
  kiln_end_if_else(b, nullptr, 0);
  kiln_end_launch(k->e);
}

// Side 0 is the loop along which the result is contiguous, and side 1 the input's.
typedef struct {
  int loops[2];
  int64_t sizes[2], pitch;
  KilnBox corner;
  MlirValue thread, slots[MOST_POINTS], inside[MOST_POINTS];
} Tile;

// Neighbouring threads are neighbours along `fast`. Points past an edge repeat the last ones.
static void place_in_tile(Kernel *k, Tile *tile, int fast) {
  KilnBuilder *b = k->e->b;
  for (int64_t p = 0; p < k->count; p++) {
    MlirValue along[2];
    along[!fast] = tile->thread;
    along[fast] = kiln_take_digit(b, &along[!fast], tile->sizes[fast]);
    along[!fast] = kiln_plus(b, along[!fast], p * k->threads / tile->sizes[fast]);
    tile->slots[p] = kiln_scale_add(b, along[0], tile->pitch, along[1]);
    tile->inside[p].ptr = nullptr;
    k->points[p] = tile->corner;
    for (int side = 0; side < 2; side++) {
      MlirValue *index = &k->points[p].origin[tile->loops[side]];
      int64_t extent = k->e->nest->extents[tile->loops[side]];
      *index = kiln_add(b, *index, along[side]);
      MlirValue inside =
          kiln_guard(b, *index, kiln_round_up(extent, tile->sizes[side]) - 1, extent);
      tile->inside[p] = kiln_and(b, tile->inside[p], inside);
      *index = inside.ptr ? kiln_at_most(b, *index, extent - 1) : *index;
    }
  }
}

static void place_tile(const Kernel *k, Tile *tile, MlirValue workgroup) {
  for (int i = k->loops.count - 1; i >= 0; i--) {
    int loop = k->loops.loops[i];
    int64_t size = loop == tile->loops[0]   ? tile->sizes[0]
                   : loop == tile->loops[1] ? tile->sizes[1]
                                            : 1;
    MlirValue number =
        kiln_take_digit(k->e->b, &workgroup, kiln_ceil_div(k->e->nest->extents[loop], size));
    tile->corner.origin[loop] = kiln_times(k->e->b, number, size);
  }
}

// The input turns round in shared memory, whose rows are an odd number of words apart.
static bool emit_transposition(Kernel *k, int turned, Tile tile) {
  KilnBuilder *b = k->e->b;
  const KilnOperand *input = in_memory(k, turned);
  int64_t bytes = kiln_type_bytes(input->element), tiles = k->loops.extent;
  for (int side = 0; side < 2; side++) {
    int64_t extent = k->e->nest->extents[tile.loops[side]];
    tile.sizes[side] = kiln_min(kiln_next_power_of_two(extent), side ? TILE_READ : TILE_WRITTEN);
    tiles = tiles / extent * kiln_ceil_div(extent, tile.sizes[side]);
  }
  tile.pitch = tile.sizes[1] + kiln_ceil_div(4, bytes);
  k->count = tile.sizes[0] * tile.sizes[1] / k->threads;
  if (kiln_min(tile.sizes[0], tile.sizes[1]) < SHORTEST_TILE || k->count > MOST_POINTS ||
      kiln_type_bits(input->element) == 1 ||
      tile.sizes[0] * tile.pitch * kiln_max(bytes, 4) > k->e->device->max_shared_bytes)
    return false;
  KilnIds ids = kiln_begin_launch(k->e, tiles, k->threads, "");
  MlirValue shared = kiln_build_alloc(b, input->element, tile.sizes[0] * tile.pitch, true);
  tile.thread = ids.thread;
  place_tile(k, &tile, ids.workgroup);
  place_in_tile(k, &tile, 1);
  load_points(k, turned);
  for (int64_t p = 0; p < k->count; p++)
    kiln_build_store(b, shared, tile.slots[p], 1, k->registers[turned] + p);
  kiln_build(b, "gpu.barrier", .regions = 0);
  place_in_tile(k, &tile, 0);
  for (int64_t p = 0; p < k->count; p++)
    kiln_build_load(b, shared, tile.slots[p], 1, k->registers[turned] + p);
  for (int i = 0; i < k->step.operand_count; i++)
    if (i != turned && needs_loading(k, i))
      load_points(k, i);
  for (int64_t p = 0; p < k->count; p++) {
    kiln_begin_if(b, tile.inside[p]);
    execute_point(k, p);
    for (int i = k->step.input_count; i < k->step.operand_count; i++)
      kiln_box_store(k->e, &k->points[p], in_memory(k, i), k->registers[i] + p);
    kiln_end_if(b, tile.inside[p]);
  }
  kiln_end_launch(k->e);
  return true;
}

static bool has_whole_runs(const KilnNest *nest, const KilnOperand *operand, int loop,
                           int64_t run) {
  return loop >= 0 && kiln_adjacent_run(nest, operand, &(KilnGroup){1, {loop}}) >= run;
}

static bool emit_points(Kernel *k) {
  const KilnNest *nest = k->e->nest;
  const KilnOperand *result = kiln_nest_result(nest), *input = kiln_largest_input(nest);
  int64_t run = kiln_elementwise_run(nest);
  int64_t to_spare = k->loops.extent / (k->threads * WAVE_WORKGROUPS * k->e->device->compute_units);
  int written = kiln_contiguous_loop(nest, result), read = kiln_contiguous_loop(nest, input);
  if (to_spare < 2)
    return false;
  if (kiln_is_transposition(result, written, read) && input->strides[written])
    return !(has_whole_runs(nest, result, written, run) &&
             has_whole_runs(nest, input, read, run)) &&
           emit_transposition(k, (int)(input - nest->root.operands), (Tile){{written, read}});
  if (has_whole_runs(nest, result, written, run))
    return false;
  emit_flat(k, run, kiln_next_power_of_two(to_spare / 2 + 1));
  return true;
}

bool kiln_emit_points(KilnEmitter *e) {
  if (!kiln_linalg_is_parallel(e->nest->root.op))
    return false;
  Kernel *k = KILN_NEW(Kernel, 1);
  *k = (Kernel){e, e->nest->root, kiln_parallel_loops(e->nest, kiln_nest_result(e->nest)),
                kiln_stream_threads(e->device)};
  for (int i = 0; i < k->step.operand_count; i++)
    if (k->step.operands[i].span)
      k->step.operands[i].registers = k->registers[i];
  bool emitted = emit_points(k);
  free(k);
  return emitted;
}
