// Rewrites the MLIR syntax of 2020 onwards as today's. See docs/older-files.md.
#ifndef KILN_SUPPORT_UPGRADE_H
#define KILN_SUPPORT_UPGRADE_H

#include <stddef.h>

// Creates `text` in today's syntax for the caller to free, with each operation and comment on the
// line where it was. Null if no rule applies, or if memory runs out.
char *kiln_upgrade_syntax(const char *text, size_t size);

#endif
