#include "codegen/box.h"

#include "support/integers.h"

static int64_t size_along(const KilnBox *box, int loop) {
  return kiln_max(box->sizes[loop], 1);
}

int64_t kiln_box_pitch(const KilnBox *box, int loop) {
  int64_t pitch = 1;
  for (int inner = loop + 1; inner < KILN_MAX_LOOPS; inner++)
    pitch *= size_along(box, inner);
  return pitch;
}

int64_t kiln_box_count(const KilnBox *box) {
  return kiln_box_pitch(box, -1);
}

static int64_t coordinate(const KilnBox *box, int64_t point, int loop) {
  return point / kiln_box_pitch(box, loop) % size_along(box, loop);
}

static MlirValue loop_index(KilnBuilder *b, const KilnBox *box, int64_t point, int loop) {
  int64_t along = coordinate(box, point, loop);
  return box->origin[loop].ptr ? kiln_plus(b, box->origin[loop], along) : kiln_index(b, along);
}

void kiln_box_place(const KilnEmitter *e, KilnBox *box, const KilnGroup *group, MlirValue index) {
  for (int i = group->count - 1; i >= 0; i--)
    box->origin[group->loops[i]] =
        i ? kiln_take_digit(e->b, &index, e->nest->extents[group->loops[i]]) : index;
}

MlirValue kiln_box_address(const KilnEmitter *e, const KilnBox *box, const KilnOperand *operand) {
  MlirValue address = kiln_index(e->b, operand->offset);
  // Parallel loops come first, so that what a reduction loop doesn't change can be hoisted.
  for (int reducing = 0; reducing < 2; reducing++)
    for (int loop = 0; loop < KILN_MAX_LOOPS; loop++)
      if (box->origin[loop].ptr && e->nest->reduces[loop] == reducing)
        address = kiln_scale_add(e->b, box->origin[loop], operand->strides[loop], address);
  return address;
}

static MlirValue mapped_address(const KilnEmitter *e, const KilnBox *box, int64_t point,
                                const KilnOperand *operand) {
  KilnBuilder *b = e->b;
  MlirValue indices[KILN_MAX_LOOPS], address = kiln_index(b, operand->offset);
  for (int loop = 0; loop < e->nest->loop_count; loop++)
    indices[loop] = loop_index(b, box, point, loop);
  KilnLayout layout = {};
  kiln_layout_of(kiln_type_of(kiln_operand(kiln_definer(operand->source), 0)), &layout);
  for (intptr_t dim = 0; dim < layout.rank; dim++) {
    MlirAttribute map = mlirAffineMapAttrGet(mlirAffineMapGetSubMap(operand->map, 1, &dim));
    MlirOperation apply = kiln_build(b, "affine.apply", {indices, (size_t)e->nest->loop_count},
                                     KILN_TYPES(kiln_index_type(b)), KILN_ATTRS({"map", map}));
    address = kiln_scale_add(b, kiln_result(apply), layout.strides[dim], address);
  }
  return address;
}

// Visits each run of adjacent elements once, to load it into `loaded` or to store it from `stored`.
static void access_box(const KilnEmitter *e, const KilnBox *box, const KilnOperand *operand,
                       MlirValue start, MlirValue *loaded, const MlirValue *stored) {
  int along = -1;
  for (int loop = 0; loop < KILN_MAX_LOOPS; loop++)
    if (operand->strides[loop] == 1 && size_along(box, loop) > 1 &&
        kiln_type_bits(operand->element) > 1)
      along = loop;
  int64_t length = along < 0 ? 1 : size_along(box, along), pitch = kiln_box_pitch(box, along);
  MlirValue *run = KILN_NEW(MlirValue, length);
  for (int64_t point = 0, count = kiln_box_count(box); point < count; point++) {
    int64_t distance = 0, same_as = point;
    for (int loop = 0; loop < KILN_MAX_LOOPS && !operand->map.ptr; loop++) {
      distance += coordinate(box, point, loop) * operand->strides[loop];
      if (!operand->strides[loop])
        same_as -= coordinate(box, point, loop) * kiln_box_pitch(box, loop);
    }
    if (loaded && same_as != point) {
      loaded[point] = loaded[same_as];
      continue;
    }
    if (along >= 0 && coordinate(box, point, along))
      continue;
    MlirValue address = operand->map.ptr ? mapped_address(e, box, point, operand)
                                         : kiln_plus(e->b, start, distance);
    if (loaded)
      kiln_build_load(e->b, operand->source, address, length, run);
    for (int64_t i = 0; i < length; i++) {
      if (loaded)
        loaded[point + i * pitch] = run[i];
      else
        run[i] = stored[point + i * pitch];
    }
    if (!loaded)
      kiln_build_store(e->b, operand->source, address, length, run);
  }
  free(run);
}

MlirValue *kiln_box_load(const KilnEmitter *e, const KilnBox *box, const KilnOperand *operand) {
  int64_t count = kiln_box_count(box);
  MlirValue *values = KILN_NEW(MlirValue, count);
  if (operand->registers)
    memcpy(values, operand->registers + box->first_register, (size_t)count * sizeof *values);
  else if (operand->span)
    access_box(e, box, operand, kiln_box_address(e, box, operand), values, nullptr);
  for (int64_t point = 0; !operand->span && point < count; point++)
    values[point] = operand->source;
  return values;
}

MlirValue kiln_point_load(const KilnEmitter *e, const KilnBox *point, const KilnOperand *operand) {
  MlirValue *values = kiln_box_load(e, point, operand), value = values[0];
  free(values);
  return value;
}

void kiln_box_store(const KilnEmitter *e, const KilnBox *box, const KilnOperand *operand,
                    const MlirValue *values) {
  if (operand->registers)
    memcpy(operand->registers + box->first_register, values,
           (size_t)kiln_box_count(box) * sizeof *values);
  else
    access_box(e, box, operand, kiln_box_address(e, box, operand), nullptr, values);
}

typedef struct {
  const KilnBox *box;
  const KilnStep *step;
  int64_t point;
} Position;

static MlirValue substitute_index(KilnBuilder *b, MlirOperation op, const void *user) {
  const Position *at = user;
  if (!kiln_op_is(op, "linalg.index"))
    return (MlirValue){nullptr};
  int loop = at->step->root_loop[mlirIntegerAttrGetValueInt(kiln_attr(op, "dim"))];
  return loop < 0 ? kiln_index(b, 0) : loop_index(b, at->box, at->point, loop);
}

MlirValue *kiln_box_evaluate(const KilnEmitter *e, const KilnBox *box, const KilnStep *step,
                             const MlirValue *passed, MlirOperation skipped) {
  int64_t count = kiln_box_count(box), outputs = step->operand_count - step->input_count;
  MlirValue *inputs[KILN_MAX_OPERANDS] = {}, arguments[KILN_MAX_OPERANDS] = {};
  for (int i = 0; i < (skipped.ptr ? step->input_count : step->operand_count); i++)
    if (step->operands[i].is_read && step->operands[i].source.ptr)
      inputs[i] = kiln_box_load(e, box, &step->operands[i]);
  // The skipped op is built too, on a marker, and then gives up its other operand.
  MlirValue marker =
      skipped.ptr ? kiln_number(e->b, kiln_type_of(kiln_result(skipped)), 0) : (MlirValue){nullptr};
  MlirValue *results = KILN_NEW(MlirValue, count * outputs), yielded[KILN_MAX_OPERANDS];
  for (int64_t point = 0; point < count; point++) {
    for (int i = 0; i < step->operand_count; i++)
      arguments[i] = inputs[i] ? inputs[i][point] : passed ? passed[point] : marker;
    kiln_inline_block(e->b, kiln_body(step->op), arguments, substitute_index,
                      &(Position){box, step, point}, yielded);
    for (int64_t output = 0; output < outputs; output++)
      results[output * count + point] = yielded[output];
    if (skipped.ptr) {
      MlirOperation copy = kiln_definer(yielded[0]);
      results[point] = kiln_operand(copy, mlirValueEqual(kiln_operand(copy, 0), marker));
      mlirOperationDestroy(copy);
    }
  }
  for (int i = 0; i < step->operand_count; i++)
    free(inputs[i]);
  return results;
}

void kiln_box_execute(const KilnEmitter *e, const KilnBox *box, const KilnStep *step,
                      const MlirValue *passed) {
  MlirValue *results = kiln_box_evaluate(e, box, step, passed, (MlirOperation){nullptr});
  for (int i = step->input_count; i < step->operand_count; i++)
    kiln_box_store(e, box, &step->operands[i],
                   results + (i - step->input_count) * kiln_box_count(box));
  free(results);
}

MlirValue kiln_combine_elements(const KilnEmitter *e, MlirValue shared, MlirValue first,
                                int64_t pitch, int64_t count) {
  MlirValue total = {nullptr};
  for (int64_t i = 0; i < count; i++) {
    MlirValue value;
    kiln_build_load(e->b, shared, kiln_plus(e->b, first, i * pitch), 1, &value);
    total = i ? kiln_binary(e->b, e->nest->combiner, total, value) : value;
  }
  return total;
}

// A product's sum starts from zero anyway.
static bool starts_from_zero(const KilnNest *nest) {
  if (!nest->is_product || !nest->init.op.ptr)
    return false;
  MlirValue first = kiln_operand(mlirBlockGetTerminator(kiln_body(nest->init.op)), 0);
  if (mlirValueIsABlockArgument(first) && kiln_is_inside(first, nest->init.op))
    first = kiln_operand(nest->init.op, mlirBlockArgumentGetArgNumber(first));
  return kiln_is_zero(first);
}

const KilnOperand *kiln_plain_destination(const KilnEmitter *e) {
  if (e->split.ptr)
    return &e->partials;
  return !e->nest->epilogue.op.ptr && starts_from_zero(e->nest) ? kiln_nest_result(e->nest)
                                                                : nullptr;
}

MlirValue kiln_destination_address(const KilnEmitter *e, const KilnBox *box) {
  MlirValue address = kiln_box_address(e, box, kiln_plain_destination(e));
  return e->split.ptr ? kiln_scale_add(e->b, e->split, e->partial_count, address) : address;
}

void kiln_box_finish(const KilnEmitter *e, const KilnBox *box, const MlirValue *totals) {
  if (e->split.ptr) {
    access_box(e, box, &e->partials, kiln_destination_address(e, box), nullptr, totals);
    return;
  }
  const KilnNest *nest = e->nest;
  const KilnOperand *output = &nest->root.operands[nest->root.input_count];
  int64_t count = kiln_box_count(box);
  MlirValue *values = nest->has_no_start || starts_from_zero(nest) ? KILN_NEW(MlirValue, count)
                      : nest->init.op.ptr ? kiln_box_evaluate(e, box, &nest->init, nullptr,
                                                              (MlirOperation){nullptr})
                                          : kiln_box_load(e, box, output);
  for (int64_t point = 0; point < count; point++) {
    MlirValue total = totals[point];
    if (values[point].ptr)
      total = kiln_binary(e->b, nest->combiner,
                          kiln_resize(e->b, values[point], nest->accumulator, false), total);
    values[point] = kiln_resize(e->b, total, output->element, false);
  }
  if (nest->epilogue.op.ptr)
    kiln_box_execute(e, box, &nest->epilogue, values);
  else
    kiln_box_store(e, box, output, values);
  free(values);
}
