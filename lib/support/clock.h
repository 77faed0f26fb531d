// Wall-clock time, and the summary of repeated timings.
#ifndef KILN_SUPPORT_CLOCK_H
#define KILN_SUPPORT_CLOCK_H

#include "kiln/status.h"

#include <stddef.h>

// Seconds since an arbitrary start.
double kiln_now(void);

// Sorts `values`, of which there is at least one, and returns their median.
double kiln_median(double *values, size_t count);

// The median seconds that `call` takes, from about `budget_seconds` of calling it.
KilnStatus kiln_time_calls(KilnStatus (*call)(void *user), void *user, double budget_seconds,
                           double *out_seconds);

#endif
