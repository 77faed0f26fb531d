// The stages of the road to Vulkan. Each skips what is already done, so IR can join at any of them.
#ifndef KILN_PASSES_STAGES_H
#define KILN_PASSES_STAGES_H

#include "passes/passes.h"

KilnStatus kiln_bufferize_host(const KilnPassCall *call);
KilnStatus kiln_stage_linalg(const KilnPassCall *call);
KilnStatus kiln_stage_tiled(const KilnPassCall *call);
KilnStatus kiln_stage_vector(const KilnPassCall *call);
KilnStatus kiln_stage_gpu(const KilnPassCall *call);
KilnStatus kiln_stage_spirv(const KilnPassCall *call);
KilnStatus kiln_stage_llvm(const KilnPassCall *call);
KilnStatus kiln_lower_kernel(const KilnPassCall *call);

#endif
