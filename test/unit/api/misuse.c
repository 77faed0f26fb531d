// Bad arguments get errors, and leave the session usable.
// RUN: %unit
#include "program.h"

static KilnSession *session;
static KilnProgram *program;

UNIT_TEST(null_pointers_are_named) {
  KilnModule *module;
  KilnProgram *none;
  KilnOptions options = {};
  KilnArray array;
  char *text;
  size_t size;
  assert_error(kiln_module_load(nullptr, "", 0, "a", &options, &module), "session is null");
  assert_error(kiln_module_load(session, nullptr, 9, "a", &options, &module), "source is null");
  assert_error(kiln_module_load(session, "", 0, nullptr, &options, &module), "name is null");
  assert_error(kiln_module_load(session, "", 0, "a", nullptr, &module), "options is null");
  assert_error(kiln_module_create_matmul(session, nullptr, &options, &module), "matmul is null");
  assert_error(kiln_module_run_passes(nullptr, "cse"), "module is null");
  assert_error(kiln_module_emit(nullptr, "llvm", &text, &size), "module is null");
  assert_error(kiln_program_create(nullptr, &none), "module is null");
  assert_error(kiln_program_call(nullptr, nullptr, 0, nullptr), "program is null");
  assert_error(kiln_program_call(program, nullptr, 1, nullptr),
               "argument 1 of @main: an array is null");
  assert_error(kiln_program_time_kernels(program, nullptr, 1, 0, &(double){}), "an array is null");
  assert_error(kiln_session_keep(session, nullptr), "an array is null");
  assert_error(kiln_array_parse(nullptr, &array), "spec is null");
  assert_error(kiln_array_save(nullptr, "unwritten.npy"), "an array is null");
  assert_error(kiln_config_parse(nullptr, &options.config), "text is null");
  assert_error(kiln_cpu_create(nullptr, &options.cpu), "options is null");
  assert_error(kiln_cpu_matmul(nullptr, &(KilnCpuMatmul){}), "cpu is null");
  assert_error(kiln_device_create(nullptr, nullptr), "out_device is null");
  assert_error(kiln_buffer_create(nullptr, 4, &(KilnBuffer *){nullptr}), "device is null");
  assert_error(kiln_kernel_launch(nullptr, &(KilnLaunch){}), "kernel is null");
}

static KilnStatus call_on(KilnArray array) {
  return kiln_program_call(program, &array, 1, nullptr);
}

UNIT_TEST(malformed_arrays_are_refused) {
  int32_t data[4] = {};
  assert_error(call_on((KilnArray){KILN_I32, 1, {4}, {1}}), "an array has no data");
  assert_error(call_on((KilnArray){KILN_I32, 99, {4}, {1}, data}), "rank 99");
  assert_error(call_on((KilnArray){KILN_I32, -1, {4}, {1}, data}), "rank -1");
  assert_error(call_on((KilnArray){99, 1, {4}, {1}, data}), "unknown element type 99");
  assert_error(call_on((KilnArray){KILN_I32, 1, {-4}, {1}, data}), "negative size");
  assert_error(call_on((KilnArray){KILN_I32, 1, {4}, {INT64_MAX}, data}), "than memory can hold");
  assert_error(call_on((KilnArray){KILN_F32, 1, {4}, {1}, data}), "got 4xf32, expected 4xi32");
  assert_error(kiln_program_enqueue(program, nullptr, -1), "takes 1 arguments, but was given -1");
}

UNIT_TEST(values_out_of_range_are_refused) {
  KilnModule *module;
  KilnMatmulData data;
  assert_error(load(session, twice, (KilnOptions){.opt_level = 9}, &module), "opt_level");
  assert_error(load(session, twice, (KilnOptions){.config = {99}}, &module), "form takes 0 to");
  assert_error(load(session, twice, (KilnOptions){.config.tile_k = -8}, &module), "tile_k");
  assert_error(kiln_module_create_matmul(session, &(KilnMatmul){99}, &(KilnOptions){}, &module),
               "unknown type");
  assert_error(kiln_matmul_data_create(&(KilnMatmul){.m = -1}, 1, &data), "negative");
}

UNIT_TEST(a_module_outlives_a_bad_pipeline_but_not_a_failed_lowering) {
  KilnModule *module;
  KilnProgram *other;
  char *text;
  size_t size;
  assert_ok(load(session, twice, (KilnOptions){}, &module));
  assert_error(kiln_module_run_passes(module, "cse,frobnicate"), "frobnicate");
  assert_ok(kiln_program_create(module, &other));
  assert_ok(check_twice(other, 5, 1));
  kiln_program_destroy(other);

  assert_ok(load(session, "func.func @main() { %t = async.runtime.create : !async.token return }",
                 (KilnOptions){}, &module));
  assert_error(kiln_module_emit(module, "llvm", &text, &size), "not supported");
  assert_error(kiln_program_create(module, &other), "unusable");
}

UNIT_TEST(a_failure_in_upstreams_abi_comes_back_as_an_error) {
  KilnProgram *other;
  assert_ok(compile(session, bad_binary, (KilnOptions){}, &other));
  for (int i = 0; i < 2; i++)
    assert_error(kiln_program_call(other, nullptr, 0, nullptr), "invalid SPIR-V");
  kiln_program_destroy(other);
}

UNIT_TEST(the_session_still_works) {
  assert_ok(check_twice(program, 5, 1));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(null_pointers_are_named),
      cmocka_unit_test(malformed_arrays_are_refused),
      cmocka_unit_test(values_out_of_range_are_refused),
      cmocka_unit_test(a_module_outlives_a_bad_pipeline_but_not_a_failed_lowering),
      cmocka_unit_test(a_failure_in_upstreams_abi_comes_back_as_an_error),
      cmocka_unit_test(the_session_still_works),
  };
  session = kiln_session_create(nullptr);
  assert_ok(compile(session, twice, (KilnOptions){}, &program));
  int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
  kiln_program_destroy(program);
  kiln_session_destroy(session);
  return failures;
}
