// Whether one array can stand for another.
#ifndef KILN_SUPPORT_ARRAY_MATCH_H
#define KILN_SUPPORT_ARRAY_MATCH_H

#include "kiln/array.h"

// Fails unless the sizes and element types are the same. Signedness doesn't count, as MLIR's
// integers have none.
KilnStatus kiln_array_match_type(const KilnArray *actual, const KilnArray *expected);

// A sum that cancels keeps the error of its terms, so small elements are judged beside the others.
// The first is the array's scale, and the second the share of it that a float type may be off by.
double kiln_array_root_mean_square(const KilnArray *array);
double kiln_sum_tolerance(KilnElement element);

#endif
