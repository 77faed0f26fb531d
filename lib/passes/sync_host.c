// kiln-sync-host: asks the runtime for an allocation before the host touches it, once after each
// launch and outside the loops that launch nothing. Also hands globals and plain copies to it.
//
//   gpu.launch_func ... args(%m)            gpu.launch_func ... args(%m)
//   scf.for { memref.load %m }          ->  call @kiln_context_access(%context, %m, READ)
//                                           scf.for { memref.load %m }
#include "passes/passes.h"

#include "ir/function.h"
#include "passes/host_calls.h"
#include "passes/kernel_interface.h"

typedef struct {
  KilnHost host;
  KilnMap launching, functions;
  KilnMap launching_ops; // Those that launch, or hold an op that does.
} Syncer;

// What the host has asked for since the last launch, in a block or in the blocks round it.
typedef struct Scope {
  struct Scope *outer;
  MlirOperation owner;
  KilnMap held;
} Scope;

static bool is_plain_copy(MlirOperation op) {
  if (!kiln_op_is(op, "memref.copy"))
    return false;
  MlirType source = kiln_type_of(kiln_operand(op, 0));
  return kiln_memref_is_plain(source) && kiln_memref_is_plain(kiln_type_of(kiln_operand(op, 1))) &&
         kiln_type_bytes(kiln_element_type(source)) &&
         mlirShapedTypeGetRank(source) <= KILN_MAX_RANK;
}

static bool uses_device(MlirOperation op) {
  return kiln_op_is(op, "gpu.launch_func") || is_plain_copy(op) ||
         (kiln_op_is(op, "func.return") &&
          kiln_has_attr(mlirOperationGetParentOperation(op), KILN_DYNAMIC_DISPATCH));
}

static bool launches(const Syncer *syncer, MlirOperation op) {
  return kiln_map_get(&syncer->launching_ops, op.ptr) != nullptr;
}

static MlirValue byte_count(KilnBuilder *b, MlirValue memref) {
  KilnLayoutValues layout = kiln_build_layout_values(b, memref);
  MlirValue bytes = kiln_index(b, kiln_type_bytes(kiln_element_type(kiln_type_of(memref))));
  for (int dim = 0; dim < layout.rank; dim++)
    bytes = kiln_mul(b, bytes, layout.sizes[dim]);
  return bytes;
}

static void lower_copy(Syncer *syncer, MlirOperation op) {
  KilnBuilder b = kiln_builder_before(op);
  kiln_host_call(&syncer->host, &b, "copy",
                 KILN_VALUES(kiln_build_base_address(&b, kiln_operand(op, 1)),
                             kiln_build_base_address(&b, kiln_operand(op, 0)),
                             byte_count(&b, kiln_operand(op, 0))));
  mlirOperationDestroy(op);
}

static void request(Syncer *syncer, Scope *scope, MlirOperation op, MlirValue memref,
                    KilnAccess access) {
  static const char held_for[] = {[KILN_ACCESS_READ] = 0,
                                  [KILN_ACCESS_READ | KILN_ACCESS_WRITE] = 0};
  MlirValue root = kiln_memref_root(memref);
  if (kiln_op_is(kiln_definer(root), "memref.alloca"))
    return;
  for (; scope->outer && !launches(syncer, scope->owner) && !kiln_is_inside(root, scope->owner);
       scope = scope->outer)
    op = scope->owner;
  const char *held = kiln_map_get(&scope->held, root.ptr);
  if (held && held >= &held_for[access])
    return;
  kiln_map_set(&scope->held, root.ptr, &held_for[access]);
  KilnBuilder b = kiln_builder_before(op);
  kiln_host_call(&syncer->host, &b, "access",
                 KILN_VALUES(kiln_build_base_address(&b, root), kiln_index(&b, access)));
}

static void sync_operands(Syncer *syncer, Scope *scope, MlirOperation op) {
  bool is_call = kiln_op_is(op, "func.call");
  if (kiln_op_is(op,
                 "gpu.launch_func|func.return|scf.*|cf.*|affine.for|affine.yield|arith.select") ||
      kiln_has_attr(op, KILN_ADDRESS_ONLY) ||
      (is_call && kiln_function_has_body(kiln_callee(&syncer->functions, op))))
    return;
  bool only_prints =
      is_call && strncmp(kiln_attr_text(kiln_attr(op, "callee")), "printMemref", 11) == 0;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    if (!kiln_type_is_memref(kiln_type_of(kiln_operand(op, i))))
      continue;
    KilnAccess access = only_prints ? KILN_ACCESS_READ : kiln_use_access(op, i);
    if (access)
      request(syncer, scope, op, kiln_operand(op, i), access);
  }
}

static void sync_regions(Syncer *syncer, Scope *outer, MlirOperation owner) {
  for (intptr_t region = 0; region < mlirOperationGetNumRegions(owner); region++) {
    for (MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(owner, region));
         block.ptr; block = mlirBlockGetNextInRegion(block)) {
      Scope scope = {outer, owner};
      KILN_EACH_OP (op, block) {
        bool launched = launches(syncer, op);
        if (is_plain_copy(op)) {
          kiln_map_remove(&syncer->launching_ops, op.ptr);
          lower_copy(syncer, op);
        } else {
          sync_operands(syncer, &scope, op);
          sync_regions(syncer, &scope, op);
        }
        if (launched)
          kiln_map_clear(&scope.held, nullptr);
      }
      kiln_map_clear(&scope.held, nullptr);
    }
  }
}

static void sync_function(Syncer *syncer, MlirOperation function) {
  KilnOpList ops = kiln_collect(function, "*"),
             globals = kiln_collect(function, "memref.get_global");
  KILN_EACH (op, ops)
    if (uses_device(*op) || kiln_call_reaches(&syncer->launching, *op))
      for (MlirOperation holder = *op; holder.ptr != function.ptr && !launches(syncer, holder);
           holder = mlirOperationGetParentOperation(holder))
        kiln_map_set(&syncer->launching_ops, holder.ptr, syncer);
  KILN_EACH (global, globals) {
    MlirOperation first = mlirBlockGetFirstOperation(kiln_body(function));
    if (first.ptr != global->ptr)
      mlirOperationMoveBefore(*global, first);
  }
  sync_regions(syncer, nullptr, function);
  KILN_EACH (global, globals) {
    KilnBuilder b = kiln_builder_after(*global);
    MlirValue memref = kiln_result(*global);
    if (kiln_memref_is_plain(kiln_type_of(memref)) &&
        mlirShapedTypeGetRank(kiln_type_of(memref)) <= KILN_MAX_RANK)
      kiln_host_call(&syncer->host, &b, "track_global",
                     KILN_VALUES(kiln_build_base_address(&b, memref), byte_count(&b, memref)));
  }
  kiln_map_clear(&syncer->launching_ops, nullptr);
  free(globals.items);
  free(ops.items);
}

KilnStatus kiln_sync_host(const KilnPassCall *call) {
  Syncer syncer = {kiln_host_open(call->root), kiln_functions_reaching(call->root, uses_device),
                   kiln_functions_by_name(call->root)};
  KILN_EACH_OP (function, kiln_body(call->root))
    if (kiln_op_is(function, "func.func") && kiln_function_has_body(function) &&
        !kiln_has_attr(function, KILN_DYNAMIC_DISPATCH))
      sync_function(&syncer, function);
  kiln_map_clear(&syncer.launching, nullptr);
  kiln_map_clear(&syncer.functions, nullptr);
  kiln_host_close(&syncer.host);
  return KILN_OK;
}
