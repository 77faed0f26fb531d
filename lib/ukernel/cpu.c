#include "ukernel/cpu.h"

#include "support/arguments.h"
#include "support/cores.h"
#include "support/integers.h"
#include "support/memory.h"
#include "ukernel/machine.h"

#include <pthreadpool.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static KilnTile choose_tile(const KilnFeatureSet *limit, KilnMatmulType type, int64_t l1_bytes,
                            int64_t l2_bytes) {
  const KilnMatmulTypeInfo *info = kiln_matmul_type_info(type);
  const KilnFeatureSet *set = kiln_feature_set_for(limit, info->lhs);
  const KilnKernels *kernels = set->kernels;
  KilnTile tile = {
      .name = set->name,
      .kernels = kernels,
      .element = info->lhs,
      .arithmetic = kernels->arithmetics[info->lhs],
      .element_bytes = kiln_element_bytes(info->lhs),
      .result_bytes = kiln_element_bytes(info->result),
      .m0 = kernels->tile_rows,
      .n0 = kernels->tile_columns,
      .step_bytes = kernels->tile_columns * kernels->group_bytes,
      .l1_bytes = l1_bytes,
      .l2_bytes = l2_bytes,
  };
  tile.multiplied_bytes = kiln_arithmetic_bytes(tile.arithmetic);
  tile.k0 = kernels->group_bytes / tile.multiplied_bytes;
  tile.k0_shift = __builtin_ctzll(tile.k0);
  tile.widens = tile.multiplied_bytes != tile.element_bytes;
  tile.flips_lhs = kernels->flips_lhs && tile.multiplied_bytes == 1;
  // A tile's left-hand rows take up to half of L1, and two panels up to half of L2.
  int64_t row_bytes = kiln_min(l1_bytes / 2 / tile.m0, l2_bytes / 4 / tile.n0) & -KILN_CACHE_LINE;
  tile.block_depth = row_bytes / tile.multiplied_bytes;
  return tile;
}

// In a huge page a block of panels spreads evenly over L2's sets. A refusal only costs speed.
static char *allocate_panels(int64_t bytes) {
  if (bytes < HUGE_PAGE / 8)
    return aligned_alloc(KILN_CACHE_LINE, bytes);
  char *memory = aligned_alloc(HUGE_PAGE, kiln_align(bytes, HUGE_PAGE));
  if (memory)
    madvise(memory, kiln_align(bytes, HUGE_PAGE), MADV_HUGEPAGE);
  return memory;
}

static KilnStatus reserve_scratch(KilnCpu *cpu, int64_t bytes) {
  for (int thread = 0; thread < cpu->threads; thread++) {
    KilnScratch *scratch = &cpu->scratch[thread];
    for (char **buffer = scratch->buffers; buffer < scratch->buffers + KILN_SCRATCH_BUFFERS;
         buffer++) {
      *buffer = buffer == &scratch->panels ? allocate_panels(bytes)
                                           : aligned_alloc(KILN_CACHE_LINE, bytes);
      if (!*buffer)
        return kiln_error("out of memory for the scratch space of %d threads", cpu->threads);
    }
  }
  return KILN_OK;
}

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
  return kiln_max(low, kiln_min(value, high));
}

KilnStatus kiln_cpu_create(const KilnCpuOptions *options, KilnCpu **out_cpu) {
  KILN_REFUSE_NULL(options);
  KILN_REFUSE_NULL(out_cpu);
  *out_cpu = nullptr;
  if (options->threads < 0 || options->threads > KILN_CPU_MAX_THREADS)
    return kiln_error("the thread count must be from 0 to %d", KILN_CPU_MAX_THREADS);
  if (options->l1_bytes < 0 || options->l2_bytes < 0)
    return kiln_error("a cache size is negative");
  const KilnFeatureSet *set;
  KILN_TRY(kiln_feature_set_find(options->features ? options->features : "host", &set));
  // These bounds are what lets every block fit a scratch buffer.
  int64_t l1 = options->l1_bytes ? options->l1_bytes : kiln_cache_bytes(1);
  int64_t l2 = options->l2_bytes ? options->l2_bytes : kiln_cache_bytes(2);
  l1 = kiln_align(clamp(l1, 4 << 10, 128 << 10), 1024);
  l2 = kiln_align(clamp(l2, 8 * l1, 4 << 20), 1024);

  int threads = options->threads ? options->threads : kiln_available_cores();
  KilnCpu *cpu = kiln_allocate(1, sizeof *cpu + threads * sizeof(KilnScratch));
  cpu->threads = threads;
  for (int type = 0; type < KILN_MATMUL_TYPE_COUNT; type++)
    cpu->tiles[type] = choose_tile(set, (KilnMatmulType)type, l1, l2);
  KilnStatus status = reserve_scratch(cpu, l2);
  if (status)
    kiln_cpu_destroy(cpu);
  else
    *out_cpu = cpu;
  return status;
}

void kiln_cpu_destroy(KilnCpu *cpu) {
  if (!cpu)
    return;
  if (cpu->pool)
    pthreadpool_destroy(cpu->pool);
  for (int thread = 0; thread < cpu->threads; thread++)
    for (int i = 0; i < KILN_SCRATCH_BUFFERS; i++)
      free(cpu->scratch[thread].buffers[i]);
  free(cpu);
}

int kiln_cpu_threads(const KilnCpu *cpu) {
  return cpu->threads;
}

KilnStatus kiln_cpu_query_tile_sizes(const KilnCpu *cpu, KilnMatmulType type,
                                     KilnTileSizes *out_sizes) {
  KILN_REFUSE_NULL(cpu);
  KILN_REFUSE_NULL(out_sizes);
  KILN_TRY(kiln_check_type(type));
  const KilnTile *tile = &cpu->tiles[type];
  *out_sizes = (KilnTileSizes){tile->m0, tile->n0, tile->k0};
  return KILN_OK;
}

const char *kiln_cpu_tile_name(const KilnCpu *cpu, KilnMatmulType type) {
  return (unsigned)type < KILN_MATMUL_TYPE_COUNT ? cpu->tiles[type].name : nullptr;
}

int64_t kiln_even_block(int64_t size, int64_t limit, int64_t unit) {
  int64_t units = kiln_ceil_div(size, unit);
  return kiln_ceil_div(units, kiln_ceil_div(units, kiln_max(limit / unit, 1))) * unit;
}
