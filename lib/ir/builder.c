#include "ir/builder.h"

#include "support/map.h"

KilnBuilder kiln_builder_before(MlirOperation op) {
  return (KilnBuilder){mlirOperationGetContext(op), mlirOperationGetLocation(op),
                       mlirOperationGetBlock(op), op};
}

KilnBuilder kiln_builder_after(MlirOperation op) {
  KilnBuilder b = kiln_builder_before(op);
  b.before = mlirOperationGetNextInBlock(op);
  return b;
}

KilnBuilder kiln_builder_at_start(MlirBlock block, MlirLocation location) {
  return (KilnBuilder){mlirLocationGetContext(location), location, block,
                       mlirBlockGetFirstOperation(block)};
}

KilnBuilder kiln_builder_at_end(MlirBlock block, MlirLocation location) {
  return (KilnBuilder){mlirLocationGetContext(location), location, block};
}

MlirOperation kiln_insert(KilnBuilder *b, MlirOperation op) {
  mlirBlockInsertOwnedOperationBefore(b->block, b->before, op);
  return op;
}

MlirOperation kiln_insert_clone(KilnBuilder *b, MlirOperation op) {
  return kiln_insert(b, mlirOperationClone(op));
}

MlirOperation kiln_build_parts(KilnBuilder *b, const char *name, KilnOpParts parts) {
  MlirOperationState state = mlirOperationStateGet(kiln_string(name), b->location);
  if (parts.operands.count)
    mlirOperationStateAddOperands(&state, (intptr_t)parts.operands.count, parts.operands.items);
  if (parts.results.count)
    mlirOperationStateAddResults(&state, (intptr_t)parts.results.count, parts.results.items);
  if (parts.successors.count)
    mlirOperationStateAddSuccessors(&state, (intptr_t)parts.successors.count,
                                    parts.successors.items);
  for (int i = 0; i < parts.regions; i++)
    mlirOperationStateAddOwnedRegions(&state, 1, (MlirRegion[]){mlirRegionCreate()});
  MlirOperation op = mlirOperationCreate(&state);
  for (size_t i = 0; i < parts.attrs.count; i++)
    if (parts.attrs.items[i].value.ptr)
      kiln_set_attr(op, parts.attrs.items[i].name, parts.attrs.items[i].value);
  return kiln_insert(b, op);
}

MlirOperation kiln_build_like(KilnBuilder *b, MlirOperation op, KilnValues operands,
                              KilnTypes results) {
  MlirOperation copy = kiln_build(b, kiln_op_name(op), operands, results,
                                  .regions = (int)mlirOperationGetNumRegions(op));
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); i++) {
    MlirNamedAttribute attribute = mlirOperationGetAttribute(op, i);
    kiln_set_attr(copy, mlirIdentifierStr(attribute.name).data, attribute.attribute);
  }
  return copy;
}

MlirValue kiln_unary(KilnBuilder *b, const char *name, MlirValue x) {
  return kiln_value(b, name, kiln_type_of(x), x);
}

MlirValue kiln_binary(KilnBuilder *b, const char *name, MlirValue x, MlirValue y) {
  return kiln_value(b, name, kiln_type_of(x), x, y);
}

MlirBlock kiln_add_block(MlirOperation op, int region, KilnTypes arguments) {
  MlirBlock block = mlirBlockCreate(0, nullptr, nullptr);
  for (size_t i = 0; i < arguments.count; i++)
    mlirBlockAddArgument(block, arguments.items[i], mlirOperationGetLocation(op));
  mlirRegionAppendOwnedBlock(mlirOperationGetRegion(op, region), block);
  return block;
}

static MlirValue remap(const KilnMap *map, MlirValue value) {
  MlirValue mapped = {kiln_map_get(map, value.ptr)};
  return mapped.ptr ? mapped : value;
}

static MlirWalkResult remap_operands(MlirOperation op, void *map) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    mlirOperationSetOperand(op, i, remap(map, kiln_operand(op, i)));
  return MlirWalkResultAdvance;
}

MlirBlock kiln_split_block_after(MlirOperation op) {
  MlirBlock block = mlirOperationGetBlock(op), rest = mlirBlockCreate(0, nullptr, nullptr);
  mlirRegionInsertOwnedBlockAfter(mlirBlockGetParentRegion(block), block, rest);
  for (MlirOperation next; (next = mlirOperationGetNextInBlock(op)).ptr;) {
    mlirOperationRemoveFromParent(next);
    mlirBlockAppendOwnedOperation(rest, next);
  }
  return rest;
}

void kiln_inline_block(KilnBuilder *b, MlirBlock block, const MlirValue *arguments,
                       MlirValue (*substitute)(KilnBuilder *b, MlirOperation op, const void *user),
                       const void *user, MlirValue *out_results) {
  KilnMap map = {};
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++)
    kiln_map_set(&map, mlirBlockGetArgument(block, i).ptr, arguments[i].ptr);
  KILN_EACH_OP (op, block) {
    if (!op_next.ptr) {
      for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
        out_results[i] = remap(&map, kiln_operand(op, i));
      break;
    }
    MlirValue substituted = substitute ? substitute(b, op, user) : (MlirValue){nullptr};
    if (substituted.ptr) {
      kiln_map_set(&map, kiln_result(op).ptr, substituted.ptr);
      continue;
    }
    MlirOperation copy = kiln_insert_clone(b, op);
    mlirOperationWalk(copy, remap_operands, &map, MlirWalkPreOrder);
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
      kiln_map_set(&map, mlirOperationGetResult(op, i).ptr, mlirOperationGetResult(copy, i).ptr);
  }
  kiln_map_clear(&map, nullptr);
}

MlirType kiln_parse_type(const KilnBuilder *b, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = kiln_format_list(format, arguments);
  va_end(arguments);
  MlirType type = mlirTypeParseGet(b->context, kiln_string(text));
  free(text);
  return type;
}

MlirAttribute kiln_parse_attr(const KilnBuilder *b, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = kiln_format_list(format, arguments);
  va_end(arguments);
  MlirAttribute attribute = mlirAttributeParseGet(b->context, kiln_string(text));
  free(text);
  return attribute;
}

// Leaves room for one more type in front, which is where a loop's induction variable goes.
static MlirType *types_after_one(const MlirValue *values, size_t count) {
  MlirType *types = KILN_NEW(MlirType, count + 1);
  for (size_t i = 0; i < count; i++)
    types[i + 1] = kiln_type_of(values[i]);
  return types;
}

static void enter(KilnBuilder *b, MlirBlock block) {
  *b = kiln_builder_at_end(block, b->location);
}

static MlirOperation yield(KilnBuilder *b, const MlirValue *values, size_t count) {
  kiln_build(b, "scf.yield", {values, count});
  return mlirBlockGetParentOperation(b->block);
}

static void yield_and_leave(KilnBuilder *b, MlirValue *values, size_t count) {
  MlirOperation op = yield(b, values, count);
  for (size_t i = 0; i < count; i++)
    values[i] = mlirOperationGetResult(op, (intptr_t)i);
  *b = kiln_builder_after(op);
}

MlirValue kiln_begin_for(KilnBuilder *b, MlirValue lower, MlirValue upper, MlirValue step,
                         MlirValue *carried, size_t count) {
  MlirValue *operands = KILN_NEW(MlirValue, count + 3);
  operands[0] = lower, operands[1] = upper, operands[2] = step;
  for (size_t i = 0; i < count; i++)
    operands[i + 3] = carried[i];
  MlirType *types = types_after_one(carried, count);
  types[0] = kiln_type_of(lower);
  MlirOperation loop =
      kiln_build(b, "scf.for", {operands, count + 3}, {types + 1, count}, .regions = 1);
  enter(b, kiln_add_block(loop, 0, (KilnTypes){types, count + 1}));
  for (size_t i = 0; i < count; i++)
    carried[i] = mlirBlockGetArgument(b->block, (intptr_t)i + 1);
  free(operands);
  free(types);
  return mlirBlockGetArgument(b->block, 0);
}

void kiln_end_for(KilnBuilder *b, MlirValue *carried, size_t count) {
  yield_and_leave(b, carried, count);
}

void kiln_begin_if_else(KilnBuilder *b, MlirValue condition, const MlirValue *like, size_t count) {
  MlirType *types = types_after_one(like, count);
  MlirOperation op = kiln_build(b, "scf.if", {&condition, 1}, {types + 1, count}, .regions = 2);
  enter(b, kiln_add_block(op, 0, (KilnTypes){}));
  free(types);
}

void kiln_begin_else(KilnBuilder *b, const MlirValue *values, size_t count) {
  enter(b, kiln_add_block(yield(b, values, count), 1, (KilnTypes){}));
}

void kiln_end_if_else(KilnBuilder *b, MlirValue *values, size_t count) {
  yield_and_leave(b, values, count);
}

void kiln_begin_if(KilnBuilder *b, MlirValue condition) {
  if (condition.ptr)
    kiln_begin_if_else(b, condition, nullptr, 0);
}

void kiln_end_if(KilnBuilder *b, MlirValue condition) {
  if (condition.ptr)
    yield_and_leave(b, nullptr, 0);
}

MlirOperation kiln_open_launch(KilnBuilder *b, const MlirValue grid[3], const MlirValue block[3]) {
  MlirOperation launch = kiln_build(
      b, "gpu.launch", KILN_VALUES(grid[0], grid[1], grid[2], block[0], block[1], block[2]),
      .attrs = KILN_ATTRS(KILN_SEGMENTS(b, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0)), .regions = 1);
  MlirType ids[12];
  for (size_t i = 0; i < KILN_COUNT(ids); i++)
    ids[i] = kiln_index_type(b);
  enter(b, kiln_add_block(launch, 0, (KilnTypes){ids, KILN_COUNT(ids)}));
  return launch;
}
