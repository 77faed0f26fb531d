// A tool's command line, from one table. Flags take one dash or two.
#ifndef KILN_TOOLS_FLAGS_H
#define KILN_TOOLS_FLAGS_H

#include "support/memory.h"

#include <stdint.h>
#include <stdio.h>

typedef KILN_LIST(const char *) KilnWords;

// Exactly one of the four targets is set.
typedef struct {
  const char *name;
  const char *value_name; // Null for a flag that takes no value.
  const char *help;
  bool *on;
  const char **text;
  int64_t *number; // Not negative.
  KilnWords *words;
} KilnFlag;

typedef struct {
  const char *name, *usage, *examples;
  const KilnFlag *flags; // Ends at one with no name.
  const char **file;     // Gets the one argument that isn't a flag; null if the tool takes none.
  KilnWords *unknown;    // Gets the flags that aren't in the table; null refuses them.
  void (*print_more_help)(FILE *out);
} KilnTool;

// Starts a tool: sets its signal handlers, and exits after --help or --version and on bad usage.
void kiln_parse_flags(const KilnTool *tool, int argc, char **argv);

// If `status` is an error, prints it and exits with status 2.
void kiln_check_usage(const KilnTool *tool, KilnStatus status);

// Cuts each word at its commas, and ends the list with null.
void kiln_split_words(KilnWords *words);

// Gives 0 if `text` is null.
KilnStatus kiln_parse_seconds(const char *flag, const char *text, double *out_seconds);

#endif
