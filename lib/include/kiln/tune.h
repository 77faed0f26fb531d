// The autotuner. It runs candidates in worker processes. See docs/tuning.md.
#ifndef KILN_TUNE_H
#define KILN_TUNE_H

#include "kiln/matmul.h"
#include "kiln/tuning_database.h"

typedef enum {
  KILN_TUNE_PROBLEM,   // A search begins. Only the record's key is set.
  KILN_TUNE_CANDIDATE, // One was checked and timed, or failed.
  KILN_TUNE_FINALIST,  // One was timed again in turns with the others, or failed on fresh data.
  KILN_TUNE_WINNER,    // The fastest finalist that the knobs allow.
  KILN_TUNE_NOTE,      // Only the record's message is set.
  KILN_TUNE_WAITING,   // Nothing has happened for a moment.
} KilnTuneEventKind;

typedef struct {
  KilnTuneEventKind kind;
  KilnTuningRecord record;
  int64_t space_size;         // Candidates that there are.
  int64_t evaluated, planned; // Both count those that earlier runs stored.
  double best_seconds;        // So far; NaN before the first.
} KilnTuneEvent;

// Zero it for the defaults, and set `matmul` or `source`.
typedef struct {
  const KilnMatmul *matmul;
  const char *source; // MLIR text or bytecode, which diagnostics call `source_name`.
  size_t source_size;
  const char *source_name;
  const char *entry;
  const char *const *inputs; // As for kiln_array_parse, and ending with NULL: the entry's sizes.
  const char *const *shared_libraries;
  const char *schedule; // A path. Its transform.tune ops are tuned, and not the contractions.

  const char *device; // As for kiln_device_create.
  bool on_cpu;
  const char *cpu_features;
  int64_t threads; // As in KilnCpuOptions.

  const char *knobs;    // Pins or restricts them, as in "form=shared,tile_m=32/64".
  const char *strategy; // "guided", "random" or "exhaustive".
  const char *database; // As in KilnOptions.
  bool fresh;           // Evaluates stored candidates again.
  double budget_seconds, timeout_seconds; // For each problem, and for each step of a candidate.
  int64_t evaluations, workers, seed;

  // Is told of progress, and stops the tuner by giving false. The event lives until it returns.
  bool (*report)(void *user, const KilnTuneEvent *event);
  void *user;
} KilnTuneOptions;

// Succeeds if `strategy` is NULL or the name of one.
KilnStatus kiln_check_strategy(const char *strategy);

// Tunes each problem and stores its winner. It fails if a problem has no candidate that works, or
// if it was stopped; what was measured until then is stored.
KilnStatus kiln_tune(const KilnTuneOptions *options);

// The body of kiln-tune-worker: serves the tuner that started it, until that goes.
int kiln_tune_worker_main(void);

// How the strategies fare on the stored results of one problem. A config is good if it is within 3%
// of the best.
typedef struct {
  KilnTuningKey key;
  int64_t space_size, good_count;
  double best_seconds, default_seconds;
  double guided_seconds;     // The best that it finds in a tenth of the space.
  double guided_evaluations; // Until the first good config.
  double random_evaluations; // The same, as a mean over many seeds.
} KilnReplay;

// Searches each stored problem again, with no device, as if `workers` candidates ran at once.
KilnStatus kiln_tune_replay(KilnDatabase *database, int64_t workers,
                            void (*report)(void *user, const KilnReplay *replay), void *user);

#endif
