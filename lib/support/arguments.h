// Checks on what the caller of a public function passed.
#ifndef KILN_SUPPORT_ARGUMENTS_H
#define KILN_SUPPORT_ARGUMENTS_H

#include "kiln/matmul.h"

// Returns an error that names the function and the pointer, if that is null.
#define KILN_REFUSE_NULL(pointer)                                                                  \
  do {                                                                                             \
    if (!(pointer))                                                                                \
      return kiln_error("%s: %s is null", __func__, #pointer);                                     \
  } while (0)

// Succeeds if the array has a known type, a rank and sizes in range, and data unless it is empty.
KilnStatus kiln_array_check(const KilnArray *array);

// Succeeds if the matmul has a known type and no negative size.
KilnStatus kiln_matmul_check(const KilnMatmul *matmul);

#endif
