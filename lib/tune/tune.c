// Searches each task's space, from where earlier runs left off.
#include "support/arguments.h"
#include "support/clock.h"
#include "support/cores.h"
#include "support/integers.h"
#include "tune/contest.h"

#include <math.h>

enum { MAX_WORKERS = 256 };
static const double BUDGET_SECONDS = 55, TIMEOUT_SECONDS = 20;
// Each worker has its own context and arrays on the device.
static const double WORKER_BYTES = 128e6, ALL_WORKERS_BYTES = 12e9;

static void learn(KilnContest *c, size_t index, double seconds) {
  c->state.evaluated += c->seconds[index] == 0;
  c->seconds[index] = seconds > 0 ? seconds : NAN;
  if (!c->task->space.items[index].is_rival)
    c->state.best_seconds = fmin(c->state.best_seconds, c->seconds[index]);
  kiln_search_tell(c->search, index, c->seconds[index]);
}

static KilnStatus add_stored_winner(void *user, const KilnTuningRecord *record) {
  KilnContest *c = user;
  c->stored_winner = kiln_space_add(&c->task->space, kiln_format("%s", record->config), true);
  return KILN_OK;
}

typedef struct {
  KilnContest *contest;
  const KilnCandidate **sorted;
} Resumption;

static int compare_configs(const void *a, const void *b) {
  return strcmp((*(const KilnCandidate *const *)a)->config,
                (*(const KilnCandidate *const *)b)->config);
}

static KilnStatus resume_result(void *user, const KilnTuningRecord *record) {
  const Resumption *r = user;
  const KilnSpace *space = &r->contest->task->space;
  const KilnCandidate *wanted = &(KilnCandidate){(char *)record->config};
  const KilnCandidate **found =
      bsearch(&wanted, r->sorted, space->count, sizeof(void *), compare_configs);
  if (found)
    learn(r->contest, (size_t)(*found - space->items),
          strcmp(record->outcome, "ok") == 0 ? record->seconds : NAN);
  return KILN_OK;
}

static void resume(KilnContest *c) {
  const KilnSpace *space = &c->task->space;
  Resumption r = {c, KILN_NEW(const KilnCandidate *, space->count)};
  for (size_t i = 0; i < space->count; i++)
    r.sorted[i] = &space->items[i];
  qsort(r.sorted, space->count, sizeof(void *), compare_configs);
  kiln_tuner_check_database(
      c->tuner, kiln_database_visit(c->tuner->database, false, c->key, resume_result, &r));
  free(r.sorted);
}

static KilnStatus accept(KilnContest *c, const KilnProgress *progress) {
  KilnTuningRecord record = kiln_contest_record(c, progress->ticket, &progress->reply);
  kiln_tuner_store(c->tuner, false, &record);
  learn(c, progress->ticket, record.seconds);
  return kiln_contest_report(c, KILN_TUNE_CANDIDATE, record);
}

// It runs alone and first, also in a resumed search, since the others' limits follow from it.
static KilnStatus try_default(KilnContest *c) {
  KilnProgress progress;
  KILN_TRY(kiln_contest_start(c, 0, false));
  KILN_TRY(kiln_contest_wait(c, &progress));
  if (!c->tuner->options->timeout_seconds && !progress.reply.outcome)
    c->timeout = fmax(c->timeout, 10 * progress.longest_step);
  c->trial_seconds = progress.busy_seconds;
  return c->seconds[0] == 0 ? accept(c, &progress) : KILN_OK;
}

static KilnStatus search(KilnContest *c, double deadline) {
  KilnPool *pool = c->tuner->pool;
  for (bool has_more = true; kiln_now() < deadline;) {
    size_t index;
    while (has_more && kiln_pool_has_room(pool)) {
      has_more = c->state.evaluated + kiln_pool_running(pool) < c->state.planned &&
                 kiln_search_next(c->search, &index);
      if (has_more)
        KILN_TRY(kiln_contest_start(c, index, false));
    }
    if (!kiln_pool_running(pool))
      break;
    KilnProgress progress;
    KILN_TRY(kiln_contest_wait_a_moment(c, &progress));
    if (progress.is_done)
      KILN_TRY(accept(c, &progress));
  }
  kiln_pool_cancel(pool);
  return KILN_OK;
}

static KilnStatus compete(KilnContest *c, double started) {
  const KilnTuneOptions *options = c->tuner->options;
  KILN_TRY(kiln_contest_report(c, KILN_TUNE_PROBLEM, (KilnTuningRecord){c->key}));
  KILN_TRY(kiln_job_write(kiln_pool_job_file(c->tuner->pool), options, c->task));
  double before = kiln_now();
  KILN_TRY(kiln_contest_draw_data(c));
  double drawing_seconds = kiln_now() - before;
  KILN_TRY(try_default(c));
  double budget = options->budget_seconds > 0             ? options->budget_seconds
                  : c->tuner->strategy == KILN_EXHAUSTIVE ? INFINITY
                                                          : BUDGET_SECONDS;
  double final_seconds = drawing_seconds + kiln_contest_final_seconds(c);
  KILN_TRY(search(c, started + budget - fmin(final_seconds, budget / 3)));
  // However short the budget, there must be one candidate that the knobs allow.
  KilnProgress progress;
  for (size_t index; !kiln_contest_has_hope(c) && c->state.evaluated < c->state.planned + 1 &&
                     kiln_search_next(c->search, &index);) {
    KILN_TRY(kiln_contest_start(c, index, false));
    KILN_TRY(kiln_contest_wait(c, &progress));
    KILN_TRY(accept(c, &progress));
  }
  return kiln_contest_crown(c);
}

static KilnStatus tune_task(KilnTuner *tuner, KilnTask *task, double started) {
  const KilnTuneOptions *options = tuner->options;
  KilnContest c = {tuner, task, tuner->tasks.platform};
  c.key.problem = task->winner_problem;
  size_t size = task->space.count;
  if (tuner->database)
    kiln_tuner_check_database(
        tuner, kiln_database_visit(tuner->database, true, c.key, add_stored_winner, &c));
  c.key.problem = task->problem;
  c.search = kiln_search_create(&task->space, tuner->strategy, (uint64_t)options->seed);
  c.seconds = KILN_NEW(double, task->space.count);
  c.timeout = options->timeout_seconds > 0 ? options->timeout_seconds : TIMEOUT_SECONDS;
  c.state = (KilnTuneEvent){.space_size = (int64_t)size,
                            .planned = options->evaluations > 0
                                           ? kiln_min(options->evaluations, (int64_t)size)
                                           : (int64_t)kiln_strategy_length(tuner->strategy, size),
                            NAN};
  if (tuner->database && !options->fresh)
    resume(&c);
  KilnStatus status = compete(&c, started);
  kiln_search_destroy(c.search);
  free(c.seconds);
  return kiln_status_add_context(status, "%s", task->problem);
}

static int choose_worker_count(const KilnTuner *tuner) {
  double count = kiln_available_cores();
  KILN_EACH (task, tuner->tasks.list)
    count = fmin(count, ALL_WORKERS_BYTES / (WORKER_BYTES + 2 * task->bytes));
  int64_t asked = tuner->options->workers;
  return (int)kiln_min(asked > 0 ? asked : kiln_max((int64_t)count, 1), MAX_WORKERS);
}

static KilnStatus tune_all(KilnTuner *tuner) {
  double started = kiln_now();
  KILN_TRY(kiln_strategy_parse(tuner->options->strategy, &tuner->strategy));
  KILN_TRY(kiln_tasks_find(tuner->options, &tuner->tasks));
  char *path = kiln_database_path(tuner->options->database);
  tuner->stores = path != nullptr;
  if (path)
    kiln_tuner_check_database(tuner, kiln_database_open(path, true, &tuner->database));
  free(path);
  KILN_TRY(kiln_pool_create(choose_worker_count(tuner), tuner->tasks.shares_cores, &tuner->pool));
  KILN_EACH (task, tuner->tasks.list) {
    KILN_TRY(tune_task(tuner, task, started));
    started = kiln_now();
  }
  return KILN_OK;
}

KilnStatus kiln_tune(const KilnTuneOptions *options) {
  KILN_REFUSE_NULL(options);
  KilnTuner tuner = {options, .seed = (uint64_t)options->seed << 32};
  KilnStatus status = tune_all(&tuner);
  kiln_pool_destroy(tuner.pool);
  kiln_database_close(tuner.database);
  kiln_tasks_clear(&tuner.tasks);
  return status;
}
