#include "tune/search.h"

#include "support/random.h"
#include "tune/surrogate.h"

#include <math.h>

enum { SHORTEST_SEARCH = 32, LONGEST_SEARCH = 400 };

struct KilnSearch {
  const KilnSpace *space;
  bool *is_taken;
  size_t *order, position;
  KilnSurrogate *surrogate;
};

KilnStatus kiln_strategy_parse(const char *name, KilnStrategy *out_strategy) {
  static const char *const names[] = {"guided", "random", "exhaustive"};
  for (*out_strategy = 0; *out_strategy < KILN_COUNT(names); ++*out_strategy)
    if (!name || strcmp(name, names[*out_strategy]) == 0)
      return KILN_OK;
  return kiln_error("there is no strategy '%s'; the strategies are guided, random and exhaustive",
                    name);
}

KilnStatus kiln_check_strategy(const char *strategy) {
  KilnStrategy unused;
  return kiln_strategy_parse(strategy, &unused);
}

size_t kiln_strategy_length(KilnStrategy strategy, size_t space_size) {
  size_t tenth = space_size / 10;
  size_t length = tenth < SHORTEST_SEARCH  ? SHORTEST_SEARCH
                  : tenth > LONGEST_SEARCH ? LONGEST_SEARCH
                                           : tenth;
  return strategy == KILN_EXHAUSTIVE || length > space_size ? space_size : length;
}

// An exhaustive search is shuffled too, so that one cut short is a fair sample.
KilnSearch *kiln_search_create(const KilnSpace *space, KilnStrategy strategy, uint64_t seed) {
  KilnSearch *search = KILN_NEW(KilnSearch, 1);
  *search = (KilnSearch){space, KILN_NEW(bool, space->count), KILN_NEW(size_t, space->count)};
  size_t first = strategy == KILN_GUIDED;
  for (size_t i = first; i < space->count; i++) {
    size_t other = first + kiln_random(&seed) % (i + 1 - first);
    search->order[i] = search->order[other];
    search->order[other] = i;
    search->is_taken[i] = space->items[i].is_rival;
  }
  if (strategy == KILN_GUIDED)
    search->surrogate = kiln_surrogate_create(space, LONGEST_SEARCH);
  return search;
}

void kiln_search_destroy(KilnSearch *search) {
  if (!search)
    return;
  kiln_surrogate_destroy(search->surrogate);
  free(search->is_taken);
  free(search->order);
  free(search);
}

bool kiln_search_next(KilnSearch *search, size_t *out_index) {
  size_t count = search->space->count;
  while (search->position < count && search->is_taken[search->order[search->position]])
    search->position++;
  if (search->position == count)
    return false;
  *out_index = search->order[search->position];
  if (search->surrogate && *out_index) {
    const double *bounds = kiln_surrogate_predict(search->surrogate);
    for (size_t i = search->position; i < count; i++)
      if (!search->is_taken[search->order[i]] && bounds[search->order[i]] < bounds[*out_index])
        *out_index = search->order[i];
  }
  search->is_taken[*out_index] = true;
  if (search->surrogate)
    kiln_surrogate_expect(search->surrogate, *out_index);
  return true;
}

void kiln_search_tell(KilnSearch *search, size_t index, double seconds) {
  search->is_taken[index] = true;
  if (search->surrogate)
    kiln_surrogate_observe(search->surrogate, index, seconds);
}
