// Reading and editing IR: short forms of what MLIR's C API spells out.
#ifndef KILN_IR_IR_H
#define KILN_IR_IR_H

#include "kiln/element.h"
#include "support/memory.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/IR.h>

typedef KILN_LIST(MlirOperation) KilnOpList;
typedef KILN_LIST(MlirValue) KilnValueList;

static inline MlirStringRef kiln_string(const char *text) {
  return mlirStringRefCreate(text, strlen(text));
}

bool kiln_string_is(MlirStringRef string, const char *text);

// Creates a C string for the caller to free.
char *kiln_string_copy(MlirStringRef string);

// Operations. A name may list alternatives, "a.b|c.d", and each may end in "*".

// Lends the name, which lives as long as the context.
const char *kiln_op_name(MlirOperation op);
bool kiln_op_is(MlirOperation op, const char *name);

// The op that defines `value`; null for a block argument.
MlirOperation kiln_definer(MlirValue value);

static inline MlirValue kiln_operand(MlirOperation op, intptr_t index) {
  return mlirOperationGetOperand(op, index);
}

static inline MlirValue kiln_result(MlirOperation op) {
  return mlirOperationGetResult(op, 0);
}

// The first block of the first region.
static inline MlirBlock kiln_body(MlirOperation op) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, 0));
}

// The nearest enclosing op of that name, or null.
MlirOperation kiln_parent(MlirOperation op, const char *name);

// Whether `value` is defined inside `op`.
bool kiln_is_inside(MlirValue value, MlirOperation op);

// Where an operand group starts, in an op with operandSegmentSizes, and how long it is.
intptr_t kiln_segment_start(MlirOperation op, int segment);
intptr_t kiln_segment_size(MlirOperation op, int segment);

// Creates the list of matching ops below `root`, in program order with parents first.
KilnOpList kiln_collect(MlirOperation root, const char *name);

// The first matching op below `root`, or null.
MlirOperation kiln_find(MlirOperation root, const char *name);

// Calls `rewrite` on each op that matched at the start, until one fails.
KilnStatus kiln_rewrite_each(MlirOperation root, const char *name,
                             KilnStatus (*rewrite)(MlirOperation op, void *user), void *user);

// Whether an operand, result or block argument at or below `root` has such a type.
MlirOperation kiln_find_type(MlirOperation root, bool (*matches)(MlirType type));

// Gives the op's one result to `value`'s and erases the op.
void kiln_replace(MlirOperation op, MlirValue value);

// These two create lists.
KilnValueList kiln_results_of(MlirOperation op);
KilnValueList kiln_operands_of(MlirOperation op);

// As kiln_replace, with a value for each result. Frees the list.
void kiln_replace_results(MlirOperation op, KilnValueList values);

// Moves all of a block's ops but its terminator to just before `anchor`.
void kiln_move_body(MlirBlock block, MlirOperation anchor);

size_t kiln_use_count(MlirValue value);

// Loops over a block's ops. The loop's body may erase or move `op`.
#define KILN_EACH_OP(op, block)                                                                    \
  for (MlirOperation(op) = mlirBlockGetFirstOperation(block), op##_next;                           \
       (op).ptr && (op##_next = mlirOperationGetNextInBlock(op), true); (op) = op##_next)

#define KILN_EACH_USE(use, value)                                                                  \
  for (MlirOpOperand(use) = mlirValueGetFirstUse(value); (use).ptr;                                \
       (use) = mlirOpOperandGetNextUse(use))

// Attributes. A missing one is null.

MlirAttribute kiln_attr(MlirOperation op, const char *name);
void kiln_set_attr(MlirOperation op, const char *name, MlirAttribute value);
void kiln_remove_attr(MlirOperation op, const char *name);

static inline bool kiln_has_attr(MlirOperation op, const char *name) {
  return kiln_attr(op, name).ptr != nullptr;
}

void kiln_set_flag(MlirOperation op, const char *name);

// Whether the attribute's printed form holds `text`. C can read a dialect's attributes no other
// way.
bool kiln_attr_mentions(MlirAttribute attribute, const char *text);

// Lends a string attribute's text, or the last name of a symbol reference.
const char *kiln_attr_text(MlirAttribute attribute);

static inline const char *kiln_symbol_name(MlirOperation op) {
  return kiln_attr_text(kiln_attr(op, "sym_name"));
}

// The op of that name directly inside a module, or null.
MlirOperation kiln_lookup(MlirOperation module, const char *name);

// Whether `value` is an integer constant.
bool kiln_constant_of(MlirValue value, int64_t *out_constant);

// Whether `value` is an arith.constant of zero, as an integer or as a float of either sign.
bool kiln_is_zero(MlirValue value);

// Types.

static inline MlirType kiln_type_of(MlirValue value) {
  return mlirValueGetType(value);
}

// The element type of a shaped type; otherwise the type itself.
MlirType kiln_element_type(MlirType type);

// Bits in an integer, float or index, which has 64. Zero for other types.
int kiln_type_bits(MlirType type);

// Bytes that a scalar or vector takes in memory. Zero for other types.
int64_t kiln_type_bytes(MlirType type);

int64_t kiln_shape_count(MlirType shaped);
bool kiln_type_is_memref(MlirType type);
MlirType kiln_type_for_element(MlirContext context, KilnElement element);
bool kiln_element_for_type(MlirType type, KilnElement *out_element);

// Text, for the caller to free.

char *kiln_op_text(MlirOperation op, bool with_locations);
char *kiln_type_text(MlirType type);
char *kiln_attr_print(MlirAttribute attribute);

// "FILE:LINE:COLUMN" of the user's source.
char *kiln_location_text(MlirLocation location);

// An MlirStringCallback that writes to a FILE.
void kiln_write_to_file(MlirStringRef text, void *file);

// Diagnostics.

KilnStatus kiln_op_error(MlirOperation op, const char *format, ...) KILN_PRINTF(2)
    __attribute__((returns_nonnull));

// An error whose message ends with a type.
KilnStatus kiln_type_error(MlirOperation op, const char *message, MlirType type)
    __attribute__((returns_nonnull));

// Gives an error that has no location that of `op`.
KilnStatus kiln_op_locate(MlirOperation op, KilnStatus status);

#endif
