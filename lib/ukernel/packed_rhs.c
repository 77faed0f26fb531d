#include "support/arguments.h"
#include "support/integers.h"
#include "support/memory.h"
#include "ukernel/panels.h"

KilnStatus kiln_packed_rhs_create(KilnCpu *cpu, KilnMatmulType type, int64_t k, int64_t n,
                                  const KilnMatrix *rhs, KilnPackedRhs **out_packed) {
  KILN_REFUSE_NULL(cpu);
  KILN_REFUSE_NULL(rhs);
  KILN_REFUSE_NULL(out_packed);
  *out_packed = nullptr;
  KILN_TRY(kiln_check_type(type));
  if (k < 0 || n < 0)
    return kiln_error("a matrix size is negative");
  if (k && n && !rhs->data)
    return kiln_error("the operand has no data");
  const KilnTile *tile = &cpu->tiles[type];
  KilnPackedRhs packed = {.kernels = tile->kernels, .element = tile->element, .k = k, .n = n};
  if (k && n) {
    if ((double)k * (double)n < 0x1p48) { // Past any memory, and short of overflow.
      packed.depth = kiln_blocked_depth(tile, k);
      int64_t panel_bytes = kiln_panel_bytes(tile, packed.depth);
      packed.block_bytes = kiln_align(kiln_ceil_div(n, tile->n0) * panel_bytes, KILN_CACHE_LINE);
      packed.data =
          aligned_alloc(KILN_CACHE_LINE, kiln_ceil_div(k, packed.depth) * packed.block_bytes);
    }
    if (!packed.data)
      return kiln_error("out of memory for the packed operand");
    KilnView source = kiln_view_of(rhs, tile->element_bytes);
    for (int64_t row = 0; row < k; row += packed.depth)
      kiln_pack_panels(tile, cpu->scratch, kiln_view_at(source, row, 0),
                       kiln_min(k - row, packed.depth), n,
                       packed.data + row / packed.depth * packed.block_bytes);
  }
  *out_packed = KILN_NEW(KilnPackedRhs, 1);
  **out_packed = packed;
  return KILN_OK;
}

void kiln_packed_rhs_destroy(KilnPackedRhs *packed) {
  if (packed)
    free(packed->data);
  free(packed);
}
