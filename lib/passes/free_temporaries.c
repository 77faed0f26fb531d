// kiln-free-temporaries: frees each buffer that bufferization made after its last use, so that the
// next one can take its memory. One that leaves its block is freed when the call ends. Upstream's
// deallocation would refuse a program that frees memory itself, or copy what a function returns.
//
//   %t = memref.alloc() {alignment = 64}    ->  %t = memref.alloc()
//   call @f(%t)                                 call @f(%t)
//                                               memref.dealloc %t
#include "passes/passes.h"

#include "ir/memref.h"

static bool keeps_nothing(MlirOperation user, unsigned operand) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(user); i++)
    if (kiln_type_is_memref(kiln_type_of(mlirOperationGetResult(user, i))))
      return false;
  return kiln_op_is(user,
                    "func.call|linalg.*|vector.*|memref.load|memref.copy|memref.dim|affine.load") ||
         (kiln_op_is(user, "memref.store|affine.store") && operand == 1);
}

// Moves `last` to the last op of its block that uses the buffer. False if the buffer may escape.
static bool find_last_use(MlirValue value, MlirOperation *last) {
  KILN_EACH_USE (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (kiln_op_is_view(user) ? !find_last_use(kiln_result(user), last)
                              : !keeps_nothing(user, mlirOpOperandGetOperandNumber(use)))
      return false;
    while (user.ptr && !mlirBlockEqual(mlirOperationGetBlock(user), mlirOperationGetBlock(*last)))
      user = mlirOperationGetParentOperation(user);
    if (!user.ptr)
      return false;
    if (mlirOperationIsBeforeInBlock(*last, user))
      *last = user;
  }
  return true;
}

KilnStatus kiln_free_temporaries(const KilnPassCall *call) {
  KilnOpList allocations = kiln_collect(call->root, "memref.alloc"), last_uses = {0};
  // An insertion makes MLIR number the block again, so all are found before any is made.
  KILN_EACH (allocation, allocations) {
    MlirOperation last = *allocation;
    bool is_temporary = kiln_has_attr(*allocation, "alignment") && kiln_is_host_code(*allocation) &&
                        find_last_use(kiln_result(*allocation), &last);
    KILN_APPEND(last_uses, is_temporary ? last : (MlirOperation){NULL});
  }
  for (size_t i = 0; i < last_uses.count; i++) {
    if (last_uses.items[i].ptr) {
      KilnBuilder b = kiln_builder_after(last_uses.items[i]);
      kiln_build(&b, "memref.dealloc", KILN_VALUES(kiln_result(allocations.items[i])));
    }
  }
  free(last_uses.items);
  free(allocations.items);
  return KILN_OK;
}
