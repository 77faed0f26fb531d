// kiln-fuse-rows: makes one launch of consecutive dispatches that reduce and map the same rows, as
// in a softmax or a layer norm. What only they use never reaches memory.
//
//   call @max(%m, %x); call @exp(%e, %x, %m)   ->  call @rows(%x, %y)
//   call @sum(%s, %e); call @div(%y, %e, %s)       func.func @rows(...) { gpu.launch }
#include "passes/passes.h"

#include "codegen/rows.h"
#include "ir/function.h"

// Each op is built once for each of a thread's registers.
enum { MAX_OPS = 160 };

// The nests are read from copies of the functions that are called.
typedef struct {
  KilnRows rows;
  MlirOperation calls[KILN_MAX_ROW_STEPS];
  MlirValue roots[KILN_MAX_ROW_ARRAYS]; // Of each array, in the caller.
  size_t ops;
} Chain;

typedef struct {
  const KilnPassCall *call;
  const KilnDeviceInfo *device;
  KilnFunctionPool functions;
} Fuser;

static bool has_same_rows(const KilnRowStep *x, const KilnRowStep *y) {
  bool same = x->rows.count == y->rows.count;
  for (int i = 0; same && i < x->rows.count; i++)
    same = x->nest->extents[x->rows.loops[i]] == y->nest->extents[y->rows.loops[i]];
  return same;
}

// The first step's last loop is the row.
static bool find_row_loops(KilnRows *rows, KilnRowStep *step) {
  const KilnNest *nest = step->nest;
  bool all[KILN_MAX_LOOPS];
  memset(all, true, sizeof all);
  step->rows = kiln_group_loops(nest, all, nullptr);
  step->along = -1;
  bool is_first = step == rows->steps;
  if (step->rows.count && (is_first || step->rows.count > rows->steps[0].rows.count)) {
    step->along = step->rows.loops[--step->rows.count];
    step->rows.extent /= nest->extents[step->along];
    rows->length = is_first ? nest->extents[step->along] : rows->length;
  }
  for (int loop = 0; loop < nest->loop_count; loop++)
    if (nest->reduces[loop] != (nest->combiner && loop == step->along))
      return false;
  return has_same_rows(step, rows->steps) &&
         (step->along < 0 ? !is_first : nest->extents[step->along] == rows->length);
}

static int64_t stride_along(const KilnRowStep *step, const KilnOperand *operand) {
  return step->along < 0 ? 0 : operand->strides[step->along];
}

static bool is_same_array(const KilnRowArray *array, const KilnRowStep *step,
                          const KilnOperand *operand) {
  const KilnOperand *known = array->operand;
  bool same = known->first + known->offset == operand->first + operand->offset &&
              stride_along(array->step, known) == stride_along(step, operand);
  for (int i = 0; i < step->rows.count; i++)
    same &= known->strides[array->step->rows.loops[i]] == operand->strides[step->rows.loops[i]];
  return same;
}

// Whether views of the same root count elements from the same place.
static bool keeps_base(MlirValue memref) {
  for (; kiln_op_is_view(kiln_definer(memref)); memref = kiln_operand(kiln_definer(memref), 0))
    if (kiln_op_is(kiln_definer(memref), "memref.view"))
      return false;
  return true;
}

// An array that the chain computes must be seen one way throughout, and be none that it loads.
static bool add_operand(Chain *chain, const KilnRowStep *step, KilnOperand *operand, bool writes) {
  KilnRows *rows = &chain->rows;
  MlirValue passed = kiln_operand(chain->calls[step - rows->steps],
                                  mlirBlockArgumentGetArgNumber(operand->source));
  MlirValue root = kiln_memref_root(passed);
  if (operand->map.ptr || (uint64_t)stride_along(step, operand) > 1 || !keeps_base(passed))
    return false;
  for (int i = 0; i < rows->array_count; i++) {
    KilnRowArray *array = &rows->arrays[i];
    if (mlirValueEqual(chain->roots[i], root) && is_same_array(array, step, operand)) {
      operand->registers = array->registers;
      return array->is_computed || !writes;
    }
    if ((writes || array->is_computed) && !kiln_memrefs_are_distinct(chain->roots[i], root))
      return false;
  }
  if (rows->array_count == KILN_MAX_ROW_ARRAYS)
    return false;
  chain->roots[rows->array_count] = root;
  rows->arrays[rows->array_count] = (KilnRowArray){step, operand, writes};
  operand->registers = rows->arrays[rows->array_count++].registers;
  return true;
}

static bool add_operands(Chain *chain, const KilnRowStep *step) {
  KilnNest *nest = step->nest;
  KilnStep *parts[] = {&nest->init, &nest->root, &nest->epilogue};
  for (size_t part = 0; part < KILN_COUNT(parts); part++) {
    for (int i = 0; i < parts[part]->operand_count; i++) {
      KilnOperand *operand = &parts[part]->operands[i];
      bool is_started = nest->init.op.ptr && i >= parts[part]->input_count;
      if (operand->span && operand->is_read && !is_started &&
          !add_operand(chain, step, operand, false))
        return false;
    }
  }
  KilnStep *last = nest->epilogue.op.ptr ? &nest->epilogue : &nest->root;
  for (int i = last->input_count; i < last->operand_count; i++)
    if (!add_operand(chain, step, &last->operands[i], true))
      return false;
  return true;
}

// Threads past the end repeat others' work, so a body may do nothing but compute.
static bool only_computes(MlirOperation function, size_t *op_count) {
  KilnOpList ops = kiln_collect(function, "*");
  bool computes = true;
  KILN_EACH (op, ops)
    computes &= kiln_op_is(*op, "arith.*|math.*|linalg.*|memref.alloc|func.return");
  *op_count += ops.count;
  free(ops.items);
  return computes;
}

static bool add_call(Fuser *fuser, Chain *chain, MlirOperation call) {
  KilnRows *rows = &chain->rows;
  MlirOperation function = mlirSymbolTableLookup(
      fuser->functions.symbols, kiln_string(kiln_attr_text(kiln_attr(call, "callee"))));
  size_t ops = chain->ops;
  if (!kiln_has_attr(function, KILN_DISPATCH) || kiln_has_attr(function, KILN_USER_INDICES) ||
      rows->step_count == KILN_MAX_ROW_STEPS || !only_computes(function, &ops) || ops > MAX_OPS)
    return false;
  KilnRowStep *step = &rows->steps[rows->step_count];
  MlirOperation copy = mlirOperationClone(function);
  step->nest = nullptr;
  kiln_status_destroy(kiln_nest_read(copy, &step->nest));
  chain->calls[rows->step_count] = call;
  int array_count = rows->array_count;
  if (step->nest && !step->nest->is_product && find_row_loops(rows, step) &&
      rows->length <= kiln_longest_row(fuser->device, rows->step_count + 1) &&
      add_operands(chain, step) && rows->array_count <= fuser->device->max_bindings) {
    rows->step_count++;
    chain->ops = ops;
    return true;
  }
  rows->array_count = array_count;
  free(step->nest);
  mlirOperationDestroy(copy);
  return false;
}

static bool is_used_elsewhere(const Chain *chain, MlirValue memref) {
  KILN_EACH_USE (use, memref) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    bool is_own = kiln_op_is(user, "memref.dealloc") ||
                  (kiln_op_is_view(user) && mlirOperationGetNumResults(user) == 1 &&
                   !is_used_elsewhere(chain, kiln_result(user)));
    for (int i = 0; i < chain->rows.step_count; i++)
      is_own |= user.ptr == chain->calls[i].ptr;
    if (!is_own)
      return true;
  }
  return false;
}

// Moves a step's ops into the new function, whose arguments gain the step's.
static void adopt_step(KilnBuilder *b, KilnNest *nest, MlirOperation call, KilnValueList *passed) {
  MlirBlock body = kiln_body(nest->function);
  kiln_emitter_flatten_operands(&(KilnEmitter){b, nest});
  KilnStep *parts[] = {&nest->init, &nest->root, &nest->epilogue};
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++) {
    MlirValue old = mlirBlockGetArgument(body, i);
    size_t place = 0;
    while (place < passed->count && !mlirValueEqual(passed->items[place], kiln_operand(call, i)))
      place++;
    if (place == passed->count) {
      KILN_APPEND(*passed, kiln_operand(call, i));
      mlirBlockAddArgument(b->block, kiln_type_of(old), b->location);
    }
    MlirValue argument = mlirBlockGetArgument(b->block, (intptr_t)place);
    mlirValueReplaceAllUsesOfWith(old, argument);
    for (size_t part = 0; part < KILN_COUNT(parts); part++)
      for (int j = 0; j < parts[part]->operand_count; j++)
        if (mlirValueEqual(parts[part]->operands[j].source, old))
          parts[part]->operands[j].source = argument;
  }
  KILN_EACH_OP (op, body)
    if (kiln_op_is(op, "arith.constant"))
      mlirOperationMoveBefore(op, b->before);
}

static void destroy_steps(Chain *chain) {
  for (int i = 0; i < chain->rows.step_count; i++) {
    mlirOperationDestroy(chain->rows.steps[i].nest->function);
    free(chain->rows.steps[i].nest);
  }
  chain->rows.step_count = 0;
  chain->ops = 0;
}

static void drop_unused_arguments(MlirOperation function, KilnValueList *passed) {
  MlirBlock body = kiln_body(function);
  KILN_EACH_OP (op, body)
    if (kiln_op_is_view(op) && !kiln_use_count(kiln_result(op)))
      mlirOperationDestroy(op);
  size_t kept = 0;
  KILN_EACH (value, *passed) {
    if (kiln_use_count(mlirBlockGetArgument(body, (intptr_t)kept)))
      passed->items[kept++] = *value;
    else
      mlirBlockEraseArgument(body, (unsigned)kept);
  }
  passed->count = kept;
  kiln_function_sync_type(function);
}

static void fuse(Fuser *fuser, Chain *chain) {
  KilnRows *rows = &chain->rows;
  int count = rows->step_count;
  for (int i = 0; i < rows->array_count; i++)
    rows->arrays[i].is_stored = rows->arrays[i].is_computed &&
                                (!kiln_op_is(kiln_definer(chain->roots[i]), "memref.alloc") ||
                                 is_used_elsewhere(chain, chain->roots[i]));
  KilnBuilder b =
      kiln_builder_at_end(kiln_body(fuser->call->root), mlirOperationGetLocation(chain->calls[0]));
  MlirOperation function = kiln_build_function(&b, "", (KilnTypes){}, (KilnTypes){}, false);
  kiln_set_attr(function, "sym_visibility", kiln_text_attr(&b, "private"));
  kiln_set_flag(function, KILN_DISPATCH);
  b = kiln_builder_at_end(kiln_body(function), b.location);
  b.before = kiln_build(&b, "func.return", .regions = 0);
  KilnValueList passed = {};
  for (int i = 0; i < count; i++)
    adopt_step(&b, rows->steps[i].nest, chain->calls[i], &passed);
  kiln_emit_rows(&b, fuser->device, rows);
  destroy_steps(chain);
  drop_unused_arguments(function, &passed);
  function = kiln_pool_add(&fuser->functions, function, "rows");

  // The launch stands where the last call stood, so what was freed on the way is freed after it.
  KilnBuilder after = kiln_builder_after(chain->calls[count - 1]);
  MlirOperation call =
      kiln_build_call(&after, kiln_symbol_name(function), KILN_LIST_VALUES(passed), (KilnTypes){});
  for (MlirOperation op = chain->calls[0], next; op.ptr != call.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    if (kiln_op_is(op, "memref.dealloc"))
      mlirOperationMoveAfter(op, call);
    else if (kiln_op_is(op, "func.call"))
      mlirOperationDestroy(op);
  }
  for (int i = 0; i < rows->array_count; i++)
    if (rows->arrays[i].is_computed && !rows->arrays[i].is_stored)
      kiln_erase_memref(chain->roots[i]);
  free(passed.items);
}

static void end_chain(Fuser *fuser, Chain *chain) {
  bool reduces = false;
  for (int i = 0; i < chain->rows.step_count; i++)
    reduces |= chain->rows.steps[i].nest->combiner != nullptr;
  if (reduces && chain->rows.step_count > 1)
    fuse(fuser, chain);
  destroy_steps(chain);
  chain->rows.array_count = 0;
}

static bool is_between_calls(MlirOperation op) {
  return kiln_op_is_view(op) ||
         kiln_op_is(op, "memref.alloc|memref.dealloc|memref.get_global|arith.*");
}

static void fuse_calls(Fuser *fuser) {
  KilnOpList calls = kiln_collect(fuser->call->root, "func.call");
  Chain *chain = KILN_NEW(Chain, 1);
  KILN_EACH (call, calls) {
    MlirOperation next = {nullptr};
    if (chain->rows.step_count)
      next = mlirOperationGetNextInBlock(chain->calls[chain->rows.step_count - 1]);
    while (is_between_calls(next))
      next = mlirOperationGetNextInBlock(next);
    if (next.ptr != call->ptr || !add_call(fuser, chain, *call)) {
      end_chain(fuser, chain);
      add_call(fuser, chain, *call);
    }
  }
  end_chain(fuser, chain);
  free(chain);
  free(calls.items);
}

KilnStatus kiln_fuse_rows(const KilnPassCall *call) {
  Fuser fuser = {call};
  MlirOperation first = {nullptr};
  KILN_EACH_OP (function, kiln_body(call->root))
    if (!first.ptr && kiln_has_attr(function, KILN_DISPATCH))
      first = function;
  if (!first.ptr)
    return KILN_OK;
  KILN_TRY(kiln_pass_device(call, first, &fuser.device));
  fuser.functions = kiln_pool_open(call->root);
  fuse_calls(&fuser);
  kiln_pool_close(&fuser.functions);
  return fuser.functions.count ? kiln_run_passes(call, "symbol-dce") : KILN_OK;
}
