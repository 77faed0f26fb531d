// Memory to bring into L2 a little at a time, in the order of its addresses.
#ifndef KILN_UKERNEL_PREFETCH_H
#define KILN_UKERNEL_PREFETCH_H

#include "support/integers.h"
#include "ukernel/kernels.h"

typedef struct {
  const char *row;
  int64_t stride, rows, row_bytes;
  int64_t offset; // Within the row.
} KilnPrefetch;

KILN_INLINE void kiln_prefetch_more(KilnPrefetch *prefetch, int64_t bytes) {
  while (bytes > 0 && prefetch->rows > 0) {
    int64_t end = kiln_min(prefetch->row_bytes, prefetch->offset + bytes);
    for (; prefetch->offset < end; prefetch->offset += KILN_CACHE_LINE, bytes -= KILN_CACHE_LINE)
      __builtin_prefetch(prefetch->row + prefetch->offset, 0, 2);
    if (prefetch->offset >= prefetch->row_bytes) {
      prefetch->offset = 0;
      prefetch->row += prefetch->stride;
      prefetch->rows--;
    }
  }
}

#endif
