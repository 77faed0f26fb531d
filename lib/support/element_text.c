#include "support/element_text.h"

#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_named(const KilnElementInfo *info, const char *name) {
  if (strcmp(name, info->name) == 0)
    return true;
  return !info->precision && name[0] == (info->is_unsigned ? 'u' : 's') && name[1] == 'i' &&
         strcmp(name + 2, info->name + 1) == 0;
}

KilnStatus kiln_element_parse_type(const char *name, KilnElement *out_element) {
  char known[KILN_ELEMENT_COUNT * 8], *end = known;
  for (KilnElement element = 0; element < KILN_ELEMENT_COUNT; element++) {
    const KilnElementInfo *info = kiln_element_info(element);
    if (is_named(info, strcmp(name, "index") == 0 ? "i64" : name)) {
      *out_element = element;
      return KILN_OK;
    }
    end = stpcpy(stpcpy(end, info->name), ", ");
  }
  return kiln_error("unknown element type '%.40s'; the types are %sindex", name, known);
}

// The value of `text` in `element`. Going through double would round an f32 twice.
static double read_float(KilnElement element, const char *text, char **out_end) {
  union {
    _Float16 f16;
    uint16_t bf16;
    float f32;
    double f64;
  } rounded;
  kiln_element_store(element, &rounded, 0,
                     element == KILN_F32 ? strtof(text, out_end) : strtod(text, out_end));
  return kiln_element_load(element, &rounded, 0);
}

static KilnStatus parse_float(KilnElement element, const char *text, void *data, int64_t index) {
  char *end;
  double value = read_float(element, text, &end);
  if (end == text || *end)
    return kiln_error("'%.40s' is not a number", text);
  if (isinf(value) && !strpbrk(text, "iI"))
    return kiln_error("%.40s is too large for %s", text, kiln_element_info(element)->name);
  kiln_element_store(element, data, index, value);
  return KILN_OK;
}

static KilnStatus parse_integer(KilnElement element, const char *text, void *data, int64_t index) {
  if (element == KILN_I1)
    text = strcasecmp(text, "true") == 0 ? "1" : strcasecmp(text, "false") == 0 ? "0" : text;
  bool is_negative = *text == '-';
  const char *digits = text + (is_negative || *text == '+');
  char *end;
  errno = 0;
  uint64_t magnitude = strtoull(digits, &end, strncasecmp(digits, "0x", 2) == 0 ? 16 : 10);
  bool overflows = errno == ERANGE;
  if (*digits < '0' || *digits > '9' || *end)
    return kiln_error("'%.40s' is not an integer", text);

  const KilnElementInfo *info = kiln_element_info(element);
  int value_bits = element == KILN_I1 ? 1 : 8 * info->bytes - !info->is_unsigned;
  uint64_t highest = UINT64_MAX >> (64 - value_bits);
  uint64_t lowest_magnitude = info->is_unsigned ? 0 : highest + 1;
  if (overflows || magnitude > (is_negative ? lowest_magnitude : highest))
    return kiln_error("%.40s does not fit in %s, which holds %" PRId64 " to %" PRIu64, text,
                      info->name, (int64_t)-lowest_magnitude, highest);
  kiln_element_store_integer(element, data, index, (int64_t)(is_negative ? -magnitude : magnitude));
  return KILN_OK;
}

KilnStatus kiln_element_parse(KilnElement element, const char *text, void *data, int64_t index) {
  return (kiln_element_is_float(element) ? parse_float : parse_integer)(element, text, data, index);
}

typedef char Digits[32];

static bool reads_back(KilnElement element, double value, int count, int rounding, Digits digits) {
  int previous = fegetround();
  fesetround(rounding);
  snprintf(digits, sizeof(Digits), "%.*g", count, value);
  fesetround(previous);
  return read_float(element, digits, nullptr) == value;
}

static void print_float(KilnElement element, double value, FILE *out) {
  if (isnan(value)) {
    fputs("nan", out);
    return;
  }
  // A bf16 1024 reads back from 1.02e+03 too, but that is no shorter and misleads.
  if (value == trunc(value) && fabs(value) < 1e9) {
    fprintf(out, "%.0f", value);
    return;
  }
  // The gap beyond a power of two is twice the gap before it, so there a decimal that is further
  // out may read back when the nearest does not.
  int exponent, outward = value < 0 ? FE_DOWNWARD : FE_UPWARD;
  bool is_power_of_two = fabs(frexp(value, &exponent)) == 0.5;
  Digits digits;
  for (int count = 1; count <= DBL_DECIMAL_DIG; count++)
    if (reads_back(element, value, count, FE_TONEAREST, digits) ||
        (is_power_of_two && reads_back(element, value, count, outward, digits)))
      break;
  fputs(digits, out);
}

void kiln_element_print(KilnElement element, const void *data, int64_t index, FILE *out) {
  if (kiln_element_is_float(element))
    print_float(element, kiln_element_load(element, data, index), out);
  else
    fprintf(out, kiln_element_info(element)->is_unsigned ? "%" PRIu64 : "%" PRId64,
            kiln_element_load_integer(element, data, index));
}
