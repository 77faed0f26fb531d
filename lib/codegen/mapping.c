// How a streaming kernel's iterations are dealt to threads.
#include "codegen/stream.h"

#include "matmul/contraction.h"
#include "support/integers.h"

enum { WORKGROUP = 256, WAVE_WORKGROUPS = 4 };

const KilnOperand *kiln_largest_input(const KilnNest *nest) {
  const KilnOperand *largest = nest->root.operands;
  for (int i = 1; i < nest->root.input_count; i++)
    if (nest->root.operands[i].span > largest->span)
      largest = &nest->root.operands[i];
  return largest;
}

// Gives the loop as many adjacent elements as divide it, up to `run`.
static void widen_box(const KilnNest *nest, KilnMapping *mapping, int loop, int64_t run) {
  if (loop >= 0)
    mapping->box.sizes[loop] = kiln_alignment_of(nest->extents[loop], run);
}

static int64_t box_count(const KilnNest *nest, const KilnMapping *mapping, bool reducing) {
  int64_t count = 1;
  for (int loop = 0; loop < nest->loop_count; loop++)
    if (nest->reduces[loop] == reducing)
      count *= nest->extents[loop] / kiln_max(mapping->box.sizes[loop], 1);
  return count;
}

static int64_t longest_run(const KilnNest *nest) {
  int64_t widest = 1;
  for (int i = 0; i < nest->root.operand_count; i++)
    widest = kiln_max(widest, kiln_type_bytes(nest->root.operands[i].element));
  return 16 / kiln_min(widest, 16);
}

int64_t kiln_elementwise_run(const KilnNest *nest) {
  return kiln_min(longest_run(nest), 8);
}

static void map_elementwise(const KilnNest *nest, KilnMapping *mapping) {
  int written = kiln_contiguous_loop(nest, mapping->leader);
  int read = kiln_contiguous_loop(nest, kiln_largest_input(nest));
  widen_box(nest, mapping, written, kiln_elementwise_run(nest));
  if (!kiln_is_transposition(mapping->leader, written, read))
    return;
  // A transposition: boxes and threads that extend both ways keep both sides' accesses whole.
  widen_box(nest, mapping, read, longest_run(nest));
  int loops[] = {written, read};
  for (int i = 0; i < 2; i++) {
    int64_t boxes = nest->extents[loops[i]] / mapping->box.sizes[loops[i]];
    mapping->threads[loops[i]] =
        kiln_min(kiln_min(i ? 8 : 4, mapping->tiles), kiln_next_power_of_two(boxes));
    mapping->tiles /= mapping->threads[loops[i]];
  }
}

static void map_reduction(const KilnNest *nest, const KilnDeviceInfo *device,
                          KilnMapping *mapping) {
  mapping->leader = kiln_largest_input(nest);
  int along = kiln_contiguous_loop(nest, mapping->leader);
  int64_t bytes = kiln_max(kiln_type_bytes(mapping->leader->element), 2);
  int64_t run = 16 / kiln_min(bytes, 16);
  widen_box(nest, mapping, along, run);
  // More boxes at once, and more threads side by side, make up for narrow boxes.
  int64_t shortfall = along < 0 ? 1 : kiln_min(run / mapping->box.sizes[along], 2);
  int64_t outputs = box_count(nest, mapping, false), depth = box_count(nest, mapping, true);
  int64_t threads = mapping->tiles, wave = device->compute_units * WAVE_WORKGROUPS;
  bool along_rows = along >= 0 && nest->reduces[along];
  if (along_rows && bytes == 2)
    wave *= shortfall;
  int64_t wanted = kiln_next_power_of_two(kiln_ceil_div(wave * threads, outputs));
  if (along_rows)
    wanted = kiln_max(wanted, device->subgroup_size);
  else
    wanted = kiln_min(
        wanted, kiln_max(threads / kiln_min(16 * shortfall, kiln_next_power_of_two(outputs)), 1));
  mapping->unroll = 4 * shortfall;
  mapping->reducers =
      kiln_min(kiln_min(wanted, threads), kiln_next_power_of_two(depth / mapping->unroll));
  mapping->tiles = threads / mapping->reducers;
  int64_t workgroups = kiln_ceil_div(outputs, mapping->tiles);
  mapping->splits = kiln_max(kiln_min(wave / workgroups, depth / (mapping->reducers * 16)), 1);
}

int64_t kiln_stream_threads(const KilnDeviceInfo *device) {
  int64_t threads = kiln_min(WORKGROUP, kiln_device_max_row_threads(device));
  // A thread's totals take up to 32 bytes on their way through shared memory.
  return kiln_max(kiln_next_power_of_two(kiln_min(threads, device->max_shared_bytes / 32) + 1) / 2,
                  1);
}

KilnMapping kiln_mapping_choose(const KilnNest *nest, const KilnDeviceInfo *device) {
  KilnMapping mapping = {.tiles = kiln_stream_threads(device), 1, 1, 1, kiln_nest_result(nest)};
  if (nest->combiner)
    map_reduction(nest, device, &mapping);
  else if (kiln_linalg_is_parallel(nest->root.op))
    map_elementwise(nest, &mapping);
  return mapping;
}

KilnMapping kiln_mapping_from_config(const KilnNest *nest, const KilnConfig *config) {
  KilnContraction contraction = kiln_contraction_of(nest);
  KilnMapping mapping = {.tiles = config->tile_batch,
                         .reducers = config->workers_k,
                         .splits = config->split_k,
                         .leader = kiln_largest_input(nest)};
  for (int side = 0; side < 2; side++) {
    int loop = kiln_group_innermost(&contraction.rows[side]);
    widen_box(nest, &mapping, loop,
              kiln_next_power_of_two(config->tile[side] / config->workers[side]));
    if (loop >= 0)
      mapping.threads[loop] = config->workers[side];
  }
  // As in a depthwise convolution, the batch may be what lies side by side.
  int along = kiln_contiguous_loop(nest, mapping.leader);
  if (along >= 0 && along == kiln_group_innermost(&contraction.batch) && config->workers_k == 1 &&
      kiln_box_count(&mapping.box) <= 4)
    widen_box(nest, &mapping, along, kiln_elementwise_run(nest));
  int64_t depth = config->tile_k / config->workers_k;
  int inner = kiln_group_innermost(&contraction.k);
  widen_box(nest, &mapping, inner,
            kiln_alignment_of(depth, 16 / kiln_type_bytes(mapping.leader->element)));
  mapping.unroll = depth / (inner < 0 ? 1 : mapping.box.sizes[inner]);
  return mapping;
}
