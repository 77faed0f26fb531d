#include "ir/spirv.h"

MlirType kiln_matrix_type(KilnBuilder *b, int64_t rows, int64_t columns, MlirType element,
                          const char *use) {
  char *name = kiln_type_text(element);
  MlirType type = kiln_parse_type(b, "!spirv.coopmatrix<%dx%dx%s, Subgroup, %s>", (int)rows,
                                  (int)columns, name, use);
  free(name);
  return type;
}

MlirType kiln_pointer_type(KilnBuilder *b, MlirType pointee, const char *storage) {
  char *name = kiln_type_text(pointee);
  MlirType type = kiln_parse_type(b, "!spirv.ptr<%s, %s>", name, storage);
  free(name);
  return type;
}

MlirValue kiln_build_pointer(KilnBuilder *b, MlirValue memref, KilnValues indices) {
  MlirType type = kiln_type_of(memref);
  MlirType pointer =
      kiln_pointer_type(b, kiln_element_type(kiln_element_type(type)),
                        mlirMemRefTypeGetMemorySpace(type).ptr ? "Workgroup" : "StorageBuffer");
  KilnValueList operands = {};
  KILN_APPEND(operands, memref);
  for (size_t i = 0; i < indices.count; i++)
    KILN_APPEND(operands, indices.items[i]);
  MlirOperation cast = kiln_build(b, "builtin.unrealized_conversion_cast",
                                  KILN_LIST_VALUES(operands), {&pointer, 1});
  free(operands.items);
  return kiln_result(cast);
}

MlirAttribute kiln_composite_position(KilnBuilder *b, int64_t index) {
  return mlirArrayAttrGet(b->context, 1, (MlirAttribute[]){kiln_int_attr(b, 32, index)});
}

MlirValue kiln_composite_extract(KilnBuilder *b, MlirValue composite, MlirType type,
                                 int64_t index) {
  return kiln_result(kiln_build(b, "spirv.CompositeExtract", {&composite, 1}, {&type, 1},
                                KILN_ATTRS({"indices", kiln_composite_position(b, index)})));
}

MlirValue kiln_composite_vector(KilnBuilder *b, const MlirValue *elements, int64_t count) {
  return kiln_result(kiln_build(b, "spirv.CompositeConstruct", {elements, (size_t)count},
                                KILN_TYPES(kiln_vector_type(count, kiln_type_of(elements[0])))));
}

MlirOperation kiln_declare_variable(KilnBuilder *b, const char *name, MlirType pointer) {
  MlirOperation module = kiln_parent(mlirBlockGetParentOperation(b->block), "gpu.module");
  MlirOperation variable = kiln_lookup(module, name);
  if (variable.ptr)
    return variable;
  KilnBuilder top = kiln_builder_at_start(kiln_body(module), b->location);
  return kiln_build(&top, "spirv.GlobalVariable",
                    .attrs = KILN_ATTRS({"sym_name", kiln_text_attr(b, name)},
                                        {"type", mlirTypeAttrGet(pointer)}));
}

MlirValue kiln_variable_address(KilnBuilder *b, MlirOperation variable) {
  return kiln_result(kiln_build(
      b, "spirv.mlir.addressof",
      .results = KILN_TYPES(mlirTypeAttrGetValue(kiln_attr(variable, "type"))),
      .attrs = KILN_ATTRS({"variable", kiln_symbol_attr(b, kiln_symbol_name(variable))})));
}

MlirAttribute kiln_scope_attr(KilnBuilder *b, const char *scope) {
  return kiln_parse_attr(b, "#spirv.scope<%s>", scope);
}

MlirValue kiln_build_matrix_multiply_add(KilnBuilder *b, MlirValue lhs, MlirValue rhs,
                                         MlirValue sum, bool is_signed) {
  MlirAttribute signs = {nullptr};
  if (is_signed)
    signs = kiln_parse_attr(b, "#spirv.cooperative_matrix_operands_khr<"
                               "ASigned|BSigned|CSigned|ResultSigned>");
  return kiln_result(kiln_build(b, "spirv.KHR.CooperativeMatrixMulAdd", KILN_VALUES(lhs, rhs, sum),
                                KILN_TYPES(kiln_type_of(sum)),
                                KILN_ATTRS({"matrix_operands", signs})));
}
