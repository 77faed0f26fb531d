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
