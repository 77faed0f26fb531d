// Each Vulkan call of a whole run fails in its turn. The run must then say why or be right, and the
// validation layer must find nothing misused or leaked.
// RUN: env KILN_DEVICE_MASK=push_descriptors %unit
#include "kiln/runtime.h"
#include "unit/runtime/shader.h"

enum { COUNT = 64, BYTES = 4 * COUNT, OUT_OF_DEVICE_MEMORY = -2 };

typedef struct {
  KilnDevice *device;
  KilnKernel *kernel;
  KilnBuffer *buffer;
  int32_t data[COUNT];
} Run;

static KilnStatus launch_once(Run *run, spv_binary spirv) {
  KILN_TRY(kiln_device_create(nullptr, &run->device));
  KILN_TRY(kiln_device_set_timing(run->device, KILN_TIMING_EACH));
  KilnKernelSource source = {spirv->code, 4 * spirv->wordCount, "main", .binding_count = 2};
  KILN_TRY(kiln_kernel_create(run->device, &source, &run->kernel));
  KILN_TRY(kiln_buffer_create(run->device, BYTES, &run->buffer));
  KILN_TRY(kiln_buffer_write(run->buffer, 0, run->data, BYTES));
  KilnBinding both[] = {{run->buffer, 0, BYTES}, {run->buffer, 0, BYTES}};
  KILN_TRY(kiln_kernel_launch(run->kernel, &(KilnLaunch){{COUNT, 1, 1}, .bindings = both}));
  KILN_TRY(kiln_buffer_read(run->buffer, 0, run->data, BYTES));
  return kiln_device_wait(run->device);
}

UNIT_TEST(a_failed_call_is_reported_or_does_no_harm) {
  spv_binary spirv = assemble((Shader){KILN_I32, 0, {1}});
  int call = 0, reported = 0;
  do {
    call++;
    char *fault = kiln_format("any %d %d %d", call, call, OUT_OF_DEVICE_MEMORY);
    setenv("FAULT", fault, 1);
    unsetenv("FAULT_STRUCK");
    free(fault);
    Run run = {};
    KilnStatus status = launch_once(&run, spirv);
    for (int i = 0; !status && i < COUNT; i++)
      assert_int_equal(run.data[i], i + 1);
    reported += status != nullptr;
    if (status)
      assert_error(status, "out of device memory");
    kiln_buffer_destroy(run.buffer);
    kiln_kernel_destroy(run.kernel);
    kiln_device_destroy(run.device);
  } while (getenv("FAULT_STRUCK"));
  assert_true(reported >= 20);
  spvBinaryDestroy(spirv);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_failed_call_is_reported_or_does_no_harm)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
