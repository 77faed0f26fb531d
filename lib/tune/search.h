// The order in which a strategy tries a space's candidates.
#ifndef KILN_TUNE_SEARCH_H
#define KILN_TUNE_SEARCH_H

#include "tune/task.h"

typedef enum { KILN_GUIDED, KILN_RANDOM, KILN_EXHAUSTIVE } KilnStrategy;

KilnStatus kiln_strategy_parse(const char *name, KilnStrategy *out_strategy);

// How many candidates a strategy tries if nothing else limits it.
size_t kiln_strategy_length(KilnStrategy strategy, size_t space_size);

typedef struct KilnSearch KilnSearch;

// The space must outlive the search, and not grow meanwhile.
KilnSearch *kiln_search_create(const KilnSpace *space, KilnStrategy strategy, uint64_t seed);
void kiln_search_destroy(KilnSearch *search);

// Picks a candidate that is neither picked nor told yet: never a rival, except that a guided
// search begins with the default. False if there is none.
bool kiln_search_next(KilnSearch *search, size_t *out_index);

// Results may come in any order, and for candidates that weren't picked. NaN is a failure.
void kiln_search_tell(KilnSearch *search, size_t index, double seconds);

#endif
