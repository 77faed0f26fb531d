// Arrays in host memory.
#ifndef KILN_ARRAY_H
#define KILN_ARRAY_H

#include "kiln/element.h"

enum { KILN_MAX_RANK = 16 };

// A strided array; a scalar has rank 0. Strides count elements.
typedef struct {
  KilnElement element;
  int rank;
  int64_t sizes[KILN_MAX_RANK];
  int64_t strides[KILN_MAX_RANK];
  void *data;       // The element at index zero.
  void *allocation; // What kiln_array_destroy frees; NULL for a view of the caller's memory.
} KilnArray;

// Creates a row-major array of zeros, aligned to 64 bytes.
KilnStatus kiln_array_create(KilnElement element, int rank, const int64_t *sizes,
                             KilnArray *out_array);

// Creates a row-major copy.
KilnStatus kiln_array_clone(const KilnArray *array, KilnArray *out_array);

// Frees the array's memory and zeroes the struct. A zeroed struct may be destroyed again.
void kiln_array_destroy(KilnArray *array);

int64_t kiln_array_count(const KilnArray *array);

bool kiln_array_is_row_major(const KilnArray *array);

// The offset from `data`, in elements, of the element at row-major `position`.
int64_t kiln_array_offset(const KilnArray *array, int64_t position);

// Copies between arrays of one shape and element size.
void kiln_array_copy(const KilnArray *source, const KilnArray *target);

// The lowest offset from `data` that the array touches, and one past the highest, in elements.
// An empty array gives two zeros.
void kiln_array_extent(const KilnArray *array, int64_t *out_begin, int64_t *out_end);

// Creates the shape as `--input` spells it, such as "2x3xf32", for the caller to free.
char *kiln_array_describe(const KilnArray *array);

#endif
