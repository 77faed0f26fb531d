// kiln-avoid-c-names: LLVM takes a function with a name of the C library for that library's, and
// calls it for ops such as math.exp. So what the user defines under such a name gets another.
//
//   func.func @exp(...) { math.exp ... }  ->  func.func @exp.own(...) { math.exp ... }
#include "passes/passes.h"

#include "ir/builder.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

static const char suffix[] = ".own";

bool kiln_goes_by(MlirOperation function, const char *name) {
  const char *actual = kiln_symbol_name(function);
  size_t length = strlen(name);
  return strncmp(actual, name, length) == 0 &&
         (!actual[length] || strcmp(actual + length, suffix) == 0);
}

static bool is_definition(MlirOperation op) {
  return kiln_op_is(op, "func.func|llvm.func")
             ? kiln_body(op).ptr != nullptr
             : kiln_op_is(op, "memref.global") && kiln_has_attr(op, "initial_value");
}

static KilnStatus rename_symbol(MlirOperation module, MlirOperation op) {
  KilnBuilder b = kiln_builder_before(op);
  const char *old = kiln_symbol_name(op);
  char *name = kiln_format("%s%s", old, suffix);
  bool renames = !kiln_lookup(module, name).ptr &&
                 mlirLogicalResultIsSuccess(mlirSymbolTableReplaceAllSymbolUses(
                     kiln_string(old), kiln_string(name), module));
  if (renames)
    kiln_set_attr(op, "sym_name", kiln_text_attr(&b, name));
  free(name);
  return renames ? KILN_OK : kiln_op_error(op, "the C library has an '%s'; rename this one", old);
}

KilnStatus kiln_avoid_c_names(const KilnPassCall *call) {
  // Its handle finds libc's symbols too.
  void *libm = dlopen(LIBM_SO, RTLD_LAZY);
  if (!libm)
    return kiln_error("cannot open the C library: %s", dlerror());
  KilnStatus status = KILN_OK;
  KILN_EACH_OP (op, kiln_body(call->root))
    if (!status && is_definition(op) && dlsym(libm, kiln_symbol_name(op)))
      status = rename_symbol(call->root, op);
  dlclose(libm);
  return status;
}
