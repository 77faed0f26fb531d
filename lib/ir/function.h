// Functions, calls, and which functions lead to what.
#ifndef KILN_IR_FUNCTION_H
#define KILN_IR_FUNCTION_H

#include "ir/builder.h"
#include "support/map.h"

// Builds a func.func, with a body that takes the inputs unless `is_declaration`.
MlirOperation kiln_build_function(KilnBuilder *b, const char *name, KilnTypes inputs,
                                  KilnTypes results, bool is_declaration);

MlirOperation kiln_build_call(KilnBuilder *b, const char *name, KilnValues arguments,
                              KilnTypes results);

// Makes a function's type take what its body does, keeping its results.
void kiln_function_sync_type(MlirOperation function);

static inline bool kiln_function_has_body(MlirOperation function) {
  return kiln_body(function).ptr != nullptr;
}

// The functions that a pass adds to a module, of which equal ones are shared.
typedef struct {
  MlirSymbolTable symbols;
  KilnMap by_text; // From a function's interned text to the function.
  int count;
} KilnFunctionPool;

KilnFunctionPool kiln_pool_open(MlirOperation module);
void kiln_pool_close(KilnFunctionPool *pool);

// Names a nameless function after `stem`, or destroys it for an equal one. Gives the one to call.
MlirOperation kiln_pool_add(KilnFunctionPool *pool, MlirOperation function, const char *stem);

// The values that the regions of `op` use from outside it, each once. Free the list.
KilnValueList kiln_captured_values(MlirOperation op);

// Creates the set of a module's functions that hold, or call their way to, an op that `matches`.
KilnMap kiln_functions_reaching(MlirOperation module, bool (*matches)(MlirOperation op));

// Whether `op` is a call that may reach one of those functions.
bool kiln_call_reaches(const KilnMap *functions, MlirOperation op);

// The module's functions by the address of their names, which MLIR makes unique.
KilnMap kiln_functions_by_name(MlirOperation module);

static inline MlirOperation kiln_callee(const KilnMap *by_name, MlirOperation call) {
  return (MlirOperation){kiln_map_get(by_name, kiln_attr_text(kiln_attr(call, "callee")))};
}

#endif
