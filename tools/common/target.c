#include "common/target.h"

#include <string.h>

KilnStatus kiln_target_settle(KilnTargetFlags *flags) {
  if (!flags->name)
    flags->name = flags->cpu_features ? "cpu" : "vulkan";
  flags->is_cpu = strcmp(flags->name, "cpu") == 0;
  if (!flags->is_cpu && strcmp(flags->name, "vulkan") != 0)
    return kiln_error("there is no target '%s'; the targets are vulkan and cpu", flags->name);
  if (!flags->is_cpu && flags->cpu_features)
    return kiln_error("--cpu_features is for --target=cpu");
  if (flags->threads > KILN_CPU_MAX_THREADS)
    return kiln_error("--threads takes at most %d", KILN_CPU_MAX_THREADS);
  return KILN_OK;
}

KilnStatus kiln_target_create_cpu(const KilnTargetFlags *flags, KilnCpu **out_cpu) {
  *out_cpu = nullptr;
  if (!flags->is_cpu)
    return KILN_OK;
  return kiln_cpu_create(&(KilnCpuOptions){flags->cpu_features, (int)flags->threads}, out_cpu);
}
