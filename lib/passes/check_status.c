// kiln-check-status: in LLVM-dialect host code, sends memref allocations through the context, and
// returns from each function as soon as the context holds an error.
//
//   llvm.call @kiln_context_launch(...)  ->  llvm.call @kiln_context_launch(...)
//                                            llvm.cond_br %context_has_error, ^return, ^go_on
#include "passes/passes.h"

#include "ir/function.h"
#include "passes/host_calls.h"

#include <mlir-c/Dialect/LLVM.h>

static const struct {
  const char *upstream, *kiln, *type;
} allocators[] = {
    {"_mlir_memref_to_llvm_alloc", "kiln_context_allocate", "!llvm.func<ptr (ptr, i64)>"},
    {"_mlir_memref_to_llvm_free", "kiln_context_free", "!llvm.func<void (ptr, ptr)>"},
};

static KilnStatus redirect_allocation(MlirOperation op, void *host) {
  for (size_t i = 0; i < KILN_COUNT(allocators); i++) {
    if (strcmp(kiln_attr_text(kiln_attr(op, "callee")), allocators[i].upstream) != 0)
      continue;
    KilnBuilder b = kiln_builder_before(op);
    mlirOperationSetOperands(op, 2,
                             (MlirValue[]){kiln_host_context(host, &b), kiln_operand(op, 0)});
    kiln_set_attr(op, "operandSegmentSizes", KILN_SEGMENTS(&b, 2, 0).value);
    kiln_set_attr(op, "callee", kiln_symbol_attr(&b, allocators[i].kiln));
  }
  return KILN_OK;
}

static void redeclare_allocators(MlirOperation module) {
  for (size_t i = 0; i < KILN_COUNT(allocators); i++) {
    MlirOperation function = kiln_lookup(module, allocators[i].upstream);
    if (!function.ptr)
      continue;
    KilnBuilder b = kiln_builder_before(function);
    kiln_set_attr(function, "sym_name", kiln_text_attr(&b, allocators[i].kiln));
    kiln_set_attr(function, "function_type",
                  mlirTypeAttrGet(kiln_parse_type(&b, "%s", allocators[i].type)));
  }
}

static bool may_fail(MlirOperation op) {
  if (!kiln_op_is(op, "llvm.call"))
    return false;
  const char *callee = kiln_attr_text(kiln_attr(op, "callee"));
  return strncmp(callee, "kiln_context_", 13) == 0 && strcmp(callee, "kiln_context_free") != 0;
}

static MlirBlock add_return_block(MlirOperation function) {
  KilnBuilder b = kiln_builder_at_end(kiln_add_block(function, 0, (KilnTypes){}),
                                      mlirOperationGetLocation(function));
  MlirType type =
      mlirLLVMFunctionTypeGetReturnType(mlirTypeAttrGetValue(kiln_attr(function, "function_type")));
  bool is_void = mlirTypeEqual(type, mlirLLVMVoidTypeGet(b.context));
  MlirValue zero = is_void ? (MlirValue){nullptr}
                           : kiln_result(kiln_build(&b, "llvm.mlir.zero", .results = {&type, 1}));
  kiln_build(&b, "llvm.return", {&zero, !is_void});
  return b.block;
}

static void return_on_error(KilnHost *host, MlirOperation call, MlirBlock return_block) {
  MlirBlock rest = kiln_split_block_after(call);
  KilnBuilder b = kiln_builder_after(call);
  MlirType word = kiln_int_type(&b, 64);
  MlirValue status = kiln_value(&b, "llvm.load", word, kiln_host_context(host, &b));
  MlirValue zero = kiln_result(kiln_build(&b, "llvm.mlir.zero", .results = {&word, 1}));
  enum { NOT_EQUAL = 1 };
  MlirOperation failed =
      kiln_build(&b, "llvm.icmp", KILN_VALUES(status, zero), KILN_TYPES(kiln_int_type(&b, 1)),
                 KILN_ATTRS({"predicate", kiln_int_attr(&b, 64, NOT_EQUAL)}));
  kiln_build(&b, "llvm.cond_br", KILN_VALUES(kiln_result(failed)),
             .attrs = KILN_ATTRS(KILN_SEGMENTS(&b, 1, 0, 0)),
             .successors = {(MlirBlock[]){return_block, rest}, 2});
}

static void check_function(KilnHost *host, const KilnMap *failing, MlirOperation function) {
  KilnOpList calls = kiln_collect(function, "llvm.call");
  MlirBlock return_block = add_return_block(function);
  // Going backwards moves each op only once.
  for (size_t i = calls.count; i-- > 0;)
    if (may_fail(calls.items[i]) || kiln_call_reaches(failing, calls.items[i]))
      return_on_error(host, calls.items[i], return_block);
  kiln_set_flag(function, "kiln.checked");
  free(calls.items);
}

KilnStatus kiln_check_status(const KilnPassCall *call) {
  redeclare_allocators(call->root);
  KilnHost host = kiln_host_open(call->root);
  KilnStatus status = kiln_rewrite_each(call->root, "llvm.call", redirect_allocation, &host);
  KilnMap failing = kiln_functions_reaching(call->root, may_fail);
  KILN_EACH_OP (function, kiln_body(call->root))
    if (kiln_op_is(function, "llvm.func") && kiln_map_get(&failing, kiln_symbol_name(function)) &&
        !kiln_has_attr(function, "kiln.checked"))
      check_function(&host, &failing, function);
  kiln_map_clear(&failing, nullptr);
  kiln_host_close(&host);
  return status;
}
