// The header of NumPy's .npy format, which `numpy.lib.format` documents.
#ifndef KILN_SUPPORT_NPY_H
#define KILN_SUPPORT_NPY_H

#include "kiln/array.h"

#include <stdio.h>

// How the elements of an array lie in a file.
typedef struct {
  KilnArray shape; // Only the element, the rank and the sizes.
  bool is_column_major, is_big_endian;
} KilnStoredArray;

bool kiln_npy_has_extension(const char *path);

// Reads a header of version 1, 2 or 3, and leaves `file` at the first element.
KilnStatus kiln_npy_read_header(FILE *file, KilnStoredArray *out_stored);

// Creates the header for the row-major elements of `array`, for the caller to free.
char *kiln_npy_create_header(const KilnArray *array, size_t *out_size);

#endif
