// Refuses host code on which LLVM would end the process, or never finish.
#include "exec/exec.h"

#include <dlfcn.h>
#include <sys/resource.h>

enum { LARGEST_VECTOR = 1 << 16 };

static double element_count(MlirType type) {
  double count = 1;
  for (intptr_t dim = 0; mlirTypeIsAShaped(type) && dim < mlirShapedTypeGetRank(type); dim++)
    count *=
        mlirShapedTypeIsDynamicDim(type, dim) ? 0 : (double)mlirShapedTypeGetDimSize(type, dim);
  return count;
}

static double static_bytes(MlirType memref) {
  return element_count(memref) * (double)kiln_type_bytes(kiln_element_type(memref));
}

static bool is_unfit_vector(MlirType type) {
  return mlirTypeIsAVector(type) &&
         (mlirVectorTypeIsScalable(type) || element_count(type) > LARGEST_VECTOR);
}

static KilnStatus check_global(MlirOperation op) {
  if (!kiln_has_attr(op, "initial_value"))
    return dlsym(RTLD_DEFAULT, kiln_symbol_name(op))
               ? KILN_OK
               : kiln_op_error(op,
                               "the global '%s' has no value; give it one, or '= uninitialized'",
                               kiln_symbol_name(op));
  // LLVM holds it as a constant, in an object file, and loaded.
  enum { COPIES = 3, ALWAYS_FITS = 1 << 20 };
  MlirType type = mlirTypeAttrGetValue(kiln_attr(op, "type"));
  double bytes = COPIES * static_bytes(type);
  if (bytes < ALWAYS_FITS)
    return KILN_OK;
  void *volatile room = bytes < 0x1p62 ? malloc((size_t)bytes) : nullptr;
  bool fits = room != nullptr;
  free(room);
  return fits ? KILN_OK
              : kiln_type_error(op, "out of host memory for a constant or global of", type);
}

static bool is_foreign_intrinsic(const char *name) {
  static const char *const others[] = {
#ifdef __x86_64__
      "llvm.aarch64.", "llvm.arm.",
#else
      "llvm.x86.",
#endif
      "llvm.amdgcn.",  "llvm.nvvm.", "llvm.r600.", "llvm.spv.",
      "llvm.riscv.",   "llvm.ppc.",  "llvm.wasm."};
  for (size_t i = 0; i < KILN_COUNT(others); i++)
    if (strncmp(name, others[i], strlen(others[i])) == 0)
      return true;
  return false;
}

static KilnStatus check_op(MlirOperation op, void *stack_bytes) {
  if (kiln_op_is(op, "memref.alloca")) {
    MlirType type = kiln_type_of(kiln_result(op));
    return static_bytes(type) < *(double *)stack_bytes
               ? KILN_OK
               : kiln_type_error(op, "the stack is too small (see ulimit -s); use memref.alloc for",
                                 type);
  }
  const char *callee =
      kiln_attr_text(kiln_attr(op, kiln_op_is(op, "llvm.call") ? "callee" : "intrin"));
  // They need a pass that the JIT doesn't run.
  if (kiln_op_is(op, "llvm.intr.matrix.*") || strncmp(callee, "llvm.matrix.", 12) == 0)
    return kiln_op_error(op, "LLVM's matrix intrinsics are not supported; use vector.contract");
  if (kiln_op_is(op, "vector.vscale|llvm.intr.vscale") || is_foreign_intrinsic(callee))
    return kiln_op_error(op, "'%s' is for another kind of processor",
                         *callee ? callee : kiln_op_name(op));
  return KILN_OK;
}

KilnStatus kiln_check_host_limits(MlirOperation module) {
  struct rlimit stack;
  double stack_bytes = getrlimit(RLIMIT_STACK, &stack) == 0 ? (double)stack.rlim_cur : 0x1p62;
  KILN_EACH_OP (op, kiln_body(module)) {
    if (kiln_op_is(op, "memref.global"))
      KILN_TRY(check_global(op));
    if (!kiln_op_is(op, "func.func|llvm.func"))
      continue;
    MlirOperation vector = kiln_find_type(op, is_unfit_vector);
    if (vector.ptr)
      return kiln_op_error(vector, "a vector in host code has a fixed size of at most %d elements",
                           LARGEST_VECTOR);
    KILN_TRY(kiln_rewrite_each(op, "memref.alloca|vector.vscale|llvm.intr.*|llvm.call*", check_op,
                               &stack_bytes));
  }
  return KILN_OK;
}
