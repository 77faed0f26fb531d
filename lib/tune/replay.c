// Runs the strategies on stored results, to compare them without a device.
#include "tune/search.h"

#include "support/arguments.h"

#include <math.h>

enum { RANDOM_SEEDS = 200 };
static const double GOOD = 1.03;

// The tuner stores the default first.
typedef struct {
  KilnTuningKey key;
  KilnSpace space;
  KILN_LIST(double) seconds;
} Recording;

typedef KILN_LIST(Recording) Recordings;

static bool is_same_key(KilnTuningKey a, KilnTuningKey b) {
  return !strcmp(a.problem, b.problem) && !strcmp(a.device, b.device) &&
         !strcmp(a.driver, b.driver) && !strcmp(a.generator, b.generator);
}

static Recording *recording_of(Recordings *all, KilnTuningKey key) {
  KILN_EACH (recording, *all)
    if (is_same_key(recording->key, key))
      return recording;
  KILN_APPEND(*all, (Recording){{kiln_format("%s", key.problem), kiln_format("%s", key.device),
                                 kiln_format("%s", key.driver), kiln_format("%s", key.generator)}});
  return &all->items[all->count - 1];
}

static KilnStatus add_result(void *all, const KilnTuningRecord *record) {
  Recording *recording = recording_of(all, record->key);
  KILN_APPEND(recording->space,
              (KilnCandidate){kiln_format("%s", record->config), record->estimated_seconds});
  KILN_APPEND(recording->seconds, strcmp(record->outcome, "ok") == 0 ? record->seconds : NAN);
  return KILN_OK;
}

// Gives the evaluations until a good config, and the best time in the first `length`. A result
// becomes known only when `workers` candidates have been picked since.
static size_t play(const Recording *recording, KilnStrategy strategy, uint64_t seed, size_t workers,
                   double good_seconds, size_t length, double *out_seconds) {
  const double *seconds = recording->seconds.items;
  KilnSearch *search = kiln_search_create(&recording->space, strategy, seed);
  size_t *picked = KILN_NEW(size_t, recording->space.count + 1), count = 0, needed = 0;
  *out_seconds = NAN;
  while ((!needed || count < length) && kiln_search_next(search, &picked[count])) {
    if (count < length)
      *out_seconds = fmin(*out_seconds, seconds[picked[count]]);
    count++;
    if (!needed && seconds[picked[count - 1]] <= good_seconds)
      needed = count;
    size_t known = count > workers ? picked[count - workers] : 0;
    if (strategy == KILN_GUIDED)
      kiln_search_tell(search, known, seconds[known]);
  }
  free(picked);
  kiln_search_destroy(search);
  return needed;
}

static KilnReplay replay(const Recording *recording, size_t workers) {
  size_t size = recording->space.count;
  KilnReplay r = {recording->key, (int64_t)size, .best_seconds = NAN, recording->seconds.items[0]};
  KILN_EACH (seconds, recording->seconds)
    r.best_seconds = fmin(r.best_seconds, *seconds);
  double good = GOOD * r.best_seconds, unused;
  KILN_EACH (seconds, recording->seconds)
    r.good_count += *seconds <= good;
  r.guided_evaluations = (double)play(recording, KILN_GUIDED, 0, workers, good,
                                      size < 10 ? 1 : size / 10, &r.guided_seconds);
  for (uint64_t seed = 0; seed < RANDOM_SEEDS; seed++)
    r.random_evaluations +=
        (double)play(recording, KILN_RANDOM, seed, workers, good, 0, &unused) / RANDOM_SEEDS;
  return r;
}

KilnStatus kiln_tune_replay(KilnDatabase *database, int64_t workers,
                            void (*report)(void *user, const KilnReplay *replay), void *user) {
  KILN_REFUSE_NULL(database);
  KILN_REFUSE_NULL(report);
  Recordings all = {};
  KilnStatus status = kiln_database_visit(database, false, (KilnTuningKey){}, add_result, &all);
  KILN_EACH (recording, all) {
    if (!status) {
      KilnReplay result = replay(recording, workers > 0 ? (size_t)workers : 1);
      report(user, &result);
    }
    const KilnTuningKey *key = &recording->key;
    const char *texts[] = {key->problem, key->device, key->driver, key->generator};
    for (size_t i = 0; i < KILN_COUNT(texts); i++)
      free((char *)texts[i]);
    kiln_space_clear(&recording->space);
    free(recording->seconds.items);
  }
  free(all.items);
  return status;
}
