// The tuning of one task, as this folder's files see it.
#ifndef KILN_TUNE_CONTEST_H
#define KILN_TUNE_CONTEST_H

#include "tune/pool.h"
#include "tune/search.h"

typedef struct {
  const KilnTuneOptions *options;
  KilnStrategy strategy;
  KilnTasks tasks;
  KilnDatabase *database;
  bool stores;
  KilnPool *pool;
  uint64_t seed; // Of the workers' data.
} KilnTuner;

typedef struct {
  KilnTuner *tuner;
  KilnTask *task;
  KilnTuningKey key;
  KilnSearch *search;
  double *seconds; // For each candidate: 0 if it is untried, NaN if it failed.
  size_t stored_winner;
  KilnTuneEvent state;
  double timeout, trial_seconds; // The second is how long the default took to evaluate.
} KilnContest;

// Fails if the user stops the tuner.
KilnStatus kiln_contest_report(KilnContest *c, KilnTuneEventKind kind, KilnTuningRecord record);

// A database that fails is noted, and then no longer written.
void kiln_tuner_check_database(KilnTuner *tuner, KilnStatus status);
void kiln_tuner_store(KilnTuner *tuner, bool as_winner, const KilnTuningRecord *record);

// Gives the workers new arguments and expected results.
KilnStatus kiln_contest_draw_data(KilnContest *c);

// Starts a candidate, for which the pool must have room.
KilnStatus kiln_contest_start(KilnContest *c, size_t index, bool is_final);
KilnStatus kiln_contest_wait_a_moment(KilnContest *c, KilnProgress *out_progress);
KilnStatus kiln_contest_wait(KilnContest *c, KilnProgress *out_progress);

KilnTuningRecord kiln_contest_record(const KilnContest *c, size_t index, const KilnReply *reply);

// Whether any candidate that the knobs allow has worked.
bool kiln_contest_has_hope(const KilnContest *c);

// Times the best again on fresh data, in turns with the default, and stores the winner.
KilnStatus kiln_contest_crown(KilnContest *c);

// About how long that will take, apart from drawing the data.
double kiln_contest_final_seconds(const KilnContest *c);

#endif
