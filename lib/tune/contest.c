// Hands candidates to the workers, and their results to the user and the database.
#include "tune/contest.h"

#include <math.h>

static const double SEARCH_TIMING_SECONDS = 0.012, FINAL_TIMING_SECONDS = 0.03;

static const char *const outcome_names[] = {"ok",  "compile", "hang",  "crash",   "lost-device",
                                            "run", "nan",     "wrong", "outside", "no-time"};

KilnStatus kiln_contest_report(KilnContest *c, KilnTuneEventKind kind, KilnTuningRecord record) {
  const KilnTuneOptions *options = c->tuner->options;
  c->state.kind = kind;
  c->state.record = record;
  return !options->report || options->report(options->user, &c->state)
             ? KILN_OK
             : kiln_error("the search was stopped%s",
                          c->tuner->stores ? "; running it again resumes it" : "");
}

void kiln_tuner_check_database(KilnTuner *tuner, KilnStatus status) {
  if (!status)
    return;
  kiln_tune_note(tuner->options, "%s; results are not stored", kiln_status_message(status));
  kiln_status_destroy(status);
  tuner->stores = false;
}

void kiln_tuner_store(KilnTuner *tuner, bool as_winner, const KilnTuningRecord *record) {
  if (tuner->stores)
    kiln_tuner_check_database(tuner, kiln_database_store(tuner->database, as_winner, record));
}

KilnStatus kiln_contest_wait_a_moment(KilnContest *c, KilnProgress *out_progress) {
  KILN_TRY(kiln_pool_wait(c->tuner->pool, out_progress));
  if (!out_progress->is_done)
    return kiln_contest_report(c, KILN_TUNE_WAITING, (KilnTuningRecord){c->key});
  const KilnReply *reply = &out_progress->reply;
  return reply->outcome == KILN_OUTCOME_SETUP ? kiln_error("%s", reply->message) : KILN_OK;
}

KilnStatus kiln_contest_wait(KilnContest *c, KilnProgress *out_progress) {
  for (out_progress->is_done = false; !out_progress->is_done;)
    KILN_TRY(kiln_contest_wait_a_moment(c, out_progress));
  return KILN_OK;
}

KilnStatus kiln_contest_draw_data(KilnContest *c) {
  KilnProgress progress;
  KILN_TRY(kiln_pool_start(c->tuner->pool, &(KilnRequest){KILN_DRAW_DATA, ++c->tuner->seed}, 0,
                           INFINITY));
  KILN_TRY(kiln_contest_wait(c, &progress));
  return progress.reply.outcome
             ? kiln_error("the problem as written fails on the CPU: %s", progress.reply.message)
             : KILN_OK;
}

KilnStatus kiln_contest_start(KilnContest *c, size_t index, bool is_final) {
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

KilnTuningRecord kiln_contest_record(const KilnContest *c, size_t index, const KilnReply *reply) {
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
