// Which linalg ops the CPU's micro-kernels can run.
#ifndef KILN_PASSES_CPU_PRODUCTS_H
#define KILN_PASSES_CPU_PRODUCTS_H

#include "ir/linalg.h"

// Whether the op is a sum of products over strided memrefs, with indices linear in its loops.
// A convolution counts only if it has a matmul inside it; the others are quicker as loops.
bool kiln_is_strided_product(MlirOperation op, bool out_unsigned[2]);

// Whether it is one, and in types that a micro-kernel takes as they are.
bool kiln_ukernel_type(MlirOperation op, KilnMatmulType *out_type);

#endif
