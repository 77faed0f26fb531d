// kiln-apply-schedule: plans each contraction, writes the plans as a transform script, and runs it.
// A schedule from the user takes that script's place.
//
//   %r = linalg.matmul ins(%a, %b) outs(%c)  ->  %r = scf.forall ... { linalg.matmul on a tile }
#include "passes/passes.h"

#include "matmul/schedule.h"
#include "support/text.h"

static bool awaits_schedule(MlirOperation function) {
  return kiln_has_attr(function, KILN_DISPATCH) && !kiln_has_attr(function, KILN_CONFIG_ATTR) &&
         kiln_find(function, "bufferization.materialize_in_destination").ptr &&
         !kiln_find(function, "scf.forall").ptr;
}

static KilnStatus plan_function(const KilnPassCall *call, MlirOperation function, FILE *out) {
  const KilnDeviceInfo *device;
  KilnNest *nest;
  KILN_TRY(kiln_pass_device(call, function, &device));
  KILN_TRY(kiln_nest_read(function, &nest));
  KilnNest *merged = KILN_NEW(KilnNest, 1);
  *merged = *nest;
  kiln_nest_merge_loops(merged);
  KilnProblem problem = kiln_contraction_of(merged).problem;
  KilnConfig config = call->environment->config;
  KilnStatus status = call->environment->take_winner(call->environment->user, merged, &config)
                          ? KILN_OK
                          : kiln_plan(&problem, device, call->environment->fragment_test, &config);
  if (!status)
    kiln_schedule_write_part(nest, &config, out);
  free(merged);
  free(nest);
  return kiln_op_locate(function, kiln_status_add_context(status, "the config cannot run this"));
}

KilnStatus kiln_plan_schedule(const KilnPassCall *call, char **out_text) {
  KilnText text;
  kiln_schedule_write_opening(kiln_text_open(&text));
  KilnStatus status = KILN_OK;
  KILN_EACH_OP (function, kiln_body(call->root))
    if (!status && awaits_schedule(function))
      status = plan_function(call, function, text.file);
  kiln_schedule_write_closing(text.file);
  *out_text = kiln_text_close(&text);
  return status;
}

static KilnStatus require_dispatch(MlirOperation match, void *module) {
  MlirAttribute wanted = kiln_attr(match, "op_attrs");
  const char *name =
      wanted.ptr
          ? kiln_attr_text(mlirDictionaryAttrGetElementByName(wanted, kiln_string("sym_name")))
          : "";
  if (!*name || kiln_lookup(*(MlirOperation *)module, name).ptr)
    return KILN_OK;
  return kiln_op_error(
      match,
      "the program has no dispatch @%s; emit the schedule from the same file, with the same -e",
      name);
}

KilnStatus kiln_apply_schedule(const KilnPassCall *call) {
  KilnIr *ir = call->environment->pipeline.ir;
  MlirOperation schedule = call->environment->schedule;
  if (schedule.ptr && kiln_has_attr(schedule, KILN_SCHEDULE_ATTR)) {
    MlirOperation module = call->root;
    KILN_TRY(kiln_rewrite_each(schedule, "transform.structured.match", require_dispatch, &module));
    return kiln_ir_transform(ir, module, schedule);
  }
  if (!kiln_find(call->root, "bufferization.materialize_in_destination").ptr)
    return KILN_OK;
  char *text;
  KilnStatus status = kiln_plan_schedule(call, &text);
  if (!status)
    status = kiln_ir_parse(ir, text, strlen(text), "<schedule>", &schedule);
  free(text);
  KILN_TRY(status);
  status = kiln_ir_transform(ir, call->root, schedule);
  mlirOperationDestroy(schedule);
  return status;
}
