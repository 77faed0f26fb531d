// kiln-bench-cpu TYPE BATCH M N K SECONDS CONTENDER...
//
// Checks the contenders on one problem, lets them take turns for about SECONDS each, and prints
// each one's best time in a JSON object. With no arguments, it lists the contenders that it was
// built with.
#include "contender.h"
#include "kiln/array.h"
#include "peak.h"
#include "support/clock.h"
#include "support/memory.h"

#include <math.h>
#include <stdio.h>

enum { MIN_ROUNDS = 5, CHECKED_ELEMENTS = 200, FIRST_CONTENDER_ARGUMENT = 7 };
static const double turn_seconds = 1e-3;

static const Contender *const contenders[] = {&kiln_contender,        &kiln_two_threads_contender,
                                              &kiln_chain_contender,  &onednn_matmul_contender,
                                              &onednn_gemm_contender, &openblas_contender};

typedef struct {
  void *state;
  int64_t calls; // In one turn.
  double best;
} Entry;

static KilnStatus create_random(KilnElement element, int64_t batch, int64_t rows, int64_t columns,
                                KilnArray *out_array, KilnMatrix *out_matrix) {
  KILN_TRY(kiln_array_create(element, 3, (int64_t[]){batch, rows, columns}, out_array));
  double scale = kiln_element_is_float(element) ? 1 : 128;
  for (int64_t i = 0; i < batch * rows * columns; i++)
    kiln_element_store(element, out_array->data, i, scale * (2 * drand48() - 1));
  *out_matrix = (KilnMatrix){out_array->data, columns, 1, rows * columns};
  return KILN_OK;
}

static KilnStatus check_result(const KilnCpuMatmul *problem) {
  const KilnMatmulTypeInfo *type = kiln_matmul_type_info(problem->type);
  const int precision = kiln_element_info(type->result)->precision;
  const int64_t m = problem->m, n = problem->n, k = problem->k;
  for (int sample = 0; sample < CHECKED_ELEMENTS; sample++) {
    int64_t b = lrand48() % problem->batch, i = lrand48() % m, j = lrand48() % n;
    double expected = 0, magnitude = 0;
    for (int64_t p = 0; p < k; p++) {
      double term = kiln_element_load(type->lhs, problem->lhs.data, (b * m + i) * k + p) *
                    kiln_element_load(type->rhs, problem->rhs.data, (b * k + p) * n + j);
      expected += term;
      magnitude += fabs(term);
    }
    double found = kiln_element_load(type->result, problem->result.data, (b * m + i) * n + j);
    if (!(fabs(found - expected) <= (precision ? ldexp(magnitude, 4 - precision) : 0)))
      return kiln_error("an element is %g instead of %g", found, expected);
  }
  return KILN_OK;
}

static KilnStatus take_turn(const Contender *contender, const KilnCpuMatmul *problem,
                            Entry *entry) {
  double start = kiln_now();
  for (int64_t call = 0; call < entry->calls; call++)
    KILN_TRY(contender->run(problem, entry->state));
  entry->best = fmin(entry->best, (kiln_now() - start) / (double)entry->calls);
  entry->calls = (int64_t)ceil(turn_seconds / entry->best);
  return KILN_OK;
}

static KilnStatus enter(const Contender *contender, const KilnCpuMatmul *problem,
                        Entry *out_entry) {
  *out_entry = (Entry){.calls = 1, .best = INFINITY};
  KILN_TRY(contender->create(problem, &out_entry->state));
  if (!out_entry->state)
    return KILN_OK;
  int bytes = kiln_element_bytes(kiln_matmul_type_info(problem->type)->result);
  memset(problem->result.data, 0xff, problem->batch * problem->m * problem->n * bytes);
  KILN_TRY(take_turn(contender, problem, out_entry));
  return check_result(problem);
}

static KilnStatus race(const KilnCpuMatmul *problem, double seconds, char **names, Entry *entries) {
  double budget = 0, peak = INFINITY;
  for (; *names; names++)
    for (size_t i = 0; i < KILN_COUNT(contenders); i++)
      if (contenders[i] && !entries[i].state && strcmp(contenders[i]->name, *names) == 0) {
        KILN_TRY(kiln_status_add_context(enter(contenders[i], problem, &entries[i]), "%s", *names));
        budget += entries[i].state ? seconds : 0;
      }
  double start = kiln_now();
  for (int round = 0; round < MIN_ROUNDS || kiln_now() - start < budget; round++) {
    peak = fmin(peak, peak_seconds_per_product(problem->type));
    for (size_t i = 0; i < KILN_COUNT(contenders); i++)
      if (entries[i].state)
        KILN_TRY(take_turn(contenders[i], problem, &entries[i]));
  }
  printf("{\"peak\": %g", peak * (double)(problem->batch * problem->m * problem->n * problem->k));
  for (size_t i = 0; i < KILN_COUNT(contenders); i++)
    if (entries[i].state)
      printf(", \"%s\": %g", contenders[i]->name, entries[i].best);
  puts("}");
  return KILN_OK;
}

static KilnStatus run(char **arguments, KilnArray arrays[3], Entry *entries) {
  KilnCpuMatmul problem = {};
  KILN_TRY(kiln_matmul_type_parse(arguments[1], &problem.type));
  int64_t *sizes[] = {&problem.batch, &problem.m, &problem.n, &problem.k};
  for (size_t i = 0; i < KILN_COUNT(sizes); i++) {
    *sizes[i] = strtoll(arguments[2 + i], nullptr, 10);
    if (*sizes[i] <= 0)
      return kiln_error("'%s' is not a positive size", arguments[2 + i]);
  }
  const KilnMatmulTypeInfo *type = kiln_matmul_type_info(problem.type);
  const int64_t batch = problem.batch, m = problem.m, n = problem.n, k = problem.k;
  KILN_TRY(create_random(type->lhs, batch, m, k, &arrays[0], &problem.lhs));
  KILN_TRY(create_random(type->rhs, batch, k, n, &arrays[1], &problem.rhs));
  KILN_TRY(create_random(type->result, batch, m, n, &arrays[2], &problem.result));
  return race(&problem, strtod(arguments[6], nullptr), arguments + FIRST_CONTENDER_ARGUMENT,
              entries);
}

int main(int count, char **arguments) {
  if (count == 1) {
    for (size_t i = 0; i < KILN_COUNT(contenders); i++)
      if (contenders[i])
        puts(contenders[i]->name);
    return 0;
  }
  if (count <= FIRST_CONTENDER_ARGUMENT) {
    fputs("usage: kiln-bench-cpu [TYPE BATCH M N K SECONDS CONTENDER...]\n", stderr);
    return 2;
  }
  KilnArray arrays[3] = {};
  Entry entries[KILN_COUNT(contenders)] = {};
  KilnStatus status = run(arguments, arrays, entries);
  for (size_t i = 0; i < KILN_COUNT(contenders); i++)
    if (entries[i].state && contenders[i]->destroy)
      contenders[i]->destroy(entries[i].state);
  for (size_t i = 0; i < KILN_COUNT(arrays); i++)
    kiln_array_destroy(&arrays[i]);
  if (!status)
    return 0;
  fprintf(stderr, "kiln-bench-cpu: %s\n", kiln_status_message(status));
  kiln_status_destroy(status);
  return 1;
}
