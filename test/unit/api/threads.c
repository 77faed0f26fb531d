// Threads with a session each compile, run and fail at the same time.
// RUN: %unit
#include "program.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 4, LARGE = 400 * 1000 };

typedef struct {
  pthread_t thread;
  int index;
  KilnSession *session;
  KilnCpu *cpu;
  KilnProgram *programs[4];
  KilnMatmulData data;
  KilnStatus status;
} Worker;

static KilnStatus expect_error(KilnStatus status, const char *text) {
  if (!strstr(kiln_status_message(status), text))
    return status ? status : kiln_error("expected the error '%s'", text);
  kiln_status_destroy(status);
  return KILN_OK;
}

static KilnStatus compile_matmul(Worker *worker, KilnOptions options, KilnProgram **out_program) {
  KilnModule *module;
  KILN_TRY(kiln_module_create_matmul(worker->session, &worker->data.matmul, &options, &module));
  return kiln_program_create(module, out_program);
}

static KilnStatus work(Worker *worker) {
  KilnProgram **programs = worker->programs, *none;
  KILN_TRY(kiln_cpu_create(&(KilnCpuOptions){.threads = 2}, &worker->cpu));
  KilnMatmul matmul = {KILN_I8I8I32, 0, 20 + worker->index, 30, 40};
  KILN_TRY(kiln_matmul_data_create(&matmul, (uint64_t)worker->index, &worker->data));
  KILN_TRY(compile(worker->session, twice, (KilnOptions){}, &programs[0]));
  KILN_TRY(compile(worker->session, bad_binary, (KilnOptions){}, &programs[1]));
  KILN_TRY(compile_matmul(worker, (KilnOptions){}, &programs[2]));
  KILN_TRY(compile_matmul(worker, (KilnOptions){.cpu = worker->cpu}, &programs[3]));
  for (int round = 0; round < ROUNDS; round++) {
    KILN_TRY(check_twice(programs[0], LARGE, 100 * worker->index + round));
    KILN_TRY(expect_error(kiln_program_call(programs[1], nullptr, 0, nullptr), "invalid SPIR-V"));
    KILN_TRY(kiln_program_check_matmul(programs[2], &worker->data, true));
    KILN_TRY(kiln_program_check_matmul(programs[3], &worker->data, true));
    KILN_TRY(expect_error(compile(worker->session, "?", (KilnOptions){}, &none), "test:1:1"));
  }
  return KILN_OK;
}

static void *run_worker(void *user) {
  Worker *worker = user;
  worker->session = kiln_session_create(nullptr);
  worker->status = work(worker);
  for (int i = 0; i < 4; i++)
    kiln_program_destroy(worker->programs[i]);
  kiln_session_destroy(worker->session);
  kiln_matmul_data_destroy(&worker->data);
  kiln_cpu_destroy(worker->cpu);
  return nullptr;
}

UNIT_TEST(separate_sessions_do_not_disturb_each_other) {
  Worker workers[THREADS] = {};
  for (int i = 0; i < THREADS; i++) {
    workers[i].index = i;
    assert_int_equal(pthread_create(&workers[i].thread, nullptr, run_worker, &workers[i]), 0);
  }
  for (int i = 0; i < THREADS; i++)
    pthread_join(workers[i].thread, nullptr);
  for (int i = 0; i < THREADS; i++)
    assert_ok(workers[i].status);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(separate_sessions_do_not_disturb_each_other)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
