#include "support/clock.h"

#include <stdlib.h>
#include <time.h>

double kiln_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int compare_doubles(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

double kiln_median(double *values, size_t count) {
  qsort(values, count, sizeof *values, compare_doubles);
  return (values[count / 2] + values[(count - 1) / 2]) / 2;
}

KilnStatus kiln_time_calls(KilnStatus (*call)(void *user), void *user, double budget_seconds,
                           double *out_seconds) {
  enum { MIN_SAMPLES = 3, MAX_SAMPLES = 201 };
  double samples[MAX_SAMPLES], start = kiln_now();
  size_t taken = 0;
  for (long calls = 1;
       taken < MIN_SAMPLES || (taken < MAX_SAMPLES && kiln_now() - start < budget_seconds);) {
    double before = kiln_now();
    for (long i = 0; i < calls; i++)
      KILN_TRY(call(user));
    double seconds = kiln_now() - before;
    // Quick calls are timed in batches, which hide the cost of reading the clock.
    if (seconds < budget_seconds / MAX_SAMPLES / 2)
      calls *= 2;
    else
      samples[taken++] = seconds / (double)calls;
  }
  *out_seconds = kiln_median(samples, taken);
  return KILN_OK;
}
