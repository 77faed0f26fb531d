#include "ir/function.h"

MlirOperation kiln_build_function(KilnBuilder *b, const char *name, KilnTypes inputs,
                                  KilnTypes results, bool is_declaration) {
  MlirType type = mlirFunctionTypeGet(b->context, (intptr_t)inputs.count, inputs.items,
                                      (intptr_t)results.count, results.items);
  MlirOperation function = kiln_build(b, "func.func",
                                      .attrs = KILN_ATTRS({"sym_name", kiln_text_attr(b, name)},
                                                          {"function_type", mlirTypeAttrGet(type)}),
                                      .regions = 1);
  if (is_declaration)
    kiln_set_attr(function, "sym_visibility", kiln_text_attr(b, "private"));
  else
    kiln_add_block(function, 0, inputs);
  return function;
}

MlirOperation kiln_build_call(KilnBuilder *b, const char *name, KilnValues arguments,
                              KilnTypes results) {
  return kiln_build(b, "func.call", arguments, results,
                    KILN_ATTRS({"callee", kiln_symbol_attr(b, name)}));
}

void kiln_function_sync_type(MlirOperation function) {
  MlirType old = mlirTypeAttrGetValue(kiln_attr(function, "function_type"));
  intptr_t inputs = mlirBlockGetNumArguments(kiln_body(function));
  intptr_t results = mlirFunctionTypeGetNumResults(old);
  MlirType *types = KILN_NEW(MlirType, inputs + results);
  for (intptr_t i = 0; i < inputs + results; i++)
    types[i] = i < inputs ? kiln_type_of(mlirBlockGetArgument(kiln_body(function), i))
                          : mlirFunctionTypeGetResult(old, i - inputs);
  kiln_set_attr(function, "function_type",
                mlirTypeAttrGet(mlirFunctionTypeGet(mlirTypeGetContext(old), inputs, types, results,
                                                    types + inputs)));
  free(types);
}

KilnFunctionPool kiln_pool_open(MlirOperation module) {
  return (KilnFunctionPool){mlirSymbolTableCreate(module)};
}

void kiln_pool_close(KilnFunctionPool *pool) {
  kiln_map_clear(&pool->by_text, nullptr);
  mlirSymbolTableDestroy(pool->symbols);
}

MlirOperation kiln_pool_add(KilnFunctionPool *pool, MlirOperation function, const char *stem) {
  KilnBuilder b = kiln_builder_before(function);
  // Printing an op takes as long as printing all that is round it.
  mlirOperationRemoveFromParent(function);
  char *text = kiln_op_text(function, false);
  const void *key = kiln_text_attr(&b, text).ptr;
  free(text);
  MlirOperation known = {kiln_map_get(&pool->by_text, key)};
  if (known.ptr) {
    mlirOperationDestroy(function);
    return known;
  }
  char *name = kiln_format("%s_%d", stem, pool->count++);
  kiln_set_attr(function, "sym_name", kiln_text_attr(&b, name));
  free(name);
  mlirSymbolTableInsert(pool->symbols, function);
  kiln_map_set(&pool->by_text, key, function.ptr);
  return function;
}

KilnValueList kiln_captured_values(MlirOperation op) {
  KilnValueList captured = {};
  KilnMap seen = {};
  KilnOpList inner = kiln_collect(op, "*");
  KILN_EACH (user, inner) {
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(*user); i++) {
      MlirValue value = kiln_operand(*user, i);
      if (!kiln_is_inside(value, op) && !kiln_map_get(&seen, value.ptr)) {
        kiln_map_set(&seen, value.ptr, value.ptr);
        KILN_APPEND(captured, value);
      }
    }
  }
  free(inner.items);
  kiln_map_clear(&seen, nullptr);
  return captured;
}

// An indirect call may reach anything.
bool kiln_call_reaches(const KilnMap *functions, MlirOperation op) {
  if (!kiln_op_is(op, "func.call|func.call_indirect|llvm.call"))
    return false;
  MlirAttribute callee = kiln_attr(op, "callee");
  return callee.ptr ? kiln_map_get(functions, kiln_attr_text(callee)) != nullptr
                    : functions->tree != nullptr;
}

typedef KILN_LIST(const char *) Names;

static void add_caller(KilnMap *callers, const char *callee, const char *caller) {
  Names *names = kiln_map_get(callers, callee);
  if (!names)
    kiln_map_set(callers, callee, names = KILN_NEW(Names, 1));
  KILN_APPEND(*names, caller);
}

static void destroy_names(void *names) {
  free(((Names *)names)->items);
  free(names);
}

KilnMap kiln_functions_reaching(MlirOperation module, bool (*matches)(MlirOperation op)) {
  static const char any_function[] = "";
  KilnMap reaching = {}, callers = {};
  Names pending = {};
  KilnOpList ops = kiln_collect(module, "*");
  KILN_EACH (op, ops) {
    bool is_cause = matches(*op),
         is_call = kiln_op_is(*op, "func.call|func.call_indirect|llvm.call");
    MlirOperation function =
        is_cause || is_call ? kiln_parent(*op, "func.func|llvm.func") : (MlirOperation){nullptr};
    if (function.ptr && is_cause)
      KILN_APPEND(pending, kiln_symbol_name(function));
    else if (function.ptr)
      add_caller(&callers,
                 kiln_has_attr(*op, "callee") ? kiln_attr_text(kiln_attr(*op, "callee"))
                                              : any_function,
                 kiln_symbol_name(function));
  }
  if (pending.count)
    KILN_APPEND(pending, any_function);
  while (pending.count) {
    const char *name = pending.items[--pending.count];
    const Names *names = kiln_map_get(&reaching, name) ? nullptr : kiln_map_get(&callers, name);
    kiln_map_set(&reaching, name, name);
    for (size_t i = 0; names && i < names->count; i++)
      KILN_APPEND(pending, names->items[i]);
  }
  kiln_map_clear(&callers, destroy_names);
  free(pending.items);
  free(ops.items);
  return reaching;
}

KilnMap kiln_functions_by_name(MlirOperation module) {
  KilnMap functions = {};
  KILN_EACH_OP (op, kiln_body(module))
    if (kiln_op_is(op, "func.func|llvm.func"))
      kiln_map_set(&functions, kiln_symbol_name(op), op.ptr);
  return functions;
}
