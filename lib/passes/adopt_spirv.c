// kiln-adopt-spirv: takes up kernels that upstream's convert-gpu-to-spirv has already lowered.
// They keep upstream's interface, so they go on by upstream's route, through the mgpu ABI.
//
//   spirv.module @__spv__m {...}  gpu.module @m {...}   ->  gpu.binary @m [...]
#include "passes/passes.h"

#include "ir/builder.h"

KilnStatus kiln_adopt_spirv(const KilnPassCall *call) {
  KilnOpList modules = kiln_collect(call->root, "gpu.module");
  bool adopted = false;
  KILN_EACH (module, modules) {
    char *name = kiln_format("__spv__%s", kiln_symbol_name(*module));
    MlirOperation spirv = kiln_lookup(call->root, name);
    free(name);
    KilnBuilder b = kiln_builder_at_start(kiln_body(*module), mlirOperationGetLocation(*module));
    if (kiln_op_is(spirv, "spirv.module")) {
      mlirOperationRemoveFromParent(spirv);
      kiln_insert(&b, spirv);
    }
    if (!kiln_find(*module, "spirv.module").ptr)
      continue;
    if (!kiln_has_attr(*module, "targets"))
      kiln_set_attr(*module, "targets", kiln_parse_attr(&b, KILN_PLAIN_SPIRV_TARGETS));
    adopted = true;
  }
  free(modules.items);
  return adopted ? kiln_run_passes(call, "gpu.module(spirv.module(spirv-lower-abi-attrs,"
                                         "spirv-update-vce)),gpu-module-to-binary")
                 : KILN_OK;
}
