// Wall-clock time, and the summary of repeated timings.
#ifndef KILN_SUPPORT_CLOCK_H
#define KILN_SUPPORT_CLOCK_H

#include <stddef.h>

// Seconds since an arbitrary start.
double kiln_now(void);

// Sorts `values`, of which there is at least one, and returns their median.
double kiln_median(double *values, size_t count);

#endif
