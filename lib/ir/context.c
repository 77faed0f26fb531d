#include "ir/context.h"

#include "support/text.h"

#include <mlir-c/Diagnostics.h>
#include <mlir-c/Dialect/Transform/Interpreter.h>
#include <mlir-c/RegisterEverything.h>
#include <pthread.h>

static void print_diagnostic(MlirDiagnostic diagnostic, FILE *out) {
  static const char *const severities[] = {"error", "warning", "note", "remark"};
  KilnText text;
  mlirDiagnosticPrint(diagnostic, kiln_write_to_file, kiln_text_open(&text));
  char *message = kiln_text_close(&text);
  // This note shows IR from the middle of the lowering, which the user never wrote.
  if (!strstr(message, "see current operation")) {
    char *location = kiln_location_text(mlirDiagnosticGetLocation(diagnostic));
    fprintf(out, "%s: %s: %s\n", location, severities[mlirDiagnosticGetSeverity(diagnostic)],
            message);
    free(location);
  }
  free(message);
  for (intptr_t i = 0; i < mlirDiagnosticGetNumNotes(diagnostic); i++)
    print_diagnostic(mlirDiagnosticGetNote(diagnostic, i), out);
}

static MlirLogicalResult handle_diagnostic(MlirDiagnostic diagnostic, void *user) {
  enum { ENOUGH_ERROR_TEXT = 1 << 16 };
  KilnIr *ir = user;
  if (mlirDiagnosticGetSeverity(diagnostic) != MlirDiagnosticError) {
    print_diagnostic(diagnostic, ir->notes);
  } else if (!ir->errors || strlen(ir->errors) < ENOUGH_ERROR_TEXT) {
    KilnText text;
    fputs(ir->errors ? ir->errors : "", kiln_text_open(&text));
    print_diagnostic(diagnostic, text.file);
    free(ir->errors);
    ir->errors = kiln_text_close(&text);
  }
  return mlirLogicalResultSuccess();
}

KilnIr *kiln_ir_create(void) {
  static pthread_once_t passes_registered = PTHREAD_ONCE_INIT;
  pthread_once(&passes_registered, mlirRegisterAllPasses);
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  KilnIr *ir = KILN_NEW(KilnIr, 1);
  *ir = (KilnIr){mlirContextCreateWithRegistry(registry, false), .notes = stderr};
  mlirDialectRegistryDestroy(registry);
  mlirRegisterAllLLVMTranslations(ir->context);
  // The parser loads a dialect on demand, but building an op does not.
  static const char *const built[] = {"affine", "arith",  "bufferization", "cf",    "func",
                                      "gpu",    "linalg", "llvm",          "math",  "memref",
                                      "scf",    "spirv",  "tensor",        "vector"};
  for (size_t i = 0; i < KILN_COUNT(built); i++)
    mlirContextGetOrLoadDialect(ir->context, kiln_string(built[i]));
  mlirContextAttachDiagnosticHandler(ir->context, handle_diagnostic, ir, nullptr);
  return ir;
}

void kiln_ir_destroy(KilnIr *ir) {
  if (!ir)
    return;
  mlirContextDestroy(ir->context);
  free(ir->errors);
  free(ir);
}

KilnStatus kiln_ir_take_errors(KilnIr *ir, const char *fallback) {
  if (!ir->errors)
    return kiln_error("%s", fallback);
  KilnStatus status = kiln_located_error("%.*s", (int)strlen(ir->errors) - 1, ir->errors);
  free(ir->errors);
  ir->errors = nullptr;
  return status;
}

void kiln_ir_report(KilnIr *ir, MlirOperation op, const char *severity, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = kiln_format_list(format, arguments);
  va_end(arguments);
  char *location = kiln_location_text(mlirOperationGetLocation(op));
  fprintf(ir->notes, "%s: %s: %s\n", location, severity, message);
  free(location);
  free(message);
}

KilnStatus kiln_ir_verify(KilnIr *ir, MlirOperation op) {
  return mlirOperationVerify(op) ? KILN_OK : kiln_ir_take_errors(ir, "the IR is not valid");
}

static KilnStatus apply(KilnIr *ir, MlirOperation payload, MlirOperation schedule) {
  MlirOperation entry = kiln_lookup(schedule, "__transform_main");
  if (!kiln_op_is(entry, "transform.named_sequence"))
    return kiln_op_error(schedule,
                         "the schedule has no transform.named_sequence @__transform_main");
  // The expensive checks stay on, because without them a stale handle crashes.
  MlirTransformOptions options = mlirTransformOptionsCreate();
  MlirLogicalResult result = mlirTransformApplyNamedSequence(payload, entry, schedule, options);
  mlirTransformOptionsDestroy(options);
  return mlirLogicalResultIsSuccess(result) ? KILN_OK
                                            : kiln_ir_take_errors(ir, "the schedule failed");
}

KilnStatus kiln_ir_transform(KilnIr *ir, MlirOperation payload, MlirOperation schedule) {
  KILN_TRY(apply(ir, payload, schedule));
  return kiln_ir_verify(ir, payload);
}

KilnStatus kiln_ir_transform_with(KilnIr *ir, MlirOperation payload, const char *transform_ops) {
  char *text =
      kiln_format("!op = !transform.any_op\n"
                  "module attributes {transform.with_named_sequence} {\n"
                  "transform.named_sequence @__transform_main(%%root: !op {transform.readonly}) {\n"
                  "%s\ntransform.yield\n}}",
                  transform_ops);
  MlirOperation schedule = {nullptr};
  KilnStatus status = kiln_ir_parse(ir, text, strlen(text), "<kiln>", &schedule);
  free(text);
  if (status)
    return status;
  status = apply(ir, payload, schedule);
  mlirOperationDestroy(schedule);
  return status;
}
