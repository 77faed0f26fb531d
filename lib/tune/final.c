// The best few candidates are checked on fresh data and timed again, in turns with the default and
// with the winner of an earlier search.
#include "tune/contest.h"

#include "support/clock.h"

#include <math.h>

enum { FINALISTS = 5, RIVALS = 2, ROUNDS = 3 };
static const double NOISE = 0.01; // The default wins any closer race.

double kiln_contest_final_seconds(const KilnContest *c) {
  return ROUNDS * (1 + FINALISTS) * c->trial_seconds;
}

typedef struct {
  size_t index;
  int laps;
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

static void admit(const KilnContest *c, Final *final, size_t index) {
  if (!is_in(final, index) && !isnan(c->seconds[index]))
    final->all[final->count++] = (Finalist){index};
}

static void pick_finalists(const KilnContest *c, Final *final) {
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

static void note_lap(Final *final, const KilnProgress *progress) {
  for (Finalist *finalist = final->all; finalist < final->all + final->count; finalist++) {
    if (finalist->index == progress->ticket && !finalist->reply.outcome) {
      finalist->reply = progress->reply;
      finalist->times[finalist->laps++] = progress->reply.seconds;
    }
  }
}

static KilnStatus run_laps(KilnContest *c, Final *final) {
  KilnPool *pool = c->tuner->pool;
  for (int turn = 0, turns = ROUNDS * final->count; turn < turns || kiln_pool_running(pool);) {
    if (turn < turns && kiln_pool_has_room(pool)) {
      // Each round begins one place later, so that no finalist always follows the same other.
      const Finalist *finalist = &final->all[(turn + turn / final->count) % final->count];
      turn++;
      if (!finalist->reply.outcome)
        KILN_TRY(kiln_contest_start(c, finalist->index, true));
      continue;
    }
    KilnProgress progress;
    KILN_TRY(kiln_contest_wait_a_moment(c, &progress));
    if (progress.is_done)
      note_lap(final, &progress);
  }
  return KILN_OK;
}

static KilnStatus race(KilnContest *c, Final *final) {
  KILN_TRY(kiln_contest_draw_data(c));
  KILN_TRY(run_laps(c, final));
  for (Finalist *finalist = final->all; finalist < final->all + final->count; finalist++) {
    if (!finalist->reply.outcome)
      finalist->reply.seconds = kiln_median(finalist->times, ROUNDS);
    KilnTuningRecord record = kiln_contest_record(c, finalist->index, &finalist->reply);
    if (finalist->reply.outcome) {
      kiln_tuner_store(c->tuner, false, &record);
      c->seconds[finalist->index] = NAN;
    }
    KILN_TRY(kiln_contest_report(c, KILN_TUNE_FINALIST, record));
  }
  return KILN_OK;
}

static const Finalist *fastest(const KilnContest *c, const Final *final, bool with_rivals) {
  const Finalist *best = nullptr;
  for (const Finalist *f = final->all; f < final->all + final->count; f++)
    if (!f->reply.outcome && (with_rivals || !c->task->space.items[f->index].is_rival) &&
        (!best || f->reply.seconds < best->reply.seconds * (best->index ? 1 : 1 - NOISE)))
      best = f;
  return best;
}

bool kiln_contest_has_hope(const KilnContest *c) {
  for (size_t i = 0; i < c->task->space.count; i++)
    if (c->seconds[i] > 0 && !c->task->space.items[i].is_rival)
      return true;
  return false;
}

KilnStatus kiln_contest_crown(KilnContest *c) {
  Final final;
  const Finalist *winner = nullptr;
  while (!winner && kiln_contest_has_hope(c)) {
    pick_finalists(c, &final);
    KILN_TRY(race(c, &final));
    winner = fastest(c, &final, false);
  }
  if (!winner)
    return kiln_error("none of the %d candidates that were tried works", (int)c->state.evaluated);
  const Finalist *overall = fastest(c, &final, true);
  double default_seconds = final.all->index ? NAN : final.all->reply.seconds;
  KilnTuningRecord record = kiln_contest_record(c, overall->index, &overall->reply);
  record.key.problem = c->task->winner_problem;
  record.default_seconds = default_seconds;
  kiln_tuner_store(c->tuner, true, &record);
  if (overall != winner)
    kiln_tune_note(c->tuner->options,
                   "the %s is faster than what these knobs allow, and stays in use",
                   overall->index ? "stored winner" : "default");
  record = kiln_contest_record(c, winner->index, &winner->reply);
  record.default_seconds = default_seconds;
  return kiln_contest_report(c, KILN_TUNE_WINNER, record);
}
