// convert-loops-to-gpu: the outer loops of each perfect nest go to blocks x, y, z, and the next to
// threads x, y, z.
//
//   affine.for %i = 0 to 9 step 2 {          gpu.launch blocks(%bx) in (5) threads(%tx) in (32) {
//     affine.for %j = 0 to 32 {         ->     %i = %bx * 2
//       use(%i, %j) } }                        use(%i, %tx) }
#include "passes/loop_passes.h"

#include "loops/mapping.h"

static void plan(KilnMapping *mapping, MlirOperation loop) {
  int blocks = mapping->dims[KILN_WORKGROUPS], depth = blocks + mapping->dims[KILN_THREADS];
  for (int i = 0; i < depth; i++) {
    if (i) {
      MlirOperation inner = kiln_mapping_inner_loop(mapping, loop);
      if (!inner.ptr)
        kiln_mapping_refuse(
            mapping, loop,
            kiln_format("ends a perfect nest of depth %d, and the mapping needs %d", i, depth));
      if (!inner.ptr || !kiln_mapping_is_parallel(mapping, inner, true))
        return;
      loop = inner;
    }
    KILN_APPEND(mapping->spreads, i < blocks ? (KilnSpread){loop, KILN_WORKGROUPS, i, 1}
                                             : (KilnSpread){loop, KILN_THREADS, i - blocks, 1});
  }
}

KilnStatus kiln_convert_loops_to_gpu(const KilnPassCall *call) {
  int64_t blocks = 1, threads = 1;
  int given;
  KILN_TRY(kiln_read_numbers(call, "gpu-block-dims", 1, 0, 3, &blocks, &given));
  KILN_TRY(kiln_read_numbers(call, "gpu-thread-dims", 1, 0, 3, &threads, &given));
  if (!blocks && !threads)
    return kiln_error("gpu-block-dims and gpu-thread-dims cannot both be 0");
  KilnMapping settings = {call, .dims = {(int)blocks, (int)threads}};
  KILN_TRY(kiln_read_assume_parallel(call, &settings.assume_parallel));
  return kiln_map_nests(&settings, plan, false);
}
