// Checks what a candidate left in memory.
#include "tune/worker.h"

#include "support/array_match.h"

#include <inttypes.h>
#include <math.h>

void kiln_reply_fail(KilnReply *reply, KilnOutcome outcome, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reply->message, sizeof reply->message, format, arguments);
  va_end(arguments);
  reply->outcome = outcome;
  reply->seconds = NAN;
}

// Whether all that differs lies in the array's own elements, and not in its guards or gaps.
static bool stays_inside(const KilnJobArray *stored, const char *region, const char *expected) {
  char *mended = malloc(stored->size + 1);
  if (!mended)
    return false;
  KilnArray from = stored->array, to = stored->array;
  from.data = (char *)expected + stored->first_element;
  to.data = (char *)memcpy(mended, region, stored->size) + stored->first_element;
  kiln_array_copy(&from, &to);
  bool is_inside = memcmp(mended, expected, stored->size) == 0;
  free(mended);
  return is_inside;
}

static void judge_elements(const KilnArray *array, const char *actual, const char *expected,
                           double slack, KilnReply *reply) {
  int precision = kiln_element_info(array->element)->precision;
  size_t bytes = (size_t)kiln_element_bytes(array->element);
  double limit = kiln_sum_tolerance(array->element) + slack;
  KilnArray reference = *array;
  reference.data = (char *)expected;
  double scale = kiln_array_root_mean_square(&reference);
  for (int64_t i = 0, count = kiln_array_count(array); i < count && !reply->outcome; i++) {
    int64_t at = kiln_array_offset(array, i);
    if (memcmp(actual + at * (int64_t)bytes, expected + at * (int64_t)bytes, bytes) == 0)
      continue;
    double got = kiln_element_load(array->element, actual, at);
    double wanted = kiln_element_load(array->element, expected, at);
    if (precision && (got == wanted || (isnan(got) && isnan(wanted))))
      continue;
    double error = fabs(got - wanted) / (fabs(wanted) + scale);
    reply->error = isfinite(error) ? fmax(reply->error, error) : NAN;
    if (!precision || !(error <= limit))
      kiln_reply_fail(reply, isnan(got) ? KILN_OUTCOME_NAN : KILN_OUTCOME_WRONG,
                      "element %" PRId64 " is %.9g, not %.9g", i, got, wanted);
  }
}

void kiln_judge_region(const KilnJob *job, int index, const char *region, KilnReply *reply) {
  const KilnJobArray *stored = &job->header->arrays[index];
  const char *expected = kiln_job_at(job, stored->after);
  if (reply->outcome || !stored->size || memcmp(region, expected, stored->size) == 0)
    return;
  if (stored->after == stored->before)
    kiln_reply_fail(reply, KILN_OUTCOME_OUTSIDE, "it wrote to argument %d, an input", index + 1);
  else if (!stays_inside(stored, region, expected))
    kiln_reply_fail(reply, KILN_OUTCOME_OUTSIDE, "it wrote outside argument %d", index + 1);
  else
    judge_elements(&stored->array, region + stored->first_element, expected + stored->first_element,
                   job->header->slack, reply);
}
