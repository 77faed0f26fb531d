#include "exec/exec.h"

#include "kiln/upstream_abi.h"
#include "matmul/build.h"
#include "support/arguments.h"
#include "support/files.h"
#include "support/runner_utils.h"

#include <dlfcn.h>
#include <inttypes.h>

void *kiln_module_find_symbol(const KilnModule *module, const char *symbol) {
  // Kiln's runtime must win over another Vulkan runtime, whose device would be a second one.
  void *address = kiln_upstream_abi_lookup(symbol);
  KILN_EACH (library, module->libraries)
    address = address ? address : dlsym(*library, symbol);
  address = address ? address : kiln_runner_util_lookup(symbol);
  return address ? address : dlsym(RTLD_DEFAULT, symbol);
}

static bool has_symbol(void *module, const char *symbol) {
  return kiln_module_find_symbol(module, symbol) != nullptr;
}

static KilnStatus get_device(void *user, const KilnDeviceInfo **out_info) {
  return kiln_session_describe_device(((KilnModule *)user)->session, out_info);
}

static void keep_config(void *user, const KilnConfig *config) {
  ((KilnModule *)user)->config = *config;
}

static KilnStatus load_schedule(KilnModule *module, const char *path) {
  char *source;
  size_t size;
  MlirOperation *schedule = &module->environment.schedule;
  KILN_TRY(kiln_file_read(path, &source, &size));
  KilnStatus status = kiln_ir_parse(module->session->ir, source, size, path, schedule);
  free(source);
  KILN_TRY(status);
  // The script may be one of several modules in its file, as it is in upstream's tests.
  MlirOperation sequence = kiln_find(*schedule, "transform.named_sequence");
  MlirOperation script = sequence.ptr ? mlirOperationGetParentOperation(sequence) : *schedule;
  if (script.ptr != schedule->ptr) {
    mlirOperationRemoveFromParent(script);
    mlirOperationDestroy(*schedule);
    *schedule = script;
  }
  return KILN_OK;
}

static KilnStatus check_options(const KilnOptions *options) {
  if (options->opt_level < 0 || options->opt_level > 4)
    return kiln_error("opt_level takes 0 to 4, not %d", options->opt_level);
  for (const KilnKnob *knob = kiln_knobs; knob->name; knob++) {
    int64_t value = *kiln_knob_value(knob, &options->config);
    if (value < 0 || value > knob->limit)
      return kiln_error("the config's %s takes 0 to %" PRId64 ", not %" PRId64, knob->name,
                        knob->limit, value);
  }
  return KILN_OK;
}

static KilnStatus open_inputs(KilnModule *module) {
  KILN_TRY(check_options(&module->options));
  for (const char *const *path = module->options.shared_libraries; path && *path; path++) {
    // Libraries stay loaded, since they may have left exit handlers.
    void *library = dlopen(*path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
      return kiln_error("cannot load a shared library: %s", dlerror());
    KILN_APPEND(module->libraries, library);
  }
  if (module->options.schedule)
    KILN_TRY(load_schedule(module, module->options.schedule));
  return kiln_module_settle_knobs(module);
}

KilnStatus kiln_options_set_config(KilnOptions *options, const char *text) {
  KILN_REFUSE_NULL(options);
  KILN_REFUSE_NULL(text);
  if (!options->schedule)
    return kiln_config_parse(text, &options->config);
  options->choices = text;
  return KILN_OK;
}

KilnStatus kiln_module_adopt(KilnSession *session, MlirOperation op, const KilnOptions *options,
                             KilnModule **out_module) {
  KilnModule *module = KILN_NEW(KilnModule, 1);
  *module = (KilnModule){session, *options, op};
  module->environment =
      (KilnPassEnvironment){{session->ir, kiln_passes, &module->environment, options->verify_each,
                             options->print_after_all, options->time_passes},
                            module,
                            get_device,
                            {kiln_fragment_order_works, session},
                            has_symbol,
                            keep_config,
                            kiln_module_take_winner,
                            {kiln_module_choose_blocks, module},
                            options->config,
                            .entry = options->entry,
                            .map_loops = options->map_loops,
                            .check_bounds = options->check_bounds,
                            .loop_options = options->loop_options,
                            .on_cpu = options->cpu != nullptr};
  KilnStatus status = open_inputs(module);
  if (status)
    kiln_module_destroy(module);
  else
    *out_module = module;
  return status;
}

KilnStatus kiln_module_load(KilnSession *session, const char *source, size_t size, const char *name,
                            const KilnOptions *options, KilnModule **out_module) {
  KILN_REFUSE_NULL(session);
  KILN_REFUSE_NULL(source);
  KILN_REFUSE_NULL(name);
  KILN_REFUSE_NULL(options);
  KILN_REFUSE_NULL(out_module);
  MlirOperation op;
  char *upgraded;
  KILN_TRY(kiln_ir_load(session->ir, source, size, name, &op, &upgraded));
  KilnStatus status = kiln_module_adopt(session, op, options, out_module);
  if (status) {
    free(upgraded);
    return status;
  }
  (*out_module)->upgraded_source = upgraded;
  if (upgraded)
    fprintf(session->ir->notes,
            "%s: note: read in an older MLIR syntax; kiln-opt --upgrade prints it in today's\n",
            name);
  return KILN_OK;
}

KilnStatus kiln_module_create_matmul(KilnSession *session, const KilnMatmul *matmul,
                                     const KilnOptions *options, KilnModule **out_module) {
  KILN_REFUSE_NULL(session);
  KILN_REFUSE_NULL(options);
  KILN_REFUSE_NULL(out_module);
  KILN_TRY(kiln_matmul_check(matmul));
  KilnOptions with_entry = *options;
  with_entry.entry = "matmul";
  return kiln_module_adopt(session, kiln_matmul_build(session->ir->context, matmul), &with_entry,
                           out_module);
}

void kiln_module_destroy(KilnModule *module) {
  if (!module)
    return;
  if (module->op.ptr)
    mlirOperationDestroy(module->op);
  if (module->environment.schedule.ptr)
    mlirOperationDestroy(module->environment.schedule);
  kiln_winners_destroy(module->winners);
  kiln_schedule_knobs_clear(&module->knobs);
  free(module->choices);
  free(module->schedule_problem);
  free(module->upgraded_source);
  free(module->libraries.items);
  free(module);
}

const char *kiln_module_get_upgraded_source(const KilnModule *module) {
  return module->upgraded_source;
}

KilnStatus kiln_module_check_usable(const KilnModule *module) {
  if (!module)
    return kiln_error("the module is null");
  return module->is_spoiled
             ? kiln_error("a failed pass has left the module unusable; load it again")
             : KILN_OK;
}

KilnStatus kiln_module_run_passes(KilnModule *module, const char *pipeline) {
  KILN_REFUSE_NULL(pipeline);
  KILN_TRY(kiln_module_check_usable(module));
  KilnPipelineOptions checked = module->environment.pipeline;
  checked.verify_each = true;
  KilnStatus status = kiln_pipeline_run(&checked, pipeline, module->op);
  KilnStatus verdict = status ? kiln_ir_verify(module->session->ir, module->op) : KILN_OK;
  module->is_spoiled = verdict != KILN_OK;
  kiln_status_destroy(verdict);
  return status;
}

void kiln_print_passes(FILE *out) {
  for (const KilnPass *pass = kiln_passes; pass->name; pass++)
    fprintf(out, "  --%-27s %s\n", pass->name, pass->summary);
}
