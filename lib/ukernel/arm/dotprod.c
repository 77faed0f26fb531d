// Byte tiles for Arm's sdot and udot.
#define KERNELS_NAME kiln_dotprod_kernels
#include "ukernel/arm/dotprod.h"

enum { GROUP_BYTES = 4 };

#include "ukernel/simd/all.h"
