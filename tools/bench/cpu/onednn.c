// oneDNN has two interfaces, and either may be the faster for a shape.
#include "contender.h"
#include "support/memory.h"

#include <dnnl.h>

enum { OPERANDS = 3 };

typedef struct {
  dnnl_engine_t engine;
  dnnl_stream_t stream;
  dnnl_memory_desc_t layouts[OPERANDS];
  dnnl_exec_arg_t arguments[OPERANDS];
  dnnl_primitive_desc_t plan;
  dnnl_primitive_t primitive;
} Matmul;

static KilnStatus check(dnnl_status_t status) {
  return status == dnnl_success ? KILN_OK : kiln_error("oneDNN failed with status %d", status);
}

static void destroy_matmul(void *state) {
  Matmul *matmul = state;
  dnnl_primitive_destroy(matmul->primitive);
  dnnl_primitive_desc_destroy(matmul->plan);
  for (int i = 0; i < OPERANDS; i++) {
    dnnl_memory_destroy(matmul->arguments[i].memory);
    dnnl_memory_desc_destroy(matmul->layouts[i]);
  }
  dnnl_stream_destroy(matmul->stream);
  dnnl_engine_destroy(matmul->engine);
  free(matmul);
}

static KilnStatus create_matmul(const KilnCpuMatmul *problem, void **out_state) {
  static const dnnl_data_type_t types[KILN_ELEMENT_COUNT] = {
      [KILN_F32] = dnnl_f32, [KILN_BF16] = dnnl_bf16, [KILN_I8] = dnnl_s8, [KILN_I32] = dnnl_s32};
  const KilnMatmulTypeInfo *type = kiln_matmul_type_info(problem->type);
  if (!types[type->lhs] || type->lhs == KILN_I32)
    return KILN_OK;
  const struct {
    int role;
    KilnElement element;
    dnnl_dims_t sizes;
    void *data;
  } operands[OPERANDS] = {
      {DNNL_ARG_SRC, type->lhs, {problem->batch, problem->m, problem->k}, problem->lhs.data},
      {DNNL_ARG_WEIGHTS, type->rhs, {problem->batch, problem->k, problem->n}, problem->rhs.data},
      {DNNL_ARG_DST, type->result, {problem->batch, problem->m, problem->n}, problem->result.data}};
  Matmul *matmul = KILN_NEW(Matmul, 1);
  *out_state = matmul;
  KILN_TRY(check(dnnl_engine_create(&matmul->engine, dnnl_cpu, 0)));
  KILN_TRY(check(dnnl_stream_create(&matmul->stream, matmul->engine, dnnl_stream_default_flags)));
  bool single = problem->batch == 1;
  for (int i = 0; i < OPERANDS; i++) {
    KILN_TRY(check(dnnl_memory_desc_create_with_tag(
        &matmul->layouts[i], 3 - single, operands[i].sizes + single, types[operands[i].element],
        single ? dnnl_ab : dnnl_abc)));
    matmul->arguments[i].arg = operands[i].role;
    KILN_TRY(check(dnnl_memory_create(&matmul->arguments[i].memory, matmul->layouts[i],
                                      matmul->engine, operands[i].data)));
  }
  dnnl_status_t status =
      dnnl_matmul_primitive_desc_create(&matmul->plan, matmul->engine, matmul->layouts[0],
                                        matmul->layouts[1], nullptr, matmul->layouts[2], nullptr);
  if (status == dnnl_unimplemented) {
    destroy_matmul(matmul);
    *out_state = nullptr;
    return KILN_OK;
  }
  KILN_TRY(check(status));
  return check(dnnl_primitive_create(&matmul->primitive, matmul->plan));
}

static KilnStatus run_matmul(const KilnCpuMatmul *, void *state) {
  const Matmul *matmul = state;
  KILN_TRY(check(
      dnnl_primitive_execute(matmul->primitive, matmul->stream, OPERANDS, matmul->arguments)));
  return check(dnnl_stream_wait(matmul->stream));
}

const Contender onednn_matmul_contender = {"onednn-matmul", create_matmul, run_matmul,
                                           destroy_matmul};

static KilnStatus create_gemm(const KilnCpuMatmul *problem, void **out_state) {
  if (problem->type == KILN_F32F32F32 || problem->type == KILN_I8I8I32)
    *out_state = (void *)problem;
  return KILN_OK;
}

static KilnStatus run_gemm(const KilnCpuMatmul *problem, void *) {
  const int64_t m = problem->m, n = problem->n, k = problem->k;
  const bool is_float = problem->type == KILN_F32F32F32;
  const int32_t no_offset = 0;
  for (int64_t i = 0; i < problem->batch; i++) {
    void *lhs = matrix_in_batch(&problem->lhs, i, is_float ? sizeof(float) : 1);
    void *rhs = matrix_in_batch(&problem->rhs, i, is_float ? sizeof(float) : 1);
    void *result = matrix_in_batch(&problem->result, i, sizeof(int32_t));
    KILN_TRY(check(is_float ? dnnl_sgemm('N', 'N', m, n, k, 1, lhs, k, rhs, n, 0, result, n)
                            : dnnl_gemm_s8s8s32('N', 'N', 'F', m, n, k, 1, lhs, k, 0, rhs, n, 0, 0,
                                                result, n, &no_offset)));
  }
  return KILN_OK;
}

const Contender onednn_gemm_contender = {"onednn-gemm", create_gemm, run_gemm};
