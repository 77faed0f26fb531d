// --verify-against=cpu: runs the file as written on the CPU too, and compares the two calls.
#ifndef KILN_TOOLS_VERIFY_H
#define KILN_TOOLS_VERIFY_H

#include "common/report.h"
#include "kiln/array_io.h"

typedef struct {
  KilnSession *session;
  const KilnSource *source;
  const KilnOptions *options; // Only the entry and the libraries carry over.
  KilnTolerance tolerance;
} KilnReference;

// As kiln_program_call, but fails unless the reference gives the same results, leaves the same
// memref arguments and prints the same.
KilnStatus kiln_call_verified(const KilnReference *reference, KilnProgram *program,
                              const KilnArray *arguments, int count, KilnArray *out_results);

#endif
