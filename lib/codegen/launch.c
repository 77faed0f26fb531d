// The views and the gpu.launch round a nest's code.
#include "codegen/box.h"

static MlirValue build_flat_view(KilnBuilder *b, const KilnOperand *operand) {
  KilnLayout layout = {1, operand->first, {operand->span}, {1}};
  return kiln_result(kiln_build(
      b, "memref.reinterpret_cast", {&operand->source, 1},
      KILN_TYPES(kiln_memref_type(operand->element, &layout)),
      KILN_ATTRS(KILN_SEGMENTS(b, 1, 0, 0, 0),
                 {"static_offsets", mlirDenseI64ArrayGet(b->context, 1, &layout.offset)},
                 {"static_sizes", mlirDenseI64ArrayGet(b->context, 1, layout.sizes)},
                 {"static_strides", mlirDenseI64ArrayGet(b->context, 1, layout.strides)})));
}

static bool is_overwritten(const KilnNest *nest, const KilnOperand *result, MlirValue argument) {
  const KilnStep *steps[] = {&nest->init, &nest->root, &nest->epilogue};
  for (int step = 0; step < 3; step++) {
    for (int i = 0; i < steps[step]->operand_count; i++) {
      const KilnOperand *operand = &steps[step]->operands[i];
      bool reads_init = step == 1 && i == nest->root.input_count && nest->init.op.ptr;
      if (mlirValueEqual(operand->source, argument) && operand->is_read && !reads_init)
        return false;
    }
  }
  KilnLayout layout = {};
  kiln_layout_of(kiln_type_of(argument), &layout);
  int64_t written = 1;
  for (int loop = 0; loop < nest->loop_count; loop++)
    written *= result->strides[loop] && !nest->reduces[loop] ? nest->extents[loop] : 1;
  return kiln_layout_is_dense(&layout) && written == result->span;
}

void kiln_emitter_flatten_operands(KilnEmitter *e) {
  KilnNest *nest = e->nest;
  const KilnOperand *result = kiln_nest_result(nest);
  bool overwritten = is_overwritten(nest, result, result->source);
  KilnStep *steps[] = {&nest->init, &nest->root, &nest->epilogue};
  MlirValue *views = KILN_NEW(MlirValue, mlirBlockGetNumArguments(kiln_body(nest->function)));
  for (int step = 0; step < 3; step++) {
    for (int i = 0; i < steps[step]->operand_count; i++) {
      KilnOperand *operand = &steps[step]->operands[i];
      if (!operand->span)
        continue;
      MlirValue *view = &views[mlirBlockArgumentGetArgNumber(operand->source)];
      if (!view->ptr)
        *view = build_flat_view(e->b, operand);
      operand->source = *view;
    }
  }
  free(views);
  if (overwritten)
    kiln_set_flag(kiln_definer(result->source), KILN_OVERWRITE);
}

KilnIds kiln_begin_launch(const KilnEmitter *e, int64_t workgroups, int64_t threads,
                          const char *suffix) {
  KilnBuilder *b = e->b;
  MlirValue one = kiln_index(b, 1);
  char *name = kiln_format("%s%s", kiln_symbol_name(e->nest->function), suffix);
  MlirValue grid[] = {kiln_index(b, workgroups), one, one};
  MlirValue block[] = {kiln_index(b, threads), one, one};
  kiln_set_attr(kiln_open_launch(b, grid, block), "function", kiln_symbol_attr(b, name));
  free(name);
  return (KilnIds){mlirBlockGetArgument(b->block, 0), mlirBlockGetArgument(b->block, 3)};
}

void kiln_end_launch(const KilnEmitter *e) {
  kiln_build(e->b, "gpu.terminator", .regions = 0);
  *e->b = kiln_builder_after(mlirBlockGetParentOperation(e->b->block));
}

MlirValue kiln_guard(KilnBuilder *b, MlirValue x, int64_t most, int64_t limit) {
  return most < limit ? (MlirValue){nullptr} : kiln_below(b, x, limit);
}
