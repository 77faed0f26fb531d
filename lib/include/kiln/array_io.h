// Arrays as text and in files, spelled as iree-run-module spells them. See docs/arrays.md.
#ifndef KILN_ARRAY_IO_H
#define KILN_ARRAY_IO_H

#include "kiln/array.h"

#include <stdio.h>

// Creates a row-major array from "2x2xf32=1 2 3 4", the splat "2x2xf32=1", the zeros "2x2xf32",
// the scalar "f32=1.5", a NumPy file "@a.npy", or a file of raw elements "2x2xf32=@a.bin".
KilnStatus kiln_array_parse(const char *spec, KilnArray *out_array);

// Writes a NumPy file if `path` ends in ".npy", and otherwise the raw elements in row-major order.
KilnStatus kiln_array_save(const KilnArray *array, const char *path);

// Prints one line, such as "2x2xf32=[1 2][3 4]", that kiln_array_parse reads back exactly. After
// `max_elements` the rest is shown as "..."; a negative limit prints them all.
void kiln_array_print(const KilnArray *array, int64_t max_elements, FILE *out);

// Floats match if |actual - expected| <= absolute + relative * |expected|. A negative field stands
// for the element type's default.
typedef struct {
  double absolute, relative;
} KilnTolerance;

// Fails if the shapes, the types or any elements differ, with a message of several lines that shows
// the first mismatches and the largest error. Integers must have the same bits, whatever their
// signedness. An infinity or a NaN matches only its like.
KilnStatus kiln_array_compare(const KilnArray *actual, const KilnArray *expected,
                              KilnTolerance tolerance);

#endif
