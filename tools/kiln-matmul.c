// Builds, checks and times one matmul, under one config or many.
#include "common/cpu_matmul.h"
#include "common/flags.h"
#include "common/matmul_flags.h"
#include "common/report.h"
#include "common/target.h"
#include "support/clock.h"

#include <inttypes.h>

static const char *type = "f32f32f32", *device_name, *stage;
static bool correctness, sweep, json, narrow, chain;
static int64_t seed = 1, budget_ms = 300;
static KilnWords config_texts;
static KilnMatmul matmul = {.m = 256, .n = 256, .k = 256};
static KilnOptions options;
static KilnTargetFlags target = {.threads = 1};
static KILN_LIST(KilnOptions) configs; // The options, with each config in turn.

static const KilnFlag flags[] = {
    KILN_MATMUL_FLAGS(matmul, type, narrow, target),
    {"threads", "COUNT", "on the CPU; 0 is one for each core (1)", .number = &target.threads},
    {"chain", nullptr, "on the CPU, run a strict pack, mmt4d, unpack chain and time its stages",
     .on = &chain},
    {"device", "INDEX|NAME", "the device; by default the one with the best score",
     .text = &device_name},
    {"config", "KNOB=VALUE,...", "fix knobs; repeat it to compare configs", .words = &config_texts},
    {"schedule", "FILE", "a transform script to use instead of Kiln's plan",
     .text = &options.schedule},
    {"db", "FILE", "the tuning database whose winners are used, or none",
     .text = &options.database},
    {"sweep", nullptr, "try tiles of 8 to 128 in M and N", .on = &sweep},
    {"correctness", nullptr, "compare every element, and skip the timing", .on = &correctness},
    {"seed", "NUMBER", "of the random operands (1)", .number = &seed},
    {"time", "MILLISECONDS", "how long to time each config (300)", .number = &budget_ms},
    {"emit", "STAGE", "print a stage instead of running", .text = &stage},
    {"json", nullptr, "print one JSON object a line", .on = &json},
    {},
};

static void print_knobs(FILE *out) {
  fputs("\nknobs:\n", out);
  for (const KilnKnob *knob = kiln_knobs; knob->name; knob++)
    fprintf(out, "  %-29s %s\n", knob->name, knob->summary);
}

static const KilnTool tool = {"kiln-matmul", "[FLAGS]",
                              "  kiln-matmul --type=f16f16f32 --M=4096 --N=4096 --K=4096\n"
                              "  kiln-matmul --type=i8i8i32 --sweep --correctness\n"
                              "  kiln-matmul --config=form=simt,tile_k=16 --emit=schedule\n",
                              flags, .print_more_help = print_knobs};

static KilnStatus add_configs(const char *text) {
  KilnOptions own = options;
  KILN_TRY(kiln_status_add_context(kiln_options_set_config(&own, text), "--config"));
  KILN_TRY(kiln_config_check_target(&own.config, target.is_cpu));
  own.config.narrow = narrow && !own.config.narrow ? KILN_YES : own.config.narrow;
  for (int i = 0; i < (sweep ? 25 : 1); i++) {
    if (sweep)
      own.config.tile[0] = 8 << i / 5, own.config.tile[1] = 8 << i % 5;
    KILN_APPEND(configs, own);
  }
  return KILN_OK;
}

static KilnStatus check_target_flags(void) {
  if (chain && (!target.is_cpu || matmul.bias_relu || stage))
    return kiln_error("--chain needs --target=cpu, and takes neither --bias-relu nor --emit");
  return target.is_cpu && sweep ? kiln_error("--sweep is for --target=vulkan") : KILN_OK;
}

static KilnStatus read_flags(void) {
  KILN_TRY(kiln_target_settle(&target));
  KILN_TRY(check_target_flags());
  KILN_TRY(kiln_matmul_type_parse(type, &matmul.type));
  if (stage)
    KILN_TRY(kiln_check_stage(stage));
  KILN_EACH (text, config_texts)
    KILN_TRY(add_configs(*text));
  return config_texts.count ? KILN_OK : add_configs("");
}

typedef struct {
  char *config;
  double seconds, compile_seconds;
  bool correct, tuned;
  int64_t scratch_bytes;
  KilnChainSeconds shares; // Of --chain.
} Outcome;

static void print_outcome(const char *device, const Outcome *outcome) {
  int64_t batch = matmul.batch ? matmul.batch : 1;
  double operations = 2.0 * (double)batch * (double)matmul.m * (double)matmul.n * (double)matmul.k;
  double gops = outcome->seconds > 0 ? 1e-9 * operations / outcome->seconds : 0;
  if (json) {
    bool timed = outcome->correct && !correctness;
    json_t *object =
        json_pack("{ss sI sI sI sI ss ss ss so so sf sb sb}", "type", type, "batch",
                  (json_int_t)batch, "M", (json_int_t)matmul.m, "N", (json_int_t)matmul.n, "K",
                  (json_int_t)matmul.k, "target", target.name, "device", device, "config",
                  outcome->config, "seconds", timed ? json_real(outcome->seconds) : json_null(),
                  "gops", timed ? json_real(gops) : json_null(), "compile_seconds",
                  outcome->compile_seconds, "correct", outcome->correct, "tuned", outcome->tuned);
    if (timed && !options.cpu)
      json_object_set_new(object, "scratch_bytes", json_integer(outcome->scratch_bytes));
    if (timed && chain)
      json_object_update_new(object, json_pack("{sf sf sf}", "pack_share", outcome->shares.pack,
                                               "mmt4d_share", outcome->shares.mmt4d, "unpack_share",
                                               outcome->shares.unpack));
    kiln_print_json(object);
    return;
  }
  const char *colon = *outcome->config ? ": " : "";
  if (!outcome->correct)
    printf("%s%swrong\n", outcome->config, colon);
  else if (correctness)
    printf("%s%spass\n", configs.count > 1 ? outcome->config : "", configs.count > 1 ? ": " : "");
  else
    printf("%.2f us, %.1f %s%s%s%s\n", 1e6 * outcome->seconds, gops,
           kiln_element_is_float(kiln_matmul_element(&matmul, KILN_MATMUL_C)) ? "GFLOP/s" : "GOP/s",
           outcome->tuned ? ", tuned" : "", colon, outcome->config);
  if (outcome->correct && !correctness && chain)
    printf("pack %.1f%%, mmt4d %.1f%%, unpack %.1f%%\n", 100 * outcome->shares.pack,
           100 * outcome->shares.mmt4d, 100 * outcome->shares.unpack);
  fflush(stdout);
}

// With the arrays on the device already, all that a call allocates there is scratch.
static KilnStatus measure_scratch(KilnSession *session, KilnProgram *program, KilnMatmulData *data,
                                  int64_t *out_bytes) {
  KilnDevice *device;
  KilnDeviceTimes times;
  KILN_TRY(kiln_session_get_device(session, &device));
  for (int i = 0; i < data->array_count; i++)
    KILN_TRY(kiln_session_keep(session, &data->arrays[i]));
  KILN_TRY(kiln_device_set_timing(device, KILN_TIMING_OFF));
  KILN_TRY(kiln_program_enqueue(program, data->arrays, data->array_count));
  KILN_TRY(kiln_device_get_times(device, &times));
  *out_bytes = times.scratch_bytes;
  return KILN_OK;
}

static KilnStatus run_config(KilnSession *session, const char *device, KilnMatmulData *data) {
  KilnModule *module;
  KilnProgram *program;
  double start = kiln_now();
  KILN_TRY(kiln_module_create_matmul(session, &matmul, &options, &module));
  KILN_TRY(kiln_program_create(module, &program));
  Outcome outcome = {.compile_seconds = kiln_now() - start};
  KilnStatus status = kiln_program_check_matmul(program, data, correctness);
  outcome.correct = !status;
  if (!status && !correctness && !options.cpu)
    status = measure_scratch(session, program, data, &outcome.scratch_bytes);
  if (!status && !correctness)
    status = kiln_program_time_kernels(program, data->arrays, data->array_count,
                                       1e-3 * (double)budget_ms, &outcome.seconds);
  outcome.config = kiln_program_print_config(program);
  outcome.tuned = kiln_program_is_tuned(program);
  if (!status || !kiln_status_is_located(status))
    print_outcome(device, &outcome);
  free(outcome.config);
  kiln_program_destroy(program);
  return status;
}

static KilnStatus run_chain(const char *device, KilnMatmulData *data) {
  KilnChain *steps;
  KILN_TRY(kiln_chain_create_for(options.cpu, data, &steps));
  kiln_matmul_data_reset(data);
  KilnStatus status = kiln_chain_run(steps, nullptr);
  if (!status)
    status = kiln_matmul_data_check(data, (KilnMatmulCheck){correctness});
  Outcome outcome = {"", .correct = !status};
  if (!status && !correctness)
    status = kiln_chain_time(steps, 1e-3 * (double)budget_ms, &outcome.seconds, &outcome.shares);
  print_outcome(device, &outcome);
  kiln_chain_destroy(steps);
  return status;
}

// One config's failure doesn't stop the others.
static KilnStatus run_configs(KilnSession *session, const char *device, KilnMatmulData *data) {
  size_t failures = 0;
  KILN_TRY(kiln_session_keep(session, &data->arrays[KILN_MATMUL_A]));
  KILN_TRY(kiln_session_keep(session, &data->arrays[KILN_MATMUL_B]));
  KILN_EACH (config, configs) {
    options.config = config->config;
    options.choices = config->choices;
    KilnStatus status = run_config(session, device, data);
    if (configs.count == 1)
      return status;
    if (status) {
      char *asked = kiln_config_print(&config->config);
      fprintf(stderr, "%s: ", config->choices ? config->choices : asked);
      free(asked);
    }
    failures += (size_t)kiln_report(tool.name, status, nullptr);
  }
  return failures ? kiln_error("%zu of %zu configs failed", failures, configs.count) : KILN_OK;
}

static KilnStatus emit(KilnSession *session) {
  KilnModule *module;
  options.config = configs.items->config;
  options.choices = configs.items->choices;
  KILN_TRY(kiln_module_create_matmul(session, &matmul, &options, &module));
  KilnStatus status = kiln_write_stage(module, stage, "-");
  kiln_module_destroy(module);
  return status;
}

static KilnStatus run(KilnSession *session) {
  KilnDevice *device = nullptr;
  KilnMatmulData data;
  if (!options.cpu)
    KILN_TRY(kiln_session_get_device(session, &device));
  KILN_TRY(kiln_matmul_data_create(&matmul, (uint64_t)seed, &data));
  char *name = options.cpu ? kiln_describe_cpu(options.cpu, matmul.type)
                           : kiln_format("%s", kiln_device_get_info(device)->name);
  if (!json)
    fprintf(stderr, "%s %" PRId64 "x%" PRId64 "x%" PRId64 " on %s\n", type, matmul.m, matmul.n,
            matmul.k, name);
  KilnStatus status = chain ? run_chain(name, &data) : run_configs(session, name, &data);
  free(name);
  for (int i = 0; i < data.array_count; i++)
    kiln_session_release(session, &data.arrays[i]);
  kiln_matmul_data_destroy(&data);
  return status;
}

int main(int argc, char **argv) {
  kiln_parse_flags(&tool, argc, argv);
  kiln_check_usage(&tool, read_flags());
  KilnSession *session = kiln_session_create(device_name);
  KilnStatus status = kiln_target_create_cpu(&target, &options.cpu);
  if (!status)
    status = (stage ? emit : run)(session);
  kiln_session_destroy(session);
  kiln_cpu_destroy(options.cpu);
  return kiln_report(tool.name, status, nullptr);
}
