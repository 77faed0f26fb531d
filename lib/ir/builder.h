// Creates ops at an insertion point.
#ifndef KILN_IR_BUILDER_H
#define KILN_IR_BUILDER_H

#include "ir/ir.h"

typedef struct {
  MlirContext context;
  MlirLocation location;
  MlirBlock block;
  MlirOperation before; // Null appends to the block.
} KilnBuilder;

// These two take the op's location.
KilnBuilder kiln_builder_before(MlirOperation op);
KilnBuilder kiln_builder_after(MlirOperation op);
KilnBuilder kiln_builder_at_start(MlirBlock block, MlirLocation location);
KilnBuilder kiln_builder_at_end(MlirBlock block, MlirLocation location);

typedef struct {
  const char *name;
  MlirAttribute value; // A null one is left out.
} KilnAttr;

#define KILN_SPAN_OF(type)                                                                         \
  struct {                                                                                         \
    const type *items;                                                                             \
    size_t count;                                                                                  \
  }
typedef KILN_SPAN_OF(MlirValue) KilnValues;
typedef KILN_SPAN_OF(MlirType) KilnTypes;
typedef KILN_SPAN_OF(KilnAttr) KilnAttrs;
typedef KILN_SPAN_OF(MlirBlock) KilnBlocks;

#define KILN_SPAN(span, type, ...)                                                                 \
  ((span){(type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)})
#define KILN_VALUES(...) KILN_SPAN(KilnValues, MlirValue, __VA_ARGS__)
#define KILN_TYPES(...) KILN_SPAN(KilnTypes, MlirType, __VA_ARGS__)
#define KILN_ATTRS(...) KILN_SPAN(KilnAttrs, KilnAttr, __VA_ARGS__)
#define KILN_LIST_VALUES(list) ((KilnValues){(list).items, (list).count})

typedef struct {
  KilnValues operands;
  KilnTypes results;
  KilnAttrs attrs;
  int regions; // Created empty.
  KilnBlocks successors;
} KilnOpParts;

// kiln_build(b, "dialect.op", .operands = KILN_VALUES(x, y), .results = KILN_TYPES(t))
#define kiln_build(b, name, ...) kiln_build_parts(b, name, (KilnOpParts){__VA_ARGS__})
MlirOperation kiln_build_parts(KilnBuilder *b, const char *name, KilnOpParts parts);

// kiln_value(b, "dialect.op", type, x, y): the result of an op that has one, and no attributes.
#define kiln_value(b, name, type, ...)                                                             \
  kiln_result(kiln_build(b, name, KILN_VALUES(__VA_ARGS__), KILN_TYPES(type)))

// The result has the type of `x`.
MlirValue kiln_unary(KilnBuilder *b, const char *name, MlirValue x);
MlirValue kiln_binary(KilnBuilder *b, const char *name, MlirValue x, MlirValue y);

// Builds an op with the name and attributes of `op`, and as many regions, still empty.
MlirOperation kiln_build_like(KilnBuilder *b, MlirOperation op, KilnValues operands,
                              KilnTypes results);

MlirOperation kiln_insert(KilnBuilder *b, MlirOperation op);
MlirOperation kiln_insert_clone(KilnBuilder *b, MlirOperation op);

// Appends a block to a region of `op`.
MlirBlock kiln_add_block(MlirOperation op, int region, KilnTypes arguments);

// Moves what follows `op` into a new block after its own, which is left with no terminator.
MlirBlock kiln_split_block_after(MlirOperation op);

// Builds a copy of a block's ops on `arguments`, and gives what its terminator passes on.
// `substitute`, unless null, may return a value to stand for an op that isn't to be copied.
void kiln_inline_block(KilnBuilder *b, MlirBlock block, const MlirValue *arguments,
                       MlirValue (*substitute)(KilnBuilder *b, MlirOperation op, const void *user),
                       const void *user, MlirValue *out_results);

// Types and attributes. The formats are MLIR source, so they never take text from a user.

MlirType kiln_parse_type(const KilnBuilder *b, const char *format, ...) KILN_PRINTF(2);
MlirAttribute kiln_parse_attr(const KilnBuilder *b, const char *format, ...) KILN_PRINTF(2);

static inline MlirType kiln_int_type(const KilnBuilder *b, int bits) {
  return mlirIntegerTypeGet(b->context, (unsigned)bits);
}

static inline MlirType kiln_index_type(const KilnBuilder *b) {
  return mlirIndexTypeGet(b->context);
}

static inline MlirType kiln_vector_type(int64_t count, MlirType element) {
  return mlirVectorTypeGet(1, &count, element);
}

static inline MlirAttribute kiln_int_attr(const KilnBuilder *b, int bits, int64_t value) {
  return mlirIntegerAttrGet(kiln_int_type(b, bits), value);
}

static inline MlirAttribute kiln_text_attr(const KilnBuilder *b, const char *text) {
  return mlirStringAttrGet(b->context, kiln_string(text));
}

static inline MlirAttribute kiln_symbol_attr(const KilnBuilder *b, const char *name) {
  return mlirFlatSymbolRefAttrGet(b->context, kiln_string(name));
}

#define KILN_SEGMENTS(b, ...)                                                                      \
  ((KilnAttr){"operandSegmentSizes",                                                               \
              mlirDenseI32ArrayGet((b)->context, sizeof((int32_t[]){__VA_ARGS__}) / 4,             \
                                   (int32_t[]){__VA_ARGS__})})

// Structured control flow. Each begin moves `b` into the body, and each end moves it out again.

// Gives the induction variable, and replaces `carried` by the body's arguments.
MlirValue kiln_begin_for(KilnBuilder *b, MlirValue lower, MlirValue upper, MlirValue step,
                         MlirValue *carried, size_t count);

// Yields `carried`, and replaces them by the loop's results.
void kiln_end_for(KilnBuilder *b, MlirValue *carried, size_t count);

// A null condition opens no scf.if at all. Pass the same condition to the end.
void kiln_begin_if(KilnBuilder *b, MlirValue condition);
void kiln_end_if(KilnBuilder *b, MlirValue condition);

// An scf.if with results. The else and the end each yield `values`, and the end replaces them.
void kiln_begin_if_else(KilnBuilder *b, MlirValue condition, const MlirValue *like, size_t count);
void kiln_begin_else(KilnBuilder *b, const MlirValue *values, size_t count);
void kiln_end_if_else(KilnBuilder *b, MlirValue *values, size_t count);

// Builds a gpu.launch, and moves `b` into its body, which still lacks its gpu.terminator.
MlirOperation kiln_open_launch(KilnBuilder *b, const MlirValue grid[3], const MlirValue block[3]);

#endif
