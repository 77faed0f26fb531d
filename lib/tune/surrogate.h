// Predicts the times of a space's candidates from the cost model and from those timed so far.
#ifndef KILN_TUNE_SURROGATE_H
#define KILN_TUNE_SURROGATE_H

#include "tune/task.h"

typedef struct KilnSurrogate KilnSurrogate;

// It learns from the first `capacity` candidates that it is told of.
KilnSurrogate *kiln_surrogate_create(const KilnSpace *space, size_t capacity);
void kiln_surrogate_destroy(KilnSurrogate *surrogate);

// Notes that a candidate's time is on its way, so that its neighbours look less unknown.
void kiln_surrogate_expect(KilnSurrogate *surrogate, size_t index);

// NaN is a failure.
void kiln_surrogate_observe(KilnSurrogate *surrogate, size_t index, double seconds);

// Lends a hopeful bound on the logarithm of each candidate's time, give or take a constant.
const double *kiln_surrogate_predict(KilnSurrogate *surrogate);

#endif
