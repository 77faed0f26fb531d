// Vectors as lists of scalars, for kiln-scalarize.
#ifndef KILN_PASSES_SCALARIZE_H
#define KILN_PASSES_SCALARIZE_H

#include "ir/arith.h"
#include "support/map.h"

// The elements of a vector, in row-major order; a scalar is its own one element.
typedef struct {
  int64_t count;
  MlirValue at[];
} KilnScalars;

// Lends the elements of a value, which live until the pass ends.
const KilnScalars *kiln_scalars_of(KilnMap *known, KilnBuilder *b, MlirValue value);

// Fills `result` for an op of the vector dialect. False if it is one that isn't supported.
bool kiln_scalarize_vector_op(KilnMap *known, KilnBuilder *b, MlirOperation op,
                              KilnScalars *result);

#endif
