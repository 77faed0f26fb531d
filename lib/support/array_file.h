// Arrays in files. kiln_array_save, in kiln/array_io.h, is the other direction.
#ifndef KILN_SUPPORT_ARRAY_FILE_H
#define KILN_SUPPORT_ARRAY_FILE_H

#include "kiln/array.h"

// Creates a row-major array from a file of the raw elements of `raw_shape`, or from a .npy file if
// that is null. "-" is standard input.
KilnStatus kiln_array_load(const char *path, const KilnArray *raw_shape, KilnArray *out_array);

#endif
