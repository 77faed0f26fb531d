// Runs upstream's passes and Kiln's on an MLIR file, or lowers it to a stage.
#include "common/expected_diagnostics.h"
#include "common/flags.h"
#include "common/loop_flags.h"
#include "common/target.h"
#include "support/files.h"
#include "support/text.h"

static const char *file, *output = "-", *device, *pipeline, *config, *stage;
static const char bytecode_magic[] = "ML\xefR";
static bool upgrade, split_input, verify_diagnostics;
static KilnWords pass_flags;
static KilnLoopFlags loop_flags;
static KilnTargetFlags target = {.threads = 1};
static KilnOptions options = {.verify_each = true};

static const KilnFlag flags[] = {
    {"o", "FILE", "where to write (standard output)", .text = &output},
    {"e", "NAME", "keep only what this function reaches, as kiln-run does", .text = &options.entry},
    {"pass-pipeline", "TEXT", "passes to run, after any given as flags", .text = &pipeline},
    {"emit", "STAGE",
     "then lower to linalg, schedule, tiled, vector, gpu, spirv, spvasm, spv or llvm",
     .text = &stage},
    {"schedule", "FILE", "a transform script to use instead of Kiln's plan",
     .text = &options.schedule},
    {"config", "KNOB=VALUE,...", "fix knobs of every contraction", .text = &config},
    {"db", "FILE", "the tuning database whose winners are used, or none",
     .text = &options.database},
    KILN_TARGET_FLAGS(target),
    KILN_DEVICE_FLAG(device),
    KILN_LOOP_FLAGS(loop_flags),
    {"upgrade", nullptr, "print the source in today's syntax, comments and all", .on = &upgrade},
    {"split-input-file", nullptr, "take each part between '// -----' lines alone",
     .on = &split_input},
    {"verify-diagnostics", nullptr, "check diagnostics against expected-* comments",
     .on = &verify_diagnostics},
    {"mlir-print-ir-after-all", nullptr, "print the IR after each pass",
     .on = &options.print_after_all},
    {"mlir-timing", nullptr, "time each pass", .on = &options.time_passes},
    {},
};

static void print_passes(FILE *out) {
  fputs(
      "\nAny of mlir-opt's passes is a flag, --PASS or --PASS=OPTIONS, and so is each of Kiln's:\n",
      out);
  kiln_print_passes(out);
}

static const KilnTool tool = {
    "kiln-opt",
    "FILE [FLAGS]",
    "  kiln-opt layer.mlir --emit=schedule > schedule.mlir\n"
    "  kiln-opt layer.mlir --schedule=schedule.mlir --emit=spvasm\n"
    "  kiln-opt layer.mlir --device=@card.txt --emit=spv -o layer.spv\n"
    "  kiln-opt layer.mlir --target=cpu --emit=tiled\n"
    "  kiln-opt layer.mlir --pass-pipeline='func.func(cse),kiln-to-linalg'\n",
    flags,
    &file,
    &pass_flags,
    print_passes};

// As in mlir-opt, a pass that can't run on the module is tried on each function.
static KilnStatus run_pass_flag(KilnModule *module, const char *flag) {
  flag += strspn(flag, "-");
  int length = (int)strcspn(flag, "=");
  char *pass = kiln_format("%.*s{%s}", length, flag, flag[length] ? flag + length + 1 : "");
  KilnStatus status = kiln_module_run_passes(module, pass);
  const char *message = kiln_status_message(status), *anchor = strstr(message, "restricted to '");
  if (anchor || strstr(message, "on an unsupported operation") ||
      strstr(message, "unable to schedule pass")) {
    anchor = anchor ? anchor + strlen("restricted to '") : "func.func'";
    char *nested = kiln_format("%.*s(%s)", (int)strcspn(anchor, "'"), anchor, pass);
    kiln_status_destroy(status);
    status = kiln_module_run_passes(module, nested);
    free(nested);
  }
  if (strstr(kiln_status_message(status), "does not refer to a registered pass"))
    kiln_check_usage(&tool, kiln_error("'--%.*s' is neither a flag nor a pass", length, flag));
  free(pass);
  return status;
}

static KilnStatus transform(KilnModule *module, const KilnSource *source, FILE *out) {
  if (upgrade) {
    const char *upgraded = kiln_module_get_upgraded_source(module);
    fwrite(upgraded ? upgraded : source->text, 1, upgraded ? strlen(upgraded) : source->size, out);
    return KILN_OK;
  }
  KILN_EACH (flag, pass_flags)
    KILN_TRY(run_pass_flag(module, *flag));
  if (pipeline)
    KILN_TRY(kiln_module_run_passes(module, pipeline));
  char *data;
  size_t size;
  KILN_TRY(kiln_module_emit(module,
                            stage              ? stage
                            : options.schedule ? "tiled"
                                               : nullptr,
                            &data, &size));
  fwrite(data, 1, size, out);
  free(data);
  return KILN_OK;
}

static KilnStatus process(KilnSession *session, const KilnSource *source, FILE *out) {
  KilnText notes;
  kiln_text_open(&notes);
  kiln_session_set_notes(session, verify_diagnostics ? notes.file : stderr);
  KilnModule *module = nullptr;
  KilnStatus status =
      kiln_module_load(session, source->text, source->size, source->name, &options, &module);
  if (!status)
    status = transform(module, source, out);
  kiln_module_destroy(module);
  fputs(status ? kiln_status_message(status) : "", notes.file);
  char *diagnostics = kiln_text_close(&notes);
  if (verify_diagnostics) {
    kiln_status_destroy(status);
    status = kiln_verify_diagnostics(source, diagnostics);
  }
  free(diagnostics);
  return status;
}

// Each part is padded with empty lines, so that its diagnostics have the file's line numbers.
static bool process_parts(KilnSession *session, const KilnSource *source, FILE *out) {
  static const char marker[] = "\n// -----";
  bool succeeded = true;
  size_t lines_before = 0;
  for (const char *start = source->text, *end = start; *end; start = end + strlen(marker)) {
    end = strstr(start, marker) ? strstr(start, marker) : strchr(start, '\0');
    KilnSource part = {source->name,
                       kiln_format("%*s%.*s", (int)lines_before, "", (int)(end - start), start)};
    memset(part.text, '\n', lines_before);
    part.size = strlen(part.text);
    succeeded &= kiln_report(tool.name, process(session, &part, out), source) == 0;
    free(part.text);
    for (const char *next = start; next <= end; next++)
      lines_before += *next == '\n';
    fputs(*end ? "\n// -----\n" : "", out);
  }
  return succeeded;
}

int main(int argc, char **argv) {
  kiln_parse_flags(&tool, argc, argv);
  kiln_check_usage(&tool, stage ? kiln_check_stage(stage) : KILN_OK);
  kiln_check_usage(&tool, kiln_status_add_context(
                              kiln_options_set_config(&options, config ? config : ""), "--config"));
  kiln_check_usage(&tool, kiln_target_settle(&target));
  options.loop_options = kiln_loop_flags_join(&loop_flags);
  KilnSource source;
  KilnStatus status = kiln_source_read(file, &source);
  if (!status)
    status = kiln_target_create_cpu(&target, &options.cpu);
  if (status) {
    free(source.text);
    return kiln_report(tool.name, status, nullptr);
  }
  KilnSession *session = kiln_session_create(device);
  KilnText result;
  kiln_text_open(&result);
  bool succeeded =
      split_input && strncmp(source.text, bytecode_magic, 4) != 0
          ? process_parts(session, &source, result.file)
          : kiln_report(tool.name, process(session, &source, result.file), &source) == 0;
  char *data = kiln_text_close(&result);
  if (succeeded || strcmp(output, "-") == 0)
    succeeded &= kiln_report(tool.name, kiln_file_write(output, data, result.size), nullptr) == 0;
  free(data);
  free(source.text);
  kiln_session_destroy(session);
  kiln_cpu_destroy(options.cpu);
  return !succeeded;
}
