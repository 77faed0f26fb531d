// What the tuner and a worker process say to each other, a packet at a time.
#ifndef KILN_TUNE_WORKER_H
#define KILN_TUNE_WORKER_H

#include "tune/job.h"

// What a worker inherits.
enum { KILN_WORKER_SOCKET = 3, KILN_WORKER_JOB = 4 };

typedef enum {
  KILN_OUTCOME_OK,
  KILN_OUTCOME_COMPILE,
  KILN_OUTCOME_HANG,
  // A worker's earlier candidates might have caused the rest.
  KILN_OUTCOME_CRASH,
  KILN_OUTCOME_LOST_DEVICE,
  KILN_OUTCOME_RUN,
  KILN_OUTCOME_NAN,
  KILN_OUTCOME_WRONG,
  KILN_OUTCOME_OUTSIDE,
  KILN_OUTCOME_NO_TIME,
  KILN_OUTCOME_SETUP, // No candidate's fault.
} KilnOutcome;

typedef struct {
  enum { KILN_DRAW_DATA, KILN_EVALUATE, KILN_TAKE_DEVICE } kind;
  uint64_t seed;       // Names the job's data, and changes with it.
  double best_seconds; // A candidate that is far slower is timed only briefly. NaN: never.
  double time_budget;
  double pace; // As in KilnSession, from the workers that know it.
  char config[2048];
} KilnRequest;

typedef struct {
  enum { KILN_WANTS_DEVICE, KILN_LEAVES_DEVICE, KILN_DONE } kind;
  KilnOutcome outcome;
  double seconds, error, compile_seconds;
  double pace;
  char message[2048];
} KilnReply;

// Sets the reply's outcome and message.
void kiln_reply_fail(KilnReply *reply, KilnOutcome outcome, const char *format, ...) KILN_PRINTF(3);

// Compares the region of argument or result `index` after a call with the job's. It raises the
// reply's error, or fails it.
void kiln_judge_region(const KilnJob *job, int index, const char *region, KilnReply *reply);

#endif
