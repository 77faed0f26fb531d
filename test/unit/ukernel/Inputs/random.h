// Seeded random sizes and buffers for the differential test.
#ifndef KILN_TEST_UKERNEL_RANDOM_H
#define KILN_TEST_UKERNEL_RANDOM_H

#include "kiln/ukernel.h"

// From `low` to `high`, both included.
int64_t random_between(int64_t low, int64_t high);

// From 0 to `limit`. Small sizes and multiples of 16 come up often.
int64_t random_size(int64_t limit);

// Random elements in an allocation with no slack at its end, so that an overrun is caught. Floats
// are whole numbers, whose sums are exact in f32. Integers take any value, and often an extreme.
typedef struct {
  KilnElement element;
  int64_t count;
  char *actual;   // For the code under test.
  char *expected; // Starts as a copy, for the reference.
  int64_t origin; // The position of index zero.
} Buffer;

Buffer buffer_create(KilnElement element, int64_t origin, int64_t count);
void buffer_destroy(Buffer *buffer);
void *buffer_origin(const Buffer *buffer);

// Fails unless the copies agree everywhere, gaps included.
KilnStatus buffer_compare(const Buffer *buffer);

// Creates a matrix with random order, gaps, direction and alignment.
KilnMatrix random_matrix(KilnElement element, int64_t batch, int64_t rows, int64_t columns,
                         Buffer *out_buffer);

// Creates `outer` runs of `inner` elements, with random gaps and alignment.
KilnTiles random_tiles(KilnElement element, int64_t outer, int64_t inner, Buffer *out_buffer);

#endif
