// What is known about index values, as linear constraints. A model has two sides, which stand for
// two executions: a value that varies within a side's scope is a separate unknown on each side.
#ifndef KILN_LOOPS_INDICES_H
#define KILN_LOOPS_INDICES_H

#include "ir/ir.h"
#include "loops/constraints.h"
#include "support/map.h"

typedef struct {
  int unknown;
  KilnLinear factors[2];
} KilnProduct;

typedef struct {
  KilnLinear dividend, quotient;
  int64_t divisor;
} KilnQuotient;

// Set the scopes and zero the rest.
typedef struct {
  MlirOperation scopes[2];
  KilnSystem system;
  KilnMap known[3]; // Each side's values, and then those that they share.
  KILN_LIST(KilnProduct) products;
  KILN_LIST(KilnQuotient) quotients;
  int depth; // Of the values being modelled.
} KilnIndexModel;

void kiln_model_destroy(KilnIndexModel *model);

// Also adds what holds wherever the value exists, such as its loop's bounds.
KilnLinear kiln_model_value(KilnIndexModel *model, int side, MlirValue value);

// A new unknown from 0 up to, but not including, `limit`.
KilnLinear kiln_model_below(KilnIndexModel *model, KilnLinear limit);

// Adds x == y. It sees through rows of unknown length, as in i * n + j.
void kiln_model_equate(KilnIndexModel *model, KilnLinear x, KilnLinear y);

// Whether `value` is defined outside `op`, or could safely be computed there.
bool kiln_is_invariant(MlirValue value, MlirOperation op);

// Moves the ops that compute such a value to before `op`.
void kiln_hoist_invariant(MlirValue value, MlirOperation op);

static inline MlirValue kiln_induction_variable(MlirOperation loop) {
  return mlirBlockGetArgument(kiln_body(loop), 0);
}

// The least power of two, up to `limit`, that an scf.for's trip count is known not to pass.
int64_t kiln_trip_bound(MlirOperation loop, int64_t limit);

#endif
