// What the expansions of kiln-expand-math are written with.
#ifndef KILN_PASSES_EXPAND_MATH_H
#define KILN_PASSES_EXPAND_MATH_H

#include "ir/arith.h"
#include "passes/passes.h"

#include <math.h>

typedef struct {
  KilnBuilder *b;
  MlirValue x, y;
} Operands;

// An expansion may build other ops that have one.
typedef struct {
  const char *name;
  MlirValue (*expand)(const Operands *o);
} KilnExpansion;

// Each ends at one with no name.
extern const KilnExpansion kiln_f64_expansions[], kiln_trigonometry[];

static inline bool is_double(const Operands *o) {
  return mlirTypeIsAF64(kiln_type_of(o->x));
}

static inline MlirValue number(const Operands *o, double value) {
  return kiln_number(o->b, kiln_type_of(o->x), value);
}

static inline MlirValue apply(const Operands *o, const char *name, MlirValue x) {
  return kiln_unary(o->b, name, x);
}

static inline MlirValue add(const Operands *o, MlirValue x, MlirValue y) {
  return kiln_binary(o->b, "arith.addf", x, y);
}

static inline MlirValue subtract(const Operands *o, MlirValue x, MlirValue y) {
  return kiln_binary(o->b, "arith.subf", x, y);
}

static inline MlirValue mul(const Operands *o, MlirValue x, MlirValue y) {
  return kiln_binary(o->b, "arith.mulf", x, y);
}

static inline MlirValue scale_add(const Operands *o, MlirValue x, double scale, MlirValue y) {
  return add(o, mul(o, x, number(o, scale)), y);
}

static inline MlirValue root_of_sum(const Operands *o, MlirValue x, double constant) {
  return apply(o, "math.sqrt", add(o, x, number(o, constant)));
}

static inline MlirValue magnitude_of_x(const Operands *o) {
  return apply(o, "math.absf", o->x);
}

static inline MlirValue quotient(const Operands *o, MlirValue x, MlirValue y) {
  return kiln_binary(o->b, "arith.divf", x, y);
}

static inline MlirValue is(const Operands *o, MlirValue x, const char *predicate, double value) {
  return kiln_compare(o->b, predicate, x, number(o, value));
}

static inline MlirValue is_whole(const Operands *o, MlirValue value) {
  return kiln_compare(o->b, "oeq", apply(o, "math.floor", value), value);
}

static inline MlirValue with_sign_of_x(const Operands *o, MlirValue magnitude) {
  return kiln_binary(o->b, "math.copysign", magnitude, o->x);
}

static inline MlirValue fused(const Operands *o, MlirValue x, MlirValue y, MlirValue addend) {
  return kiln_value(o->b, "math.fma", kiln_type_of(x), x, y, addend);
}

// The coefficients start with the highest power's.
static inline MlirValue polynomial(const Operands *o, MlirValue x, const double *coefficients,
                                   size_t count) {
  MlirValue sum = number(o, coefficients[0]);
  for (size_t i = 1; i < count; i++)
    sum = fused(o, sum, x, number(o, coefficients[i]));
  return sum;
}

// The sum over i of sign^i * variable^i / (first + step * i)!, for arguments up to about 1.
MlirValue kiln_taylor(const Operands *o, MlirValue variable, int first, int step, double sign);

// Computes narrow floats in f32, and makes the ops that IEEE 754 defines round as it says.
KilnStatus kiln_round_floats(const KilnPassCall *call);

#endif
