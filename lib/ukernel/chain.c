#include "ukernel/chain.h"

#include "kiln/array.h"
#include "support/clock.h"
#include "support/integers.h"
#include "support/memory.h"

enum { LHS, RHS, RESULT, OPERANDS };

struct KilnChain {
  KilnCpu *cpu;
  int64_t batch;
  KilnPacking packings[OPERANDS];
  KilnArray tiles[OPERANDS];
  KilnMmt4d mmt4d;
};

static KilnStatus allocate_tiles(KilnPacking *packing, KilnArray *out_tiles) {
  int64_t outer[] = {kiln_ceil_div(packing->rows, packing->tile_rows),
                     kiln_ceil_div(packing->columns, packing->tile_columns)};
  int64_t sizes[] = {outer[packing->transpose_outer], outer[!packing->transpose_outer],
                     packing->tile_rows * packing->tile_columns};
  KILN_TRY(kiln_array_create(packing->element, KILN_COUNT(sizes), sizes, out_tiles));
  packing->tiles = (KilnTiles){out_tiles->data, sizes[1] * sizes[2]};
  return KILN_OK;
}

KilnStatus kiln_chain_create(KilnCpu *cpu, const KilnCpuMatmul *matmul, KilnChain **out_chain) {
  *out_chain = nullptr;
  KilnTileSizes tile;
  KILN_TRY(kiln_cpu_query_tile_sizes(cpu, matmul->type, &tile));
  const KilnMatmulTypeInfo *type = kiln_matmul_type_info(matmul->type);
  const int64_t m = matmul->m, n = matmul->n, k = matmul->k;
  KilnChain *chain = KILN_NEW(KilnChain, 1);
  *chain =
      (KilnChain){.cpu = cpu,
                  .batch = matmul->batch,
                  .packings = {
                      [LHS] = {type->lhs, m, k, tile.m0, tile.k0, .matrix = matmul->lhs},
                      [RHS] = {type->rhs, k, n, tile.k0, tile.n0, .transpose_outer = true,
                               .transpose_inner = true, .matrix = matmul->rhs},
                      [RESULT] = {type->result, m, n, tile.m0, tile.n0, .matrix = matmul->result},
                  }};
  for (int i = 0; i < OPERANDS; i++) {
    KilnStatus status = allocate_tiles(&chain->packings[i], &chain->tiles[i]);
    if (status) {
      kiln_chain_destroy(chain);
      return status;
    }
  }
  chain->mmt4d = (KilnMmt4d){.type = matmul->type,
                             .m1 = kiln_ceil_div(m, tile.m0),
                             .n1 = kiln_ceil_div(n, tile.n0),
                             .k1 = kiln_ceil_div(k, tile.k0),
                             .tile = tile,
                             .lhs = chain->packings[LHS].tiles,
                             .rhs = chain->packings[RHS].tiles,
                             .result = chain->packings[RESULT].tiles,
                             .accumulate = matmul->accumulate};
  *out_chain = chain;
  return KILN_OK;
}

void kiln_chain_destroy(KilnChain *chain) {
  for (int i = 0; chain && i < OPERANDS; i++)
    kiln_array_destroy(&chain->tiles[i]);
  free(chain);
}

static KilnPacking packing_in_batch(const KilnChain *chain, int operand, int64_t index) {
  KilnPacking packing = chain->packings[operand];
  packing.matrix.data = (char *)packing.matrix.data +
                        index * packing.matrix.batch_stride * kiln_element_bytes(packing.element);
  return packing;
}

KilnStatus kiln_chain_run(const KilnChain *chain, KilnChainSeconds *seconds) {
  for (int64_t index = 0; index < chain->batch; index++) {
    double start = seconds ? kiln_now() : 0;
    for (int i = 0; i < (chain->mmt4d.accumulate ? OPERANDS : RESULT); i++) {
      KilnPacking packing = packing_in_batch(chain, i, index);
      KILN_TRY(kiln_cpu_pack(&packing, nullptr));
    }
    double packed = seconds ? kiln_now() : 0;
    KILN_TRY(kiln_cpu_mmt4d(chain->cpu, &chain->mmt4d));
    double multiplied = seconds ? kiln_now() : 0;
    KilnPacking result = packing_in_batch(chain, RESULT, index);
    KILN_TRY(kiln_cpu_unpack(&result));
    if (seconds) {
      seconds->pack += packed - start;
      seconds->mmt4d += multiplied - packed;
      seconds->unpack += kiln_now() - multiplied;
    }
  }
  return KILN_OK;
}
