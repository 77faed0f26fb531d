// Sharing a product among pthreadpool's threads, when that is quicker.
#include "support/clock.h"
#include "support/integers.h"
#include "ukernel/cpu.h"

#include <math.h>
#include <pthreadpool.h>
#include <stdatomic.h>
#include <time.h>

enum {
  // About 30 microseconds of multiplying.
  MIN_INSTRUCTIONS_PER_THREAD = 250000,
  // After the pool has lost some time, it rests this many times as long.
  REST_RATIO = 30,
};
static const double longest_rest_seconds = 1, tolerated_slowdown = 1.1;

int kiln_cpu_useful_threads(const KilnCpu *cpu, const KilnTile *tile, int64_t products, int64_t m,
                            int64_t n, int64_t k) {
  // Fetching a vector of an operand costs about as much as multiplying it four times.
  double vectors = (double)products * (double)k / (double)(tile->k0 * tile->kernels->lanes);
  double instructions = vectors * ((double)m * (double)n + 4.0 * (double)(m + n));
  double threads = instructions / MIN_INSTRUCTIONS_PER_THREAD;
  return threads >= cpu->threads ? cpu->threads : (int)kiln_max((int64_t)threads, 1);
}

typedef struct {
  void (*task)(void *job, size_t part);
  void *job;
  atomic_llong busy_nanoseconds;
} Run;

static long long thread_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void run_timed(void *context, size_t part) {
  Run *run = context;
  long long start = thread_nanoseconds();
  run->task(run->job, part);
  run->busy_nanoseconds += thread_nanoseconds() - start;
}

// The pool waits for every one of its threads, and on a busy machine that takes a time slice. So
// while it is slower than one thread, the same parts run here in turn, and give the same bits.
void kiln_cpu_run(KilnCpu *cpu, int parts, void (*task)(void *job, size_t part), void *job) {
  if (parts > 1 && !cpu->pool)
    cpu->pool = pthreadpool_create(cpu->threads);
  const double start = parts > 1 ? kiln_now() : 0;
  if (parts == 1 || start < cpu->pool_rests_until) {
    for (int part = 0; part < parts; part++)
      task(job, part);
    return;
  }
  Run run = {task, job};
  pthreadpool_parallelize_1d(cpu->pool, run_timed, &run, parts, 0);
  const double end = kiln_now(), alone = 1e-9 * (double)run.busy_nanoseconds;
  const double lost = end - start - tolerated_slowdown * alone;
  cpu->pool_rests_until = end + fmin(REST_RATIO * lost, longest_rest_seconds);
}

int64_t kiln_share_begin(int64_t size, int64_t unit, int64_t part, int64_t parts) {
  return kiln_min(kiln_ceil_div(size, unit) * part / parts * unit, size);
}
