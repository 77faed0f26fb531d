#include "contender.h"

#include <cblas.h>

static KilnStatus create(const KilnCpuMatmul *problem, void **out_state) {
  openblas_set_num_threads(1);
  *out_state = problem->type == KILN_F32F32F32 ? (void *)problem : nullptr;
  return KILN_OK;
}

static KilnStatus run(const KilnCpuMatmul *problem, void *) {
  for (int64_t i = 0; i < problem->batch; i++)
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, problem->m, problem->n, problem->k, 1,
                matrix_in_batch(&problem->lhs, i, sizeof(float)), problem->k,
                matrix_in_batch(&problem->rhs, i, sizeof(float)), problem->n, 0,
                matrix_in_batch(&problem->result, i, sizeof(float)), problem->n);
  return KILN_OK;
}

const Contender openblas_contender = {"openblas", create, run};
