// The whole matmul: checks, the choice of orientation, batches and threads.
#include "support/arguments.h"
#include "support/integers.h"
#include "ukernel/copy.h"
#include "ukernel/product.h"

enum {
  SMALL = 128, // A power of two.
  DEEP = 512,
  FEW_PRODUCTS = 1 << 18,
};

typedef struct {
  KilnCpu *cpu;
  KilnProduct first;
  int64_t batch;
  int64_t lhs_stride, rhs_stride, result_stride; // In bytes, from one product to the next.
  int batch_parts, row_parts, column_parts;
} Job;

static KilnStatus check_packed_rhs(const KilnTile *tile, const KilnCpuMatmul *matmul) {
  const KilnPackedRhs *packed = matmul->packed_rhs;
  if (packed->element != tile->element || packed->k != matmul->k || packed->n != matmul->n)
    return kiln_error("the packed operand has another type or shape");
  if (packed->kernels != tile->kernels || packed->depth > tile->block_depth)
    return kiln_error("the operand was packed for other CPU features or caches");
  return KILN_OK;
}

static KilnStatus clear_result(const KilnTile *tile, const KilnCpuMatmul *matmul) {
  static const char zero[KILN_LANE_BYTES] = {};
  KilnView result = kiln_view_of(&matmul->result, tile->result_bytes);
  kiln_copy_strided(
      zero, result.data, tile->result_bytes,
      (KilnCopyAxis[]){{matmul->batch, 0, matmul->result.batch_stride * tile->result_bytes},
                       {matmul->m, 0, result.row_stride},
                       {matmul->n, 0, result.column_stride},
                       {.size = 1}});
  return KILN_OK;
}

// The stride of a dimension of size one says nothing, so it is taken as dense.
static KilnView settle_strides(KilnView view, int64_t rows, int64_t columns, int64_t bytes) {
  return (KilnView){view.data, rows == 1 ? bytes : view.row_stride,
                    columns == 1 ? bytes : view.column_stride};
}

// Whether to compute the transposed result, rhs' * lhs'.
static bool is_better_transposed(const KilnProduct *product) {
  const KilnTile *tile = product->tile;
  bool lhs_along_k = product->lhs.column_stride == tile->element_bytes;
  bool rhs_along_k = product->rhs.row_stride == tile->element_bytes;
  if (product->k == 1 && product->n == 1)
    return true;
  // With one side thin, what counts is that the large operand is read as it lies.
  const int64_t thin = product->k >= DEEP ? SMALL / 2 : tile->kernels->lanes;
  if (product->m <= thin && product->n > 4 * product->m && product->k > 1)
    return rhs_along_k;
  if (product->n <= thin && product->m > 4 * product->n)
    return !lhs_along_k && product->lhs.row_stride == tile->element_bytes;
  // A deep product hardly notices staging its result, but does notice gathering its left operand.
  if (product->k >= DEEP && !lhs_along_k && rhs_along_k)
    return true;
  if (product->k >= DEEP && lhs_along_k && !rhs_along_k)
    return false;
  return product->result.column_stride != tile->result_bytes &&
         product->result.row_stride == tile->result_bytes;
}

static void orient(Job *job) {
  KilnProduct *product = &job->first;
  const KilnTile *tile = product->tile;
  product->lhs = settle_strides(product->lhs, product->m, product->k, tile->element_bytes);
  product->rhs = settle_strides(product->rhs, product->k, product->n, tile->element_bytes);
  product->result = settle_strides(product->result, product->m, product->n, tile->result_bytes);
  if (product->packed || !is_better_transposed(product))
    return;
  const Job before = *job;
  product->m = before.first.n;
  product->n = before.first.m;
  product->lhs = kiln_view_transposed(before.first.rhs);
  product->rhs = kiln_view_transposed(before.first.lhs);
  product->result = kiln_view_transposed(before.first.result);
  job->lhs_stride = before.rhs_stride;
  job->rhs_stride = before.lhs_stride;
}

// Picks the grid of at most `threads` parts whose largest part is quickest.
static void divide(Job *job, int threads) {
  const KilnProduct *product = &job->first;
  const int64_t m0 = product->tile->m0, n0 = product->tile->n0;
  double least = 0;
  for (int batches = 1; batches <= kiln_min(threads, job->batch); batches++)
    for (int rows = 1; batches * rows <= threads; rows++) {
      int columns = (int)kiln_min(threads / (batches * rows), kiln_ceil_div(product->n, n0));
      double m = (double)kiln_round_up(kiln_ceil_div(product->m, rows), m0);
      double n = (double)kiln_round_up(kiln_ceil_div(product->n, columns), n0);
      // Packing a column costs about as much as multiplying it by 16 rows.
      double cost = (double)kiln_ceil_div(job->batch, batches) * (m + 16) * (n + 8);
      if (least == 0 || cost < least) {
        least = cost;
        job->batch_parts = batches;
        job->row_parts = rows;
        job->column_parts = columns;
      }
    }
}

static void run_products(const Job *job, const KilnProduct *first, int64_t begin, int64_t end) {
  bool in_place = first->tile->result_bytes == KILN_LANE_BYTES &&
                  first->result.column_stride == KILN_LANE_BYTES;
  for (int64_t index = begin; index < end; index++) {
    KilnProduct product = *first;
    product.lhs.data += index * job->lhs_stride;
    product.result.data += index * job->result_stride;
    if (!product.packed)
      product.rhs.data += index * job->rhs_stride;
    if (in_place)
      kiln_product_run(&product);
    else
      kiln_product_run_staged(&product);
  }
}

static void run_part(void *context, size_t part) {
  const Job *job = context;
  const KilnProduct *whole = &job->first;
  int64_t column = (int64_t)part % job->column_parts, rest = (int64_t)part / job->column_parts;
  int64_t row = rest % job->row_parts, batch = rest / job->row_parts;
  int64_t i = kiln_share_begin(whole->m, whole->tile->m0, row, job->row_parts);
  int64_t j = kiln_share_begin(whole->n, whole->tile->n0, column, job->column_parts);
  int64_t m = kiln_share_begin(whole->m, whole->tile->m0, row + 1, job->row_parts) - i;
  int64_t n = kiln_share_begin(whole->n, whole->tile->n0, column + 1, job->column_parts) - j;
  if (m == 0 || n == 0)
    return;
  KilnProduct first = kiln_product_part(whole, i, j, m, n);
  first.scratch = &job->cpu->scratch[part];
  run_products(job, &first, kiln_share_begin(job->batch, 1, batch, job->batch_parts),
               kiln_share_begin(job->batch, 1, batch + 1, job->batch_parts));
}

static __attribute__((noinline)) void run_job(KilnCpu *cpu, const KilnCpuMatmul *matmul,
                                              const KilnProduct *first) {
  const KilnTile *tile = first->tile;
  Job job = {.cpu = cpu,
             .first = *first,
             .batch = matmul->batch,
             .lhs_stride = matmul->lhs.batch_stride * tile->element_bytes,
             .rhs_stride = matmul->rhs.batch_stride * tile->element_bytes,
             .result_stride = matmul->result.batch_stride * tile->result_bytes};
  orient(&job);
  int threads = kiln_cpu_useful_threads(cpu, tile, job.batch, matmul->m, matmul->n, matmul->k);
  // Products that add to one result must take turns.
  if (threads == 1 || (job.batch > 1 && job.result_stride == 0)) {
    run_products(&job, &job.first, 0, job.batch);
    return;
  }
  divide(&job, threads);
  kiln_cpu_run(cpu, job.batch_parts * job.row_parts * job.column_parts, run_part, &job);
}

// Planning would take as long as a small product does. Nor has it anything to change in a row-major
// one that is too short for threads.
static bool needs_no_plan(const KilnTile *tile, const KilnCpuMatmul *matmul) {
  const int64_t m = matmul->m, n = matmul->n, k = matmul->k;
  if (matmul->batch != 1 || tile->result_bytes != KILN_LANE_BYTES ||
      matmul->result.column_stride != 1)
    return false;
  return (m | n | k) < SMALL || ((m | n | k) < FEW_PRODUCTS && m * n * k < FEW_PRODUCTS && n > 1 &&
                                 matmul->lhs.column_stride == 1 && matmul->rhs.column_stride == 1);
}

KilnStatus kiln_cpu_matmul(KilnCpu *cpu, const KilnCpuMatmul *matmul) {
  KILN_REFUSE_NULL(cpu);
  KILN_REFUSE_NULL(matmul);
  KILN_TRY(kiln_check_type(matmul->type));
  const KilnTile *tile = &cpu->tiles[matmul->type];
  if ((matmul->batch | matmul->m | matmul->n | matmul->k) < 0)
    return kiln_error("a matmul size is negative");
  if (matmul->packed_rhs)
    KILN_TRY(check_packed_rhs(tile, matmul));
  if (!matmul->batch || !matmul->m || !matmul->n)
    return KILN_OK;
  if (!matmul->result.data)
    return kiln_error("the result has no data");
  if (!matmul->k)
    return matmul->accumulate ? KILN_OK : clear_result(tile, matmul);
  if (!matmul->lhs.data || !(matmul->rhs.data || matmul->packed_rhs))
    return kiln_error("an operand has no data");

  KilnProduct product = {.tile = tile,
                         .scratch = cpu->scratch,
                         .m = matmul->m,
                         .n = matmul->n,
                         .k = matmul->k,
                         .lhs = kiln_view_of(&matmul->lhs, tile->element_bytes),
                         .rhs = kiln_view_of(&matmul->rhs, tile->element_bytes),
                         .result = kiln_view_of(&matmul->result, tile->result_bytes),
                         .packed = matmul->packed_rhs,
                         .accumulate = matmul->accumulate};
  if (matmul->blocks.m | matmul->blocks.n | matmul->blocks.k)
    product.blocks = &matmul->blocks;
  if (needs_no_plan(tile, matmul))
    kiln_product_run(&product);
  else
    run_job(cpu, matmul, &product);
  return KILN_OK;
}
