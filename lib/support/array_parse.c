#include "kiln/array_io.h"

#include "support/arguments.h"
#include "support/array_file.h"
#include "support/array_match.h"
#include "support/element_text.h"
#include "support/memory.h"
#include "support/npy.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#define SPACES " \t\r\n"
#define SEPARATORS SPACES ",[]"

static char *trim(char *text) {
  text += strspn(text, SPACES);
  for (char *end = text + strlen(text); end > text && strchr(SPACES, end[-1]);)
    *--end = '\0';
  return text;
}

static KilnStatus parse_shape(char *text, KilnArray *out_shape) {
  *out_shape = (KilnArray){};
  for (; !isalpha((unsigned char)*text); text++) {
    char *size = text;
    if (out_shape->rank == KILN_MAX_RANK)
      return kiln_error("the rank is above the limit of %d", KILN_MAX_RANK);
    errno = 0;
    out_shape->sizes[out_shape->rank++] = strtoll(size, &text, 10);
    if (errno == ERANGE)
      return kiln_error("size %d is too large", out_shape->rank);
    if (!isdigit((unsigned char)*size) || *text != 'x')
      return kiln_error("expected sizes and a type, as in 2x2xf32=1 2 3 4 or i32=7, or @FILE.npy");
  }
  return kiln_element_parse_type(text, &out_shape->element);
}

static int64_t count_values(const char *text) {
  int64_t count = 0;
  for (; *(text += strspn(text, SEPARATORS)); text += strcspn(text, SEPARATORS))
    count++;
  return count;
}

static KilnStatus fill(KilnArray *array, char *values) {
  int64_t given = count_values(values), count = kiln_array_count(array);
  if (given == 0 && (!*values || count == 0))
    return KILN_OK;
  if (given != 1 && given != count)
    return kiln_error("%" PRId64 " values are given for %" PRId64 " elements", given, count);
  // Every element of a splat is the one at `single`.
  int64_t single;
  KilnArray splat = {array->element, array->rank, .data = &single};
  memcpy(splat.sizes, array->sizes, sizeof splat.sizes);
  for (int64_t index = 0; index < given; index++) {
    const char *value = strtok_r(index ? nullptr : values, SEPARATORS, &values);
    KILN_TRY(kiln_status_add_context(
        kiln_element_parse(array->element, value, given == 1 ? splat.data : array->data, index),
        "value %" PRId64, index + 1));
  }
  if (given == 1)
    kiln_array_copy(&splat, array);
  return KILN_OK;
}

// On failure `array` may still need destroying.
static KilnStatus load(const char *path, const KilnArray *shape, KilnArray *array) {
  KILN_TRY(kiln_array_load(path, kiln_npy_has_extension(path) ? nullptr : shape, array));
  KILN_TRY(kiln_array_match_type(array, shape));
  array->element = shape->element;
  return KILN_OK;
}

static KilnStatus parse_with_shape(char *text, KilnArray *array) {
  char *values = strchrnul(text, '=');
  if (*values)
    *values++ = '\0';
  values = trim(values);
  KilnArray shape;
  KILN_TRY(parse_shape(trim(text), &shape));
  if (*values == '@')
    return load(values + 1, &shape, array);
  KILN_TRY(kiln_array_create(shape.element, shape.rank, shape.sizes, array));
  return fill(array, values);
}

KilnStatus kiln_array_parse(const char *spec, KilnArray *out_array) {
  KILN_REFUSE_NULL(spec);
  KILN_REFUSE_NULL(out_array);
  if (*spec == '@')
    return kiln_array_load(spec + 1, nullptr, out_array);
  char *text = kiln_format("%s", spec);
  KilnArray array = {};
  KilnStatus status = parse_with_shape(text, &array);
  free(text);
  if (status)
    kiln_array_destroy(&array);
  else
    *out_array = array;
  enum { QUOTED = 48 };
  return kiln_status_add_context(status, "'%.*s%s'", QUOTED, spec,
                                 strlen(spec) > QUOTED ? "..." : "");
}
