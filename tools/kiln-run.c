// Runs a function of an MLIR file. Built a second time as mlir-vulkan-runner.
#include "common/benchmark.h"
#include "common/report.h"
#include "common/results.h"
#include "common/signals.h"
#include "common/target.h"
#include "common/verify.h"
#include "kiln/bindings.h"

#ifdef KILN_AS_VULKAN_RUNNER
#define TOOL_NAME "mlir-vulkan-runner"
static bool launch_times = true;
#else
#define TOOL_NAME "kiln-run"
static bool launch_times;
#endif

static const char *file, *device, *pipeline, *config, *stage, *against, *atol_text, *rtol_text,
    *timeout;
static bool list_devices, list_features, benchmark, json, narrow, levels[4];
static KilnWords inputs, libraries;
static KilnOptions options;
static KilnTargetFlags target;
static KilnResultFlags result_flags;

static const KilnFlag flags[] = {
    {"e", "NAME", "the function to call (main)", .text = &options.entry},
    {"input", "ARRAY", "an argument: '2x2xf32=1 2 3 4', 2x2xf32=1 or @a.npy", .words = &inputs},
    {"output", "@FILE", "save a result; - prints it whole", .words = &result_flags.outputs},
    {"expected-output", "ARRAY", "compare a result", .words = &result_flags.expected},
    {"atol", "NUMBER", "absolute tolerance of the comparison", .text = &atol_text},
    {"rtol", "NUMBER", "relative tolerance of the comparison", .text = &rtol_text},
    {"entry-point-result", "TYPE", "void, i32, i64 or f32: print as mlir-runner does",
     .text = &result_flags.entry_point_result},
    {"shared-libs", "A,B", "libraries with external functions", .words = &libraries},
    KILN_TARGET_FLAGS(target),
    {"threads", "COUNT", "on the CPU; 0 is one for each core (0)", .number = &target.threads},
    KILN_DEVICE_FLAG(device),
    {"list-devices", nullptr, "describe each device, or the one of --device, and exit",
     .on = &list_devices},
    {"list-features", nullptr, "print the device's features for lit and exit",
     .on = &list_features},
    {"pass-pipeline", "TEXT", "passes to run first", .text = &pipeline},
    {"schedule", "FILE", "a transform script to use instead of Kiln's plan",
     .text = &options.schedule},
    {"map-loops", nullptr, "run parallel loop nests on the device", .on = &options.map_loops},
    {"check-bounds", nullptr, "fail if a subscript is out of bounds", .on = &options.check_bounds},
    {"verify-against", "cpu", "compare with the file as written, run on the CPU", .text = &against},
    {"config", "KNOB=VALUE,...", "fix knobs of every contraction", .text = &config},
    {"db", "FILE", "the tuning database whose winners are used, or none",
     .text = &options.database},
    {"narrow-accumulate", nullptr, "let f16 results be summed in f16", .on = &narrow},
    {"emit", "STAGE", "print a stage instead of running", .text = &stage},
    {"benchmark", nullptr, "time the call", .on = &benchmark},
    {"launch-times", nullptr, "print three timing lines for each launch", .on = &launch_times},
    {"json", nullptr, "print the benchmark as one JSON object", .on = &json},
    {"timeout", "SECONDS", "fail if compiling and running take longer", .text = &timeout},
    {"O0", nullptr, "don't optimize host code (the default if it has no loop)", .on = &levels[0]},
    {"O1", nullptr, "optimize host code a little", .on = &levels[1]},
    {"O2", nullptr, "optimize host code (the default otherwise)", .on = &levels[2]},
    {"O3", nullptr, "optimize host code fully", .on = &levels[3]},
    {},
};

static const KilnTool tool = {
    TOOL_NAME, "FILE [FLAGS]",
    "  " TOOL_NAME " test.mlir\n"
    "  " TOOL_NAME " layer.mlir -e layer --input=@x.npy --input=64x64xf32=0.5 --output=@y.npy\n"
    "  " TOOL_NAME " layer.mlir -e layer --input=@x.npy --input=@w.npy --benchmark\n"
    "  " TOOL_NAME " test.mlir --verify-against=cpu --timeout=60\n"
    "  " TOOL_NAME " --list-devices --device=0 > card.txt\n",
    flags, &file};

static KilnStatus parse_tolerance(const char *text, double *out_value) {
  char *end = "";
  *out_value = text ? strtod(text, &end) : -1;
  if (text && (end == text || *end || !(*out_value >= 0)))
    return kiln_error("a tolerance is a number that isn't negative, not '%s'", text);
  return KILN_OK;
}

static KilnStatus read_flags(void) {
  KILN_TRY(kiln_target_settle(&target));
  if (options.map_loops && target.is_cpu)
    return kiln_error("--map-loops is for --target=vulkan");
  if (against && strcmp(against, "cpu") != 0)
    return kiln_error("--verify-against takes cpu, not '%s'", against);
  const char *result = result_flags.entry_point_result;
  if (result && strcmp(result, "void") != 0 && strcmp(result, "i32") != 0 &&
      strcmp(result, "i64") != 0 && strcmp(result, "f32") != 0)
    return kiln_error("--entry-point-result takes void, i32, i64 or f32, not '%s'", result);
  KILN_TRY(parse_tolerance(atol_text, &result_flags.tolerance.absolute));
  KILN_TRY(parse_tolerance(rtol_text, &result_flags.tolerance.relative));
  result_flags.quiet = benchmark;
  for (int level = 0; level < 4; level++)
    options.opt_level = levels[level] ? level + 1 : options.opt_level;
  kiln_split_words(&libraries);
  options.shared_libraries = libraries.items;
  options.config.narrow = narrow ? KILN_YES : 0;
  if (timeout)
    KILN_TRY(kiln_set_timeout(timeout));
  if (stage)
    KILN_TRY(kiln_check_stage(stage));
  return kiln_status_add_context(kiln_options_set_config(&options, config ? config : ""),
                                 "--config");
}

static KilnStatus print_device(void) {
  KilnDevice *found;
  KILN_TRY(kiln_device_find(device, &found));
  kiln_device_info_print(kiln_device_get_info(found), stdout);
  kiln_device_destroy(found);
  return KILN_OK;
}

static KilnStatus print_devices(void) {
  KilnDeviceInfo *infos;
  int count;
  KILN_TRY(kiln_device_list(&infos, &count));
  for (int i = 0; i < count; i++) {
    printf("%d: ", i);
    kiln_device_info_print(&infos[i], stdout);
  }
  free(infos);
  return KILN_OK;
}

static KilnStatus print_features(void) {
  KilnSession *session = kiln_session_create(device);
  char *lines = nullptr;
  KilnStatus status = kiln_session_list_features(session, &lines);
  fputs(lines ? lines : "", stdout);
  free(lines);
  kiln_session_destroy(session);
  return status;
}

static KilnStatus call(KilnSession *session, const KilnSource *source, KilnProgram *program,
                       KilnArray *arguments, KilnArray *results) {
  const KilnSignature *signature = kiln_program_get_signature(program);
  int count = (int)inputs.count;
  KILN_TRY(kiln_results_check_flags(&result_flags, signature));
  for (int i = 0; i < count; i++)
    KILN_TRY(kiln_status_add_context(kiln_array_parse(inputs.items[i], &arguments[i]), "--input %d",
                                     i + 1));
  if (count < signature->argument_count)
    return kiln_error("the function takes %d arguments, but %d were given with --input",
                      signature->argument_count, count);
  KilnReference reference = {session, source, &options, result_flags.tolerance};
  KILN_TRY(against ? kiln_call_verified(&reference, program, arguments, count, results)
                   : kiln_program_call(program, arguments, count, results));
  KILN_TRY(kiln_results_deliver(&result_flags, signature, arguments, results));
  return benchmark ? kiln_report_benchmark(options.cpu ? nullptr : session, program, arguments,
                                           count, json)
                   : KILN_OK;
}

static KilnStatus run(KilnSession *session, const KilnSource *source) {
  KilnModule *module;
  KilnProgram *program;
  KILN_TRY(kiln_module_load(session, source->text, source->size, source->name, &options, &module));
  KilnStatus status = pipeline ? kiln_module_run_passes(module, pipeline) : KILN_OK;
  if (!status && stage)
    status = kiln_write_stage(module, stage, "-");
  if (status || stage) {
    kiln_module_destroy(module);
    return status;
  }
  KILN_TRY(kiln_program_create(module, &program));
  size_t count = inputs.count + (size_t)kiln_program_get_signature(program)->result_count;
  KilnArray *arrays = KILN_NEW(KilnArray, count);
  status = call(session, source, program, arrays, arrays + inputs.count);
  for (size_t i = 0; i < count; i++)
    kiln_array_destroy(&arrays[i]);
  free(arrays);
  kiln_program_destroy(program);
  return status;
}

int main(int argc, char **argv) {
  kiln_parse_flags(&tool, argc, argv);
  kiln_check_usage(&tool, read_flags());
  if (list_devices)
    return kiln_report(tool.name, device ? print_device() : print_devices(), nullptr);
  if (list_features)
    return kiln_report(tool.name, print_features(), nullptr);
  KilnSource source;
  KilnStatus status = kiln_source_read(file, &source);
  if (!status)
    status = kiln_target_create_cpu(&target, &options.cpu);
  if (!status) {
    KilnSession *session = kiln_session_create(device);
    if (launch_times)
      kiln_session_print_launch_times(session);
    status = run(session, &source);
    kiln_session_destroy(session);
  }
  int exit_status = kiln_report(tool.name, status, &source);
  kiln_cpu_destroy(options.cpu);
  free(source.text);
  return exit_status;
}
