// What the expansions of kiln-expand-math are written with.
#ifndef KILN_PASSES_EXPAND_MATH_H
#define KILN_PASSES_EXPAND_MATH_H

#include "ir/arith.h"

#include <math.h>

typedef struct {
  KilnBuilder *b;
  MlirValue x, y;
} Operands;

static inline MlirValue number(const Operands *o, double value) {
  return kiln_number(o->b, kiln_type_of(o->x), value);
}

static inline MlirValue apply(const Operands *o, const char *name, MlirValue x) {
  return kiln_unary(o->b, name, x);
}

static inline MlirValue add(const Operands *o, MlirValue x, MlirValue y) {
  return kiln_binary(o->b, "arith.addf", x, y);
}

static inline MlirValue mul(const Operands *o, MlirValue x, MlirValue y) {
  return kiln_binary(o->b, "arith.mulf", x, y);
}

static inline MlirValue quotient(const Operands *o, MlirValue x, MlirValue y) {
  return kiln_binary(o->b, "arith.divf", x, y);
}

static inline MlirValue is(const Operands *o, MlirValue x, const char *predicate, double value) {
  return kiln_compare(o->b, predicate, x, number(o, value));
}

static inline MlirValue with_sign_of_x(const Operands *o, MlirValue magnitude) {
  return kiln_binary(o->b, "math.copysign", magnitude, o->x);
}

// The coefficients start with the highest power's.
static inline MlirValue polynomial(const Operands *o, MlirValue x, const double *coefficients,
                                   size_t count) {
  MlirValue sum = number(o, coefficients[0]);
  for (size_t i = 1; i < count; i++)
    sum = kiln_value(o->b, "math.fma", kiln_type_of(x), sum, x, number(o, coefficients[i]));
  return sum;
}

// Computes the op of that name on f64. Gives a null value if it has no series.
MlirValue kiln_expand_f64(const Operands *o, const char *name);

#endif
