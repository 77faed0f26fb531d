// kiln-form-dispatches: moves each linalg op on memrefs, with the ops that fuse into it, into a
// function of its own. Equal functions are shared.
//
//   linalg.fill ins(%zero) outs(%c)                ->  call @matmul_0(%c, %a, %b)
//   linalg.matmul ins(%a, %b) outs(%c)                 func.func @matmul_0(...) {kiln.dispatch}
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/function.h"
#include "matmul/contraction.h"
#include "passes/fusion_group.h"

typedef struct {
  MlirOperation module;
  KilnFunctionPool functions;
} Outliner;

typedef struct {
  MlirOperation function;
  KilnBuilder b;
  KilnValueList passed; // What the call passes for each argument.
  KilnMap inputs;       // From an outside value to what stands for it.
  bool is_static;
} Dispatch;

static MlirValue add_argument(Dispatch *d, MlirValue outside) {
  KilnLayout layout;
  if (kiln_layout_of(kiln_type_of(outside), &layout))
    d->is_static &= kiln_layout_is_static(&layout);
  KILN_APPEND(d->passed, outside);
  return mlirBlockAddArgument(d->b.block, kiln_type_of(outside), d->b.location);
}

static MlirValue import_input(Dispatch *d, MlirValue outside) {
  MlirValue inside = {kiln_map_get(&d->inputs, outside.ptr)};
  if (inside.ptr)
    return inside;
  KilnBuilder top = kiln_builder_at_start(d->b.block, d->b.location);
  inside = kiln_op_is(kiln_definer(outside), "arith.constant")
               ? kiln_result(kiln_insert_clone(&top, kiln_definer(outside)))
               : add_argument(d, outside);
  kiln_map_set(&d->inputs, outside.ptr, inside.ptr);
  return inside;
}

static bool is_index(MlirValue value) {
  return mlirTypeIsAIndex(kiln_element_type(kiln_type_of(value)));
}

static bool computes_indices(MlirOperation op, const KilnValueList *captured,
                             const KilnOpList *inner) {
  bool found = false;
  KILN_EACH (value, *captured)
    found |= is_index(*value) || kiln_type_is_memref(kiln_type_of(*value));
  KILN_EACH (user, *inner)
    found |= kiln_op_is(*user, "memref.*") ||
             (mlirOperationGetNumResults(*user) && !kiln_op_is(*user, "linalg.index") &&
              is_index(kiln_result(*user)));
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++) {
    KilnLinearIndex linear;
    MlirAffineMap map = kiln_linalg_map(op, i);
    found |= is_index(kiln_operand(op, i));
    for (int dim = 0; dim < mlirAffineMapGetNumResults(map); dim++)
      found |= !kiln_map_linear(map, dim, &linear);
  }
  return found;
}

static MlirOperation import_op(Dispatch *d, MlirOperation op, const MlirValue *operands) {
  KilnValueList captured = kiln_captured_values(op);
  MlirOperation copy = kiln_linalg_rebuild(&d->b, op, operands);
  KilnOpList inner = kiln_collect(copy, "*");
  KILN_EACH (value, captured) {
    MlirValue inside = import_input(d, *value);
    KILN_EACH (user, inner)
      mlirOperationReplaceUsesOfWith(*user, *value, inside);
  }
  if (computes_indices(op, &captured, &inner))
    kiln_set_flag(d->function, KILN_USER_INDICES);
  free(inner.items);
  free(captured.items);
  return copy;
}

// An input that is also an output stays one argument only if each iteration reads just the element
// that it writes. Otherwise it is a second argument, of which the runtime takes a snapshot.
static void import_alone(Dispatch *d, MlirOperation op) {
  MlirValue operands[KILN_MAX_OPERANDS] = {};
  int inputs = kiln_linalg_input_count(op), count = (int)mlirOperationGetNumOperands(op);
  for (int output = inputs; output < count; output++) {
    if (!operands[output].ptr)
      operands[output] = add_argument(d, kiln_operand(op, output));
    for (int other = 0; other < count; other++)
      if (mlirValueEqual(kiln_operand(op, other), kiln_operand(op, output)) &&
          (other >= inputs ||
           (kiln_linalg_is_parallel(op) &&
            mlirAffineMapEqual(kiln_linalg_map(op, other), kiln_linalg_map(op, output)))))
        operands[other] = operands[output];
  }
  for (int input = 0; input < inputs; input++)
    if (!operands[input].ptr)
      operands[input] = import_input(d, kiln_operand(op, input));
  import_op(d, op, operands);
}

// Tiling would copy the reduction for each of the epilogue's operands that reads it.
static MlirOperation read_once(MlirOperation op, MlirValue value) {
  op = kiln_linalg_generalize(op);
  MlirValue operands[KILN_MAX_OPERANDS], first = {nullptr};
  MlirAffineMap maps[KILN_MAX_OPERANDS];
  int inputs = kiln_linalg_input_count(op), kept = 0;
  for (int i = 0; i <= inputs; i++) {
    MlirValue argument = mlirBlockGetArgument(kiln_body(op), kept);
    bool is_value = i < inputs && mlirValueEqual(kiln_operand(op, i), value);
    if (is_value && first.ptr) {
      mlirValueReplaceAllUsesOfWith(argument, first);
      mlirBlockEraseArgument(kiln_body(op), (unsigned)kept);
      continue;
    }
    first = is_value ? argument : first;
    operands[kept] = kiln_operand(op, i);
    maps[kept++] = kiln_linalg_map(op, i);
  }
  KilnBuilder b = kiln_builder_before(op);
  MlirOperation merged =
      kiln_build_generic(&b, (KilnValues){operands, (size_t)kept}, kept - 1, maps);
  mlirRegionTakeBody(mlirOperationGetRegion(merged, 0), mlirOperationGetRegion(op, 0));
  mlirOperationDestroy(op);
  return merged;
}

static void import_step(Dispatch *d, MlirOperation op, MlirValue passed, MlirValue inside,
                        MlirValue output) {
  MlirValue operands[KILN_MAX_OPERANDS];
  int inputs = kiln_linalg_input_count(op);
  for (int i = 0; i < inputs; i++)
    operands[i] =
        mlirValueEqual(kiln_operand(op, i), passed) ? inside : import_input(d, kiln_operand(op, i));
  operands[inputs] = output;
  import_op(d, op, operands);
}

static void import_group(Dispatch *d, KilnFusionGroup *group) {
  MlirValue passed = kiln_linalg_output(group->root), none = {nullptr};
  MlirValue result =
      add_argument(d, group->epilogue.ptr ? kiln_linalg_output(group->epilogue) : passed);
  MlirValue inside = result;
  if (group->epilogue.ptr) {
    if (!group->passes_through_temporary &&
        kiln_linalg_reads(group->epilogue, kiln_linalg_input_count(group->epilogue)))
      group->epilogue = kiln_linalg_read_through_inputs(group->epilogue);
    group->epilogue = read_once(group->epilogue, passed);
    kiln_set_attr(d->function, KILN_TEMPORARY, kiln_int_attr(&d->b, 64, (int64_t)d->passed.count));
    inside = add_argument(d, passed);
  }
  import_step(d, group->init, none, none, inside);
  import_step(d, group->root, none, none, inside);
  if (group->epilogue.ptr)
    import_step(d, group->epilogue, passed, inside, result);
}

// With static types, the temporary becomes an allocation inside, which tiling then does away with.
static void internalize_temporary(Dispatch *d) {
  MlirAttribute which = kiln_attr(d->function, KILN_TEMPORARY);
  if (!which.ptr)
    return;
  size_t number = (size_t)mlirIntegerAttrGetValueInt(which);
  kiln_localize_temporary(d->function);
  memmove(&d->passed.items[number], &d->passed.items[number + 1],
          (--d->passed.count - number) * sizeof(MlirValue));
}

void kiln_localize_temporary(MlirOperation function) {
  MlirBlock body = kiln_body(function);
  intptr_t number = mlirIntegerAttrGetValueInt(kiln_attr(function, KILN_TEMPORARY));
  MlirValue argument = mlirBlockGetArgument(body, number);
  KilnLayout layout = {};
  kiln_layout_of(kiln_type_of(argument), &layout);
  KilnBuilder b = kiln_builder_at_start(body, mlirOperationGetLocation(function));
  MlirType type = mlirMemRefTypeContiguousGet(kiln_element_type(kiln_type_of(argument)),
                                              layout.rank, layout.sizes, mlirAttributeGetNull());
  mlirValueReplaceAllUsesOfWith(
      argument, kiln_result(kiln_build(&b, "memref.alloc", .results = {&type, 1},
                                       .attrs = KILN_ATTRS(KILN_SEGMENTS(&b, 0, 0)))));
  mlirBlockEraseArgument(body, (unsigned)number);
  kiln_remove_attr(function, KILN_TEMPORARY);
}

static void erase_if_unused(MlirValue temporary) {
  KILN_EACH_USE (use, temporary)
    if (!kiln_op_is(mlirOpOperandGetOwner(use), "memref.dealloc"))
      return;
  kiln_erase_memref(temporary);
}

// A contraction packs a constant operand once. The name keeps two constants' dispatches apart.
static void note_constants(const Outliner *outliner, MlirOperation function, MlirOperation root) {
  bool is_unsigned[2];
  for (int side = 0; side < 2 && kiln_linalg_is_product_sum(root, is_unsigned); side++) {
    MlirOperation source = kiln_definer(kiln_operand(root, side));
    MlirAttribute name = kiln_op_is(source, "memref.get_global") ? kiln_attr(source, "name")
                                                                 : mlirAttributeGetNull();
    if (name.ptr && kiln_has_attr(mlirSymbolTableLookup(outliner->functions.symbols,
                                                        kiln_string(kiln_attr_text(name))),
                                  "constant"))
      kiln_set_attr(
          function, kiln_constant_attr(side),
          mlirStringAttrGet(mlirOperationGetContext(root), kiln_string(kiln_attr_text(name))));
  }
}

static void outline(Outliner *outliner, KilnFusionGroup group) {
  KilnBuilder end =
      kiln_builder_at_end(kiln_body(outliner->module), mlirOperationGetLocation(group.root));
  Dispatch d = {kiln_build_function(&end, "", (KilnTypes){}, (KilnTypes){}, false),
                .is_static = true};
  d.b = kiln_builder_at_end(kiln_body(d.function), end.location);
  if (group.init.ptr)
    import_group(&d, &group);
  else
    import_alone(&d, group.root);
  kiln_build(&d.b, "func.return", .regions = 0);
  if (d.is_static)
    internalize_temporary(&d);
  kiln_function_sync_type(d.function);
  note_constants(outliner, d.function, group.root);
  kiln_set_attr(d.function, "sym_visibility", kiln_text_attr(&end, "private"));
  kiln_set_flag(d.function, d.is_static ? KILN_DISPATCH : KILN_DYNAMIC_DISPATCH);
  MlirOperation function =
      kiln_pool_add(&outliner->functions, d.function, kiln_op_name(group.root) + strlen("linalg."));

  KilnBuilder b = kiln_builder_before(group.epilogue.ptr ? group.epilogue : group.root);
  b.location = end.location;
  kiln_build_call(&b, kiln_symbol_name(function), KILN_LIST_VALUES(d.passed), (KilnTypes){});
  MlirValue passed = kiln_linalg_output(group.root);
  MlirOperation members[] = {group.epilogue, group.root, group.init};
  for (size_t i = 0; i < KILN_COUNT(members); i++)
    if (members[i].ptr)
      mlirOperationDestroy(members[i]);
  if (group.passes_through_temporary)
    erase_if_unused(passed);
  kiln_map_clear(&d.inputs, nullptr);
  free(d.passed.items);
}

static bool has_no_iterations(MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    MlirType type = kiln_type_of(kiln_operand(op, i));
    for (int dim = 0; mlirTypeIsAMemRef(type) && dim < mlirShapedTypeGetRank(type); dim++)
      if (mlirShapedTypeGetDimSize(type, dim) == 0 &&
          kiln_map_loop(kiln_linalg_map(op, (int)i), dim) >= 0)
        return true;
  }
  return false;
}

static KilnStatus check_op(MlirOperation op) {
  if (mlirOperationGetNumOperands(op) >= KILN_MAX_OPERANDS ||
      kiln_linalg_loop_count(op) > KILN_MAX_LOOPS)
    return kiln_op_error(op, "a linalg op may have at most %d loops and %d operands",
                         KILN_MAX_LOOPS, KILN_MAX_OPERANDS - 1);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    KilnLayout layout;
    MlirType type = kiln_type_of(kiln_operand(op, i));
    if (!kiln_type_bits(kiln_layout_of(type, &layout) ? kiln_element_type(type) : type))
      return kiln_type_error(op,
                             "linalg on the device takes integers, floats and strided memrefs of "
                             "them, not",
                             type);
  }
  return KILN_OK;
}

// A copy between views would otherwise bring both to the host.
static KilnStatus convert_strided_copy(MlirOperation op, void *) {
  MlirValue source = kiln_operand(op, 0), target = kiln_operand(op, 1);
  KilnLayout layout;
  if (mlirValueEqual(source, target)) {
    mlirOperationDestroy(op);
  } else if (kiln_is_host_code(op) && kiln_layout_of(kiln_type_of(source), &layout) &&
             kiln_layout_of(kiln_type_of(target), &layout) &&
             kiln_type_bits(kiln_element_type(kiln_type_of(source))) &&
             !(kiln_memref_is_plain(kiln_type_of(source)) &&
               kiln_memref_is_plain(kiln_type_of(target)))) {
    KilnBuilder b = kiln_builder_before(op);
    kiln_build_copy(&b, source, target);
    mlirOperationDestroy(op);
  }
  return KILN_OK;
}

// An op that works by side effects alone gets an output that every iteration shares, and so runs in
// order.
static KilnStatus ensure_output(MlirOperation op, void *) {
  int count = kiln_linalg_input_count(op);
  if (!kiln_is_host_code(op) || mlirOperationGetNumOperands(op) > count)
    return KILN_OK;
  KILN_TRY(check_op(op));
  KilnBuilder b = kiln_builder_before(op);
  MlirValue operands[KILN_MAX_OPERANDS];
  MlirAffineMap maps[KILN_MAX_OPERANDS];
  for (int i = 0; i < count; i++) {
    operands[i] = kiln_operand(op, i);
    maps[i] = kiln_linalg_map(op, i);
  }
  operands[count] = kiln_build_alloc(&b, kiln_int_type(&b, 32), 1, false);
  maps[count] = mlirAffineMapGet(b.context, kiln_linalg_loop_count(op), 0, 1,
                                 (MlirAffineExpr[]){mlirAffineConstantExprGet(b.context, 0)});
  MlirOperation wider =
      kiln_build_generic(&b, (KilnValues){operands, (size_t)count + 1}, count, maps);
  kiln_build(&b, "memref.dealloc", KILN_VALUES(operands[count]));
  mlirRegionTakeBody(mlirOperationGetRegion(wider, 0), mlirOperationGetRegion(op, 0));
  MlirValue unchanged = mlirBlockAddArgument(kiln_body(wider), kiln_int_type(&b, 32), b.location);
  mlirOperationSetOperands(mlirBlockGetTerminator(kiln_body(wider)), 1, &unchanged);
  mlirOperationDestroy(op);
  return KILN_OK;
}

static KilnStatus collect_host_ops(MlirOperation module, KilnOpList *out_ops) {
  KilnOpList all = kiln_collect_structured(module);
  KilnStatus status = KILN_OK;
  KILN_EACH (op, all) {
    if (status || !kiln_is_host_code(*op))
      continue;
    status = check_op(*op);
    if (!status && has_no_iterations(*op))
      mlirOperationDestroy(*op);
    else
      KILN_APPEND(*out_ops, *op);
  }
  free(all.items);
  return status;
}

KilnStatus kiln_form_dispatches(const KilnPassCall *call) {
  MlirOperation other =
      kiln_find(call->root, "linalg.softmax|linalg.pack|linalg.unpack|linalg.winograd*");
  if (other.ptr)
    return kiln_op_error(other, "'%s' is not supported on memrefs", kiln_op_name(other));
  if (!kiln_find(call->root, "linalg.*").ptr)
    return KILN_OK;
  KILN_TRY(kiln_rewrite_each(call->root, "memref.copy", convert_strided_copy, nullptr));
  KILN_TRY(kiln_rewrite_each(call->root, "linalg.generic", ensure_output, nullptr));
  Outliner outliner = {call->root, kiln_pool_open(call->root)};
  KilnStatus status = KILN_OK;
  // Reductions go first, so that they can take the elementwise ops beside them.
  for (int round = 0; round < 2 && !status; round++) {
    KilnOpList ops = {};
    status = collect_host_ops(call->root, &ops);
    KilnOpList roots = {};
    KILN_EACH (op, ops)
      if (!status && (round || kiln_is_reorderable_reduction(*op)))
        KILN_APPEND(roots, *op);
    KILN_EACH (root, roots)
      outline(&outliner, kiln_find_fusion_group(*root));
    free(roots.items);
    free(ops.items);
  }
  kiln_pool_close(&outliner.functions);
  return status;
}
