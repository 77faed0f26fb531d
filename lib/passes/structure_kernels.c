// kiln-structure-kernels: on a gpu.module, inlines calls and turns branches into scf, as Vulkan
// needs. Upstream does both only for func.func, so each kernel's body visits one.
//
//   cf.cond_br %c, ^then, ^done  ->  scf.if %c { ... }
#include "passes/passes.h"

#include "ir/function.h"

static KilnStatus swap_return(MlirOperation op, void *name) {
  KilnBuilder b = kiln_builder_before(op);
  kiln_build(&b, name, .regions = 0);
  mlirOperationDestroy(op);
  return KILN_OK;
}

static KilnStatus move_body(MlirOperation from, MlirOperation to, const char *return_name) {
  mlirRegionTakeBody(mlirOperationGetRegion(to, 0), mlirOperationGetRegion(from, 0));
  return kiln_rewrite_each(to, "gpu.return|func.return", swap_return, (void *)return_name);
}

KilnStatus kiln_structure_kernels(const KilnPassCall *call) {
  KilnOpList kernels = {}, stand_ins = {};
  KilnStatus status = KILN_OK;
  KILN_EACH_OP (kernel, kiln_body(call->root)) {
    if (status || !kiln_op_is(kernel, "gpu.func") || !kiln_has_attr(kernel, "gpu.kernel"))
      continue;
    KilnBuilder b = kiln_builder_before(kernel);
    char *name = kiln_format("%s.body", kiln_symbol_name(kernel));
    MlirOperation function = kiln_build_function(&b, name, (KilnTypes){}, (KilnTypes){}, false);
    free(name);
    status = move_body(kernel, function, "func.return");
    kiln_function_sync_type(function);
    mlirOperationRemoveFromParent(kernel);
    KILN_APPEND(kernels, kernel);
    KILN_APPEND(stand_ins, function);
  }
  if (!status)
    status = kiln_run_passes(call, "inline,lift-cf-to-scf,canonicalize");
  for (size_t i = 0; i < kernels.count; i++) {
    KilnBuilder b = kiln_builder_before(stand_ins.items[i]);
    kiln_status_destroy(
        move_body(stand_ins.items[i], kiln_insert(&b, kernels.items[i]), "gpu.return"));
    mlirOperationDestroy(stand_ins.items[i]);
  }
  free(kernels.items);
  free(stand_ins.items);
  return status;
}
