// Compiles, checks and times one candidate at a time. All that uses the device waits for its turn,
// so that workers never disturb each other's timings.
#include "tune/worker.h"

#include "kiln/bindings.h"
#include "support/clock.h"

#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

// A candidate is timed properly only if a first look finds it near the best.
static const double HOPELESS = 1.5, CLOSE = 1.15, SINGLE_CALL_SECONDS = 20e-6;
enum { QUICKLY_CHECKED_BYTES = 4 << 20 };
// What a call may take beyond its kernels, before that counts as work on the host.
static const double ROUND_TRIP_SECONDS = 300e-6;

typedef struct {
  KilnSession *session;
  KilnDevice *device;
  KilnCpu *cpu;
  KilnJob job;
  uint64_t seed;
  // A private copy of the job's file, whose arguments the candidates get.
  char *copy;
  KilnArray arguments[KILN_JOB_ARRAYS];
  KILN_LIST(KilnArray) kept;
} Worker;

static void say(const KilnReply *reply) {
  if (send(KILN_WORKER_SOCKET, reply, sizeof *reply, MSG_NOSIGNAL) < 0)
    _exit(1);
}

static bool hear(KilnRequest *out_request) {
  return recv(KILN_WORKER_SOCKET, out_request, sizeof *out_request, 0) == sizeof *out_request;
}

static void take_device(const Worker *w) {
  KilnRequest granted;
  say(&(KilnReply){KILN_WANTS_DEVICE});
  if (!hear(&granted))
    _exit(1);
  w->session->pace = granted.pace;
}

static KilnStatus leave_device(const Worker *w, KilnStatus status) {
  say(&(KilnReply){KILN_LEAVES_DEVICE, .pace = w->session->pace});
  return status;
}

static KilnArray region_in(const char *file, const KilnJobArray *stored) {
  return (KilnArray){KILN_I8, 1, {(int64_t)stored->size}, {1}, (char *)file + stored->before};
}

static void drop_job(Worker *w) {
  KILN_EACH (kept, w->kept)
    kiln_session_release(w->session, kept);
  w->kept.count = 0;
  if (w->copy)
    munmap(w->copy, w->job.size);
  kiln_job_unmap(&w->job);
  w->copy = nullptr;
}

static KilnStatus open_job(Worker *w) {
  if (w->session)
    drop_job(w);
  KILN_TRY(kiln_job_map(KILN_WORKER_JOB, &w->job));
  if (!w->session)
    w->session = kiln_session_create(kiln_job_at(&w->job, w->job.header->device));
  return KILN_OK;
}

static KilnStatus keep(Worker *w, const KilnArray *array) {
  KILN_APPEND(w->kept, *array);
  return kiln_session_keep(w->session, array);
}

// Each output's first values stay on the device too, to be copied over it before each check.
static KilnStatus keep_arguments(Worker *w) {
  const KilnJobHeader *header = w->job.header;
  for (int i = 0; i < header->argument_count; i++) {
    const KilnJobArray *stored = &header->arrays[i];
    KilnArray region = region_in(w->copy, stored), first = region_in((const char *)header, stored);
    w->arguments[i] = stored->array;
    w->arguments[i].data = (char *)region.data + stored->first_element;
    KILN_TRY(keep(w, &region));
    KILN_TRY(keep(w, &w->arguments[i]));
    if (stored->after != stored->before)
      KILN_TRY(keep(w, &first));
  }
  return kiln_session_wait(w->session);
}

static KilnStatus set_up(Worker *w, uint64_t seed) {
  if (w->copy && w->seed == seed)
    return KILN_OK;
  KILN_TRY(open_job(w));
  const KilnJobHeader *header = w->job.header;
  if (!header->on_cpu)
    KILN_TRY(kiln_session_get_device(w->session, &w->device));
  else if (!w->cpu)
    KILN_TRY(kiln_cpu_create(
        &(KilnCpuOptions){kiln_job_at(&w->job, header->cpu_features), header->threads}, &w->cpu));
  void *copy = mmap(nullptr, w->job.size, PROT_READ | PROT_WRITE, MAP_PRIVATE, KILN_WORKER_JOB, 0);
  if (copy == MAP_FAILED)
    return kiln_error("out of host memory for the arguments");
  w->copy = copy;
  w->seed = seed;
  if (w->device)
    KILN_TRY(kiln_pacer_create(w->session));
  take_device(w);
  return leave_device(w, keep_arguments(w));
}

static KilnStatus compile(Worker *w, const char *config, KilnProgram **out_program) {
  const KilnJob *job = &w->job;
  const char *source = kiln_job_at(job, job->header->source);
  KilnOptions options = {kiln_job_at(job, job->header->entry),
                         .schedule = kiln_job_at(job, job->header->schedule), job->libraries,
                         .cpu = w->cpu, .database = KILN_NO_DATABASE};
  KilnModule *module;
  KILN_TRY(kiln_options_set_config(&options, config));
  KILN_TRY(kiln_module_load(w->session, source, strlen(source), "<problem>", &options, &module));
  return kiln_program_create(module, out_program);
}

// Memory that the program allocates is poisoned, since it may hold the last candidate's answer.
static void poison_new_memory(const Worker *w, bool on) {
  mallopt(M_PERTURB, on ? 1 : 0);
  if (w->device)
    kiln_device_poison_new_buffers(w->device, on);
}

static KilnStatus call_afresh(Worker *w, KilnProgram *program, KilnArray *out_results) {
  const KilnJobHeader *header = w->job.header;
  for (const KilnJobArray *a = header->arrays; a < header->arrays + header->argument_count; a++)
    if (a->after != a->before)
      KILN_TRY(kiln_memory_copy(w->session->memory, w->copy + a->before,
                                kiln_job_at(&w->job, a->before), a->size));
  poison_new_memory(w, true);
  KilnStatus status = kiln_program_call(program, w->arguments, header->argument_count, out_results);
  poison_new_memory(w, false);
  for (int i = 0; !status && i < header->argument_count; i++) {
    KilnArray region = region_in(w->copy, &header->arrays[i]);
    status = kiln_session_fetch(w->session, &region);
  }
  return status;
}

static void judge(const Worker *w, const KilnArray *results, KilnReply *reply) {
  const KilnJobHeader *header = w->job.header;
  reply->error = 0;
  for (int i = 0; i < header->argument_count; i++)
    kiln_judge_region(&w->job, i, w->copy + header->arrays[i].before, reply);
  for (int i = 0; i < header->result_count; i++) {
    const KilnArray *expected = &header->arrays[header->argument_count + i].array;
    if (memcmp(results[i].sizes, expected->sizes, sizeof(int64_t) * (size_t)expected->rank) != 0)
      kiln_reply_fail(reply, KILN_OUTCOME_WRONG, "result %d has another shape", i + 1);
    kiln_judge_region(&w->job, header->argument_count + i, results[i].data, reply);
  }
}

static bool is_hopeless(const KilnRequest *request, double seconds) {
  return seconds > HOPELESS * request->best_seconds + SINGLE_CALL_SECONDS;
}

static bool has_large_outputs(const KilnJobHeader *header) {
  size_t bytes = 0;
  for (int i = 0; i < header->argument_count + header->result_count; i++)
    bytes += header->arrays[i].after != header->arrays[i].before ? header->arrays[i].size : 0;
  return bytes > QUICKLY_CHECKED_BYTES;
}

// Times one call, and unless that settles the matter, makes another to be checked.
static KilnStatus glance(Worker *w, KilnProgram *program, const KilnRequest *request,
                         KilnArray *out_results, KilnReply *reply, bool *out_is_dropped) {
  if (w->device) {
    KILN_TRY(kiln_session_raise_clocks(w->session));
    KILN_TRY(kiln_program_time_calls(program, w->arguments, w->job.header->argument_count, 1,
                                     &reply->seconds));
    KILN_TRY(kiln_device_set_timing(w->device, KILN_TIMING_OFF));
  }
  *out_is_dropped = is_hopeless(request, reply->seconds) && has_large_outputs(w->job.header);
  return *out_is_dropped ? KILN_OK : call_afresh(w, program, out_results);
}

// A schedule could look fast by leaving its work to the host.
static KilnStatus count_host_time(Worker *w, KilnProgram *program, double *seconds) {
  double least = INFINITY;
  for (int i = 0; i < 3; i++) {
    double start = kiln_now();
    KILN_TRY(kiln_program_enqueue(program, w->arguments, w->job.header->argument_count));
    KILN_TRY(kiln_session_wait(w->session));
    least = fmin(least, kiln_now() - start);
  }
  *seconds = fmax(*seconds, least - ROUND_TRIP_SECONDS);
  return KILN_OK;
}

static KilnStatus measure(Worker *w, KilnProgram *program, const KilnRequest *request,
                          double *out_seconds) {
  int count = w->job.header->argument_count;
  double best = request->best_seconds, budget = request->time_budget;
  if (!isnan(best))
    KILN_TRY(kiln_program_time_kernels(program, w->arguments, count, budget / 6, out_seconds));
  if (isnan(best) || (*out_seconds < CLOSE * best && 30 * *out_seconds < budget))
    KILN_TRY(kiln_program_time_kernels(program, w->arguments, count, budget, out_seconds));
  return w->device && w->job.header->is_schedule && *out_seconds > 0
             ? count_host_time(w, program, out_seconds)
             : KILN_OK;
}

static KilnStatus run(Worker *w, KilnProgram *program, const KilnRequest *request, double started,
                      KilnReply *reply) {
  const KilnSignature *signature = kiln_program_get_signature(program);
  if (signature->result_count != w->job.header->result_count)
    return kiln_error("the function has other results than as written");
  // Recording a call makes the driver compile it, and submits nothing yet.
  if (w->device)
    KILN_TRY(kiln_program_enqueue(program, w->arguments, w->job.header->argument_count));
  reply->compile_seconds = kiln_now() - started;
  KilnArray *results = KILN_NEW(KilnArray, signature->result_count);
  bool is_dropped = false;
  take_device(w);
  KilnStatus status = leave_device(w, glance(w, program, request, results, reply, &is_dropped));
  if (!status && !is_dropped)
    judge(w, results, reply);
  for (int i = 0; i < signature->result_count; i++)
    kiln_array_destroy(&results[i]);
  free(results);
  if (status || reply->outcome || is_hopeless(request, reply->seconds))
    return status;
  take_device(w);
  status = leave_device(w, measure(w, program, request, &reply->seconds));
  if (!status && !(reply->seconds > 0 && isfinite(reply->seconds)))
    kiln_reply_fail(reply, KILN_OUTCOME_NO_TIME, "it took no time on the device");
  return status;
}

static bool fails(KilnReply *reply, KilnOutcome outcome, KilnStatus status) {
  if (!status)
    return false;
  kiln_reply_fail(reply, outcome, "%s", kiln_status_message(status));
  kiln_status_destroy(status);
  return true;
}

static void evaluate(Worker *w, const KilnRequest *request, KilnReply *reply) {
  KilnProgram *program;
  if (fails(reply, KILN_OUTCOME_SETUP, set_up(w, request->seed)))
    return;
  double started = kiln_now();
  if (fails(reply, KILN_OUTCOME_COMPILE, compile(w, request->config, &program)))
    return;
  if (fails(reply, KILN_OUTCOME_RUN, run(w, program, request, started, reply)))
    fails(reply, KILN_OUTCOME_LOST_DEVICE, kiln_session_wait(w->session));
  kiln_program_destroy(program);
}

int kiln_tune_worker_main(void) {
  // A worker that hangs would outlive a tuner that is killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  static Worker worker;
  for (KilnRequest request; hear(&request);) {
    KilnReply reply = {KILN_DONE, .seconds = NAN, NAN, NAN};
    if (request.kind == KILN_EVALUATE)
      evaluate(&worker, &request, &reply);
    else if (!fails(&reply, KILN_OUTCOME_SETUP, open_job(&worker)))
      fails(&reply, KILN_OUTCOME_SETUP,
            kiln_job_draw_data(KILN_WORKER_JOB, &worker.job, worker.session, request.seed));
    say(&reply);
  }
  return 0;
}
