// Searches each task's space, times the finalists again, and stores the winner.
#include "kiln/tune.h"

#include "support/clock.h"
#include "support/integers.h"
#include "tune/pool.h"
#include "tune/search.h"

#include <math.h>
#include <sched.h>

enum { FINALISTS = 4, RIVALS = 2, ROUNDS = 3, MAX_WORKERS = 256 };
static const double BUDGET_SECONDS = 55, TIMEOUT_SECONDS = 20;
static const double SEARCH_TIMING_SECONDS = 0.012, FINAL_TIMING_SECONDS = 0.04;
static const double NOISE = 0.01; // The default wins any closer race.
// Each worker has its own context and arrays on the device.
static const double WORKER_BYTES = 128e6, ALL_WORKERS_BYTES = 12e9;

static const char *const outcome_names[] = {"ok",  "compile", "hang",  "crash",   "lost-device",
                                            "run", "nan",     "wrong", "outside", "no-time"};

typedef struct {
  const KilnTuneOptions *options;
  KilnStrategy strategy;
  KilnTasks tasks;
  KilnDatabase *database;
  bool stores;
  KilnPool *pool;
  uint64_t seed; // Of the workers' data.
} Tuner;

typedef struct {
  Tuner *tuner;
  KilnTask *task;
  KilnTuningKey key;
  KilnSearch *search;
  double *seconds; // For each candidate: 0 if it is untried, NaN if it failed.
  size_t stored_winner;
  KilnTuneEvent state;
  double timeout, trial_seconds; // The second is how long the default took to evaluate.
} Contest;

static KilnStatus report(Contest *c, KilnTuneEventKind kind, KilnTuningRecord record) {
  const KilnTuneOptions *options = c->tuner->options;
  c->state.kind = kind;
  c->state.record = record;
  return !options->report || options->report(options->user, &c->state)
             ? KILN_OK
             : kiln_error("the search was stopped%s",
                          c->tuner->stores ? "; running it again resumes it" : "");
}

static void go_on_without_storing(Tuner *tuner, KilnStatus status) {
  if (!status)
    return;
  kiln_tune_note(tuner->options, "%s; results are not stored", kiln_status_message(status));
  kiln_status_destroy(status);
  tuner->stores = false;
}

static void store(Tuner *tuner, bool as_winner, const KilnTuningRecord *record) {
  if (tuner->stores)
    go_on_without_storing(tuner, kiln_database_store(tuner->database, as_winner, record));
}

static void learn(Contest *c, size_t index, double seconds) {
  c->state.evaluated += c->seconds[index] == 0;
  c->seconds[index] = seconds > 0 ? seconds : NAN;
  if (!c->task->space.items[index].is_rival)
    c->state.best_seconds = fmin(c->state.best_seconds, c->seconds[index]);
  kiln_search_tell(c->search, index, c->seconds[index]);
}

static KilnStatus add_stored_winner(void *user, const KilnTuningRecord *record) {
  Contest *c = user;
  c->stored_winner = kiln_space_add(&c->task->space, kiln_format("%s", record->config), true);
  return KILN_OK;
}

typedef struct {
  Contest *contest;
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

static void resume(Contest *c) {
  const KilnSpace *space = &c->task->space;
  Resumption r = {c, KILN_NEW(const KilnCandidate *, space->count)};
  for (size_t i = 0; i < space->count; i++)
    r.sorted[i] = &space->items[i];
  qsort(r.sorted, space->count, sizeof(void *), compare_configs);
  go_on_without_storing(c->tuner,
                        kiln_database_visit(c->tuner->database, false, c->key, resume_result, &r));
  free(r.sorted);
}

static KilnStatus wait_a_moment(Contest *c, KilnProgress *out_progress) {
  KILN_TRY(kiln_pool_wait(c->tuner->pool, out_progress));
  if (!out_progress->is_done)
    return report(c, KILN_TUNE_WAITING, (KilnTuningRecord){c->key});
  const KilnReply *reply = &out_progress->reply;
  return reply->outcome == KILN_OUTCOME_SETUP ? kiln_error("%s", reply->message) : KILN_OK;
}

static KilnStatus wait_for_one(Contest *c, KilnProgress *out_progress) {
  for (out_progress->is_done = false; !out_progress->is_done;)
    KILN_TRY(wait_a_moment(c, out_progress));
  return KILN_OK;
}

static KilnStatus draw_data(Contest *c) {
  KilnProgress progress;
  KILN_TRY(kiln_pool_start(c->tuner->pool, &(KilnRequest){KILN_DRAW_DATA, ++c->tuner->seed}, 0,
                           INFINITY));
  KILN_TRY(wait_for_one(c, &progress));
  return progress.reply.outcome
             ? kiln_error("the problem as written fails on the CPU: %s", progress.reply.message)
             : KILN_OK;
}

static KilnStatus start(Contest *c, size_t index, bool is_final) {
  KilnRequest request = {KILN_EVALUATE, c->tuner->seed, is_final ? NAN : c->state.best_seconds,
                         is_final ? FINAL_TIMING_SECONDS : SEARCH_TIMING_SECONDS};
  const char *config = c->task->space.items[index].config;
  if ((size_t)snprintf(request.config, sizeof request.config, "%s", config) >=
      sizeof request.config)
    return kiln_error("a config is past the limit of %zu characters", sizeof request.config - 1);
  // The default shows how long a step may take.
  bool is_patient = !index && !c->tuner->options->timeout_seconds;
  return kiln_pool_start(c->tuner->pool, &request, index,
                         is_patient ? 30 * c->timeout : c->timeout);
}

static KilnTuningRecord record_of(const Contest *c, size_t index, const KilnReply *reply) {
  const KilnCandidate *candidate = &c->task->space.items[index];
  return (KilnTuningRecord){c->key,
                            candidate->config,
                            outcome_names[reply->outcome],
                            reply->message,
                            .seconds = reply->seconds,
                            reply->error,
                            reply->compile_seconds,
                            candidate->estimate,
                            NAN};
}

static KilnStatus accept(Contest *c, const KilnProgress *progress) {
  KilnTuningRecord record = record_of(c, progress->ticket, &progress->reply);
  store(c->tuner, false, &record);
  learn(c, progress->ticket, record.seconds);
  return report(c, KILN_TUNE_CANDIDATE, record);
}

// It runs alone and first, also in a resumed search, since the others' limits follow from it.
static KilnStatus try_default(Contest *c) {
  KilnProgress progress;
  KILN_TRY(start(c, 0, false));
  KILN_TRY(wait_for_one(c, &progress));
  if (!c->tuner->options->timeout_seconds && !progress.reply.outcome)
    c->timeout = fmax(c->timeout, 10 * progress.longest_step);
  c->trial_seconds = progress.busy_seconds;
  return c->seconds[0] == 0 ? accept(c, &progress) : KILN_OK;
}

static KilnStatus search(Contest *c, double deadline) {
  KilnPool *pool = c->tuner->pool;
  for (bool has_more = true; kiln_now() < deadline;) {
    size_t index;
    while (has_more && kiln_pool_has_room(pool)) {
      has_more = c->state.evaluated + kiln_pool_running(pool) < c->state.planned &&
                 kiln_search_next(c->search, &index);
      if (has_more)
        KILN_TRY(start(c, index, false));
    }
    if (!kiln_pool_running(pool))
      break;
    KilnProgress progress;
    KILN_TRY(wait_a_moment(c, &progress));
    if (progress.is_done)
      KILN_TRY(accept(c, &progress));
  }
  kiln_pool_cancel(pool);
  return KILN_OK;
}

typedef struct {
  size_t index;
  double times[ROUNDS];
  KilnReply reply; // The last, with the median time.
} Finalist;

typedef struct {
  Finalist all[RIVALS + FINALISTS];
  int count;
} Final;

static bool is_in(const Final *final, size_t index) {
  for (int i = 0; i < final->count; i++)
    if (final->all[i].index == index)
      return true;
  return false;
}

static void admit(const Contest *c, Final *final, size_t index) {
  if (!is_in(final, index) && !isnan(c->seconds[index]))
    final->all[final->count++] = (Finalist){index};
}

static void pick_finalists(const Contest *c, Final *final) {
  const KilnSpace *space = &c->task->space;
  final->count = 0;
  admit(c, final, 0);
  admit(c, final, c->stored_winner);
  for (int place = 0; place < FINALISTS; place++) {
    size_t best = space->count;
    for (size_t i = 0; i < space->count; i++)
      if (c->seconds[i] > 0 && !space->items[i].is_rival && !is_in(final, i) &&
          (best == space->count || c->seconds[i] < c->seconds[best]))
        best = i;
    if (best < space->count && (!place || c->seconds[best] < 1.5 * c->state.best_seconds))
      admit(c, final, best);
  }
}

static KilnStatus race(Contest *c, Final *final) {
  KILN_TRY(draw_data(c));
  for (int turn = 0; turn < ROUNDS * final->count; turn++) {
    int round = turn / final->count;
    Finalist *finalist = &final->all[(turn + round) % final->count];
    KilnProgress progress;
    if (finalist->reply.outcome)
      continue;
    KILN_TRY(start(c, finalist->index, true));
    KILN_TRY(wait_for_one(c, &progress));
    finalist->reply = progress.reply;
    finalist->times[round] = progress.reply.seconds;
  }
  for (Finalist *finalist = final->all; finalist < final->all + final->count; finalist++) {
    if (!finalist->reply.outcome)
      finalist->reply.seconds = kiln_median(finalist->times, ROUNDS);
    KilnTuningRecord record = record_of(c, finalist->index, &finalist->reply);
    if (finalist->reply.outcome) {
      store(c->tuner, false, &record);
      c->seconds[finalist->index] = NAN;
    }
    KILN_TRY(report(c, KILN_TUNE_FINALIST, record));
  }
  return KILN_OK;
}

static const Finalist *fastest(const Contest *c, const Final *final, bool with_rivals) {
  const Finalist *best = NULL;
  for (const Finalist *f = final->all; f < final->all + final->count; f++)
    if (!f->reply.outcome && (with_rivals || !c->task->space.items[f->index].is_rival) &&
        (!best || f->reply.seconds < best->reply.seconds * (best->index ? 1 : 1 - NOISE)))
      best = f;
  return best;
}

static bool has_hope(const Contest *c) {
  for (size_t i = 0; i < c->task->space.count; i++)
    if (c->seconds[i] > 0 && !c->task->space.items[i].is_rival)
      return true;
  return false;
}

static KilnStatus crown(Contest *c) {
  Final final;
  const Finalist *winner = NULL;
  while (!winner && has_hope(c)) {
    pick_finalists(c, &final);
    KILN_TRY(race(c, &final));
    winner = fastest(c, &final, false);
  }
  if (!winner)
    return kiln_error("none of the %d candidates that were tried works", (int)c->state.evaluated);
  const Finalist *overall = fastest(c, &final, true);
  double default_seconds = final.all->index ? NAN : final.all->reply.seconds;
  KilnTuningRecord record = record_of(c, overall->index, &overall->reply);
  record.key.problem = c->task->winner_problem;
  record.default_seconds = default_seconds;
  store(c->tuner, true, &record);
  if (overall != winner)
    kiln_tune_note(c->tuner->options,
                   "the %s is faster than what these knobs allow, and stays in use",
                   overall->index ? "stored winner" : "default");
  record = record_of(c, winner->index, &winner->reply);
  record.default_seconds = default_seconds;
  return report(c, KILN_TUNE_WINNER, record);
}

static KilnStatus compete(Contest *c, double started) {
  const KilnTuneOptions *options = c->tuner->options;
  KILN_TRY(report(c, KILN_TUNE_PROBLEM, (KilnTuningRecord){c->key}));
  KILN_TRY(kiln_job_write(kiln_pool_job_file(c->tuner->pool), options, c->task));
  double before = kiln_now();
  KILN_TRY(draw_data(c));
  double drawing_seconds = kiln_now() - before;
  KILN_TRY(try_default(c));
  double budget = options->budget_seconds > 0             ? options->budget_seconds
                  : c->tuner->strategy == KILN_EXHAUSTIVE ? INFINITY
                                                          : BUDGET_SECONDS;
  double final_seconds =
      drawing_seconds + ROUNDS * (1 + FINALISTS) * (c->trial_seconds + FINAL_TIMING_SECONDS);
  KILN_TRY(search(c, started + budget - fmin(final_seconds, budget / 3)));
  // However short the budget, there must be one candidate that the knobs allow.
  KilnProgress progress;
  for (size_t index; !has_hope(c) && c->state.evaluated < c->state.planned + 1 &&
                     kiln_search_next(c->search, &index);) {
    KILN_TRY(start(c, index, false));
    KILN_TRY(wait_for_one(c, &progress));
    KILN_TRY(accept(c, &progress));
  }
  return crown(c);
}

static KilnStatus tune_task(Tuner *tuner, KilnTask *task, double started) {
  const KilnTuneOptions *options = tuner->options;
  Contest c = {tuner, task, tuner->tasks.platform};
  c.key.problem = task->winner_problem;
  size_t size = task->space.count;
  if (tuner->database)
    go_on_without_storing(tuner,
                          kiln_database_visit(tuner->database, true, c.key, add_stored_winner, &c));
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

static int choose_worker_count(const Tuner *tuner) {
  cpu_set_t cores;
  double count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  KILN_EACH (task, tuner->tasks.list)
    count = fmin(count, ALL_WORKERS_BYTES / (WORKER_BYTES + 2 * task->bytes));
  int64_t asked = tuner->options->workers;
  return (int)kiln_min(asked > 0 ? asked : kiln_max((int64_t)count, 1), MAX_WORKERS);
}

static KilnStatus tune_all(Tuner *tuner) {
  double started = kiln_now();
  KILN_TRY(kiln_strategy_parse(tuner->options->strategy, &tuner->strategy));
  KILN_TRY(kiln_tasks_find(tuner->options, &tuner->tasks));
  char *path = kiln_database_path(tuner->options->database);
  tuner->stores = path != NULL;
  if (path)
    go_on_without_storing(tuner, kiln_database_open(path, true, &tuner->database));
  free(path);
  KILN_TRY(kiln_pool_create(choose_worker_count(tuner), tuner->tasks.shares_cores, &tuner->pool));
  KILN_EACH (task, tuner->tasks.list) {
    KILN_TRY(tune_task(tuner, task, started));
    started = kiln_now();
  }
  return KILN_OK;
}

KilnStatus kiln_tune(const KilnTuneOptions *options) {
  Tuner tuner = {options, .seed = (uint64_t)options->seed << 32};
  KilnStatus status = tune_all(&tuner);
  kiln_pool_destroy(tuner.pool);
  kiln_database_close(tuner.database);
  kiln_tasks_clear(&tuner.tasks);
  return status;
}
