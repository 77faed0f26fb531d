#ifndef KILN_BENCH_PEAK_H
#define KILN_BENCH_PEAK_H

#include "kiln/element.h"

// Times the AVX-512 multiply-add for `type` on registers alone, and returns the seconds that one
// multiplication and addition take. Returns 0 if this CPU has no such instruction.
double peak_seconds_per_product(KilnMatmulType type);

#endif
