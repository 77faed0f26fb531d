#include "ir/ir.h"

bool kiln_string_is(MlirStringRef string, const char *text) {
  return mlirStringRefEqual(string, kiln_string(text));
}

char *kiln_string_copy(MlirStringRef string) {
  return memcpy(KILN_NEW(char, string.length + 1), string.data, string.length);
}

// MLIR stores every StringAttr, and so every identifier, with a closing NUL.
const char *kiln_op_name(MlirOperation op) {
  return mlirIdentifierStr(mlirOperationGetName(op)).data;
}

bool kiln_op_is(MlirOperation op, const char *name) {
  if (!op.ptr)
    return false;
  const char *actual = kiln_op_name(op);
  for (;;) {
    const char *rest = actual;
    while (*rest && *rest == *name)
      rest++, name++;
    if (*name == '*' || (!*rest && (!*name || *name == '|')))
      return true;
    name = strchr(name, '|');
    if (!name)
      return false;
    name++;
  }
}

MlirOperation kiln_definer(MlirValue value) {
  return mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value) : (MlirOperation){nullptr};
}

MlirOperation kiln_parent(MlirOperation op, const char *name) {
  do
    op = mlirOperationGetParentOperation(op);
  while (op.ptr && !kiln_op_is(op, name));
  return op;
}

bool kiln_is_inside(MlirValue value, MlirOperation op) {
  MlirOperation owner = mlirValueIsAOpResult(value)
                            ? mlirOperationGetParentOperation(mlirOpResultGetOwner(value))
                            : mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value));
  while (owner.ptr && owner.ptr != op.ptr)
    owner = mlirOperationGetParentOperation(owner);
  return owner.ptr != nullptr;
}

intptr_t kiln_segment_size(MlirOperation op, int segment) {
  return mlirDenseI32ArrayGetElement(kiln_attr(op, "operandSegmentSizes"), segment);
}

intptr_t kiln_segment_start(MlirOperation op, int segment) {
  intptr_t start = 0;
  for (int earlier = 0; earlier < segment; earlier++)
    start += kiln_segment_size(op, earlier);
  return start;
}

typedef struct {
  MlirOperation root;
  const char *name;
  bool first_only;
  KilnOpList found;
} Search;

static MlirWalkResult visit_op(MlirOperation op, void *user) {
  Search *search = user;
  if (op.ptr == search->root.ptr || !kiln_op_is(op, search->name))
    return MlirWalkResultAdvance;
  KILN_APPEND(search->found, op);
  return search->first_only ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

KilnOpList kiln_collect(MlirOperation root, const char *name) {
  Search search = {root, name};
  mlirOperationWalk(root, visit_op, &search, MlirWalkPreOrder);
  return search.found;
}

MlirOperation kiln_find(MlirOperation root, const char *name) {
  Search search = {root, name, .first_only = true};
  mlirOperationWalk(root, visit_op, &search, MlirWalkPreOrder);
  MlirOperation found = search.found.count ? search.found.items[0] : (MlirOperation){nullptr};
  free(search.found.items);
  return found;
}

KilnStatus kiln_rewrite_each(MlirOperation root, const char *name,
                             KilnStatus (*rewrite)(MlirOperation op, void *user), void *user) {
  KilnOpList ops = kiln_collect(root, name);
  KilnStatus status = KILN_OK;
  for (size_t i = 0; i < ops.count && !status; i++)
    status = rewrite(ops.items[i], user);
  free(ops.items);
  return status;
}

typedef struct {
  bool (*matches)(MlirType type);
  MlirOperation found;
} TypeSearch;

static MlirWalkResult visit_types(MlirOperation op, void *user) {
  TypeSearch *search = user;
  bool found = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    found |= search->matches(kiln_type_of(kiln_operand(op, i)));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    found |= search->matches(kiln_type_of(mlirOperationGetResult(op, i)));
  if (mlirOperationGetNumRegions(op) && kiln_body(op).ptr)
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(kiln_body(op)); i++)
      found |= search->matches(kiln_type_of(mlirBlockGetArgument(kiln_body(op), i)));
  if (found)
    search->found = op;
  return found ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

MlirOperation kiln_find_type(MlirOperation root, bool (*matches)(MlirType type)) {
  TypeSearch search = {matches};
  mlirOperationWalk(root, visit_types, &search, MlirWalkPostOrder);
  return search.found;
}

void kiln_replace(MlirOperation op, MlirValue value) {
  mlirValueReplaceAllUsesOfWith(kiln_result(op), value);
  mlirOperationDestroy(op);
}

KilnValueList kiln_results_of(MlirOperation op) {
  KilnValueList results = {};
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    KILN_APPEND(results, mlirOperationGetResult(op, i));
  return results;
}

KilnValueList kiln_operands_of(MlirOperation op) {
  KilnValueList operands = {};
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    KILN_APPEND(operands, kiln_operand(op, i));
  return operands;
}

void kiln_replace_results(MlirOperation op, KilnValueList values) {
  for (size_t i = 0; i < values.count; i++)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, (intptr_t)i), values.items[i]);
  mlirOperationDestroy(op);
  free(values.items);
}

void kiln_move_body(MlirBlock block, MlirOperation anchor) {
  KILN_EACH_OP (op, block)
    if (op_next.ptr)
      mlirOperationMoveBefore(op, anchor);
}

size_t kiln_use_count(MlirValue value) {
  size_t count = 0;
  KILN_EACH_USE (use, value)
    count++;
  return count;
}

MlirAttribute kiln_attr(MlirOperation op, const char *name) {
  return mlirOperationGetAttributeByName(op, kiln_string(name));
}

void kiln_set_attr(MlirOperation op, const char *name, MlirAttribute value) {
  mlirOperationSetAttributeByName(op, kiln_string(name), value);
}

void kiln_remove_attr(MlirOperation op, const char *name) {
  mlirOperationRemoveAttributeByName(op, kiln_string(name));
}

void kiln_set_flag(MlirOperation op, const char *name) {
  kiln_set_attr(op, name, mlirUnitAttrGet(mlirOperationGetContext(op)));
}

bool kiln_attr_mentions(MlirAttribute attribute, const char *text) {
  if (!attribute.ptr)
    return false;
  char *printed = kiln_attr_print(attribute);
  bool found = strstr(printed, text) != nullptr;
  free(printed);
  return found;
}

const char *kiln_attr_text(MlirAttribute attribute) {
  MlirStringRef text = {};
  if (attribute.ptr && mlirAttributeIsAString(attribute))
    text = mlirStringAttrGetValue(attribute);
  else if (attribute.ptr && mlirAttributeIsASymbolRef(attribute))
    text = mlirSymbolRefAttrGetLeafReference(attribute);
  return text.length ? text.data : "";
}

MlirOperation kiln_lookup(MlirOperation module, const char *name) {
  KILN_EACH_OP (op, kiln_body(module))
    if (strcmp(kiln_symbol_name(op), name) == 0)
      return op;
  return (MlirOperation){nullptr};
}

bool kiln_constant_of(MlirValue value, int64_t *out_constant) {
  MlirOperation op = kiln_definer(value);
  if (!kiln_op_is(op, "arith.constant|index.constant"))
    return false;
  MlirAttribute attribute = kiln_attr(op, "value");
  if (!mlirAttributeIsAInteger(attribute) || kiln_type_bits(kiln_type_of(value)) > 64)
    return false;
  *out_constant = mlirIntegerAttrGetValueInt(attribute);
  return true;
}

bool kiln_is_zero(MlirValue value) {
  if (!kiln_op_is(kiln_definer(value), "arith.constant"))
    return false;
  MlirAttribute number = kiln_attr(kiln_definer(value), "value");
  return mlirAttributeIsAFloat(number)
             ? mlirFloatAttrGetValueDouble(number) == 0
             : mlirAttributeIsAInteger(number) && mlirIntegerAttrGetValueInt(number) == 0;
}
