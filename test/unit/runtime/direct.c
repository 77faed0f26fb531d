// RUN: %unit
// RUN: env KILN_DEVICE_MASK=push_descriptors,pipeline_robustness %unit
// The validation layer's synchronization checks are on, and fatal.
// RUN: not --crash %unit hazard 2>&1 | FileCheck %s
// CHECK: kiln: Vulkan validation: {{.*}}_AFTER_WRITE
#include "kiln/memory.h"
#include "shader.h"

enum { COUNT = 64, BYTES = 4 * COUNT };

static KilnDevice *device;
static KilnKernel *kernel; // Sets binding1[i] to binding0[i] + i + 1.

static KilnStatus create_kernel(const char *entry_point, size_t words_left_off,
                                KilnKernel **out_kernel) {
  spv_binary spirv = assemble((Shader){KILN_I32, 0, {1}});
  KilnKernelSource source = {spirv->code, 4 * (spirv->wordCount - words_left_off), entry_point,
                             .binding_count = 2};
  KilnStatus status = kiln_kernel_create(device, &source, out_kernel);
  spvBinaryDestroy(spirv);
  return status;
}

static KilnStatus launch(int64_t grid, KilnBinding in, KilnBinding out) {
  return kiln_kernel_launch(kernel,
                            &(KilnLaunch){{grid, 1, 1}, .bindings = (KilnBinding[]){in, out}});
}

static KilnBinding create_binding(void) {
  KilnBinding binding = {.size = BYTES};
  assert_ok(kiln_buffer_create(device, BYTES, &binding.buffer));
  return binding;
}

static void assert_launched(const int32_t *data, int times) {
  for (int i = 0; i < COUNT; i++)
    assert_int_equal(data[i], times * (i + 1));
}

// Checks what has moved since the last check.
static void assert_moved(int64_t uploaded, int64_t downloaded) {
  KilnDeviceTimes times;
  assert_ok(kiln_device_get_times(device, &times));
  assert_int_equal(times.uploaded_bytes, uploaded);
  assert_int_equal(times.downloaded_bytes, downloaded);
  assert_ok(kiln_device_set_timing(device, KILN_TIMING_OFF));
}

UNIT_TEST(commands_run_in_order_across_many_batches) {
  enum { ROUNDS = 1500 };
  KilnBinding a = create_binding(), b = create_binding();
  int32_t data[COUNT] = {};
  assert_ok(kiln_device_set_timing(device, KILN_TIMING_TOTAL));
  assert_ok(kiln_buffer_write(a.buffer, 0, data, BYTES));
  for (int round = 0; round < ROUNDS; round++) {
    assert_ok(launch(COUNT, a, b));
    assert_ok(round % 2 ? launch(COUNT, b, a) : kiln_buffer_copy(b.buffer, 0, a.buffer, 0, BYTES));
  }
  assert_ok(kiln_buffer_read(a.buffer, 0, data, BYTES));
  kiln_buffer_destroy(a.buffer);
  kiln_buffer_destroy(b.buffer);
  KilnDeviceTimes times;
  assert_ok(kiln_device_get_times(device, &times));
  assert_launched(data, ROUNDS * 3 / 2);
  assert_int_equal(times.launches, ROUNDS * 3 / 2);
  assert_true(times.kernel_seconds > 0);
  assert_moved(BYTES, BYTES);
}

UNIT_TEST(a_large_buffer_goes_up_and_down_whole) {
  const size_t count = 10 * 1000 * 1000 + 1;
  uint32_t *data = KILN_NEW(uint32_t, count);
  for (size_t i = 0; i < count; i++)
    data[i] = (uint32_t)i * 2654435761U;
  KilnBuffer *buffer;
  assert_ok(kiln_buffer_create(device, 4 * count + 3, &buffer));
  assert_ok(kiln_buffer_write(buffer, 3, data, 4 * count));
  memset(data, 0, 4 * count);
  assert_ok(kiln_buffer_read(buffer, 3, data, 4 * count));
  assert_ok(kiln_device_wait(device));
  size_t right = 0;
  while (right < count && data[right] == (uint32_t)right * 2654435761U)
    right++;
  assert_int_equal(right, count);
  kiln_buffer_destroy(buffer);
  free(data);
}

UNIT_TEST(bad_requests_are_errors_and_leave_the_device_usable) {
  KilnBinding a = create_binding();
  KilnKernel *no_kernel;
  KilnDevice *no_device;
  KilnBuffer *no_buffer;
  assert_error(launch(-1, a, a), "kernel 'main': the grid has -1 workgroups along x");
  assert_error(launch(1, a, (KilnBinding){a.buffer, 1, 4}), "buffer 1 must be non-empty and start");
  assert_error(kiln_buffer_write(a.buffer, (size_t)1 << 30, "x", 1), "buffer");
  assert_error(kiln_buffer_create(device, SIZE_MAX, &no_buffer), "can allocate");
  assert_error(kiln_buffer_write(a.buffer, BYTES - 1, "xx", 2), "outside a buffer of 256 bytes");
  assert_error(kiln_buffer_write(a.buffer, 0, nullptr, 4), "null");
  assert_error(kiln_buffer_copy(a.buffer, 0, a.buffer, 4, 8), "overlap");
  assert_error(launch(1, a, (KilnBinding){nullptr, 0, 4}), "buffer 1 is missing");
  assert_error(create_kernel("other", 0, &no_kernel), "other");
  assert_error(create_kernel("main", 1, &no_kernel), "invalid SPIR-V");
  assert_error(kiln_device_create("abacus", &no_device), "no Vulkan device matches 'abacus'");
  assert_ok(launch(COUNT, a, a));
  assert_ok(kiln_device_wait(device));
  kiln_buffer_destroy(a.buffer);
}

static KilnMemory *create_memory(void) {
  KilnMemory *memory = kiln_memory_create();
  kiln_memory_attach(memory, device);
  assert_ok(kiln_device_set_timing(device, KILN_TIMING_OFF));
  return memory;
}

static void launch_on_host_memory(KilnMemory *memory, int32_t *in, int32_t *out) {
  const KilnBinding *bindings;
  KilnHostBinding wanted[] = {{(char *)in, 0, BYTES, KILN_ACCESS_READ},
                              {(char *)out, 0, BYTES, KILN_ACCESS_WRITE | KILN_ACCESS_OVERWRITE}};
  assert_ok(kiln_memory_acquire(memory, wanted, 2, &bindings));
  assert_ok(launch(COUNT, bindings[0], bindings[1]));
  assert_ok(kiln_memory_release(memory));
}

UNIT_TEST(tracked_memory_moves_only_when_the_other_side_needs_it) {
  KilnMemory *memory = create_memory();
  int32_t arrays[4][COUNT] = {};
  for (int i = 0; i < 4; i++)
    assert_ok(kiln_memory_track(memory, arrays[i], BYTES, true));
  launch_on_host_memory(memory, arrays[0], arrays[1]);
  assert_moved(BYTES, 0);
  launch_on_host_memory(memory, arrays[1], arrays[2]);
  assert_ok(kiln_memory_copy(memory, arrays[3], arrays[2], BYTES));
  assert_ok(kiln_memory_access(memory, arrays[0], KILN_ACCESS_READ));
  assert_moved(0, 0);

  for (int i = 0; i < 2; i++)
    assert_ok(kiln_memory_access(memory, &arrays[3][7], KILN_ACCESS_READ));
  assert_launched(arrays[3], 2);
  launch_on_host_memory(memory, arrays[3], arrays[1]);
  assert_moved(0, BYTES);

  assert_ok(kiln_memory_access(memory, arrays[3], KILN_ACCESS_READ | KILN_ACCESS_WRITE));
  memset(arrays[3], 0, BYTES);
  launch_on_host_memory(memory, arrays[3], arrays[1]);
  kiln_memory_forget(memory, arrays[2]);
  assert_ok(kiln_memory_access(memory, arrays[1], KILN_ACCESS_READ));
  assert_launched(arrays[1], 1);
  assert_moved(BYTES, BYTES);
  kiln_memory_destroy(memory);
}

UNIT_TEST(untracked_memory_moves_for_each_launch) {
  KilnMemory *memory = create_memory();
  int32_t in[COUNT] = {}, out[COUNT] = {};
  launch_on_host_memory(memory, in, out);
  assert_launched(out, 1);
  assert_moved(BYTES, BYTES);
  launch_on_host_memory(memory, out, out);
  assert_launched(out, 2);
  assert_moved(BYTES, BYTES);
  kiln_memory_destroy(memory);
}

// Claiming only to read takes away the barrier between the two.
static void cause_hazard(void) {
  KilnBinding a = create_binding();
  a.read_only = true;
  for (int i = 0; i < 2; i++)
    assert_ok(launch(COUNT, a, a));
}

int main(int argc, char **) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(commands_run_in_order_across_many_batches),
      cmocka_unit_test(a_large_buffer_goes_up_and_down_whole),
      cmocka_unit_test(bad_requests_are_errors_and_leave_the_device_usable),
      cmocka_unit_test(tracked_memory_moves_only_when_the_other_side_needs_it),
      cmocka_unit_test(untracked_memory_moves_for_each_launch),
  };
  assert_ok(kiln_device_create(nullptr, &device));
  assert_ok(create_kernel("main", 0, &kernel));
  if (argc > 1)
    cause_hazard();
  int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
  kiln_kernel_destroy(kernel);
  kiln_device_destroy(device);
  return failures;
}
