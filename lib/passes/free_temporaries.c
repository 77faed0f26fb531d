// kiln-free-temporaries: frees each buffer that bufferization made after its last use, so that the
// next one can take its memory. One that leaves its block is freed at the end of the first turn of
// a loop that doesn't pass it on, or else when the call ends. Upstream's deallocation would refuse
// a program that frees memory itself, or copy what a function returns.
//
//   %t = memref.alloc() {alignment = 64}    ->  %t = memref.alloc()
//   call @f(%t)                                 call @f(%t)
//                                               memref.dealloc %t
#include "passes/passes.h"

#include "ir/memref.h"
#include "passes/host_calls.h"
#include "support/map.h"

#define LOOPS "scf.for|scf.while|affine.for"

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

static MlirValue address_of(KilnBuilder *b, MlirValue memref) {
  MlirValue address = kiln_build_base_address(b, memref);
  kiln_set_flag(kiln_definer(address), KILN_ADDRESS_ONLY);
  return address;
}

static void end_turn(KilnHost *host, MlirOperation terminator) {
  KilnBuilder b = kiln_builder_before(terminator);
  KilnValueList kept = {};
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(terminator); i++)
    if (kiln_type_is_memref(kiln_type_of(kiln_operand(terminator, i))))
      KILN_APPEND(kept, address_of(&b, kiln_operand(terminator, i)));
  kiln_host_call(host, &b, "end_turn",
                 KILN_VALUES(kiln_host_words(&b, KILN_LIST_VALUES(kept)),
                             kiln_index(&b, (int64_t)kept.count)));
  free(kept.items);
}

// Which buffer a turn passes on is known only as it runs, so the context decides.
static void leave_to_loops(KilnHost *host, KilnMap *prepared, MlirOperation allocation) {
  KilnBuilder b = kiln_builder_after(allocation);
  kiln_host_call(host, &b, "add_temporary", KILN_VALUES(address_of(&b, kiln_result(allocation))));
  for (MlirOperation loop = kiln_parent(allocation, LOOPS);
       loop.ptr && !kiln_map_get(prepared, loop.ptr); loop = kiln_parent(loop, LOOPS)) {
    kiln_map_set(prepared, loop.ptr, loop.ptr);
    b = kiln_builder_before(loop);
    kiln_host_call(host, &b, "begin_loop", (KilnValues){});
    MlirRegion last = mlirOperationGetRegion(loop, mlirOperationGetNumRegions(loop) - 1);
    end_turn(host, mlirBlockGetTerminator(mlirRegionGetFirstBlock(last)));
    b = kiln_builder_after(loop);
    kiln_host_call(host, &b, "end_loop", (KilnValues){});
  }
}

static bool is_temporary(MlirOperation allocation) {
  return kiln_has_attr(allocation, "alignment") && !kiln_has_attr(allocation, KILN_USER_MEMORY) &&
         kiln_is_host_code(allocation);
}

KilnStatus kiln_free_temporaries(const KilnPassCall *call) {
  KilnOpList allocations = kiln_collect(call->root, "memref.alloc"), last_uses = {};
  // An insertion makes MLIR number the block again, so all are found before any is made.
  KILN_EACH (allocation, allocations) {
    MlirOperation last = *allocation;
    bool stays = is_temporary(*allocation) && find_last_use(kiln_result(*allocation), &last);
    KILN_APPEND(last_uses, stays ? last : (MlirOperation){nullptr});
  }
  KilnHost host = kiln_host_open(call->root);
  KilnMap prepared = {};
  for (size_t i = 0; i < last_uses.count; i++) {
    MlirOperation allocation = allocations.items[i];
    if (last_uses.items[i].ptr) {
      KilnBuilder b = kiln_builder_after(last_uses.items[i]);
      kiln_build(&b, "memref.dealloc", KILN_VALUES(kiln_result(allocation)));
    } else if (is_temporary(allocation) && kiln_parent(allocation, LOOPS).ptr &&
               !kiln_parent(allocation, "scf.forall|scf.parallel|affine.parallel").ptr) {
      leave_to_loops(&host, &prepared, allocation);
    }
  }
  kiln_map_clear(&prepared, nullptr);
  kiln_host_close(&host);
  free(last_uses.items);
  free(allocations.items);
  return KILN_OK;
}
