// Compiles every kernel for the including file's instruction set, as the KilnKernels KERNELS_NAME.
#ifndef KILN_UKERNEL_SIMD_ALL_H
#define KILN_UKERNEL_SIMD_ALL_H

#include "ukernel/simd/convert.h"
#include "ukernel/simd/multiply_dots.h"
#include "ukernel/simd/multiply_fused.h"
#include "ukernel/simd/multiply_panel.h"
#include "ukernel/simd/pack_panels.h"

const KilnKernels KERNELS_NAME = {
    .arithmetics = arithmetics,
    .tile_rows = TILE_ROWS,
    .tile_columns = TILE_VECTORS * LANES,
    .tall_tile_columns = TALL_TILE_VECTORS * LANES,
    .lanes = LANES,
    .group_bytes = GROUP_BYTES,
    .flips_lhs = FLIPS_LHS,
    .masks_loads = MASKS_LOADS,
    .multiply_panel = multiply_panel,
    .multiply_dots = multiply_dots,
    .multiply_fused = multiply_fused,
    .pack_panels = pack_panels,
    .convert_rows = convert_rows,
    .narrow_to_f16 = narrow_to_f16,
};

#endif
