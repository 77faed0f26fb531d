// What kiln-run does with a call's results.
#ifndef KILN_TOOLS_RESULTS_H
#define KILN_TOOLS_RESULTS_H

#include "common/flags.h"
#include "kiln/array_io.h"
#include "kiln/program.h"

typedef struct {
  KilnWords outputs, expected;
  KilnTolerance tolerance;
  const char *entry_point_result;
  bool quiet; // Prints only what --output asks for.
} KilnResultFlags;

// Checks the flags against the function, before it runs.
KilnStatus kiln_results_check_flags(const KilnResultFlags *flags, const KilnSignature *signature);

// Prints, saves and compares. A function that returns nothing has its last memrefs as results.
KilnStatus kiln_results_deliver(const KilnResultFlags *flags, const KilnSignature *signature,
                                const KilnArray *arguments, const KilnArray *results);

#endif
