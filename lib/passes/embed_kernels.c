// kiln-embed-kernels: serializes each kernel's spirv.module into the global that its launches name.
//
//   spirv.module { spirv.func @k {kiln.image = "g"} }  ->  llvm.mlir.global constant @g("...")
#include "passes/passes.h"

#include "kiln/context.h"
#include "passes/host_calls.h"
#include "passes/kernel_interface.h"

#include <mlir-c/Dialect/GPU.h>

// Upstream's serializer is within C's reach only through gpu-module-to-binary.
KilnStatus kiln_serialize_spirv(const KilnPassCall *call, MlirOperation spirv,
                                MlirStringRef *out_bytes) {
  MlirLocation location = mlirOperationGetLocation(spirv);
  MlirOperation scratch = mlirModuleGetOperation(mlirModuleCreateEmpty(location));
  KilnBuilder b = kiln_builder_at_end(kiln_body(scratch), location);
  MlirAttribute target = kiln_parse_attr(&b, KILN_PLAIN_SPIRV_TARGETS);
  MlirOperation wrapper = kiln_build(
      &b, "gpu.module",
      .attrs = KILN_ATTRS({"sym_name", kiln_text_attr(&b, "kernel")}, {"targets", target}),
      .regions = 1);
  mlirOperationRemoveFromParent(spirv);
  mlirBlockAppendOwnedOperation(kiln_add_block(wrapper, 0, (KilnTypes){}), spirv);
  KilnStatus status =
      kiln_pipeline_run(&call->environment->pipeline, "gpu-module-to-binary", scratch);
  if (!status)
    *out_bytes = mlirGPUObjectAttrGetObject(
        mlirArrayAttrGetElement(kiln_attr(kiln_find(scratch, "gpu.binary"), "objects"), 0));
  mlirOperationDestroy(scratch);
  return status;
}

static KilnStatus embed(const KilnPassCall *call, MlirOperation spirv, MlirOperation global) {
  MlirStringRef bytes = {};
  KILN_TRY(kiln_serialize_spirv(call, spirv, &bytes));
  KilnKernelImage *image = kiln_allocate(1, sizeof *image + bytes.length);
  image->bytes = (uint32_t)bytes.length;
  if (bytes.data)
    memcpy(image->spirv, bytes.data, bytes.length);
  kiln_host_set_bytes(global, image, sizeof *image + bytes.length);
  free(image);
  return KILN_OK;
}

KilnStatus kiln_embed_kernels(const KilnPassCall *call) {
  MlirSymbolTable symbols = mlirSymbolTableCreate(call->root);
  KilnStatus status = KILN_OK;
  KILN_EACH_OP (op, kiln_body(call->root)) {
    MlirOperation kernel =
        kiln_op_is(op, "spirv.module") ? kiln_find(op, "spirv.func") : (MlirOperation){nullptr};
    if (status || !kernel.ptr || !kiln_has_attr(kernel, KILN_IMAGE))
      continue;
    MlirOperation global =
        mlirSymbolTableLookup(symbols, kiln_string(kiln_attr_text(kiln_attr(kernel, KILN_IMAGE))));
    if (global.ptr)
      status = embed(call, op, global);
    else
      mlirOperationDestroy(op);
  }
  mlirSymbolTableDestroy(symbols);
  return status;
}
