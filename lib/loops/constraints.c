// Equalities are solved exactly. Inequalities go by Fourier-Motzkin elimination, each rounded to
// the integers, which may find a solution where there is none but never the reverse.
#include "loops/constraints.h"

#include <stdckdint.h>

enum { MAX_ROWS = 1024 };

bool kiln_linear_is_constant(const KilnLinear *x) {
  for (int v = 1; v <= KILN_MAX_UNKNOWNS; v++)
    if (x->terms[v])
      return false;
  return true;
}

KilnLinear kiln_system_add_unknown(KilnSystem *system) {
  KilnLinear x = {};
  if (system->unknowns == KILN_MAX_UNKNOWNS)
    system->gave_up = true;
  else
    x.terms[++system->unknowns] = 1;
  return x;
}

static void accumulate(KilnSystem *system, int64_t *sum, int64_t x, int64_t y) {
  int64_t product;
  if (ckd_mul(&product, x, y) || ckd_add(sum, *sum, product) || *sum == INT64_MIN) {
    system->gave_up = true;
    *sum = 0;
  }
}

KilnLinear kiln_linear_sum(KilnSystem *system, KilnLinear x, int64_t scale, KilnLinear y) {
  for (int v = 0; v <= system->unknowns; v++)
    accumulate(system, &x.terms[v], scale, y.terms[v]);
  return x;
}

void kiln_system_add_equal(KilnSystem *system, KilnLinear x, KilnLinear y) {
  KILN_APPEND(system->rows, (KilnConstraint){kiln_linear_sum(system, y, -1, x), true});
}

void kiln_system_add_ordered(KilnSystem *system, KilnLinear x, int64_t gap, KilnLinear y) {
  KilnLinear slack = kiln_linear_sum(system, y, -1, x);
  accumulate(system, &slack.terms[0], -1, gap);
  KILN_APPEND(system->rows, (KilnConstraint){slack});
}

static int64_t gcd(int64_t a, int64_t b) {
  return b ? gcd(b, a % b) : llabs(a);
}

// Divides each row by its common factor and drops those that always hold. False if one never does.
static bool normalize(KilnSystem *system) {
  size_t kept = 0;
  KILN_EACH (row, system->rows) {
    int64_t *terms = row->sum.terms, factor = 0;
    for (int v = 1; v <= system->unknowns; v++)
      factor = gcd(factor, terms[v]);
    if (row->is_equality ? (factor ? terms[0] % factor : terms[0]) : !factor && terms[0] < 0)
      return false;
    if (!factor)
      continue;
    terms[0] = terms[0] / factor - (terms[0] % factor < 0);
    for (int v = 1; v <= system->unknowns; v++)
      terms[v] /= factor;
    system->rows.items[kept++] = *row;
  }
  system->rows.count = kept;
  return true;
}

// Substitutes an unknown away, or else takes a step of Euclid's algorithm towards that.
static void reduce_equality(KilnSystem *system, KilnLinear equality) {
  const int64_t *terms = equality.terms;
  int pivot = 0;
  for (int v = 1; v <= system->unknowns; v++)
    if (terms[v] && (!pivot || llabs(terms[v]) < llabs(terms[pivot])))
      pivot = v;
  KILN_EACH (row, system->rows) {
    int64_t weight = row->sum.terms[pivot];
    if (llabs(terms[pivot]) == 1)
      row->sum = kiln_linear_sum(system, row->sum, -weight * terms[pivot], equality);
    else
      for (int v = 1; v <= system->unknowns; v++)
        if (v != pivot && terms[v])
          accumulate(system, &row->sum.terms[v], -(terms[v] / terms[pivot]), weight);
  }
}

static int cheapest_unknown(const KilnSystem *system) {
  int best = 0;
  int64_t best_cost = INT64_MAX;
  for (int v = 1; v <= system->unknowns; v++) {
    int64_t lower = 0, upper = 0;
    KILN_EACH (row, system->rows)
      lower += row->sum.terms[v] > 0, upper += row->sum.terms[v] < 0;
    if (lower + upper && lower * upper - lower - upper < best_cost)
      best = v, best_cost = lower * upper - lower - upper;
  }
  return best;
}

static void eliminate(KilnSystem *system, int v) {
  KilnSystem old = *system;
  memset(&system->rows, 0, sizeof system->rows);
  KILN_EACH (lower, old.rows) {
    if (!lower->sum.terms[v])
      KILN_APPEND(system->rows, *lower);
    KILN_EACH (upper, old.rows) {
      if (lower->sum.terms[v] <= 0 || upper->sum.terms[v] >= 0 || system->gave_up)
        continue;
      KilnLinear sum = kiln_linear_sum(system, (KilnLinear){}, -upper->sum.terms[v], lower->sum);
      KILN_APPEND(system->rows,
                  (KilnConstraint){kiln_linear_sum(system, sum, lower->sum.terms[v], upper->sum)});
      system->gave_up |= system->rows.count > MAX_ROWS;
    }
  }
  free(old.rows.items);
}

bool kiln_system_is_empty(const KilnSystem *system) {
  KilnSystem work = {.unknowns = system->unknowns, .gave_up = system->gave_up};
  KILN_EACH (row, system->rows)
    KILN_APPEND(work.rows, *row);
  bool is_empty = false;
  while (!work.gave_up) {
    is_empty = !normalize(&work);
    if (is_empty || !work.rows.count)
      break;
    const KilnConstraint *equality = nullptr;
    KILN_EACH (row, work.rows)
      equality = row->is_equality ? row : equality;
    if (equality)
      reduce_equality(&work, equality->sum);
    else
      eliminate(&work, cheapest_unknown(&work));
  }
  free(work.rows.items);
  return is_empty;
}

bool kiln_system_implies(KilnSystem *system, KilnLinear x, int64_t gap, KilnLinear y) {
  kiln_system_add_ordered(system, y, 1 - gap, x);
  bool holds = kiln_system_is_empty(system);
  system->rows.count--;
  return holds;
}
