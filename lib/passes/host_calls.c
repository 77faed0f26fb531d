#include "passes/host_calls.h"

#include "ir/function.h"
#include "kiln/context.h"

KilnHost kiln_host_open(MlirOperation module) {
  KilnHost host = {module, mlirSymbolTableCreate(module)};
  KILN_EACH_OP (op, kiln_body(module))
    host.global_count += kiln_op_is(op, "llvm.mlir.global");
  return host;
}

void kiln_host_close(KilnHost *host) {
  mlirSymbolTableDestroy(host->symbols);
}

static MlirType pointer_type(const KilnBuilder *b) {
  return kiln_parse_type(b, "!llvm.ptr");
}

static KilnBuilder at_module_end(const KilnHost *host) {
  return kiln_builder_at_end(kiln_body(host->module), mlirOperationGetLocation(host->module));
}

static MlirOperation add_global(KilnHost *host, const char *name, MlirType type,
                                const char *linkage) {
  KilnBuilder b = at_module_end(host);
  MlirOperation global =
      kiln_build(&b, "llvm.mlir.global",
                 .attrs = KILN_ATTRS({"sym_name", kiln_text_attr(&b, name)},
                                     {"global_type", mlirTypeAttrGet(type)},
                                     {"linkage", kiln_parse_attr(&b, "#llvm.linkage<%s>", linkage)},
                                     {"alignment", kiln_int_attr(&b, 64, 8)}),
                 .regions = 1);
  mlirSymbolTableInsert(host->symbols, global);
  return global;
}

MlirValue kiln_host_address(KilnBuilder *b, MlirOperation global) {
  return kiln_result(kiln_build(
      b, "llvm.mlir.addressof", .results = KILN_TYPES(pointer_type(b)),
      .attrs = KILN_ATTRS({"global_name", kiln_symbol_attr(b, kiln_symbol_name(global))})));
}

MlirValue kiln_host_context(KilnHost *host, KilnBuilder *b) {
  MlirOperation global = mlirSymbolTableLookup(host->symbols, kiln_string(KILN_CONTEXT_GLOBAL));
  if (!global.ptr) {
    global = add_global(host, KILN_CONTEXT_GLOBAL, kiln_int_type(b, 64), "external");
    kiln_set_attr(global, "value", kiln_int_attr(b, 64, 0));
  }
  return kiln_value(b, "llvm.load", pointer_type(b), kiln_host_address(b, global));
}

void kiln_host_call(KilnHost *host, KilnBuilder *b, const char *name, KilnValues arguments) {
  MlirValue operands[8] = {kiln_host_context(host, b)};
  MlirType types[8];
  for (size_t i = 0; i <= arguments.count; i++) {
    if (i)
      operands[i] = arguments.items[i - 1];
    types[i] = kiln_type_of(operands[i]);
  }
  char *symbol = kiln_format("kiln_context_%s", name);
  if (!mlirSymbolTableLookup(host->symbols, kiln_string(symbol)).ptr) {
    KilnBuilder end = at_module_end(host);
    mlirSymbolTableInsert(host->symbols,
                          kiln_build_function(&end, symbol, (KilnTypes){types, arguments.count + 1},
                                              (KilnTypes){}, true));
  }
  kiln_build_call(b, symbol, (KilnValues){operands, arguments.count + 1}, (KilnTypes){});
  free(symbol);
}

void kiln_host_set_bytes(MlirOperation global, const void *data, size_t size) {
  KilnBuilder b = kiln_builder_before(global);
  kiln_set_attr(global, "global_type",
                mlirTypeAttrGet(kiln_parse_type(&b, "!llvm.array<%zu x i8>", size)));
  kiln_set_attr(global, "value", mlirStringAttrGet(b.context, mlirStringRefCreate(data, size)));
}

MlirOperation kiln_host_add_bytes(KilnHost *host, const char *name, const void *data, size_t size) {
  // The symbol table would try every taken suffix in turn, which is quadratic.
  char *unique = kiln_format("%s_%zu", name, host->global_count++);
  KilnBuilder b = at_module_end(host);
  MlirOperation global = add_global(host, unique, kiln_int_type(&b, 8), "internal");
  free(unique);
  kiln_set_flag(global, "constant");
  kiln_host_set_bytes(global, data, size);
  return global;
}

MlirValue kiln_host_text(KilnHost *host, KilnBuilder *b, const char *text) {
  return kiln_host_address(b, kiln_host_add_bytes(host, "kiln_text", text, strlen(text) + 1));
}

MlirValue kiln_host_location(KilnHost *host, KilnBuilder *b, MlirOperation op) {
  char *text = kiln_location_text(mlirOperationGetLocation(op));
  MlirValue address = kiln_host_text(host, b, text);
  free(text);
  return address;
}

MlirValue kiln_host_bits(KilnBuilder *b, MlirValue scalar) {
  MlirType type = kiln_type_of(scalar);
  if (mlirTypeIsAFloat(type))
    scalar = kiln_bitcast(b, scalar, kiln_int_type(b, kiln_type_bits(type)));
  return kiln_resize(b, scalar, kiln_int_type(b, 64), true);
}

MlirValue kiln_host_words(KilnBuilder *b, KilnValues values) {
  // An alloca anywhere but at the function's start would grow the stack in a loop.
  MlirOperation function = mlirBlockGetParentOperation(b->block);
  if (!kiln_op_is(function, "func.func|llvm.func"))
    function = kiln_parent(function, "func.func|llvm.func");
  KilnBuilder top = kiln_builder_at_start(kiln_body(function), b->location);
  MlirType pointer = pointer_type(b);
  KilnAttr word = {"elem_type", mlirTypeAttrGet(kiln_int_type(b, 64))};
  MlirValue words = kiln_result(
      kiln_build(&top, "llvm.alloca",
                 KILN_VALUES(kiln_integer(&top, kiln_int_type(b, 64), (int64_t)values.count)),
                 {&pointer, 1}, {&word, 1}));
  for (int32_t i = 0; i < (int32_t)values.count; i++) {
    MlirValue value = values.items[i];
    MlirOperation slot = kiln_build(
        b, "llvm.getelementptr", {&words, 1}, {&pointer, 1},
        KILN_ATTRS(word, {"rawConstantIndices", mlirDenseI32ArrayGet(b->context, 1, &i)}));
    kiln_build(b, "llvm.store",
               KILN_VALUES(kiln_type_bits(kiln_type_of(value)) ? kiln_host_bits(b, value) : value,
                           kiln_result(slot)));
  }
  return words;
}
