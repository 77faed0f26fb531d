// Copies between host memory and staging buffers. One core moves a fifth of what the bus can, so
// large copies are shared with a few threads.
#ifndef KILN_RUNTIME_COPIER_H
#define KILN_RUNTIME_COPIER_H

#include <stddef.h>

typedef struct KilnCopier KilnCopier;

typedef struct {
  char *target;
  const char *source;
  size_t size;
  bool spares_equal; // Doesn't write what is there already, so the target may be a constant.
} KilnCopy;

// Creates `*copier` when a copy first needs it.
void kiln_copier_run(KilnCopier **copier, KilnCopy copy);
void kiln_copier_destroy(KilnCopier *copier);

#endif
