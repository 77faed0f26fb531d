// kiln-run --benchmark.
#ifndef KILN_TOOLS_BENCHMARK_H
#define KILN_TOOLS_BENCHMARK_H

#include "kiln/program.h"

// Prints the device time of a call's kernels, then each kernel's, the transfers' and the whole
// call's. The session is null for a program on the CPU.
KilnStatus kiln_report_benchmark(KilnSession *session, KilnProgram *program,
                                 const KilnArray *arguments, int count, bool as_json);

#endif
