// A matmul problem as a linalg module.
#ifndef KILN_MATMUL_BUILD_H
#define KILN_MATMUL_BUILD_H

#include "ir/ir.h"
#include "kiln/matmul.h"

// Creates a module whose @matmul takes the problem's arrays as memrefs.
MlirOperation kiln_matmul_build(MlirContext context, const KilnMatmul *matmul);

#endif
