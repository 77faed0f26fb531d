// What the tools print: errors, JSON lines and emitted stages.
#ifndef KILN_TOOLS_REPORT_H
#define KILN_TOOLS_REPORT_H

#include "kiln/program.h"

#include <jansson.h>

typedef struct {
  const char *name; // As diagnostics spell it.
  char *text;
  size_t size;
} KilnSource;

// Reads a file, or standard input for null or "-". Free its text.
KilnStatus kiln_source_read(const char *path, KilnSource *out_source);

// Prints and destroys an error, quoting the lines of `source` that it points at, and gives the
// tool's exit status. A failure to write standard output is an error too. `source` may be null.
int kiln_report(const char *tool, KilnStatus status, const KilnSource *source);

// Prints the object on one line of standard output, and releases it.
void kiln_print_json(json_t *object);

// Lowers the module to `stage` and writes that to `path`.
KilnStatus kiln_write_stage(KilnModule *module, const char *stage, const char *path);

#endif
