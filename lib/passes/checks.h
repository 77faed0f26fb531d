// Run-time checks, in kernels and in host code.
#ifndef KILN_PASSES_CHECKS_H
#define KILN_PASSES_CHECKS_H

#include "passes/passes.h"

#include "ir/builder.h"

// Ends the run if `fails`. In the message, each "%%ld" stands for one of the two index values.
void kiln_build_failure(KilnBuilder *b, MlirValue fails, MlirValue first, MlirValue second,
                        const char *format, ...) KILN_PRINTF(5);

// Fails unless a memref.subview lies inside its source.
void kiln_check_subview(MlirOperation op);

// Checks the sizes of each linalg.pack and unpack, which don't last until kiln-check-sizes.
KilnStatus kiln_check_packs(const KilnPassCall *call);

#endif
