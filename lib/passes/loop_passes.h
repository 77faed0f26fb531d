// The passes that turn loop nests into launches. See docs/loops.md.
#ifndef KILN_PASSES_LOOP_PASSES_H
#define KILN_PASSES_LOOP_PASSES_H

#include "passes/passes.h"

KilnStatus kiln_convert_loops_to_gpu(const KilnPassCall *call);
KilnStatus kiln_convert_loop_op_to_gpu(const KilnPassCall *call);
KilnStatus kiln_map_loops(const KilnPassCall *call);

#endif
