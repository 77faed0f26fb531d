// Lowers a module stage by stage, and prints a stage.
#include "exec/exec.h"

#include "support/arguments.h"
#include "support/files.h"
#include "support/text.h"

typedef KilnStatus Printer(const KilnPassCall *call, KilnModule *module, FILE *out);

static KilnStatus print_module(const KilnPassCall *call, KilnModule *module, FILE *out) {
  KILN_TRY(kiln_ir_verify(module->session->ir, call->root));
  mlirOperationPrint(call->root, kiln_write_to_file, out);
  return KILN_OK;
}

static KilnStatus print_schedule(const KilnPassCall *call, KilnModule *module, FILE *out) {
  char *text = nullptr;
  size_t size;
  KilnStatus status = module->options.schedule
                          ? kiln_file_read(module->options.schedule, &text, &size)
                          : kiln_plan_schedule(call, &text);
  if (!status)
    fputs(text, out);
  free(text);
  return status;
}

static KilnStatus print_binary(const KilnPassCall *call, MlirOperation spirv, bool as_text,
                               FILE *out) {
  const KilnDeviceInfo *device;
  MlirStringRef bytes;
  KILN_TRY(kiln_pass_device(call, spirv, &device));
  char *location = kiln_location_text(mlirOperationGetLocation(spirv));
  KilnStatus status = kiln_serialize_spirv(call, spirv, &bytes);
  if (!status)
    status = kiln_status_locate(kiln_spirv_check(bytes.data, bytes.length, device), location);
  free(location);
  KILN_TRY(status);
  if (!as_text) {
    kiln_write_to_file(bytes, out);
    return KILN_OK;
  }
  char *text;
  KILN_TRY(kiln_spirv_disassemble(bytes.data, bytes.length, &text));
  fputs(text, out);
  free(text);
  return KILN_OK;
}

static KilnStatus print_binaries(const KilnPassCall *call, bool as_text, FILE *out) {
  if (!kiln_find(call->root, "spirv.module").ptr)
    return kiln_error(
        "the module has no kernel to emit; one with dynamic sizes is compiled when it is called");
  KILN_EACH_OP (op, kiln_body(call->root))
    if (kiln_op_is(op, "spirv.module"))
      KILN_TRY(print_binary(call, op, as_text, out));
  return KILN_OK;
}

static KilnStatus print_spvasm(const KilnPassCall *call, KilnModule *, FILE *out) {
  return print_binaries(call, true, out);
}

static KilnStatus print_spv(const KilnPassCall *call, KilnModule *, FILE *out) {
  return print_binaries(call, false, out);
}

static const struct {
  const char *name;
  const char *pass; // What leads to it from the stage before.
  Printer *print;
} stages[] = {
    {"linalg", "kiln-to-linalg", print_module}, {"schedule", nullptr, print_schedule},
    {"tiled", "kiln-to-tiled", print_module},   {"vector", "kiln-to-vector", print_module},
    {"gpu", "kiln-to-gpu", print_module},       {"spirv", "kiln-to-spirv", print_module},
    {"spvasm", nullptr, print_spvasm},          {"spv", nullptr, print_spv},
    {"llvm", "kiln-to-llvm", print_module},
};

static size_t find_stage(const char *name) {
  size_t stage = 0;
  while (stage < KILN_COUNT(stages) && strcmp(stages[stage].name, name) != 0)
    stage++;
  return stage;
}

KilnStatus kiln_check_stage(const char *stage) {
  KILN_REFUSE_NULL(stage);
  if (find_stage(stage) < KILN_COUNT(stages))
    return KILN_OK;
  KilnText text;
  kiln_text_open(&text);
  for (size_t i = 0; i < KILN_COUNT(stages); i++)
    fprintf(text.file, "%s%s", i ? ", " : "", stages[i].name);
  char *names = kiln_text_close(&text);
  KilnStatus status = kiln_error("there is no stage '%s'; the stages are %s", stage, names);
  free(names);
  return status;
}

// Matrix kernels are laid out for one subgroup size, which a printed stage must carry with it.
static const char subgroup_size[] = "kiln.subgroup_size";

static KilnStatus note_subgroup_size(KilnModule *module) {
  if (!kiln_find(module->op, "spirv.KHR.CooperativeMatrix*").ptr)
    return KILN_OK;
  const KilnDeviceInfo *device;
  KILN_TRY(kiln_session_describe_device(module->session, &device));
  MlirType i64 = mlirIntegerTypeGet(module->session->ir->context, 64);
  kiln_set_attr(module->op, subgroup_size, mlirIntegerAttrGet(i64, device->subgroup_size));
  return KILN_OK;
}

static KilnStatus check_subgroup_size(KilnModule *module) {
  MlirAttribute noted = kiln_attr(module->op, subgroup_size);
  if (!noted.ptr || !mlirAttributeIsAInteger(noted))
    return KILN_OK;
  const KilnDeviceInfo *device;
  KILN_TRY(kiln_session_describe_device(module->session, &device));
  int size = (int)mlirIntegerAttrGetValueInt(noted);
  return size == device->subgroup_size
             ? KILN_OK
             : kiln_op_error(module->op,
                             "this was lowered for subgroups of %d threads, but '%s' has %d", size,
                             device->name, (int)device->subgroup_size);
}

static KilnStatus lower(KilnModule *module, const char *last, bool for_printing) {
  KILN_TRY(kiln_module_check_usable(module));
  KILN_TRY(kiln_check_stage(last));
  KILN_TRY(check_subgroup_size(module));
  KilnStatus status = KILN_OK;
  for (size_t stage = 0; !status && stage <= find_stage(last) && stage < KILN_COUNT(stages);
       stage++) {
    if (stages[stage].pass)
      status = kiln_pipeline_run(&module->environment.pipeline, stages[stage].pass, module->op);
    if (!status && for_printing && stages[stage].pass)
      status = note_subgroup_size(module);
  }
  module->is_spoiled = status != KILN_OK;
  return status;
}

KilnStatus kiln_module_lower(KilnModule *module, const char *last) {
  return lower(module, last, false);
}

KilnStatus kiln_module_emit(KilnModule *module, const char *stage, char **out_data,
                            size_t *out_size) {
  KILN_REFUSE_NULL(module);
  KILN_REFUSE_NULL(out_data);
  KILN_REFUSE_NULL(out_size);
  if (stage)
    KILN_TRY(lower(module, stage, true));
  size_t which = stage ? find_stage(stage) : 0;
  KilnText text;
  KilnStatus status = stages[which % KILN_COUNT(stages)].print(
      &(KilnPassCall){&module->environment, module->op, ""}, module, kiln_text_open(&text));
  char *data = kiln_text_close(&text);
  if (status)
    free(data);
  else
    *out_data = data, *out_size = text.size;
  return status;
}
