// The plainest way to multiply: every element is widened to a lane of its own.
#ifndef KILN_UKERNEL_PORTABLE_ARITHMETICS_H
#define KILN_UKERNEL_PORTABLE_ARITHMETICS_H

#include "ukernel/kernels.h"

static const KilnArithmetic arithmetics[KILN_ELEMENT_COUNT] = {
    [KILN_F32] = KILN_F32_LANES, [KILN_F16] = KILN_F32_LANES, [KILN_BF16] = KILN_F32_LANES,
    [KILN_I32] = KILN_I32_LANES, [KILN_I16] = KILN_I32_LANES, [KILN_I8] = KILN_I32_LANES,
    [KILN_U8] = KILN_I32_LANES,
};

#endif
