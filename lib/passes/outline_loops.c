// kiln-outline-loops: LLVM takes quadratic time over a function of many loop nests. So each linalg
// op that runs only once moves into a function of its own, and equal functions are shared.
//
//   linalg.add ins(%a, %b) outs(%c)  ->  call @add_0(%a, %b, %c)
#include "passes/cpu_passes.h"

#include "ir/function.h"
#include "ir/linalg.h"

static void outline(KilnFunctionPool *pool, MlirOperation module, MlirOperation op) {
  KilnBuilder b = kiln_builder_at_end(kiln_body(module), mlirOperationGetLocation(op));
  MlirOperation function = kiln_build_function(&b, "", (KilnTypes){}, (KilnTypes){}, false);
  kiln_set_attr(function, "sym_visibility", kiln_text_attr(&b, "private"));
  kiln_set_flag(function, "no_inline");
  b = kiln_builder_at_end(kiln_body(function), b.location);
  kiln_insert_clone(&b, op);
  kiln_build(&b, "func.return", .regions = 0);

  KilnValueList captured = kiln_captured_values(function), passed = {};
  KilnOpList inner = kiln_collect(function, "*");
  b = kiln_builder_at_start(b.block, b.location);
  KILN_EACH (value, captured) {
    bool is_constant = kiln_op_is(kiln_definer(*value), "arith.constant");
    MlirValue inside = is_constant
                           ? kiln_result(kiln_insert_clone(&b, kiln_definer(*value)))
                           : mlirBlockAddArgument(b.block, kiln_type_of(*value), b.location);
    if (!is_constant)
      KILN_APPEND(passed, *value);
    KILN_EACH (user, inner)
      mlirOperationReplaceUsesOfWith(*user, *value, inside);
  }
  kiln_function_sync_type(function);
  function = kiln_pool_add(pool, function, kiln_op_name(op) + strlen("linalg."));
  b = kiln_builder_before(op);
  kiln_build_call(&b, kiln_symbol_name(function), KILN_LIST_VALUES(passed), (KilnTypes){});
  mlirOperationDestroy(op);
  free(inner.items);
  free(passed.items);
  free(captured.items);
}

KilnStatus kiln_outline_loops(const KilnPassCall *call) {
  enum { MANY = 16 };
  // A shared function would report the place of its first op.
  if (call->environment->check_bounds)
    return KILN_OK;
  KilnFunctionPool pool = kiln_pool_open(call->root);
  KilnOpList functions = kiln_collect(call->root, "func.func");
  KILN_EACH (function, functions) {
    KilnOpList ops = {};
    for (MlirBlock block = kiln_body(*function); block.ptr; block = mlirBlockGetNextInRegion(block))
      KILN_EACH_OP (op, block)
        if (kiln_is_structured(op) && !kiln_find(op, "cf.assert").ptr)
          KILN_APPEND(ops, op);
    for (size_t i = 0; ops.count >= MANY && i < ops.count; i++)
      outline(&pool, call->root, ops.items[i]);
    free(ops.items);
  }
  free(functions.items);
  kiln_pool_close(&pool);
  return KILN_OK;
}
