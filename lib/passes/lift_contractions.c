// kiln-lift-contractions: puts each contraction's dispatch on tensors, where upstream can tile and
// fuse it. Its arguments never alias: the runtime snapshots an input that overlaps the output.
//
//   linalg.matmul ins(%A, %B) outs(%C)  ->  %a = bufferization.to_tensor %A restrict ...
//                                           %r = linalg.matmul ins(%a, %b) outs(%c)
//                                           bufferization.materialize_in_destination %r in %C
#include "passes/passes.h"

#include "matmul/contraction.h"
#include "support/map.h"

static MlirValue lift(KilnBuilder *b, KilnMap *tensors, MlirValue memref, bool is_output) {
  KilnLayout layout;
  MlirValue tensor = {kiln_map_get(tensors, memref.ptr)};
  if (tensor.ptr || !kiln_layout_of(kiln_type_of(memref), &layout))
    return tensor.ptr ? tensor : memref;
  MlirType type = mlirRankedTensorTypeGet(
      layout.rank, layout.sizes, kiln_element_type(kiln_type_of(memref)), mlirAttributeGetNull());
  MlirAttribute unit = mlirUnitAttrGet(b->context);
  tensor = kiln_result(
      mlirValueIsAOpResult(memref)
          ? kiln_build(b, "tensor.empty", .results = {&type, 1})
          : kiln_build(b, "bufferization.to_tensor", {&memref, 1}, {&type, 1},
                       KILN_ATTRS({"restrict", unit},
                                  {"writable", is_output ? unit : mlirAttributeGetNull()})));
  kiln_map_set(tensors, memref.ptr, tensor.ptr);
  return tensor;
}

static void lift_function(MlirOperation function) {
  KilnOpList steps = kiln_collect_structured(function);
  MlirOperation temporary = kiln_find(function, "memref.alloc");
  KilnBuilder b = kiln_builder_before(mlirBlockGetTerminator(kiln_body(function)));
  KilnMap tensors = {};
  MlirValue output = {nullptr}, result = {nullptr};
  KILN_EACH (step, steps) {
    MlirValue operands[KILN_MAX_OPERANDS];
    int inputs = kiln_linalg_input_count(*step);
    for (int i = 0; i <= inputs; i++)
      operands[i] = lift(&b, &tensors, kiln_operand(*step, i), i == inputs);
    output = kiln_linalg_output(*step);
    result = kiln_result(kiln_linalg_rebuild(&b, *step, operands));
    kiln_map_set(&tensors, output.ptr, result.ptr);
    mlirOperationDestroy(*step);
  }
  MlirAttribute unit = mlirUnitAttrGet(b.context);
  kiln_build(&b, "bufferization.materialize_in_destination", KILN_VALUES(result, output),
             .attrs = KILN_ATTRS({"writable", unit}));
  if (temporary.ptr)
    mlirOperationDestroy(temporary);
  kiln_map_clear(&tensors, nullptr);
  free(steps.items);
}

KilnStatus kiln_lift_contractions(const KilnPassCall *call) {
  KILN_EACH_OP (function, kiln_body(call->root)) {
    if (!kiln_has_attr(function, KILN_DISPATCH) || !kiln_find(function, "linalg.*").ptr ||
        kiln_has_attr(function, KILN_CONFIG_ATTR) ||
        kiln_find(function, "bufferization.*|scf.forall").ptr)
      continue;
    KilnNest *nest;
    KILN_TRY(kiln_nest_read(function, &nest));
    if (nest->is_product)
      lift_function(function);
    free(nest);
  }
  return KILN_OK;
}
