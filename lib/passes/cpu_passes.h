// The passes of --target=cpu.
#ifndef KILN_PASSES_CPU_PASSES_H
#define KILN_PASSES_CPU_PASSES_H

#include "passes/passes.h"

// What kiln-call-packers passes to kiln_context_pack. Every field is a 64-bit word.
typedef struct {
  int64_t packs; // Otherwise it unpacks.
  int64_t element;
  uint64_t padding; // The element's bits.
  int64_t rows, columns, tile_rows, tile_columns;
  int64_t transpose_outer, transpose_inner;
  void *matrix;
  int64_t row_stride, column_stride;
  void *tiles;
  int64_t tiles_stride;
} KilnPackRecord;

// The `tiled` stage, after which no linalg is left.
KilnStatus kiln_stage_cpu_loops(const KilnPassCall *call);

KilnStatus kiln_call_packers(const KilnPassCall *call);
KilnStatus kiln_widen_sums(const KilnPassCall *call);
KilnStatus kiln_call_ukernels(const KilnPassCall *call);
KilnStatus kiln_copy_overlaps(const KilnPassCall *call);
KilnStatus kiln_outline_loops(const KilnPassCall *call);
KilnStatus kiln_tile_loops(const KilnPassCall *call);

#endif
