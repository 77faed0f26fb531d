// Memrefs as compiled code passes them, printed, compared and copied as upstream's runner
// libraries do. Unlike a KilnArray, one may have any rank and hold complex numbers or vectors.
#ifndef KILN_SUPPORT_MEMREF_H
#define KILN_SUPPORT_MEMREF_H

#include "kiln/array.h"

#include <stdio.h>

typedef struct {
  void *allocated;
  char *aligned;
  int64_t offset;
  int64_t sizes_then_strides[];
} KilnMemrefDescriptor;

// Has the layout of an unranked memref.
typedef struct {
  int64_t rank;
  const KilnMemrefDescriptor *descriptor;
} KilnMemref;

// What a memref holds at each index.
typedef struct {
  KilnElement element;
  enum { KILN_ITEM_SCALAR, KILN_ITEM_COMPLEX, KILN_ITEM_VECTOR_4X4 } form;
} KilnMemrefItem;

// Gives a view of the elements. The rank is at most KILN_MAX_RANK.
KilnArray kiln_memref_view(KilnMemref memref, KilnElement element);

// Prints "base@ = ... strides = [...]", with no newline.
void kiln_memref_print_layout(KilnMemref memref, FILE *out);

// Prints the items in nested brackets, with no closing newline.
void kiln_memref_print_items(KilnMemref memref, KilnMemrefItem item, FILE *out);

// Counts the items that differ and prints the first few. Gives -1 if the layouts differ.
int64_t kiln_memref_verify(KilnMemref actual, KilnMemref expected, KilnMemrefItem item, FILE *out);

// Copies between memrefs of one shape.
void kiln_memref_copy(KilnMemref source, KilnMemref target, int64_t item_bytes);

#endif
