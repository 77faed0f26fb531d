#include "ukernel/contraction.h"

#include "support/integers.h"
#include "support/memory.h"

enum { LHS, RHS, RESULT, OPERANDS };
typedef enum { ROWS, COLUMNS, DEPTH, BATCH } Role;

typedef struct {
  KilnCpu *cpu;
  KilnMatmulType type;
  int64_t bytes[OPERANDS];
  int count;
  KilnCpuLoop loops[KILN_CONTRACTION_LOOPS]; // Those left to run around the kernel.
  bool is_mmt4d;
  KilnMmt4d mmt4d;
  KilnCpuMatmul matmul;
} Plan;

static bool has_role(const KilnCpuLoop *loop, Role role) {
  if (loop->reduces || role == DEPTH)
    return loop->reduces && role == DEPTH;
  return role == BATCH || loop->strides[role == ROWS ? RHS : LHS] == 0;
}

// Takes out the longest loop that can play a role, or makes up one of extent 1.
static KilnCpuLoop take_loop(Plan *plan, Role role) {
  KilnCpuLoop *longest = nullptr;
  for (KilnCpuLoop *loop = plan->loops; loop < plan->loops + plan->count; loop++)
    if (has_role(loop, role) && (!longest || loop->extent > longest->extent))
      longest = loop;
  if (!longest)
    return (KilnCpuLoop){.extent = 1};
  KilnCpuLoop taken = *longest;
  *longest = plan->loops[--plan->count];
  return taken;
}

static bool continues(const KilnCpuLoop *outer, const KilnCpuLoop *inner) {
  bool follows = outer != inner && outer->reduces == inner->reduces;
  for (int i = 0; i < OPERANDS; i++)
    follows &= outer->strides[i] == inner->strides[i] * inner->extent;
  return follows;
}

// Folds one loop into another that it continues. False if there is no such pair.
static bool merge_two_loops(Plan *plan) {
  for (KilnCpuLoop *outer = plan->loops; outer < plan->loops + plan->count; outer++)
    for (KilnCpuLoop *inner = plan->loops; inner < plan->loops + plan->count; inner++)
      if (continues(outer, inner)) {
        inner->extent *= outer->extent;
        *outer = plan->loops[--plan->count];
        return true;
      }
  return false;
}

static void plan_matmul(Plan *plan) {
  while (merge_two_loops(plan)) {
  }
  const KilnCpuLoop m = take_loop(plan, ROWS), n = take_loop(plan, COLUMNS);
  const KilnCpuLoop k = take_loop(plan, DEPTH), batch = take_loop(plan, BATCH);
  plan->matmul = (KilnCpuMatmul){
      .type = plan->type,
      .batch = batch.extent,
      .m = m.extent,
      .n = n.extent,
      .k = k.extent,
      .lhs = {nullptr, m.strides[LHS], k.strides[LHS], batch.strides[LHS]},
      .rhs = {nullptr, k.strides[RHS], n.strides[RHS], batch.strides[RHS]},
      .result = {nullptr, m.strides[RESULT], n.strides[RESULT], batch.strides[RESULT]}};
}

// Succeeds if the last six loops are those of an mmt4d on dense tiles.
static bool plan_mmt4d(Plan *plan) {
  enum { M1, N1, K1, M0, N0, K0, LOOPS };
  if (plan->count < LOOPS)
    return false;
  const KilnCpuLoop *loops = &plan->loops[plan->count - LOOPS];
  const int64_t m0 = loops[M0].extent, n0 = loops[N0].extent, k0 = loops[K0].extent;
  const int64_t strides[LOOPS][OPERANDS] = {
      [M1] = {loops[M1].strides[LHS], 0, loops[M1].strides[RESULT]},
      [N1] = {0, loops[N1].strides[RHS], m0 * n0},
      [K1] = {m0 * k0, n0 * k0, 0},
      [M0] = {k0, 0, n0},
      [N0] = {0, k0, 1},
      [K0] = {1, 1, 0}};
  for (int i = 0; i < LOOPS; i++)
    if (loops[i].extent != 1 && (memcmp(loops[i].strides, strides[i], sizeof strides[i]) != 0 ||
                                 !loops[i].reduces == (i == K1 || i == K0)))
      return false;
  plan->mmt4d = (KilnMmt4d){.type = plan->type,
                            .m1 = loops[M1].extent,
                            .n1 = loops[N1].extent,
                            .k1 = loops[K1].extent,
                            .tile = {m0, n0, k0},
                            .lhs.stride = strides[M1][LHS],
                            .rhs.stride = strides[N1][RHS],
                            .result.stride = strides[M1][RESULT]};
  plan->count -= LOOPS;
  return true;
}

// Runs the loops from `level` inwards.
static KilnStatus run_loops(Plan *plan, int level, char *const data[OPERANDS], bool accumulate) {
  if (level == plan->count && plan->is_mmt4d) {
    plan->mmt4d.lhs.data = data[LHS];
    plan->mmt4d.rhs.data = data[RHS];
    plan->mmt4d.result.data = data[RESULT];
    plan->mmt4d.accumulate = accumulate;
    return kiln_cpu_mmt4d(plan->cpu, &plan->mmt4d);
  }
  if (level == plan->count) {
    plan->matmul.lhs.data = data[LHS];
    plan->matmul.rhs.data = data[RHS];
    plan->matmul.result.data = data[RESULT];
    plan->matmul.accumulate = accumulate;
    return kiln_cpu_matmul(plan->cpu, &plan->matmul);
  }
  const KilnCpuLoop *loop = &plan->loops[level];
  for (int64_t index = 0; index < loop->extent; index++) {
    char *moved[OPERANDS];
    for (int i = 0; i < OPERANDS; i++)
      moved[i] = data[i] + index * loop->strides[i] * plan->bytes[i];
    KILN_TRY(run_loops(plan, level + 1, moved, accumulate || (loop->reduces && index > 0)));
  }
  return KILN_OK;
}

typedef struct {
  char *begin, *end;
} Span;

static Span span_of(const Plan *plan, char *data, int operand) {
  Span span = {data, data + plan->bytes[operand]};
  for (int i = 0; i < plan->count; i++) {
    int64_t reach =
        (plan->loops[i].extent - 1) * plan->loops[i].strides[operand] * plan->bytes[operand];
    span.begin += kiln_min(reach, 0);
    span.end += kiln_max(reach, 0);
  }
  return span;
}

// Points an operand at a copy, for the caller to free, if it may overlap the result.
static KilnStatus snapshot(const Plan *plan, char *data[OPERANDS], int operand, char **out_copy) {
  Span span = span_of(plan, data[operand], operand), result = span_of(plan, data[RESULT], RESULT);
  if (span.end <= result.begin || result.end <= span.begin)
    return KILN_OK;
  *out_copy = malloc(span.end - span.begin);
  if (!*out_copy)
    return kiln_error("out of memory for a copy of an operand that overlaps the result");
  memcpy(*out_copy, span.begin, span.end - span.begin);
  data[operand] = *out_copy + (data[operand] - span.begin);
  return KILN_OK;
}

KilnStatus kiln_cpu_contract(KilnCpu *cpu, const KilnCpuContraction *contraction,
                             KilnBlockChooser chooser) {
  const KilnMatmulTypeInfo *type = kiln_matmul_type_info((KilnMatmulType)contraction->type);
  Plan plan = {.cpu = cpu,
               .type = (KilnMatmulType)contraction->type,
               .bytes = {kiln_element_bytes(type->lhs), kiln_element_bytes(type->rhs),
                         kiln_element_bytes(type->result)}};
  bool has_terms = true;
  for (int i = 0; i < contraction->loop_count; i++) {
    if (contraction->loops[i].extent == 0 && !contraction->loops[i].reduces)
      return KILN_OK;
    has_terms &= contraction->loops[i].extent != 0;
  }
  // A sum of no terms is one reduction of extent 0, whatever the others were.
  for (int i = 0; i < contraction->loop_count; i++)
    if (has_terms || !contraction->loops[i].reduces)
      plan.loops[plan.count++] = contraction->loops[i];
  if (!has_terms)
    plan.loops[plan.count++] = (KilnCpuLoop){.reduces = true};

  char *data[] = {contraction->data[LHS], contraction->data[RHS], contraction->data[RESULT]};
  char *copies[RESULT] = {};
  KilnStatus status = KILN_OK;
  for (int i = LHS; cpu && has_terms && !status && i < RESULT; i++)
    status = snapshot(&plan, data, i, &copies[i]);
  plan.is_mmt4d = has_terms && plan_mmt4d(&plan);
  if (!plan.is_mmt4d) {
    plan_matmul(&plan);
    plan.matmul.accumulate = contraction->accumulate;
    plan.matmul.blocks = chooser.choose(chooser.user, &plan.matmul);
  }
  if (cpu && !status)
    status = run_loops(&plan, 0, data, contraction->accumulate);
  free(copies[LHS]);
  free(copies[RHS]);
  return status;
}
