// convert-loop-op-to-gpu: the outer loops of each nest go to workgroups, and each nest inside them
// to threads. The innermost gets x, and iterations are dealt out in turn.
//
//   scf.for %i = 0 to %m {              gpu.launch blocks(%bx) in (4) threads(%tx) in (32) {
//     store %x, %s[%i]                    scf.for %i = %bx to %m step 4 {
//     scf.for %j = 0 to %n {       ->       scf.if %tx == 0 { store %x, %s[%i] }
//       load %s[%i] ... } }                 gpu.barrier
//                                           scf.for %j = %tx to %n step 32 { load %s[%i] ... } } }
#include "passes/loop_passes.h"

#include "loops/mapping.h"

static void plan(KilnMapping *mapping, MlirOperation root) {
  kiln_mapping_share_body(mapping, kiln_mapping_spread_nest(mapping, root, KILN_WORKGROUPS, true),
                          true);
}

KilnStatus kiln_convert_loop_op_to_gpu(const KilnPassCall *call) {
  static const char *const names[] = {"gpu-num-workgroups", "gpu-workgroup-size"};
  KilnMapping settings = {call};
  for (KilnLevel level = KILN_WORKGROUPS; level <= KILN_THREADS; level++) {
    KILN_TRY(kiln_read_numbers(call, names[level], 3, 1, INT32_MAX, settings.sizes[level],
                               &settings.dims[level]));
    settings.dims[level] += !settings.dims[level];
  }
  KILN_TRY(kiln_read_assume_parallel(call, &settings.assume_parallel));
  return kiln_map_nests(&settings, plan, false);
}
