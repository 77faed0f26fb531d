// Strided copies, in vectors wherever each side is dense along some axis.
#ifndef KILN_UKERNEL_COPY_H
#define KILN_UKERNEL_COPY_H

#include "ukernel/kernels.h"

enum { KILN_COPY_AXES = 4 };

typedef struct {
  int64_t size;
  int64_t source_stride, target_stride; // In bytes.
} KilnCopyAxis;

void kiln_copy_strided(const char *source, char *target, int64_t element_bytes,
                       const KilnCopyAxis axes[KILN_COPY_AXES]);

void kiln_copy_view(KilnView source, KilnView target, int64_t element_bytes, int64_t rows,
                    int64_t columns);

#endif
