#include "common/cpu_matmul.h"

#include "support/clock.h"
#include "support/memory.h"

char *kiln_describe_cpu(const KilnCpu *cpu, KilnMatmulType type) {
  KilnTileSizes tile = {};
  kiln_status_destroy(kiln_cpu_query_tile_sizes(cpu, type, &tile));
  const char *name = kiln_cpu_tile_name(cpu, type);
  int threads = kiln_cpu_threads(cpu);
  return kiln_format("the CPU (%s tile of %dx%dx%d, %d thread%s)", *name ? name : "portable",
                     (int)tile.m0, (int)tile.n0, (int)tile.k0, threads, threads == 1 ? "" : "s");
}

static KilnMatrix matrix_of(const KilnArray *array, bool is_transposed) {
  const int64_t *strides = &array->strides[array->rank - 2];
  return (KilnMatrix){array->data, strides[is_transposed], strides[!is_transposed],
                      array->strides[0]};
}

KilnStatus kiln_chain_create_for(KilnCpu *cpu, const KilnMatmulData *data, KilnChain **out_chain) {
  const KilnMatmul *given = &data->matmul;
  KilnCpuMatmul matmul = {.type = given->type,
                          .batch = given->batch ? given->batch : 1,
                          .m = given->m,
                          .n = given->n,
                          .k = given->k,
                          .lhs = matrix_of(&data->arrays[KILN_MATMUL_A], given->transpose_a),
                          .rhs = matrix_of(&data->arrays[KILN_MATMUL_B], given->transpose_b),
                          .result = matrix_of(&data->arrays[KILN_MATMUL_C], given->transpose_c),
                          .accumulate = given->accumulate};
  return kiln_chain_create(cpu, &matmul, out_chain);
}

typedef struct {
  const KilnChain *chain;
  KilnChainSeconds *stages;
} Run;

static KilnStatus run_chain(void *user) {
  const Run *run = user;
  return kiln_chain_run(run->chain, run->stages);
}

KilnStatus kiln_chain_time(const KilnChain *chain, double budget_seconds, double *out_seconds,
                           KilnChainSeconds *out_shares) {
  // Reading the clock between stages would slow a small product, so the shares are a second run.
  KilnChainSeconds stages = {};
  double unused;
  KILN_TRY(kiln_time_calls(run_chain, &(Run){chain}, budget_seconds / 2, out_seconds));
  KILN_TRY(kiln_time_calls(run_chain, &(Run){chain, &stages}, budget_seconds / 2, &unused));
  double total = stages.pack + stages.mmt4d + stages.unpack;
  *out_shares =
      (KilnChainSeconds){stages.pack / total, stages.mmt4d / total, stages.unpack / total};
  return KILN_OK;
}
