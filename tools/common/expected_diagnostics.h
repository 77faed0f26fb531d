// kiln-opt --verify-diagnostics.
#ifndef KILN_TOOLS_EXPECTED_DIAGNOSTICS_H
#define KILN_TOOLS_EXPECTED_DIAGNOSTICS_H

#include "common/report.h"

// Succeeds if the `diagnostics`, a line each, are those that the source's comments expect, as in
// `expected-error @+1 {{text}}`, with @-N, @above or @below too.
KilnStatus kiln_verify_diagnostics(const KilnSource *source, const char *diagnostics);

#endif
