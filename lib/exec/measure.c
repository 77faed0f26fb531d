// Times a program's kernels, and checks a matmul's.
#include "exec/exec.h"

#include "support/arguments.h"
#include "support/clock.h"
#include "support/integers.h"

enum { CALLS_AT_ONCE = 20, MIN_SAMPLES = 3, MAX_SAMPLES = 51 };

// Calls that run back to back hide the cost of the timestamps. Each waits for the one before, or
// they would overlap and flatter the figure.
KilnStatus kiln_program_time_calls(KilnProgram *program, const KilnArray *arguments, int count,
                                   int64_t calls, double *out_seconds) {
  KilnDevice *device = program->module->session->device;
  KILN_TRY(kiln_device_set_timing(device, KILN_TIMING_TOTAL));
  for (int64_t call = 0; call < calls; call++) {
    kiln_device_serialize(device);
    KILN_TRY(kiln_program_enqueue(program, arguments, count));
  }
  KilnDeviceTimes times;
  KILN_TRY(kiln_device_get_times(device, &times));
  *out_seconds = times.kernel_seconds / (double)calls;
  return KILN_OK;
}

static KilnStatus sample(KilnProgram *program, const KilnArray *arguments, int count, double budget,
                         double *out_seconds) {
  double samples[MAX_SAMPLES];
  KILN_TRY(
      kiln_program_time_calls(program, arguments, count, 1, samples)); // Compiles the pipelines.
  KILN_TRY(kiln_session_raise_clocks(program->module->session));
  double start = kiln_now();
  KILN_TRY(kiln_program_time_calls(program, arguments, count, 1, samples));
  int64_t calls =
      kiln_max(kiln_min((int64_t)(budget / 8 / (kiln_now() - start)), CALLS_AT_ONCE), 1);
  // The first quarter of the time lets the caches and the power settle.
  while (kiln_now() - start < budget / 4)
    KILN_TRY(kiln_program_time_calls(program, arguments, count, calls, samples));
  size_t taken = 0;
  while (taken < MIN_SAMPLES || (taken < MAX_SAMPLES && kiln_now() - start < budget))
    KILN_TRY(kiln_program_time_calls(program, arguments, count, calls, &samples[taken++]));
  *out_seconds = kiln_median(samples, taken);
  return kiln_device_set_timing(program->module->session->device, KILN_TIMING_OFF);
}

// Keeps those of the arrays that the caller doesn't, and notes which.
static KilnStatus keep_all(KilnSession *session, const KilnArray *arrays, int count,
                           bool *out_newly_kept) {
  for (int i = 0; i < count; i++) {
    out_newly_kept[i] =
        !kiln_map_get(&session->kept, arrays[i].data) && kiln_array_is_row_major(&arrays[i]);
    if (out_newly_kept[i])
      KILN_TRY(kiln_session_keep(session, &arrays[i]));
  }
  return KILN_OK;
}

KilnStatus kiln_program_time_kernels(KilnProgram *program, const KilnArray *arguments,
                                     int argument_count, double budget_seconds,
                                     double *out_seconds) {
  KILN_REFUSE_NULL(out_seconds);
  KILN_TRY(kiln_program_check_arguments(program, arguments, argument_count));
  KilnSession *session = program->module->session;
  *out_seconds = 0;
  if (program->module->options.cpu)
    return kiln_program_time_on_cpu(program, arguments, argument_count, budget_seconds,
                                    out_seconds);
  if (!session->device)
    return KILN_OK;
  bool *newly_kept = KILN_NEW(bool, argument_count);
  KilnStatus status = keep_all(session, arguments, argument_count, newly_kept);
  if (!status)
    status = sample(program, arguments, argument_count, budget_seconds, out_seconds);
  for (int i = 0; i < argument_count; i++)
    if (newly_kept[i])
      kiln_session_release(session, &arguments[i]);
  free(newly_kept);
  return status;
}

KilnStatus kiln_program_check_matmul(KilnProgram *program, KilnMatmulData *data,
                                     bool every_element) {
  KILN_REFUSE_NULL(program);
  KILN_REFUSE_NULL(data);
  KILN_REFUSE_NULL(data->reference);
  KilnSession *session = program->module->session;
  const KilnArray *c = &data->arrays[KILN_MATMUL_C];
  // An output that is only overwritten wouldn't be uploaded, so keeping it is what sends the
  // poison.
  kiln_session_release(session, c);
  kiln_matmul_data_reset(data);
  KilnStatus status = kiln_session_keep(session, c);
  if (!status)
    status = kiln_program_call(program, data->arrays, data->array_count, nullptr);
  if (!status)
    status = kiln_session_fetch(session, c);
  kiln_session_release(session, c);
  KilnMatmulCheck check = {every_element, program->module->config.narrow == KILN_YES};
  return status ? status : kiln_matmul_data_check(data, check);
}
