// kiln-prepare-module: leaves the one module to run, without the transform scripts in it.
//
//   module { module @app { func.func @main ... }      ->  module { func.func @main ... }
//            module attributes {transform.with_named_sequence} {...} }
#include "passes/passes.h"

#include "ir/builder.h"
#include "ir/memref.h"
#include "ir/nest.h"

bool kiln_is_host_code(MlirOperation op) {
  MlirOperation owner = kiln_parent(op, "gpu.launch|gpu.module|spirv.module|func.func");
  return !owner.ptr ||
         (kiln_op_is(owner, "func.func") && !kiln_parent(owner, "gpu.module").ptr &&
          !kiln_has_attr(owner, KILN_DISPATCH) && !kiln_has_attr(owner, KILN_DYNAMIC_DISPATCH));
}

static bool is_transform_script(MlirOperation op) {
  return kiln_op_is(op, "transform.*") ||
         (kiln_op_is(op, "builtin.module") && kiln_find(op, "transform.*").ptr &&
          !kiln_find(op, "func.func|llvm.func").ptr);
}

static void unwrap(MlirOperation module) {
  KILN_EACH_OP (op, kiln_body(module))
    if (is_transform_script(op))
      mlirOperationDestroy(op);
  MlirOperation inner = mlirBlockGetFirstOperation(kiln_body(module));
  if (!kiln_op_is(inner, "builtin.module") || mlirOperationGetNextInBlock(inner).ptr)
    return;
  unwrap(inner);
  for (intptr_t i = 0; i < mlirOperationGetNumDiscardableAttributes(inner); i++) {
    MlirNamedAttribute attribute = mlirOperationGetDiscardableAttribute(inner, i);
    kiln_set_attr(module, mlirIdentifierStr(attribute.name).data, attribute.attribute);
  }
  KILN_EACH_OP (op, kiln_body(inner))
    mlirOperationMoveBefore(op, inner);
  mlirOperationDestroy(inner);
}

// A tensor is a value: the caller's array must not change under it.
static void protect_tensor_arguments(MlirOperation function) {
  KilnBuilder b = kiln_builder_before(function);
  MlirType type = mlirTypeAttrGetValue(kiln_attr(function, "function_type"));
  intptr_t count = mlirFunctionTypeGetNumInputs(type);
  MlirAttribute *attributes = KILN_NEW(MlirAttribute, count);
  bool has_tensors = false;
  for (intptr_t i = 0; i < count; i++) {
    bool is_tensor = mlirTypeIsATensor(mlirFunctionTypeGetInput(type, i));
    attributes[i] = kiln_parse_attr(&b, "{%s}", is_tensor ? "bufferization.writable = false" : "");
    has_tensors |= is_tensor;
  }
  if (has_tensors)
    kiln_set_attr(function, "arg_attrs", mlirArrayAttrGet(b.context, count, attributes));
  free(attributes);
}

// Upstream decomposes a softmax only on tensors.
static KilnStatus lift_softmax(MlirOperation op, void *) {
  KilnLayout layout;
  MlirValue input = kiln_operand(op, 0);
  if (!kiln_is_host_code(op) || !kiln_layout_of(kiln_type_of(input), &layout))
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  MlirType type = mlirRankedTensorTypeGet(
      layout.rank, layout.sizes, kiln_element_type(kiln_type_of(input)), mlirAttributeGetNull());
  MlirAttribute unit = mlirUnitAttrGet(b.context);
  input = kiln_result(kiln_build(&b, "bufferization.to_tensor", {&input, 1}, {&type, 1},
                                 KILN_ATTRS({"restrict", unit})));
  MlirValue result =
      kiln_result(kiln_build_like(&b, op, KILN_VALUES(input, input), KILN_TYPES(type)));
  kiln_build(&b, "bufferization.materialize_in_destination",
             KILN_VALUES(result, kiln_operand(op, 1)), .attrs = KILN_ATTRS({"writable", unit}));
  mlirOperationDestroy(op);
  return KILN_OK;
}

static KilnStatus require_function(MlirOperation op, void *) {
  return kiln_parent(op, "func.func|llvm.func|gpu.func").ptr
             ? KILN_OK
             : kiln_op_error(op, "'%s' must be inside a func.func", kiln_op_name(op));
}

KilnStatus kiln_prepare_module(const KilnPassCall *call) {
  unwrap(call->root);
  KILN_TRY(kiln_rewrite_each(call->root, "gpu.launch*|linalg.*|cf.assert|memref.alloc",
                             require_function, nullptr));
  KILN_TRY(kiln_rewrite_each(call->root, "linalg.softmax", lift_softmax, nullptr));
  const char *entry = call->environment->entry;
  KILN_EACH_OP (function, kiln_body(call->root)) {
    if (!kiln_op_is(function, "func.func") || !kiln_body(function).ptr)
      continue;
    KilnBuilder b = kiln_builder_before(function);
    // A shared library may call back a function that has a C interface.
    if (entry && !kiln_has_attr(function, "llvm.emit_c_interface"))
      kiln_set_attr(function, "sym_visibility", kiln_text_attr(&b, "private"));
    if (entry && kiln_goes_by(function, entry))
      kiln_remove_attr(function, "sym_visibility");
    if (strcmp(kiln_attr_text(kiln_attr(function, "sym_visibility")), "private") != 0)
      protect_tensor_arguments(function);
  }
  return entry ? kiln_run_passes(call, "symbol-dce") : KILN_OK;
}
