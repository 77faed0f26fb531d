// A Gaussian process over the logarithm of a candidate's time divided by the cost model's. Its
// Cholesky factor grows by a row for each candidate tried.
#include "tune/surrogate.h"

#include <math.h>

// Variances: of the whole space's level, of effects of single knobs, of mixes of knobs, of a
// timing.
static const double LEVEL = 1, SINGLE = 0.01, MIXED = 0.04, NOISE = 0.001;
// How fast likeness falls with each doubling of a knob, or change of a word.
static const double SINGLE_FALL = 0.7, MIXED_FALL = 0.2;
static const double HOPE = 1;  // In standard deviations.
static const double WORST = 1; // A failure counts as e to this power times the best, and no worse.

enum { MAX_FEATURES = 48 };
typedef struct {
  float values[MAX_FEATURES];
} Features;

typedef struct {
  size_t index;
  bool is_observed;
  double log_seconds, pivot;
  float *reach; // Its column of the factor, over all candidates.
} Row;

struct KilnSurrogate {
  const KilnSpace *space;
  size_t capacity, feature_count;
  KILN_LIST(Row) rows;
  size_t rows_factored;
  Features *features;
  double *prior, *variance, *bounds;
};

typedef struct {
  KILN_LIST(char *) names, words;
  Features *features;
} Reader;

#define INDEX_IN(list, text) index_in(&(list).items, &(list).count, &(list).capacity, text)

static size_t index_in(char ***items, size_t *count, size_t *capacity, const char *text) {
  for (size_t i = 0; i < *count; i++)
    if (strcmp((*items)[i], text) == 0)
      return i;
  *items = kiln_grow(*items, *count, capacity, sizeof **items);
  (*items)[*count] = kiln_format("%s", text);
  return (*count)++;
}

// Numbers lie by their logarithms, and words far from each other and from all numbers.
static KilnStatus read_feature(void *user, const char *name, char *value) {
  Reader *reader = user;
  size_t feature = INDEX_IN(reader->names, name);
  char *end;
  double number = strtod(value, &end);
  if (feature < MAX_FEATURES)
    reader->features->values[feature] = *end || !(number >= 0)
                                            ? -100 * (float)(1 + INDEX_IN(reader->words, value))
                                            : (float)log2(fmax(number, 0.5));
  return KILN_OK;
}

KilnSurrogate *kiln_surrogate_create(const KilnSpace *space, size_t capacity) {
  KilnSurrogate *s = KILN_NEW(KilnSurrogate, 1);
  size_t count = space->count;
  *s = (KilnSurrogate){space,
                       capacity,
                       .features = KILN_NEW(Features, count),
                       KILN_NEW(double, count),
                       KILN_NEW(double, count),
                       KILN_NEW(double, count)};
  Reader reader = {};
  double fallback = space->items->estimate > 0 ? space->items->estimate : 1;
  for (size_t i = 0; i < count; i++) {
    reader.features = &s->features[i];
    for (int feature = 0; feature < MAX_FEATURES; feature++)
      reader.features->values[feature] = -50; // A knob that its form lacks.
    kiln_status_destroy(kiln_each_setting(space->items[i].config, read_feature, &reader));
    s->prior[i] = log(space->items[i].estimate > 0 ? space->items[i].estimate : fallback);
  }
  s->feature_count = reader.names.count < MAX_FEATURES ? reader.names.count : MAX_FEATURES;
  for (size_t i = 0; i < count; i++)
    s->variance[i] = LEVEL + SINGLE * (double)s->feature_count + MIXED;
  KILN_EACH (name, reader.names)
    free(*name);
  KILN_EACH (word, reader.words)
    free(*word);
  free(reader.names.items);
  free(reader.words.items);
  return s;
}

void kiln_surrogate_destroy(KilnSurrogate *s) {
  if (!s)
    return;
  KILN_EACH (row, s->rows)
    free(row->reach);
  free(s->rows.items);
  free(s->features);
  free(s->prior);
  free(s->variance);
  free(s->bounds);
  free(s);
}

static Row *row_of(KilnSurrogate *s, size_t index) {
  KILN_EACH (row, s->rows)
    if (row->index == index)
      return row;
  if (s->rows.count == s->capacity)
    return nullptr;
  KILN_APPEND(s->rows, (Row){index});
  return &s->rows.items[s->rows.count - 1];
}

void kiln_surrogate_expect(KilnSurrogate *s, size_t index) {
  row_of(s, index);
}

void kiln_surrogate_observe(KilnSurrogate *s, size_t index, double seconds) {
  Row *row = row_of(s, index);
  if (row) {
    row->is_observed = true;
    row->log_seconds = seconds > 0 ? log(seconds) : INFINITY;
  }
}

static double covariance(const KilnSurrogate *s, size_t a, size_t b) {
  float singles = 0, distance = 0;
  for (size_t i = 0; i < s->feature_count; i++) {
    float gap = fabsf(s->features[a].values[i] - s->features[b].values[i]);
    gap = gap > 20 ? 2 : gap;
    singles += gap > 0 ? expf((float)-SINGLE_FALL * gap) : 1;
    distance += gap;
  }
  return LEVEL + SINGLE * singles + MIXED * exp(-MIXED_FALL * distance);
}

static void factor_row(KilnSurrogate *s, Row *row) {
  size_t count = s->space->count;
  double *column = s->bounds;
  row->pivot = sqrt(fmax(s->variance[row->index], 0) + NOISE);
  for (size_t i = 0; i < count; i++)
    column[i] = covariance(s, row->index, i);
  for (const Row *earlier = s->rows.items; earlier < row; earlier++)
    for (size_t i = 0; i < count; i++)
      column[i] -= (double)earlier->reach[row->index] * earlier->reach[i];
  row->reach = KILN_NEW(float, count);
  for (size_t i = 0; i < count; i++) {
    row->reach[i] = (float)(column[i] / row->pivot);
    s->variance[i] -= (double)row->reach[i] * row->reach[i];
  }
}

const double *kiln_surrogate_predict(KilnSurrogate *s) {
  size_t count = s->space->count;
  while (s->rows_factored < s->rows.count)
    factor_row(s, &s->rows.items[s->rows_factored++]);
  double best = INFINITY, level = 0;
  KILN_EACH (row, s->rows) {
    if (row->is_observed && row->log_seconds < best) {
      best = row->log_seconds;
      level = best - s->prior[row->index];
    }
  }
  double *mean = s->bounds;
  for (size_t i = 0; i < count; i++)
    mean[i] = s->prior[i] + level;
  // A time that is still on its way is taken to be as predicted.
  KILN_EACH (row, s->rows) {
    if (!row->is_observed || isinf(best))
      continue;
    double weight = (fmin(row->log_seconds, best + WORST) - mean[row->index]) / row->pivot;
    for (size_t i = 0; i < count; i++)
      mean[i] += weight * row->reach[i];
  }
  for (size_t i = 0; i < count; i++)
    s->bounds[i] = mean[i] - HOPE * sqrt(fmax(s->variance[i], 0));
  return s->bounds;
}
