#include "codegen/stream.h"

#include "support/integers.h"

typedef struct {
  KilnEmitter *e;
  const KilnMapping *mapping;
  bool sums_partials;
  KilnGroup parallel, reduction;
  int64_t owners; // Threads of a workgroup that have boxes of their own.
  MlirValue thread, owner, reducer;
  KilnBox box; // Along the parallel loops alone.
  MlirValue in_range;
} Stream;

static int64_t box_size(const Stream *s, int loop) {
  return kiln_max(s->mapping->box.sizes[loop], 1);
}

static int64_t boxes_along(const Stream *s, int loop) {
  return s->e->nest->extents[loop] / box_size(s, loop);
}

static int64_t threads_along(const Stream *s, int loop) {
  return kiln_max(s->mapping->threads[loop], 1);
}

static int64_t count_tiles(const Stream *s) {
  int64_t tiles = 1;
  for (int i = 0; i < s->parallel.count; i++) {
    int loop = s->parallel.loops[i];
    tiles *= kiln_ceil_div(boxes_along(s, loop), threads_along(s, loop));
  }
  return tiles;
}

static int64_t count_reduction_boxes(const Stream *s) {
  int64_t boxes = 1;
  for (int i = 0; i < s->reduction.count; i++)
    boxes *= boxes_along(s, s->reduction.loops[i]);
  return boxes;
}

// A thread past the end works on the last box, so that it reaches every barrier, and stores
// nothing.
static MlirValue clamp(Stream *s, MlirValue index, int64_t most, int64_t limit) {
  MlirValue inside = kiln_guard(s->e->b, index, most, limit);
  s->in_range = kiln_and(s->e->b, s->in_range, inside);
  return inside.ptr ? kiln_at_most(s->e->b, index, limit - 1) : index;
}

static void place_box(Stream *s, MlirValue workgroup) {
  KilnBuilder *b = s->e->b;
  int64_t tiles = s->mapping->tiles, tile_count = count_tiles(s);
  MlirValue within = s->owner;
  MlirValue tile = kiln_scale_add(b, workgroup, tiles, kiln_div(b, within, s->owners / tiles));
  tile = clamp(s, tile, kiln_round_up(tile_count, tiles) - 1, tile_count);
  for (int i = s->parallel.count - 1; i >= 0; i--) {
    int loop = s->parallel.loops[i];
    int64_t threads = threads_along(s, loop), boxes = boxes_along(s, loop);
    MlirValue outer = i ? kiln_take_digit(b, &tile, kiln_ceil_div(boxes, threads)) : tile;
    MlirValue index = kiln_scale_add(b, outer, threads, kiln_take_digit(b, &within, threads));
    index = clamp(s, index, kiln_round_up(boxes, threads) - 1, boxes);
    s->box.origin[loop] = kiln_times(b, index, box_size(s, loop));
    s->box.sizes[loop] = box_size(s, loop);
  }
}

// The thread's box, extended by number `index` of the reduction's boxes.
static KilnBox deepen_box(const Stream *s, MlirValue index) {
  KilnBox box = s->box;
  for (int i = s->reduction.count - 1; i >= 0; i--) {
    int loop = s->reduction.loops[i];
    MlirValue along = i ? kiln_take_digit(s->e->b, &index, boxes_along(s, loop)) : index;
    box.origin[loop] = kiln_times(s->e->b, along, box_size(s, loop));
    box.sizes[loop] = box_size(s, loop);
  }
  return box;
}

static MlirValue multiply_add(const KilnEmitter *e, MlirValue lhs, MlirValue rhs, MlirValue sum) {
  MlirType type = e->nest->accumulator;
  lhs = kiln_resize(e->b, lhs, type, e->nest->is_unsigned[0]);
  rhs = kiln_resize(e->b, rhs, type, e->nest->is_unsigned[1]);
  if (mlirTypeIsAFloat(type))
    return kiln_value(e->b, "math.fma", type, lhs, rhs, sum);
  return kiln_binary(e->b, "arith.addi", kiln_binary(e->b, "arith.muli", lhs, rhs), sum);
}

static void accumulate_box(const Stream *s, MlirValue index, MlirValue in_range,
                           MlirValue *totals) {
  const KilnEmitter *e = s->e;
  const KilnNest *nest = e->nest;
  KilnBox box = deepen_box(s, index);
  MlirValue *terms, *factors = nullptr;
  if (s->sums_partials) {
    terms = kiln_box_load(e, &box, &e->partials);
  } else if (nest->is_product) {
    terms = kiln_box_load(e, &box, &nest->root.operands[0]);
    factors = kiln_box_load(e, &box, &nest->root.operands[1]);
  } else {
    terms =
        kiln_box_evaluate(e, &box, &nest->root, nullptr, kiln_linalg_combiner(nest->root.op, 0));
  }
  for (int64_t point = 0, count = kiln_box_count(&box); point < count; point++) {
    int64_t slot = 0;
    for (int i = 0; i < s->parallel.count; i++) {
      int loop = s->parallel.loops[i];
      slot += point / kiln_box_pitch(&box, loop) % box.sizes[loop] * kiln_box_pitch(&s->box, loop);
    }
    MlirValue total = factors
                          ? multiply_add(e, terms[point], factors[point], totals[slot])
                          : kiln_binary(e->b, nest->combiner, totals[slot],
                                        kiln_resize(e->b, terms[point], nest->accumulator, false));
    totals[slot] = kiln_select(e->b, in_range, total, totals[slot]);
  }
  free(terms);
  free(factors);
}

// Accumulates `rounds` boxes, `reducers` apart. `most` is the largest that `first` can be.
static void accumulate_rounds(const Stream *s, MlirValue first, int64_t most, int64_t rounds,
                              MlirValue *totals) {
  int64_t boxes = count_reduction_boxes(s);
  for (int64_t round = 0; round < rounds; round++) {
    int64_t ahead = round * s->mapping->reducers;
    MlirValue index = kiln_plus(s->e->b, first, ahead);
    MlirValue inside = kiln_guard(s->e->b, index, most + ahead, boxes);
    accumulate_box(s, inside.ptr ? kiln_at_most(s->e->b, index, boxes - 1) : index, inside, totals);
  }
}

static void accumulate(const Stream *s, int64_t rounds, int64_t splits, MlirValue *totals) {
  KilnBuilder *b = s->e->b;
  int64_t reducers = s->mapping->reducers, unroll = s->mapping->unroll;
  size_t count = (size_t)kiln_box_count(&s->box);
  MlirValue first = s->reducer;
  int64_t most = (splits - 1) * rounds * reducers + reducers - 1;
  if (splits > 1)
    first = kiln_scale_add(b, s->e->split, rounds * reducers, first);
  int64_t looped = rounds < 2 * unroll ? 0 : rounds / unroll * unroll;
  if (looped) {
    MlirValue ahead = kiln_begin_counting(b, looped * reducers, unroll * reducers, totals, count);
    accumulate_rounds(s, kiln_add(b, first, ahead), most + (looped - unroll) * reducers, unroll,
                      totals);
    kiln_end_for(b, totals, count);
  }
  accumulate_rounds(s, kiln_plus(b, first, looped * reducers), most + looped * reducers,
                    rounds - looped, totals);
}

// Shared memory holds a row of totals for each reducer. All threads fold the rows into fewer,
// until the owners can finish with a few loads.
static void combine_across_reducers(Stream *s, MlirValue *totals) {
  enum { FOLD = 16, LAST_LOADS = 16 };
  KilnBuilder *b = s->e->b;
  int64_t count = kiln_box_count(&s->box), rows = s->mapping->reducers;
  int64_t width = s->owners * count, threads = s->owners * rows;
  MlirValue shared = kiln_build_alloc(b, s->e->nest->accumulator, rows * width, true);
  MlirValue column = kiln_times(b, s->owner, count);
  kiln_build_store(b, shared, kiln_scale_add(b, s->reducer, width, column), count, totals);
  kiln_build(b, "gpu.barrier", .regions = 0);
  while (rows * count > LAST_LOADS && rows % 2 == 0) {
    int64_t kept = rows / kiln_alignment_of(rows, FOLD), items = kept * width;
    for (int64_t done = 0; done < items; done += threads) {
      MlirValue item = kiln_plus(b, s->thread, done);
      MlirValue inside = kiln_guard(b, item, done + threads - 1, items);
      kiln_begin_if(b, inside);
      MlirValue total = kiln_combine_elements(s->e, shared, item, items, rows / kept);
      kiln_build_store(b, shared, item, 1, &total);
      kiln_end_if(b, inside);
    }
    kiln_build(b, "gpu.barrier", .regions = 0);
    rows = kept;
  }
  s->in_range = kiln_and(b, s->in_range, kiln_below(b, s->reducer, 1));
  kiln_begin_if(b, s->in_range);
  for (int64_t i = 0; i < count; i++)
    totals[i] = kiln_combine_elements(s->e, shared, kiln_plus(b, column, i), width, rows);
}

static void emit_reduction(Stream *s, int64_t rounds, int64_t splits) {
  const KilnEmitter *e = s->e;
  int64_t count = kiln_box_count(&s->box);
  MlirValue *totals = KILN_NEW(MlirValue, count);
  MlirValue identity = e->nest->is_product
                           ? kiln_number(e->b, e->nest->accumulator, 0)
                           : kiln_build_identity(e->b, e->nest->combiner, e->nest->accumulator);
  for (int64_t i = 0; i < count; i++)
    totals[i] = identity;
  accumulate(s, rounds, splits, totals);
  if (s->mapping->reducers > 1)
    combine_across_reducers(s, totals);
  else
    kiln_begin_if(e->b, s->in_range);
  kiln_box_finish(e, &s->box, totals);
  kiln_end_if(e->b, s->in_range);
  free(totals);
}

// Any other op updates its outputs in memory, through its reduction loops in their own order.
static void emit_in_order(const Stream *s) {
  KilnBuilder *b = s->e->b;
  kiln_begin_if(b, s->in_range);
  KilnBox box = s->box;
  if (s->reduction.count)
    box = deepen_box(s, kiln_begin_counting(b, s->reduction.extent, 1, nullptr, 0));
  kiln_box_execute(s->e, &box, &s->e->nest->root, nullptr);
  if (s->reduction.count)
    kiln_end_for(b, nullptr, 0);
  kiln_end_if(b, s->in_range);
}

static void launch_stream(KilnEmitter *e, const KilnMapping *mapping, bool sums_partials) {
  const KilnNest *nest = e->nest;
  KilnBuilder *b = e->b;
  Stream s = {e,
              mapping,
              sums_partials,
              kiln_parallel_loops(nest, mapping->leader),
              kiln_group_loops(nest, nest->reduces, nest->combiner ? mapping->leader : nullptr),
              mapping->tiles};
  for (int i = 0; i < s.parallel.count; i++)
    s.owners *= threads_along(&s, s.parallel.loops[i]);
  int64_t all_rounds = kiln_ceil_div(count_reduction_boxes(&s), mapping->reducers);
  int64_t rounds = kiln_ceil_div(all_rounds, mapping->splits);
  int64_t splits = kiln_ceil_div(all_rounds, rounds);
  int64_t workgroups = kiln_ceil_div(count_tiles(&s), mapping->tiles);
  kiln_begin_split(e, splits);
  KilnIds ids = kiln_begin_launch(e, workgroups * splits, s.owners * mapping->reducers,
                                  sums_partials ? "_sum" : "");
  if (splits > 1) {
    e->split = kiln_div(b, ids.workgroup, workgroups);
    ids.workgroup = kiln_rem(b, ids.workgroup, workgroups);
  }
  int along = kiln_contiguous_loop(nest, mapping->leader);
  MlirValue rest = s.thread = ids.thread;
  if (mapping->reducers == 1 || (along >= 0 && nest->reduces[along])) {
    s.reducer = kiln_take_digit(b, &rest, mapping->reducers);
    s.owner = rest;
  } else {
    s.owner = kiln_take_digit(b, &rest, s.owners);
    s.reducer = rest;
  }
  place_box(&s, ids.workgroup);
  if (nest->combiner)
    emit_reduction(&s, rounds, splits);
  else
    emit_in_order(&s);
  kiln_end_launch(e);
  kiln_end_split(e, splits);
}

void kiln_emit_stream(KilnEmitter *e, const KilnMapping *mapping) {
  launch_stream(e, mapping, false);
}

KilnOperand kiln_build_scratch(const KilnEmitter *e, int64_t copies) {
  KilnGroup parallel = kiln_parallel_loops(e->nest, kiln_nest_result(e->nest));
  KilnOperand scratch = {.element = e->nest->accumulator, .span = copies * parallel.extent};
  scratch.source = kiln_build_alloc(e->b, scratch.element, scratch.span, false);
  for (int64_t i = parallel.count - 1, stride = 1; i >= 0;
       stride *= e->nest->extents[parallel.loops[i--]])
    scratch.strides[parallel.loops[i]] = stride;
  return scratch;
}

void kiln_begin_split(KilnEmitter *e, int64_t splits) {
  if (splits == 1)
    return;
  e->partials = kiln_build_scratch(e, splits);
  e->partial_count = e->partials.span / splits;
}

void kiln_end_split(KilnEmitter *e, int64_t splits) {
  if (splits == 1)
    return;
  // The nest's reduction becomes one loop over the splits, and its input the partial sums.
  KilnNest *nest = KILN_NEW(KilnNest, 1);
  *nest = *e->nest;
  KilnEmitter sum = {e->b, nest, e->device, e->partials};
  for (int64_t loop = 0, extent = splits; loop < nest->loop_count; loop++) {
    if (nest->reduces[loop]) {
      nest->extents[loop] = extent;
      sum.partials.strides[loop] = e->partial_count;
      extent = 1;
    }
  }
  for (int i = 0; i < nest->root.input_count; i++)
    nest->root.operands[i] = sum.partials;
  KilnMapping mapping = kiln_mapping_choose(nest, e->device);
  mapping.splits = 1;
  launch_stream(&sum, &mapping, true);
  kiln_build(e->b, "memref.dealloc", KILN_VALUES(e->partials.source));
  e->split.ptr = nullptr;
  free(nest);
}
