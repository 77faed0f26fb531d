// Tunes a matmul, a file's contractions or a schedule's knobs, and looks after the results.
#include "common/flags.h"
#include "common/matmul_flags.h"
#include "common/target.h"
#include "tuning/progress.h"
#include "tuning/records.h"

#include <unistd.h>

static const char *file, *type, *budget, *timeout, *format, *pattern;
static bool json, narrow, list, replay;
static KilnWords inputs, libraries, knob_lists, merged;
static const KilnMatmul plain_matmul = {.m = 256, .n = 256, .k = 256};
static KilnMatmul matmul = {.m = 256, .n = 256, .k = 256};
static KilnTargetFlags target = {.threads = -1};
static KilnTuneOptions options = {.seed = 1};

static const KilnFlag flags[] = {
    KILN_MATMUL_FLAGS(matmul, type, narrow, target),
    {"threads", "COUNT", "on the CPU; 0 is one for each core (1, or 0 for a file)",
     .number = &target.threads},
    {"device", "INDEX|NAME", "the device; by default the one with the best score",
     .text = &options.device},
    {"e", "NAME", "tune only what this function of FILE reaches", .text = &options.entry},
    {"input", "ARRAY", "an argument, as for kiln-run, where sizes are dynamic", .words = &inputs},
    {"shared-libs", "A,B", "libraries with external functions", .words = &libraries},
    {"schedule", "FILE", "tune this script's transform.tune.knob ops", .text = &options.schedule},
    {"config", "KNOB=VALUE/VALUE,...", "pin or restrict knobs", .words = &knob_lists},
    {"strategy", "NAME", "guided (the default), random or exhaustive", .text = &options.strategy},
    {"budget", "SECONDS", "for each problem (55; none if exhaustive)", .text = &budget},
    {"evaluations", "COUNT", "candidates to try (a tenth of them; all if exhaustive)",
     .number = &options.evaluations},
    {"timeout", "SECONDS", "after which a candidate's step counts as a hang (20)",
     .text = &timeout},
    {"workers", "COUNT", "processes that compile (one for each core)", .number = &options.workers},
    {"seed", "NUMBER", "of the operands and the random order (1)", .number = &options.seed},
    {"db", "FILE", "the tuning database, or none", .text = &options.database},
    {"fresh", nullptr, "evaluate stored candidates again", .on = &options.fresh},
    {"list", nullptr, "print the stored winners", .on = &list},
    {"export", "FORMAT", "print the stored results as jsonl, csv or t4", .text = &format},
    {"replay", nullptr, "compare the strategies on the stored results", .on = &replay},
    {"problem", "TEXT", "list, export or replay only problems whose name has this",
     .text = &pattern},
    {"merge", "FILE", "add another database's results and winners", .words = &merged},
    {"json", nullptr, "print one JSON object a line", .on = &json},
    {},
};

static void print_knobs(FILE *out) {
  fputs("\nknobs, and the values that are tried:\n", out);
  for (const KilnKnob *knob = kiln_knobs; knob->name; knob++)
    fprintf(out, "  %-29s %s\n", knob->name, knob->tried ? knob->tried : "only as given");
}

static const KilnTool tool = {"kiln-tune",
                              "[FILE] [FLAGS]",
                              "  kiln-tune --type=f16f16f32 --M=512 --N=2048 --K=1024\n"
                              "  kiln-tune model.mlir --budget=10\n"
                              "  kiln-tune --config=form=simt,tile_m=32/64 --strategy=exhaustive\n"
                              "  kiln-tune layer.mlir -e layer --schedule=knobs.mlir\n"
                              "  kiln-tune --export=csv > results.csv\n",
                              flags,
                              &file,
                              .print_more_help = print_knobs};

static bool states_matmul(void) {
  return type || matmul.m != plain_matmul.m || matmul.n != plain_matmul.n ||
         matmul.k != plain_matmul.k || matmul.batch || matmul.transpose_a || matmul.transpose_b ||
         matmul.transpose_c || matmul.accumulate || matmul.bias_relu || matmul.dynamic;
}

static KilnStatus read_flags(void) {
  KILN_TRY(kiln_target_settle(&target));
  KILN_TRY(kiln_check_strategy(options.strategy));
  KILN_TRY(kiln_parse_seconds("budget", budget, &options.budget_seconds));
  KILN_TRY(kiln_parse_seconds("timeout", timeout, &options.timeout_seconds));
  KILN_TRY(kiln_matmul_type_parse(type ? type : "f32f32f32", &matmul.type));
  KILN_TRY(format ? kiln_check_export_format(format) : KILN_OK);
  if (states_matmul() + (file != nullptr) + list + replay + (format != nullptr) +
          (merged.count > 0) >
      1)
    return kiln_error("give only one of a matmul's flags, a file, --list, --export, --replay and "
                      "--merge");
  if (!file && (options.entry || inputs.count))
    return kiln_error("-e and --input are for a file");
  kiln_split_words(&libraries);
  KILN_APPEND(inputs, nullptr);
  options.shared_libraries = libraries.items;
  options.inputs = inputs.items;
  options.on_cpu = target.is_cpu;
  options.cpu_features = target.cpu_features;
  // The same as kiln-run's and kiln-matmul's, so that they find the winner.
  options.threads = target.threads >= 0 ? target.threads : !file;
  return KILN_OK;
}

static char *join_knobs(void) {
  char *knobs = kiln_format("%s", narrow ? "narrow=no/yes" : "");
  KILN_EACH (more, knob_lists) {
    char *joined = kiln_format("%s,%s", knobs, *more);
    free(knobs);
    knobs = joined;
  }
  return knobs;
}

static bool report(void *progress, const KilnTuneEvent *event) {
  kiln_progress_show(progress, event);
  return !ferror(stdout);
}

static int tune(void) {
  KilnSource source = {};
  KilnStatus status = file ? kiln_source_read(file, &source) : KILN_OK;
  KilnProgressDisplay progress = kiln_progress_open(json);
  char *knobs = join_knobs();
  options.knobs = knobs;
  options.matmul = file ? nullptr : &matmul;
  options.source = source.text;
  options.source_size = source.size;
  options.source_name = source.name;
  options.report = report;
  options.user = &progress;
  status = status ? status : kiln_tune(&options);
  kiln_progress_close(&progress);
  int exit_status = kiln_report(tool.name, status, &source);
  free(knobs);
  free(source.text);
  return exit_status;
}

static KilnStatus merge(KilnDatabase *database) {
  KILN_EACH (path, merged) {
    KilnDatabase *source;
    KILN_TRY(kiln_database_open(*path, false, &source));
    KilnStatus status = kiln_database_merge(database, source);
    kiln_database_close(source);
    KILN_TRY(status);
  }
  return KILN_OK;
}

static KilnStatus look_after_results(void) {
  KilnDatabase *database;
  char *path = kiln_database_path(options.database);
  // The user's own database is made when first needed, and so may be empty.
  bool to_write = merged.count || (path && !options.database && access(path, F_OK) != 0);
  KilnStatus status = path ? kiln_database_open(path, to_write, &database)
                           : kiln_error("there is no tuning database; name one with --db");
  free(path);
  KILN_TRY(status);
  status = merged.count ? merge(database)
           : replay     ? kiln_print_replays(database, pattern, options.workers, json)
           : list       ? kiln_print_winners(database, pattern, json)
                        : kiln_export_results(database, pattern, format);
  kiln_database_close(database);
  return status;
}

int main(int argc, char **argv) {
  kiln_parse_flags(&tool, argc, argv);
  kiln_check_usage(&tool, read_flags());
  return list || replay || format || merged.count
             ? kiln_report(tool.name, look_after_results(), nullptr)
             : tune();
}
