// Calls from compiled host code to the functions of kiln/context.h.
#ifndef KILN_PASSES_HOST_CALLS_H
#define KILN_PASSES_HOST_CALLS_H

#include "ir/arith.h"

typedef struct {
  MlirOperation module;
  MlirSymbolTable symbols;
  size_t global_count;
} KilnHost;

KilnHost kiln_host_open(MlirOperation module);
void kiln_host_close(KilnHost *host);

MlirValue kiln_host_context(KilnHost *host, KilnBuilder *b);

// Calls kiln_context_NAME. Index arguments are passed as 64-bit integers.
void kiln_host_call(KilnHost *host, KilnBuilder *b, const char *name, KilnValues arguments);

// Adds a constant global, aligned for words, whose name starts with `name`.
MlirOperation kiln_host_add_bytes(KilnHost *host, const char *name, const void *data, size_t size);
void kiln_host_set_bytes(MlirOperation global, const void *data, size_t size);

MlirValue kiln_host_address(KilnBuilder *b, MlirOperation global);

// The address of a copy of the text, or of an op's location as text.
MlirValue kiln_host_text(KilnHost *host, KilnBuilder *b, const char *text);
MlirValue kiln_host_location(KilnHost *host, KilnBuilder *b, MlirOperation op);

// Stores pointers, integers and floats on the stack as 64-bit words, and gives their address.
MlirValue kiln_host_words(KilnBuilder *b, KilnValues values);

// The bits of an integer, index or float, as an i64.
MlirValue kiln_host_bits(KilnBuilder *b, MlirValue scalar);

#endif
