#include "common/benchmark.h"

#include "common/report.h"
#include "support/clock.h"

#include <stdlib.h>

enum { MAX_CALLS = 15 };
static const double BUDGET_SECONDS = 0.3;

typedef struct {
  json_t *kernels;
  size_t calls;
} Collector;

static void collect_kernel(void *user, const char *name, int64_t launches, double seconds) {
  const Collector *collector = user;
  json_array_append_new(collector->kernels,
                        json_pack("{ss sI sf}", "name", name, "launches",
                                  (json_int_t)(launches / (int64_t)collector->calls), "seconds",
                                  seconds / (double)collector->calls));
}

// Whole calls, from arrays on the host to results on the host.
static KilnStatus time_calls(KilnProgram *program, const KilnArray *arguments, int count,
                             size_t *out_calls, double *out_seconds) {
  double samples[MAX_CALLS], start = kiln_now();
  for (*out_calls = 0;
       *out_calls < MAX_CALLS && (*out_calls < 3 || kiln_now() - start < BUDGET_SECONDS);) {
    double before = kiln_now();
    KILN_TRY(kiln_program_call(program, arguments, count, nullptr));
    samples[(*out_calls)++] = kiln_now() - before;
  }
  *out_seconds = kiln_median(samples, *out_calls);
  return KILN_OK;
}

static KilnStatus measure_device(KilnSession *session, KilnProgram *program,
                                 const KilnArray *arguments, int count, json_t *report) {
  KilnDevice *device;
  KilnDeviceTimes times;
  Collector collector = {json_object_get(report, "kernels")};
  double unused;
  KILN_TRY(kiln_session_get_device(session, &device));
  KILN_TRY(kiln_device_set_timing(device, KILN_TIMING_EACH));
  KILN_TRY(time_calls(program, arguments, count, &collector.calls, &unused));
  KILN_TRY(kiln_device_get_times(device, &times));
  kiln_device_visit_kernel_times(device, collect_kernel, &collector);
  json_int_t calls = (json_int_t)collector.calls;
  json_object_update_new(report,
                         json_pack("{ss sf sI sI}", "device", kiln_device_get_info(device)->name,
                                   "transfer_seconds", times.transfer_seconds / (double)calls,
                                   "uploaded_bytes", times.uploaded_bytes / calls,
                                   "downloaded_bytes", times.downloaded_bytes / calls));
  return kiln_device_set_timing(device, KILN_TIMING_OFF);
}

static double microseconds(const json_t *object, const char *key) {
  return 1e6 * json_real_value(json_object_get(object, key));
}

static void print_text(const json_t *report) {
  const json_t *kernels = json_object_get(report, "kernels");
  if (json_array_size(kernels)) {
    printf("device time: %.2f us on %s\n", microseconds(report, "seconds"),
           json_string_value(json_object_get(report, "device")));
    for (size_t i = 0; i < json_array_size(kernels); i++) {
      const json_t *kernel = json_array_get(kernels, i);
      printf("  %s: %.2f us in %lld launches, timed alone\n",
             json_string_value(json_object_get(kernel, "name")), microseconds(kernel, "seconds"),
             json_integer_value(json_object_get(kernel, "launches")));
    }
    printf("transfers: %.2f us, %lld bytes up and %lld down\n",
           microseconds(report, "transfer_seconds"),
           json_integer_value(json_object_get(report, "uploaded_bytes")),
           json_integer_value(json_object_get(report, "downloaded_bytes")));
  } else if (microseconds(report, "seconds") != microseconds(report, "call_seconds")) {
    printf("CPU time: %.2f us\n", microseconds(report, "seconds"));
  }
  printf("whole call: %.2f us\n", microseconds(report, "call_seconds"));
  if (json_is_true(json_object_get(report, "tuned")))
    puts("tuned: stored winners were used; --db=none ignores them");
}

KilnStatus kiln_report_benchmark(KilnSession *session, KilnProgram *program,
                                 const KilnArray *arguments, int count, bool as_json) {
  double kernel_seconds, call_seconds;
  size_t calls;
  KILN_TRY(kiln_program_time_kernels(program, arguments, count, BUDGET_SECONDS, &kernel_seconds));
  KILN_TRY(time_calls(program, arguments, count, &calls, &call_seconds));
  json_t *report =
      json_pack("{sf sf s[]}", "seconds", kernel_seconds > 0 ? kernel_seconds : call_seconds,
                "call_seconds", call_seconds, "kernels");
  char *config = kiln_program_print_config(program);
  if (*config || kiln_program_is_tuned(program))
    json_object_update_new(
        report, json_pack("{ss sb}", "config", config, "tuned", kiln_program_is_tuned(program)));
  free(config);
  KilnStatus status = session && kernel_seconds > 0
                          ? measure_device(session, program, arguments, count, report)
                          : KILN_OK;
  if (!status && as_json)
    kiln_print_json(json_incref(report));
  else if (!status)
    print_text(report);
  json_decref(report);
  return status;
}
