// One thing to tune: a module, and the configs to compile it with.
#ifndef KILN_TUNE_TASK_H
#define KILN_TUNE_TASK_H

#include "exec/exec.h"
#include "kiln/tune.h"

typedef struct {
  char *config;
  double estimate; // The cost model's seconds, or NaN.
  bool is_rival;   // Outside the user's knobs, and there only for the winner to beat.
} KilnCandidate;

// The first is Kiln's default.
typedef KILN_LIST(KilnCandidate) KilnSpace;

// Finds the config, or adds it. Takes over the text.
size_t kiln_space_add(KilnSpace *space, char *config, bool is_rival);
void kiln_space_clear(KilnSpace *space);

// `knobs` is as in KilnTuneOptions. Narrow sums are allowed only if it says so.
KilnStatus kiln_knobs_allow_narrow(const char *knobs, bool *out_narrow);
KilnStatus kiln_space_for_vulkan(const KilnProblem *problem, const KilnDeviceInfo *device,
                                 KilnFragmentTest fragment_test, const char *knobs,
                                 KilnSpace *space);
KilnStatus kiln_space_for_cpu(const KilnMatmul *matmul, const char *knobs, KilnSpace *space);
KilnStatus kiln_space_for_schedule(const KilnScheduleKnobs *own, const char *knobs,
                                   KilnSpace *space);

typedef struct {
  char *problem;
  char *winner_problem; // A schedule's knobs are chosen before the sizes are known.
  char *source, *entry;
  bool is_schedule;
  double slack; // Error allowed beyond the result type's own.
  double bytes; // Of its arrays, roughly.
  KilnSpace space;
} KilnTask;

typedef struct {
  KILN_LIST(KilnTask) list;
  KilnTuningKey platform;
  bool shares_cores; // Compiling would disturb the timing.
} KilnTasks;

// Clear them even after a failure.
KilnStatus kiln_tasks_find(const KilnTuneOptions *options, KilnTasks *out_tasks);
void kiln_tasks_clear(KilnTasks *tasks);

void kiln_tune_note(const KilnTuneOptions *options, const char *format, ...) KILN_PRINTF(2);

#endif
