// Systems of linear constraints over the integers.
#ifndef KILN_LOOPS_CONSTRAINTS_H
#define KILN_LOOPS_CONSTRAINTS_H

#include "support/memory.h"

#include <stdint.h>

enum { KILN_MAX_UNKNOWNS = 95 };

// terms[0] is the constant, and terms[v] the coefficient of unknown v.
typedef struct {
  int64_t terms[KILN_MAX_UNKNOWNS + 1];
} KilnLinear;

typedef struct {
  KilnLinear sum;
  bool is_equality; // sum == 0; otherwise sum >= 0.
} KilnConstraint;

// Zero it to start, and free `rows.items` to end.
typedef struct {
  KILN_LIST(KilnConstraint) rows;
  int unknowns;
  bool gave_up; // After an overflow or too many unknowns, it proves nothing.
} KilnSystem;

static inline KilnLinear kiln_linear_constant(int64_t constant) {
  return (KilnLinear){{constant}};
}

bool kiln_linear_is_constant(const KilnLinear *x);
KilnLinear kiln_system_add_unknown(KilnSystem *system);

// x + scale * y
KilnLinear kiln_linear_sum(KilnSystem *system, KilnLinear x, int64_t scale, KilnLinear y);

void kiln_system_add_equal(KilnSystem *system, KilnLinear x, KilnLinear y);

// x + gap <= y
void kiln_system_add_ordered(KilnSystem *system, KilnLinear x, int64_t gap, KilnLinear y);

// True only if there is surely no solution.
bool kiln_system_is_empty(const KilnSystem *system);

// True only if x + gap <= y in every solution.
bool kiln_system_implies(KilnSystem *system, KilnLinear x, int64_t gap, KilnLinear y);

#endif
