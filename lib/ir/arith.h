// Builders for scalar arithmetic and small vectors.
#ifndef KILN_IR_ARITH_H
#define KILN_IR_ARITH_H

#include "ir/builder.h"

MlirValue kiln_constant(KilnBuilder *b, MlirAttribute value);
MlirValue kiln_integer(KilnBuilder *b, MlirType type, int64_t value);
MlirValue kiln_index(KilnBuilder *b, int64_t value);

// A constant of an integer or float type.
MlirValue kiln_number(KilnBuilder *b, MlirType type, double value);

// As kiln_begin_for, from 0 and with constant bounds.
MlirValue kiln_begin_counting(KilnBuilder *b, int64_t upper, int64_t step, MlirValue *carried,
                              size_t count);

// Integer arithmetic that folds constants and moves them outwards, so that neighbouring addresses
// come out as one base plus an immediate.
MlirValue kiln_add(KilnBuilder *b, MlirValue x, MlirValue y);
MlirValue kiln_mul(KilnBuilder *b, MlirValue x, MlirValue y);
MlirValue kiln_plus(KilnBuilder *b, MlirValue x, int64_t constant);
MlirValue kiln_times(KilnBuilder *b, MlirValue x, int64_t constant);

// x * scale + y
MlirValue kiln_scale_add(KilnBuilder *b, MlirValue x, int64_t scale, MlirValue y);

// These treat `x` as unsigned.
MlirValue kiln_div(KilnBuilder *b, MlirValue x, int64_t divisor);
MlirValue kiln_rem(KilnBuilder *b, MlirValue x, int64_t divisor);
MlirValue kiln_at_most(KilnBuilder *b, MlirValue x, int64_t limit);
MlirValue kiln_below(KilnBuilder *b, MlirValue x, int64_t limit);

// Gives `*rest` modulo `radix`, and leaves the quotient in `*rest`.
MlirValue kiln_take_digit(KilnBuilder *b, MlirValue *rest, int64_t radix);

// The largest power of two, up to `limit`, that is known to divide `x`.
int64_t kiln_known_alignment(MlirValue x, int64_t limit);

// Divides by a power of two no larger than the known alignment, term by term where it can.
MlirValue kiln_exact_div(KilnBuilder *b, MlirValue x, int64_t divisor);

// The predicate is named as in the IR, such as "ult" or "oeq".
MlirValue kiln_compare(KilnBuilder *b, const char *predicate, MlirValue x, MlirValue y);
const char *kiln_predicate_of(MlirOperation comparison);

// In these two, a null condition is true.
MlirValue kiln_and(KilnBuilder *b, MlirValue x, MlirValue y);
MlirValue kiln_select(KilnBuilder *b, MlirValue condition, MlirValue x, MlirValue y);

// Converts between integer and index types, or between float types.
MlirValue kiln_resize(KilnBuilder *b, MlirValue x, MlirType type, bool is_unsigned);

// Reinterprets a scalar or vector as another of its size.
MlirValue kiln_bitcast(KilnBuilder *b, MlirValue x, MlirType type);

// The arith op for a kind of reduction of the vector or the gpu dialect. A null kind is a sum.
const char *kiln_combining_op(MlirAttribute kind, MlirType type);

// One-dimensional vectors. Extracting from a vector just built gives back its element.
MlirValue kiln_vector(KilnBuilder *b, const MlirValue *elements, int64_t count);
MlirValue kiln_extract(KilnBuilder *b, MlirValue vector, int64_t position);

#endif
