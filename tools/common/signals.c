#include "common/signals.h"

#include "common/flags.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/memory.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const char *tool_name, *timeout_text;
static struct timespec deadline;

static void say(const char *text) {
  if (write(STDERR_FILENO, text, strlen(text)) < 0)
    return;
}

static void begin_last_words(void) {
  kiln_file_abandon_write(); // NOLINT(bugprone-signal-handler): it only calls unlink.
  say(tool_name);
  say(": error: ");
}

// Dying of the signal, and not exiting, lets a shell stop its loop too.
static void end_on_signal(int number) {
  begin_last_words();
  say("interrupted\n");
  signal(number, SIG_DFL);
  raise(number);
}

static void end_on_crash(int number) {
  begin_last_words();
  say(number == SIGFPE ? "crashed on an integer division, as by zero\n"
      : number == SIGILL
          ? "crashed on a trap or an illegal instruction\n"
          : "crashed on a bad memory access, in the program's host code, a pass or the driver\n");
  raise(number);
}

// A sanitizer's handlers say more, and so stay.
static void handle_crashes(void) {
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  static char stack[1 << 16];
  struct sigaction old,
      action = {.sa_handler = end_on_crash, .sa_flags = SA_ONSTACK | SA_RESETHAND};
  if (sigaction(SIGSEGV, nullptr, &old) != 0 || old.sa_handler != SIG_DFL)
    return;
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, nullptr);
  for (size_t i = 0; i < KILN_COUNT(crashes); i++)
    sigaction(crashes[i], &action, nullptr);
}

void kiln_handle_signals(const char *tool) {
  static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
  tool_name = tool;
  for (size_t i = 0; i < KILN_COUNT(endings); i++)
    if (signal(endings[i], end_on_signal) == SIG_IGN)
      signal(endings[i], SIG_IGN);
  handle_crashes();
  // A write past the limit on file size then fails as any other does.
  signal(SIGXFSZ, SIG_IGN);
}

static void *wait_for_deadline(void *) {
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, nullptr) != 0)
    continue;
  begin_last_words();
  say("still running after ");
  say(timeout_text);
  say(" s (--timeout)\n");
  // What the program printed shows how far it got. A reader that has stalled gets a second.
  alarm(1);
  fflush(stdout);
  _exit(1);
}

KilnStatus kiln_set_timeout(const char *seconds) {
  double limit;
  KILN_TRY(kiln_parse_seconds("timeout", seconds, &limit));
  timeout_text = seconds;
  double at = kiln_now() + limit;
  deadline = (struct timespec){(time_t)at, (long)(1e9 * (at - (double)(time_t)at))};
  pthread_t watcher;
  int error = pthread_create(&watcher, nullptr, wait_for_deadline, nullptr);
  if (error)
    return kiln_error("cannot start a thread for --timeout: %s", strerror(error));
  pthread_detach(watcher);
  return KILN_OK;
}
