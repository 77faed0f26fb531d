// An MLIR context that gathers its diagnostics, and loading source into it.
#ifndef KILN_IR_CONTEXT_H
#define KILN_IR_CONTEXT_H

#include "ir/ir.h"

#include <stdio.h>

typedef struct {
  MlirContext context;
  char *errors; // Those not yet taken, a line each with their notes.
  FILE *notes;  // Where warnings and remarks go; stderr at first.
} KilnIr;

KilnIr *kiln_ir_create(void);
void kiln_ir_destroy(KilnIr *ir);

// Turns the errors that MLIR has reported into a status. `fallback` serves if it reported none.
KilnStatus kiln_ir_take_errors(KilnIr *ir, const char *fallback) __attribute__((returns_nonnull));

// Reports a "warning", "remark" or "note" at an op.
void kiln_ir_report(KilnIr *ir, MlirOperation op, const char *severity, const char *format, ...)
    KILN_PRINTF(4);

KilnStatus kiln_ir_verify(KilnIr *ir, MlirOperation op);

// Creates a verified module from text or bytecode, which diagnostics will call `name`.
KilnStatus kiln_ir_parse(KilnIr *ir, const char *source, size_t size, const char *name,
                         MlirOperation *out_module);

// As kiln_ir_parse, but text that doesn't parse is tried again in today's syntax. If that is how
// it loaded, `*out_upgraded` is that text, for the caller to free; otherwise it is null.
KilnStatus kiln_ir_load(KilnIr *ir, const char *source, size_t size, const char *name,
                        MlirOperation *out_module, char **out_upgraded);

// Applies a transform module's @__transform_main to `payload`.
KilnStatus kiln_ir_transform(KilnIr *ir, MlirOperation payload, MlirOperation schedule);

// Applies transform ops that Kiln wrote, in which %root is the payload.
KilnStatus kiln_ir_transform_with(KilnIr *ir, MlirOperation payload, const char *transform_ops);

#endif
