// differential CASES
//
// Compares the micro-kernels with naive loops on seeded random problems, for every type and every
// feature set that this CPU has. It stands without cmocka so that it can be cross-compiled.
#include "random.h"
#include "support/integers.h"
#include "support/memory.h"
#include "ukernel/chain.h"

#include <inttypes.h>
#include <stdio.h>

enum { LHS, RHS, RESULT, OPERANDS };

// One element of a product, summed both ways: exactly as a float, and wrapping as an integer.
typedef struct {
  double real;
  uint32_t integer;
} Sum;

static Sum load_expected(const Buffer *buffer, int64_t offset) {
  double value = kiln_element_load(buffer->element, buffer->expected, buffer->origin + offset);
  return (Sum){value, (uint32_t)(int64_t)value};
}

static void add_product(Sum *sum, Sum lhs, Sum rhs) {
  sum->real += lhs.real * rhs.real;
  sum->integer += lhs.integer * rhs.integer;
}

static void store_expected(const Buffer *buffer, int64_t offset, Sum sum) {
  kiln_element_store(buffer->element, buffer->expected, buffer->origin + offset,
                     kiln_element_is_float(buffer->element) ? sum.real : sum.integer);
}

static KilnStatus compare_and_destroy(KilnStatus status, Buffer *buffers, int count) {
  for (int i = 0; i < count; i++) {
    if (!status)
      status = buffer_compare(&buffers[i]);
    buffer_destroy(&buffers[i]);
  }
  return status;
}

static int64_t offset_of(const KilnMatrix *matrix, int64_t batch, int64_t row, int64_t column) {
  return batch * matrix->batch_stride + row * matrix->row_stride + column * matrix->column_stride;
}

static void multiply_naively(const KilnCpuMatmul *matmul, const Buffer *buffers) {
  for (int64_t b = 0; b < matmul->batch; b++)
    for (int64_t i = 0; i < matmul->m; i++)
      for (int64_t j = 0; j < matmul->n; j++) {
        int64_t offset = offset_of(&matmul->result, b, i, j);
        Sum sum = matmul->accumulate ? load_expected(&buffers[RESULT], offset) : (Sum){};
        for (int64_t k = 0; k < matmul->k; k++)
          add_product(&sum, load_expected(&buffers[LHS], offset_of(&matmul->lhs, b, i, k)),
                      load_expected(&buffers[RHS], offset_of(&matmul->rhs, b, k, j)));
        store_expected(&buffers[RESULT], offset, sum);
      }
}

static KilnStatus run_with_packed_rhs(KilnCpu *cpu, KilnCpuMatmul matmul) {
  KilnPackedRhs *packed;
  KILN_TRY(kiln_packed_rhs_create(cpu, matmul.type, matmul.k, matmul.n, &matmul.rhs, &packed));
  matmul.packed_rhs = packed;
  matmul.rhs = (KilnMatrix){};
  KilnStatus status = kiln_cpu_matmul(cpu, &matmul);
  kiln_packed_rhs_destroy(packed);
  return kiln_status_add_context(status, "packed");
}

static KilnStatus run_chain(KilnCpu *cpu, const KilnCpuMatmul *matmul) {
  KilnChain *chain;
  KILN_TRY(kiln_chain_create(cpu, matmul, &chain));
  KilnStatus status = kiln_chain_run(chain, nullptr);
  kiln_chain_destroy(chain);
  return status;
}

static KilnStatus check_matmul(KilnCpu *cpu, KilnMatmulType type) {
  const KilnMatmulTypeInfo *info = kiln_matmul_type_info(type);
  int64_t limits[] = {40, 40, 40};
  for (int i = 0; i < 2; i++)
    limits[random_between(0, 2)] = 290;
  KilnCpuMatmul matmul = {.type = type, .batch = random_between(0, 3) ? 1 : random_size(3)};
  matmul.m = random_size(limits[0]);
  matmul.n = random_size(limits[1]);
  matmul.k = random_size(limits[2]);
  matmul.accumulate = random_between(0, 1);
  Buffer buffers[OPERANDS];
  matmul.lhs = random_matrix(info->lhs, matmul.batch, matmul.m, matmul.k, &buffers[LHS]);
  matmul.rhs = random_matrix(info->rhs, matmul.batch, matmul.k, matmul.n, &buffers[RHS]);
  matmul.result = random_matrix(info->result, matmul.batch, matmul.m, matmul.n, &buffers[RESULT]);
  if (random_between(0, 3) == 0)
    matmul.blocks = (KilnCpuBlocks){random_size(300), random_size(300), random_size(300)};
  enum { PACKED_RHS, CHAIN };
  int64_t way = random_between(0, 7);
  if (way == PACKED_RHS || random_between(0, 7) == 0)
    matmul.rhs.batch_stride = 0;
  multiply_naively(&matmul, buffers);
  KilnStatus status = way == PACKED_RHS ? run_with_packed_rhs(cpu, matmul)
                      : way == CHAIN    ? run_chain(cpu, &matmul)
                                        : kiln_cpu_matmul(cpu, &matmul);
  return kiln_status_add_context(compare_and_destroy(status, buffers, OPERANDS),
                                 "matmul %" PRId64 "x%" PRId64 "x%" PRId64, matmul.m, matmul.n,
                                 matmul.k);
}

static void multiply_tiles_naively(const KilnMmt4d *mmt4d, const Buffer *buffers) {
  const int64_t m0 = mmt4d->tile.m0, n0 = mmt4d->tile.n0, k0 = mmt4d->tile.k0;
  for (int64_t i = 0; i < mmt4d->m1 * m0; i++)
    for (int64_t j = 0; j < mmt4d->n1 * n0; j++) {
      int64_t offset = i / m0 * mmt4d->result.stride + (j / n0 * m0 + i % m0) * n0 + j % n0;
      int64_t row = i / m0 * mmt4d->lhs.stride + i % m0 * k0;
      int64_t column = j / n0 * mmt4d->rhs.stride + j % n0 * k0;
      Sum sum = mmt4d->accumulate ? load_expected(&buffers[RESULT], offset) : (Sum){};
      for (int64_t k = 0; k < mmt4d->k1 * k0; k++)
        add_product(&sum, load_expected(&buffers[LHS], row + k / k0 * m0 * k0 + k % k0),
                    load_expected(&buffers[RHS], column + k / k0 * n0 * k0 + k % k0));
      store_expected(&buffers[RESULT], offset, sum);
    }
}

static KilnStatus check_mmt4d(KilnCpu *cpu, KilnMatmulType type) {
  const KilnMatmulTypeInfo *info = kiln_matmul_type_info(type);
  KilnMmt4d mmt4d = {.type = type, .accumulate = random_between(0, 1)};
  KilnTileSizes *tile = &mmt4d.tile;
  KILN_TRY(kiln_cpu_query_tile_sizes(cpu, type, tile));
  if (random_between(0, 1)) {
    tile->m0 = random_size(17);
    tile->n0 = random_size(33);
    tile->k0 = random_size(5);
  }
  mmt4d.m1 = random_size(7);
  mmt4d.n1 = random_size(4);
  mmt4d.k1 = random_size(40);
  Buffer buffers[OPERANDS];
  mmt4d.lhs = random_tiles(info->lhs, mmt4d.m1, mmt4d.k1 * tile->m0 * tile->k0, &buffers[LHS]);
  mmt4d.rhs = random_tiles(info->rhs, mmt4d.n1, mmt4d.k1 * tile->n0 * tile->k0, &buffers[RHS]);
  mmt4d.result =
      random_tiles(info->result, mmt4d.m1, mmt4d.n1 * tile->m0 * tile->n0, &buffers[RESULT]);
  multiply_tiles_naively(&mmt4d, buffers);
  KilnStatus status = compare_and_destroy(kiln_cpu_mmt4d(cpu, &mmt4d), buffers, OPERANDS);
  return kiln_status_add_context(status, "mmt4d");
}

static int64_t tiled_offset(const KilnPacking *packing, int64_t row, int64_t column) {
  const int64_t height = packing->tile_rows, width = packing->tile_columns;
  const int64_t outer[] = {row / height, column / width}, i = row % height, j = column % width;
  return outer[packing->transpose_outer] * packing->tiles.stride +
         outer[!packing->transpose_outer] * height * width +
         (packing->transpose_inner ? j * height + i : i * width + j);
}

static KilnStatus check_packing(void) {
  static const int64_t tile_sizes[] = {1, 2, 3, 4, 6, 8, 16, 33, 64};
  KilnPacking packing = {.element = (KilnElement)random_between(KILN_I8, KILN_F64)};
  packing.rows = random_size(70);
  packing.columns = random_size(70);
  packing.tile_rows = tile_sizes[random_between(0, KILN_COUNT(tile_sizes) - 1)];
  packing.tile_columns = tile_sizes[random_between(0, KILN_COUNT(tile_sizes) - 1)];
  packing.transpose_outer = random_between(0, 1);
  packing.transpose_inner = random_between(0, 1);
  const int64_t outer[] = {kiln_ceil_div(packing.rows, packing.tile_rows),
                           kiln_ceil_div(packing.columns, packing.tile_columns)};
  Buffer buffers[3], *matrix = &buffers[0], *tiles = &buffers[1], *padding = &buffers[2];
  packing.matrix = random_matrix(packing.element, 1, packing.rows, packing.columns, matrix);
  packing.tiles = random_tiles(
      packing.element, outer[packing.transpose_outer],
      outer[!packing.transpose_outer] * packing.tile_rows * packing.tile_columns, tiles);
  *padding = buffer_create(packing.element, 0, 1);

  const bool packs = random_between(0, 1);
  const int bytes = kiln_element_bytes(packing.element);
  for (int64_t i = 0; i < outer[0] * packing.tile_rows; i++)
    for (int64_t j = 0; j < outer[1] * packing.tile_columns; j++) {
      char *tiled = tiles->expected + (tiles->origin + tiled_offset(&packing, i, j)) * bytes;
      char *plain = padding->expected;
      if (i < packing.rows && j < packing.columns)
        plain = matrix->expected + (matrix->origin + offset_of(&packing.matrix, 0, i, j)) * bytes;
      if (packs)
        memcpy(tiled, plain, bytes);
      else if (plain != padding->expected)
        memcpy(plain, tiled, bytes);
    }
  KilnStatus status = packs ? kiln_cpu_pack(&packing, padding->actual) : kiln_cpu_unpack(&packing);
  return kiln_status_add_context(compare_and_destroy(status, buffers, KILN_COUNT(buffers)),
                                 packs ? "pack" : "unpack");
}

static KilnStatus check_type(KilnCpu *const cpus[2], KilnMatmulType type, long cases) {
  for (long seed = 0; seed < cases; seed++) {
    srand48(seed * KILN_MATMUL_TYPE_COUNT + type);
    KilnCpu *cpu = cpus[seed % 2];
    KilnStatus status = seed % 5 ? check_matmul(cpu, type) : check_mmt4d(cpu, type);
    KILN_TRY(
        kiln_status_add_context(status, "%s, case %ld", kiln_matmul_type_info(type)->name, seed));
  }
  return KILN_OK;
}

// Checks the tiles that the set adds to those before it.
static KilnStatus check_feature_set(const char *name, long cases) {
  // The smallest caches make small problems cross every kind of block boundary.
  KilnCpuOptions tiny = {name, .threads = 3, .l1_bytes = 1, .l2_bytes = 1};
  KilnCpu *cpus[2] = {};
  KilnStatus status = kiln_cpu_create(&(KilnCpuOptions){name, .threads = 1}, &cpus[0]);
  if (status) {
    printf("skipped: %s\n", kiln_status_message(status));
    kiln_status_destroy(status);
    return KILN_OK;
  }
  status = kiln_cpu_create(&tiny, &cpus[1]);
  for (KilnMatmulType type = 0; !status && type < KILN_MATMUL_TYPE_COUNT; type++)
    if (strcmp(kiln_cpu_tile_name(cpus[0], type), name) == 0)
      status = check_type(cpus, type, cases);
  kiln_cpu_destroy(cpus[0]);
  kiln_cpu_destroy(cpus[1]);
  if (!status)
    printf("passed: '%s'\n", name);
  return kiln_status_add_context(status, "'%s'", name);
}

static KilnStatus check_all(long cases) {
  for (long seed = 0; seed < 10 * cases; seed++) {
    srand48(seed);
    KILN_TRY(kiln_status_add_context(check_packing(), "case %ld", seed));
  }
  puts("passed: pack and unpack");
  for (int i = 0; kiln_cpu_feature_set(i); i++)
    KILN_TRY(check_feature_set(kiln_cpu_feature_set(i), cases));
  return KILN_OK;
}

int main(int count, char **arguments) {
  KilnStatus status = count == 2 ? check_all(strtol(arguments[1], nullptr, 10))
                                 : kiln_error("usage: differential CASES");
  if (!status)
    return 0;
  fprintf(stderr, "%s\n", kiln_status_message(status));
  kiln_status_destroy(status);
  return 1;
}
