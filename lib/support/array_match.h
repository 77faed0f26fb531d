// Whether one array can stand for another.
#ifndef KILN_SUPPORT_ARRAY_MATCH_H
#define KILN_SUPPORT_ARRAY_MATCH_H

#include "kiln/array.h"

// Fails unless the sizes and element types are the same. Signedness doesn't count, as MLIR's
// integers have none.
KilnStatus kiln_array_match_type(const KilnArray *actual, const KilnArray *expected);

#endif
