#include "support/array_match.h"
#include "support/arguments.h"

#include "kiln/array_io.h"
#include "support/element_text.h"
#include "support/memory.h"

#include <inttypes.h>
#include <math.h>

enum { MISMATCHES_SHOWN = 5 };

// Two roundings for the 16-bit types; room for a sum taken in another order for the wider ones.
static const KilnTolerance default_tolerances[KILN_ELEMENT_COUNT] = {
    [KILN_F16] = {1e-3, 2e-3},
    [KILN_BF16] = {8e-3, 1.6e-2},
    [KILN_F32] = {1e-5, 1e-4},
    [KILN_F64] = {1e-12, 1e-10},
};

static bool is_wide_integer(KilnElement element) {
  return element != KILN_I1 && !kiln_element_is_float(element);
}

KilnStatus kiln_array_match_type(const KilnArray *actual, const KilnArray *expected) {
  bool same_element =
      actual->element == expected->element ||
      (is_wide_integer(actual->element) && is_wide_integer(expected->element) &&
       kiln_element_bytes(actual->element) == kiln_element_bytes(expected->element));
  if (same_element && actual->rank == expected->rank &&
      memcmp(actual->sizes, expected->sizes, (size_t)actual->rank * sizeof *actual->sizes) == 0)
    return KILN_OK;
  char *got = kiln_array_describe(actual), *wanted = kiln_array_describe(expected);
  KilnStatus status = kiln_error("got %s, expected %s", got, wanted);
  free(got);
  free(wanted);
  return status;
}

typedef struct {
  const KilnArray *actual, *expected;
  KilnTolerance tolerance;
  int64_t count, first[MISMATCHES_SHOWN], worst; // Row-major positions.
  double worst_error;
} Mismatches;

// How far apart two elements are, or zero if they match. Both are read as the expected type.
static double error_at(const Mismatches *mismatches, int64_t actual_at, int64_t expected_at) {
  KilnElement element = mismatches->expected->element;
  const void *actual = mismatches->actual->data, *expected = mismatches->expected->data;
  if (!kiln_element_is_float(element)) {
    int64_t got = kiln_element_load_integer(element, actual, actual_at);
    int64_t wanted = kiln_element_load_integer(element, expected, expected_at);
    bool is_above = element == KILN_U64 ? (uint64_t)got > (uint64_t)wanted : got > wanted;
    uint64_t difference = (uint64_t)got - (uint64_t)wanted;
    return (double)(is_above ? difference : -difference);
  }
  double got = kiln_element_load(element, actual, actual_at);
  double wanted = kiln_element_load(element, expected, expected_at);
  if (!isfinite(got) || !isfinite(wanted))
    return got == wanted || (isnan(got) && isnan(wanted)) ? 0 : INFINITY;
  double error = fabs(got - wanted);
  KilnTolerance tolerance = mismatches->tolerance;
  return error <= tolerance.absolute + tolerance.relative * fabs(wanted) ? 0 : error;
}

static void print_mismatch(const Mismatches *mismatches, int64_t position, FILE *out) {
  const KilnArray *actual = mismatches->actual, *expected = mismatches->expected;
  fputc('[', out);
  int64_t inner = kiln_array_count(actual);
  for (int dim = 0; dim < actual->rank; dim++) {
    inner /= actual->sizes[dim];
    fprintf(out, "%s%" PRId64, dim ? ", " : "", position / inner % actual->sizes[dim]);
  }
  fputs("]: got ", out);
  kiln_element_print(expected->element, actual->data, kiln_array_offset(actual, position), out);
  fputs(", expected ", out);
  kiln_element_print(expected->element, expected->data, kiln_array_offset(expected, position), out);
}

static KilnStatus report(const Mismatches *mismatches) {
  char text[4096] = "";
  FILE *out = fmemopen(text, sizeof text - 1, "w");
  if (!out)
    return kiln_error("%" PRId64 " elements differ", mismatches->count);
  fprintf(out, "%" PRId64 " of %" PRId64 " elements differ", mismatches->count,
          kiln_array_count(mismatches->actual));
  if (kiln_element_is_float(mismatches->expected->element))
    fprintf(out, " by more than %g + %g * |expected|", mismatches->tolerance.absolute,
            mismatches->tolerance.relative);
  for (int i = 0; i < MISMATCHES_SHOWN && i < mismatches->count; i++) {
    fputs("\n  ", out);
    print_mismatch(mismatches, mismatches->first[i], out);
  }
  fprintf(out, "\n  the largest error is %g, at ", mismatches->worst_error);
  print_mismatch(mismatches, mismatches->worst, out);
  fclose(out);
  return kiln_error("%s", text);
}

KilnStatus kiln_array_compare(const KilnArray *actual, const KilnArray *expected,
                              KilnTolerance tolerance) {
  KILN_TRY(kiln_array_check(actual));
  KILN_TRY(kiln_array_check(expected));
  KILN_TRY(kiln_array_match_type(actual, expected));
  if (tolerance.absolute < 0)
    tolerance.absolute = default_tolerances[expected->element].absolute;
  if (tolerance.relative < 0)
    tolerance.relative = default_tolerances[expected->element].relative;
  Mismatches mismatches = {actual, expected, tolerance};
  bool is_dense = kiln_array_is_row_major(actual) && kiln_array_is_row_major(expected);
  for (int64_t position = 0, count = kiln_array_count(actual); position < count; position++) {
    double error = is_dense ? error_at(&mismatches, position, position)
                            : error_at(&mismatches, kiln_array_offset(actual, position),
                                       kiln_array_offset(expected, position));
    if (error == 0)
      continue;
    if (mismatches.count < MISMATCHES_SHOWN)
      mismatches.first[mismatches.count] = position;
    mismatches.count++;
    if (error > mismatches.worst_error) {
      mismatches.worst_error = error;
      mismatches.worst = position;
    }
  }
  return mismatches.count ? report(&mismatches) : KILN_OK;
}

double kiln_array_root_mean_square(const KilnArray *array) {
  int64_t count = kiln_array_count(array);
  double squares = 0;
  for (int64_t i = 0; i < count; i++) {
    double x = kiln_element_load(array->element, array->data, kiln_array_offset(array, i));
    squares += isfinite(x * x) ? x * x / (double)count : 0;
  }
  return sqrt(squares);
}

double kiln_sum_tolerance(KilnElement element) {
  int precision = kiln_element_info(element)->precision;
  return ldexp(1, (precision > 11 ? 11 : 2) - precision);
}
