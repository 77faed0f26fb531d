#include "kiln/array_io.h"

#include "support/element_text.h"

#include <stdlib.h>
#include <string.h>

// Prints dimension `dim` from `offset` on. Returns false once it has run out of `*budget`.
static bool print_dimension(const KilnArray *array, int dim, int64_t offset, int64_t *budget,
                            FILE *out) {
  bool is_last = dim + 1 >= array->rank, has_room = true;
  int64_t size = array->rank ? array->sizes[dim] : 1;
  for (int64_t index = 0; index < size && has_room; index++) {
    int64_t at = offset + index * array->strides[dim];
    if (*budget == 0) {
      fputs(is_last ? "..." : "[...]", out);
      return false;
    }
    if (is_last) {
      fputs(index ? " " : "", out);
      kiln_element_print(array->element, array->data, at, out);
      --*budget;
    } else {
      fputc('[', out);
      has_room = print_dimension(array, dim + 1, at, budget, out);
      fputs(has_room || index + 1 == size ? "]" : "][...]", out);
    }
  }
  return has_room;
}

void kiln_array_print(const KilnArray *array, int64_t max_elements, FILE *out) {
  char *shape = kiln_array_describe(array);
  // Kiln's u8 is ui8 to MLIR and IREE.
  int split = (int)strcspn(shape, "u");
  fprintf(out, "%.*s%s%s=", split, shape, shape[split] ? "ui" : "",
          shape + split + (shape[split] != '\0'));
  free(shape);
  if (kiln_array_count(array) > 0)
    print_dimension(array, 0, 0, &max_elements, out);
  fputc('\n', out);
}
