// What the stages do differently for --target=cpu.
#include "passes/cpu_passes.h"

#include "matmul/schedule.h"

KilnStatus kiln_stage_cpu_loops(const KilnPassCall *call) {
  MlirOperation kernel =
      kiln_find(call->root, "gpu.launch|gpu.launch_func|gpu.module|spirv.module");
  if (kernel.ptr)
    return kiln_op_error(kernel, "'%s' needs a GPU; drop --target=cpu", kiln_op_name(kernel));
  MlirOperation schedule = call->environment->schedule;
  if (schedule.ptr && kiln_has_attr(schedule, KILN_SCHEDULE_ATTR))
    return kiln_op_error(schedule, "this schedule is for Vulkan kernels; drop --target=cpu");
  KILN_TRY(kiln_run_passes(call, "kiln-check-sizes"));
  return kiln_run_passes_for(
      call, "linalg.*",
      "kiln-widen-sums,kiln-call-ukernels,kiln-copy-overlaps,kiln-outline-loops,kiln-tile-loops");
}
