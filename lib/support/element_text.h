// Single elements as text.
#ifndef KILN_SUPPORT_ELEMENT_TEXT_H
#define KILN_SUPPORT_ELEMENT_TEXT_H

#include "kiln/element.h"

#include <stdio.h>

// Reads a type's name: Kiln's own, MLIR's "si8" and "ui8" forms, or "index", which is i64.
KilnStatus kiln_element_parse_type(const char *name, KilnElement *out_element);

// Reads `text` into element `index` of `data`. A value outside the type's range is an error.
KilnStatus kiln_element_parse(KilnElement element, const char *text, void *data, int64_t index);

// Prints element `index` of `data` with the fewest digits that read back as the same value.
void kiln_element_print(KilnElement element, const void *data, int64_t index, FILE *out);

#endif
