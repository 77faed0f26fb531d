// The limits on how deeply a user's source may nest.
#ifndef KILN_IR_NESTING_H
#define KILN_IR_NESTING_H

#include "ir/ir.h"

// For source that is not parsed yet, and may be malformed.
KilnStatus kiln_check_text_nesting(MlirContext context, const char *source, size_t size,
                                   const char *name);

KilnStatus kiln_check_region_nesting(MlirOperation module);

#endif
