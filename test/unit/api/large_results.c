// A large result goes into memory that the last one left, so the host takes no page faults for it.
// RUN: %unit
#include "program.h"

#include <sys/prctl.h>
#include <sys/resource.h>

enum { COUNT = 10 << 20, PAGES = 4 * COUNT / 4096 };

static long page_faults(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

UNIT_TEST(a_repeated_call_touches_no_fresh_memory) {
  KilnSession *session = kiln_session_create(nullptr);
  KilnProgram *program;
  KilnArray argument, result;
  assert_ok(compile(session, twice, (KilnOptions){}, &program));
  assert_ok(kiln_array_create(KILN_I32, 1, (int64_t[]){COUNT}, &argument));
  long faults = 0;
  for (int32_t call = 1; call <= 3; call++) {
    for (int i = 0; i < COUNT; i += 1000)
      ((int32_t *)argument.data)[i] = call + i;
    faults = -page_faults();
    assert_ok(kiln_program_call(program, &argument, 1, &result));
    faults += page_faults();
    for (int i = 0; i < COUNT; i += 500)
      assert_int_equal(((int32_t *)result.data)[i], i % 1000 ? 0 : 2 * (call + i));
    kiln_array_destroy(&result);
  }
  assert_in_range(faults, 0, PAGES / 2);
  kiln_array_destroy(&argument);
  kiln_program_destroy(program);
  kiln_session_destroy(session);
}

int main(void) {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); // Huge pages would hide the faults.
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_repeated_call_touches_no_fresh_memory)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
