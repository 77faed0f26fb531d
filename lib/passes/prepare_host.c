// kiln-prepare-host: makes a failed check, or an allocation whose size would wrap, an error
// status, and picks for each external function the form, plain or with a C interface, that exists.
//
//   cf.assert %ok, "text"  ->  scf.if %not_ok { call @kiln_context_fail(%context, location, text) }
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/function.h"
#include "passes/host_calls.h"
#include "support/integers.h"

static KilnStatus lower_assert(MlirOperation op, void *host) {
  KilnBuilder b = kiln_builder_before(op);
  MlirValue holds = kiln_operand(op, 0);
  MlirValue fails = kiln_binary(&b, "arith.xori", holds, kiln_integer(&b, kiln_type_of(holds), 1));
  char *message = kiln_format("assertion failed: %s", kiln_attr_text(kiln_attr(op, "msg")));
  kiln_begin_if(&b, fails);
  kiln_host_call(host, &b, "fail",
                 KILN_VALUES(kiln_host_location(host, &b, op), kiln_host_text(host, &b, message)));
  kiln_end_if(&b, fails);
  free(message);
  mlirOperationDestroy(op);
  return KILN_OK;
}

static KilnStatus lower_failure(MlirOperation op, void *host) {
  if (!kiln_has_attr(op, KILN_FAILS) || mlirOperationGetNumOperands(op) != 2)
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  kiln_host_call(host, &b, "fail_with",
                 KILN_VALUES(kiln_host_location(host, &b, op),
                             kiln_host_text(host, &b, kiln_attr_text(kiln_attr(op, "format"))),
                             kiln_operand(op, 0), kiln_operand(op, 1)));
  mlirOperationDestroy(op);
  return KILN_OK;
}

static KilnStatus choose_interface(MlirOperation function, void *user) {
  const KilnPassEnvironment *environment = user;
  if (kiln_function_has_body(function))
    return KILN_OK;
  char *wrapped = kiln_format("_mlir_ciface_%s", kiln_symbol_name(function));
  if (environment->has_symbol(environment->user, wrapped))
    kiln_set_flag(function, "llvm.emit_c_interface");
  free(wrapped);
  return KILN_OK;
}

// The runtime's allocations have this alignment already, and padding would hide their true size.
static KilnStatus drop_alignment(MlirOperation op, void *) {
  MlirAttribute alignment = kiln_attr(op, "alignment");
  if (alignment.ptr && mlirIntegerAttrGetValueInt(alignment) <= 64)
    kiln_remove_attr(op, "alignment");
  return KILN_OK;
}

// Upstream's lowering multiplies the sizes with no care for overflow. In floats they cannot wrap.
static KilnStatus check_allocation_size(MlirOperation op, void *) {
  const double most_bytes = 0x1p62;
  MlirType type = kiln_type_of(kiln_result(op));
  double known = (double)kiln_max(kiln_type_bytes(kiln_element_type(type)), 1);
  for (intptr_t dim = 0; dim < mlirShapedTypeGetRank(type); dim++)
    known *=
        mlirShapedTypeIsDynamicDim(type, dim) ? 1 : (double)mlirShapedTypeGetDimSize(type, dim);
  intptr_t dynamic_count = kiln_segment_size(op, 0);
  if (!dynamic_count)
    return known < most_bytes ? KILN_OK : kiln_type_error(op, "no memory can hold a", type);
  KilnBuilder b = kiln_builder_before(op);
  MlirType f64 = mlirF64TypeGet(b.context);
  MlirValue bytes = kiln_number(&b, f64, known);
  for (intptr_t i = 0; i < dynamic_count; i++) {
    MlirValue size = kiln_resize(&b, kiln_operand(op, i), kiln_int_type(&b, 64), false);
    bytes = kiln_binary(&b, "arith.mulf", bytes, kiln_value(&b, "arith.uitofp", f64, size));
  }
  kiln_build(&b, "cf.assert",
             KILN_VALUES(kiln_compare(&b, "olt", bytes, kiln_number(&b, f64, most_bytes))),
             .attrs = KILN_ATTRS(
                 {"msg", kiln_text_attr(
                             &b, "a memref's size is negative, or more than memory can hold")}));
  return KILN_OK;
}

KilnStatus kiln_prepare_host(const KilnPassCall *call) {
  KILN_TRY(kiln_rewrite_each(call->root, "memref.alloc", check_allocation_size, nullptr));
  KilnHost host = kiln_host_open(call->root);
  KilnStatus status = kiln_rewrite_each(call->root, "cf.assert", lower_assert, &host);
  if (!status)
    status = kiln_rewrite_each(call->root, "gpu.printf", lower_failure, &host);
  kiln_host_close(&host);
  KILN_TRY(status);
  KILN_TRY(kiln_rewrite_each(call->root, "memref.alloc", drop_alignment, nullptr));
  return kiln_rewrite_each(call->root, "func.func", choose_interface, call->environment);
}
