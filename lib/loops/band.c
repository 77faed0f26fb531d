// Builds the launch of a band of parallel loops, counted through as one so that no shape leaves
// threads idle. The band's last loop counts fastest.
#include "loops/mapping.h"

#include "ir/arith.h"
#include "support/integers.h"

// One load a thread doesn't keep a GPU's memory busy, so in a long band each takes several
// iterations, a workgroup apart.
enum { LONG_BAND = 1 << 16, JAM = 4 };

// Splits a position into each loop's iteration number, dividing in `type`.
static void build_digits(KilnBuilder *b, MlirValue position, MlirType type, KilnValues trips,
                         MlirValue *out_numbers) {
  MlirValue rest = kiln_resize(b, position, type, true);
  for (size_t i = trips.count - 1; i > 0; i--) {
    MlirValue radix = kiln_resize(b, trips.items[i], type, true);
    out_numbers[i] =
        kiln_resize(b, kiln_binary(b, "arith.remui", rest, radix), kiln_index_type(b), true);
    rest = kiln_binary(b, "arith.divui", rest, radix);
  }
  out_numbers[0] = kiln_resize(b, rest, kiln_index_type(b), true);
}

// Leaves one loop from 0 to `total` in place of the band.
static MlirOperation collapse(const KilnMapping *mapping, const MlirValue *trips, MlirValue total) {
  MlirOperation root = mapping->dependences.root;
  KilnBuilder b = kiln_builder_before(root);
  MlirValue zero = kiln_index(&b, 0), one = kiln_index(&b, 1);
  int64_t known = 0;
  bool is_known = kiln_constant_of(total, &known);
  MlirValue position = kiln_begin_for(&b, zero, total, one, nullptr, 0);
  size_t count = mapping->band.count;
  MlirValue *numbers = KILN_NEW(MlirValue, count);
  // A GPU divides 64-bit numbers too slowly to keep up with its memory.
  if (count > 1 && !is_known) {
    kiln_begin_if_else(&b, kiln_below(&b, total, INT32_MAX), trips, count);
    build_digits(&b, position, kiln_int_type(&b, 32), (KilnValues){trips, count}, numbers);
    kiln_begin_else(&b, numbers, count);
    build_digits(&b, position, kiln_index_type(&b), (KilnValues){trips, count}, numbers);
    kiln_end_if_else(&b, numbers, count);
  } else {
    build_digits(&b, position,
                 count > 1 && known < INT32_MAX ? kiln_int_type(&b, 32) : kiln_index_type(&b),
                 (KilnValues){trips, count}, numbers);
  }
  mlirOperationRemoveFromParent(root);
  MlirOperation loop = mlirOperationGetParentOperation(kiln_insert(&b, root));
  kiln_end_for(&b, nullptr, 0);
  for (size_t i = 0; i < mapping->band.count; i++)
    kiln_replace_by_iteration(mapping->band.items[i], numbers[i]);
  free(numbers);
  return loop;
}

// Builds `count` iterations with their ops interleaved, so that all their loads come first.
static void build_iterations(KilnBuilder *b, MlirOperation loop, MlirValue first, int64_t stride,
                             int count) {
  MlirValue numbers[JAM];
  KilnOpList ops = {};
  for (int i = 0; i < count; i++)
    numbers[i] = kiln_plus(b, first, i * stride);
  MlirOperation marker = kiln_definer(kiln_index(b, 0));
  for (int i = 0; i < count; i++)
    kiln_inline_block(b, kiln_body(loop), &numbers[i], nullptr, nullptr, nullptr);
  for (MlirOperation op = mlirOperationGetNextInBlock(marker); op.ptr != b->before.ptr;
       op = mlirOperationGetNextInBlock(op))
    KILN_APPEND(ops, op);
  for (size_t i = 0; i < ops.count; i++)
    mlirOperationMoveBefore(ops.items[i % count * (ops.count / count) + i / count], marker);
  mlirOperationDestroy(marker);
  free(ops.items);
}

MlirOperation kiln_launch_band(const KilnMapping *mapping) {
  MlirOperation root = mapping->dependences.root;
  KilnBuilder builder = kiln_builder_before(root), *b = &builder;
  MlirValue one = kiln_index(b, 1), total = one, *trips = KILN_NEW(MlirValue, mapping->band.count);
  for (size_t i = 0; i < mapping->band.count; i++) {
    trips[i] = kiln_build_trip_count(b, mapping->band.items[i], root);
    total = kiln_mul(b, total, trips[i]);
  }
  MlirOperation loop = collapse(mapping, trips, total);
  free(trips);

  int64_t count = INT32_MAX;
  bool is_static = kiln_constant_of(total, &count);
  int jam = count >= LONG_BAND && !kiln_find(loop, "scf.for|scf.while").ptr ? JAM : 1;
  int64_t threads = kiln_device_max_row_threads(mapping->device);
  threads = kiln_max(kiln_min(kiln_min(threads, KILN_USUAL_THREADS), count), 1);
  int64_t chunk = threads * jam;
  *b = kiln_builder_before(loop);
  MlirValue grid = count ? kiln_div(b, kiln_plus(b, total, chunk - 1), chunk) : one;
  MlirValue block = kiln_index(b, threads);
  MlirOperation launch =
      kiln_begin_loop_launch(b, (MlirValue[2][3]){{grid, one, one}, {block, one, one}});
  MlirValue first = kiln_scale_add(b, mlirBlockGetArgument(b->block, 0), chunk,
                                   mlirBlockGetArgument(b->block, 3));
  MlirValue is_whole = {nullptr};
  if (!is_static || !count || count % chunk)
    is_whole = kiln_compare(b, "ult", kiln_plus(b, first, chunk - threads), total);
  kiln_begin_if(b, is_whole);
  build_iterations(b, loop, first, threads, jam);
  if (is_whole.ptr && jam > 1) {
    kiln_begin_else(b, nullptr, 0);
    build_iterations(b, loop, kiln_begin_for(b, first, total, block, nullptr, 0), 0, 1);
    kiln_end_for(b, nullptr, 0);
  }
  kiln_end_if(b, is_whole);
  mlirOperationDestroy(loop);
  return launch;
}
