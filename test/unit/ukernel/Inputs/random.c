#include "random.h"

#include "support/integers.h"
#include "support/memory.h"

#include <inttypes.h>

int64_t random_between(int64_t low, int64_t high) {
  return low + lrand48() % (high - low + 1);
}

int64_t random_size(int64_t limit) {
  switch (random_between(0, 15)) {
  case 0:
    return random_between(0, 1);
  case 1:
  case 2:
  case 3:
    return random_between(1, kiln_min(limit, 9));
  case 4:
  case 5:
  case 6:
    return kiln_min(limit, 16 * random_between(1, kiln_ceil_div(limit, 16)));
  default:
    return random_between(1, limit);
  }
}

static void store_random(KilnElement element, char *data, int64_t index) {
  int64_t sign_bit = (int64_t)(UINT64_C(1) << (8 * kiln_element_bytes(element) - 1));
  const int64_t extremes[] = {sign_bit, ~sign_bit, -1};
  if (kiln_element_is_float(element))
    kiln_element_store(element, data, index, (double)random_between(-40, 40));
  else
    kiln_element_store_integer(element, data, index,
                               lrand48() % 4 ? mrand48() : extremes[lrand48() % 3]);
}

Buffer buffer_create(KilnElement element, int64_t origin, int64_t count) {
  int bytes = kiln_element_bytes(element);
  Buffer buffer = {element, count, kiln_allocate(count, bytes), kiln_allocate(count, bytes),
                   origin};
  for (int64_t i = 0; i < count; i++)
    store_random(element, buffer.actual, i);
  memcpy(buffer.expected, buffer.actual, count * bytes);
  return buffer;
}

void buffer_destroy(Buffer *buffer) {
  free(buffer->actual);
  free(buffer->expected);
}

void *buffer_origin(const Buffer *buffer) {
  return buffer->actual + buffer->origin * kiln_element_bytes(buffer->element);
}

KilnStatus buffer_compare(const Buffer *buffer) {
  for (int64_t i = 0; i < buffer->count; i++) {
    double actual = kiln_element_load(buffer->element, buffer->actual, i);
    double expected = kiln_element_load(buffer->element, buffer->expected, i);
    if (actual != expected)
      return kiln_error("offset %" PRId64 " holds %.10g, not %.10g", i - buffer->origin, actual,
                        expected);
  }
  return KILN_OK;
}

static int64_t random_gap(void) {
  return random_between(0, 1) ? random_between(1, 17) : 0;
}

KilnMatrix random_matrix(KilnElement element, int64_t batch, int64_t rows, int64_t columns,
                         Buffer *out_buffer) {
  const int64_t sizes[] = {rows, columns, batch};
  const int inner = random_between(0, 2) != 0;
  int64_t strides[3], origin = random_gap(), last = origin;
  strides[inner] = random_between(0, 9) ? 1 : 2;
  strides[!inner] = sizes[inner] * strides[inner] + random_gap();
  strides[2] = sizes[!inner] * strides[!inner] + random_gap();
  for (int i = 0; i < 3; i++) {
    int64_t span = kiln_max(sizes[i] - 1, 0) * strides[i];
    last += span;
    if (random_between(0, 15) == 0) {
      origin += span;
      strides[i] = -strides[i];
    }
  }
  *out_buffer = buffer_create(element, origin, last + 1);
  return (KilnMatrix){buffer_origin(out_buffer), strides[0], strides[1], strides[2]};
}

KilnTiles random_tiles(KilnElement element, int64_t outer, int64_t inner, Buffer *out_buffer) {
  int64_t origin = random_gap(), stride = inner + random_gap();
  *out_buffer = buffer_create(element, origin, origin + kiln_max(outer - 1, 0) * stride + inner);
  return (KilnTiles){buffer_origin(out_buffer), stride};
}
