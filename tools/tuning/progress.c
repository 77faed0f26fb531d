#include "tuning/progress.h"

#include "support/clock.h"
#include "tuning/records.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };

KilnProgressDisplay kiln_progress_open(bool as_json) {
  return (KilnProgressDisplay){as_json, !as_json && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO)};
}

void kiln_progress_close(KilnProgressDisplay *display) {
  if (display->is_bar_shown)
    fputs("\r\033[K", stderr);
  display->is_bar_shown = false;
}

static void draw_bar(KilnProgressDisplay *display, const KilnTuneEvent *event) {
  if (display->is_bar_shown && kiln_now() - display->drawn < 0.1)
    return;
  char bar[BAR_WIDTH + 1] = "";
  for (int i = 0; i < BAR_WIDTH; i++)
    bar[i] = i * event->planned < BAR_WIDTH * event->evaluated ? '#' : '.';
  display->drawn = kiln_now();
  display->is_bar_shown = true;
  fprintf(stderr, "\r[%s] %d/%d, %d failed, %.0f s", bar, (int)event->evaluated,
          (int)event->planned, (int)display->failures, display->drawn - display->started);
  if (isfinite(event->best_seconds))
    fprintf(stderr, ", best %.2f us", 1e6 * event->best_seconds);
  fputs("\033[K", stderr);
}

static void print_result(const char *label, const KilnTuningRecord *r) {
  printf("%s%s: ", label, *r->config ? r->config : "default");
  if (strcmp(r->outcome, "ok") == 0 && isnan(r->error))
    printf("dropped unchecked, %.2f us\n", 1e6 * r->seconds);
  else if (strcmp(r->outcome, "ok") == 0)
    printf("error %.2g, %.2f us\n", r->error, 1e6 * r->seconds);
  else
    printf("failed (%s): %.*s\n", r->outcome, (int)strcspn(r->message, "\n"), r->message);
}

static void print_winner(const KilnTuningRecord *r) {
  printf("winner of %s: %.2f us", r->key.problem, 1e6 * r->seconds);
  if (isfinite(r->default_seconds))
    printf(", against the default's %.2f us", 1e6 * r->default_seconds);
  printf("\n--config=%s\n", r->config);
}

static void print_json(const KilnProgressDisplay *display, const KilnTuneEvent *event) {
  json_t *object = json_pack("{ss}", "kind",
                             event->kind == KILN_TUNE_WINNER     ? "winner"
                             : event->kind == KILN_TUNE_FINALIST ? "finalist"
                                                                 : "candidate");
  json_object_update_new(object, kiln_record_to_json(&event->record));
  json_object_del(object, "measured_at");
  if (event->kind == KILN_TUNE_WINNER)
    json_object_update_new(object,
                           json_pack("{sI sI sf}", "candidates", (json_int_t)event->space_size,
                                     "evaluated", (json_int_t)event->evaluated, "search_seconds",
                                     kiln_now() - display->started));
  kiln_print_json(object);
}

void kiln_progress_show(KilnProgressDisplay *display, const KilnTuneEvent *event) {
  const KilnTuningRecord *record = &event->record;
  if (event->kind == KILN_TUNE_CANDIDATE || event->kind == KILN_TUNE_WAITING) {
    display->failures += event->kind == KILN_TUNE_CANDIDATE && strcmp(record->outcome, "ok") != 0;
    if (display->has_bar)
      draw_bar(display, event);
    if (display->has_bar || event->kind == KILN_TUNE_WAITING)
      return;
  }
  kiln_progress_close(display);
  if (event->kind == KILN_TUNE_NOTE) {
    fprintf(stderr, "kiln-tune: note: %s\n", record->message);
  } else if (event->kind == KILN_TUNE_PROBLEM) {
    display->started = kiln_now();
    display->failures = 0;
    fprintf(stderr, "%s on %s: %d candidates, %d to try, %d already stored\n", record->key.problem,
            record->key.device, (int)event->space_size, (int)event->planned, (int)event->evaluated);
  } else if (display->as_json) {
    print_json(display, event);
  } else if (event->kind == KILN_TUNE_WINNER) {
    print_winner(record);
  } else {
    print_result(event->kind == KILN_TUNE_FINALIST ? "finalist " : "", record);
  }
  fflush(stdout);
}
