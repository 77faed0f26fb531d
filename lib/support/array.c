#include "kiln/array.h"

#include "support/arguments.h"
#include "support/blocks.h"
#include "support/integers.h"
#include "support/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdckdint.h>
#include <stdio.h>

enum { ALIGNMENT = KILN_BLOCK_ALIGNMENT, BLOCK_ELEMENTS = 1024 };

static KilnStatus check_shape(KilnElement element, int rank, const int64_t *sizes) {
  if ((unsigned)element >= KILN_ELEMENT_COUNT)
    return kiln_error("an array has the unknown element type %d", (int)element);
  if (rank < 0 || rank > KILN_MAX_RANK)
    return kiln_error("an array has rank %d; the limit is %d", rank, KILN_MAX_RANK);
  if (rank && !sizes)
    return kiln_error("an array of rank %d has no sizes", rank);
  for (int dim = 0; dim < rank; dim++)
    if (sizes[dim] < 0)
      return kiln_error("an array has the negative size %" PRId64, sizes[dim]);
  return KILN_OK;
}

KilnStatus kiln_array_check(const KilnArray *array) {
  if (!array)
    return kiln_error("an array is null");
  KILN_TRY(check_shape(array->element, array->rank, array->sizes));
  double count = 1, reach = 1;
  for (int dim = 0; dim < array->rank; dim++) {
    count *= (double)array->sizes[dim];
    reach += (double)(array->sizes[dim] - 1) * fabs((double)array->strides[dim]);
  }
  if (count > 0 && fmax(count, reach) > 0x1p56)
    return kiln_error("an array has more elements, or longer strides, than memory can hold");
  return count > 0 && !array->data ? kiln_error("an array has no data") : KILN_OK;
}

static KilnStatus create(KilnElement element, int rank, const int64_t *sizes, bool zeroed,
                         KilnArray *out_array) {
  KILN_TRY(check_shape(element, rank, sizes));
  KilnArray array = {.element = element, .rank = rank};
  // Even with a zero among them the other sizes must multiply, as callers do that in any order.
  int64_t count = 1, span = kiln_element_bytes(element);
  bool overflows = false;
  for (int dim = rank - 1; dim >= 0; dim--) {
    array.sizes[dim] = sizes[dim];
    array.strides[dim] = count;
    overflows |= ckd_mul(&span, span, kiln_max(sizes[dim], 1));
    count *= overflows ? 0 : sizes[dim];
  }
  size_t bytes = count ? (size_t)span : 0;
  char *allocation = overflows ? nullptr
                     : zeroed  ? kiln_block_allocate_zeros(bytes + ALIGNMENT)
                               : kiln_block_allocate(bytes);
  if (!allocation) {
    char *shape = kiln_array_describe(&array);
    KilnStatus status = overflows ? kiln_error("the sizes of %s multiply past 2^63 bytes", shape)
                                  : kiln_error("out of host memory for an array of %s", shape);
    free(shape);
    return status;
  }
  array.allocation = allocation;
  array.data = allocation + -(uintptr_t)allocation % ALIGNMENT;
  *out_array = array;
  return KILN_OK;
}

KilnStatus kiln_array_create(KilnElement element, int rank, const int64_t *sizes,
                             KilnArray *out_array) {
  KILN_REFUSE_NULL(out_array);
  return create(element, rank, sizes, true, out_array);
}

KilnStatus kiln_array_clone(const KilnArray *array, KilnArray *out_array) {
  KILN_REFUSE_NULL(out_array);
  KILN_TRY(kiln_array_check(array));
  KilnArray clone = {};
  KILN_TRY(create(array->element, array->rank, array->sizes, false, &clone));
  kiln_array_copy(array, &clone);
  *out_array = clone;
  return KILN_OK;
}

void kiln_array_destroy(KilnArray *array) {
  if (!array)
    return;
  kiln_block_free(array->allocation);
  *array = (KilnArray){};
}

int64_t kiln_array_count(const KilnArray *array) {
  int64_t count = 1;
  for (int dim = 0; dim < array->rank; dim++)
    count *= array->sizes[dim];
  return count;
}

// The number of elements in the trailing dimensions that lie one after another in memory.
static int64_t contiguous_run(const KilnArray *array) {
  int64_t run = 1;
  for (int dim = array->rank - 1; dim >= 0; dim--) {
    if (array->sizes[dim] != 1 && array->strides[dim] != run)
      break;
    run *= array->sizes[dim];
  }
  return run;
}

bool kiln_array_is_row_major(const KilnArray *array) {
  int64_t count = kiln_array_count(array);
  return count == 0 || contiguous_run(array) == count;
}

int64_t kiln_array_offset(const KilnArray *array, int64_t position) {
  int64_t offset = 0;
  for (int dim = array->rank - 1; dim >= 0 && position; dim--) {
    offset += position % array->sizes[dim] * array->strides[dim];
    position /= array->sizes[dim];
  }
  return offset;
}

static char *address_of(const KilnArray *array, int64_t position) {
  return (char *)array->data +
         kiln_array_offset(array, position) * kiln_element_bytes(array->element);
}

static inline void copy_line(const char *from, int64_t from_stride, char *to, int64_t to_stride,
                             int64_t count, int bytes) {
  for (int64_t i = 0; i < count; i++)
    memmove(to + i * to_stride * bytes, from + i * from_stride * bytes, (size_t)bytes);
}

// Halves the longest dimension until a block fits in the cache, whichever way each side is laid
// out.
static void copy_blocks(KilnArray source, KilnArray target) {
  int longest = 0, bytes = kiln_element_bytes(source.element);
  for (int dim = 1; dim < source.rank; dim++)
    longest = source.sizes[dim] >= source.sizes[longest] ? dim : longest;
  int64_t count = kiln_array_count(&source), size = source.sizes[longest];
  int64_t from_stride = source.strides[longest], to_stride = target.strides[longest];
  if (count > BLOCK_ELEMENTS) {
    source.sizes[longest] = target.sizes[longest] = size / 2;
    copy_blocks(source, target);
    source.data = (char *)source.data + size / 2 * from_stride * bytes;
    target.data = (char *)target.data + size / 2 * to_stride * bytes;
    source.sizes[longest] = target.sizes[longest] = size - size / 2;
    copy_blocks(source, target);
    return;
  }
  source.sizes[longest] = target.sizes[longest] = 1;
  for (int64_t line = 0; line * size < count; line++) {
    char *from = address_of(&source, line), *to = address_of(&target, line);
    // A constant width turns each memmove into one load and one store.
    if (bytes == 1)
      copy_line(from, from_stride, to, to_stride, size, 1);
    else if (bytes == 2)
      copy_line(from, from_stride, to, to_stride, size, 2);
    else if (bytes == 4)
      copy_line(from, from_stride, to, to_stride, size, 4);
    else
      copy_line(from, from_stride, to, to_stride, size, 8);
  }
}

void kiln_array_copy(const KilnArray *source, const KilnArray *target) {
  int64_t count = kiln_array_count(source), bytes = kiln_element_bytes(source->element);
  int64_t run = kiln_min(contiguous_run(source), contiguous_run(target));
  if (run < count && run * bytes < ALIGNMENT) {
    copy_blocks(*source, *target);
    return;
  }
  for (int64_t position = 0; position < count; position += run)
    memmove(address_of(target, position), address_of(source, position), (size_t)(run * bytes));
}

void kiln_array_extent(const KilnArray *array, int64_t *out_begin, int64_t *out_end) {
  *out_begin = *out_end = 0;
  if (kiln_array_count(array) == 0)
    return;
  *out_end = 1;
  for (int dim = 0; dim < array->rank; dim++) {
    int64_t reach = (array->sizes[dim] - 1) * array->strides[dim];
    *(reach < 0 ? out_begin : out_end) += reach;
  }
}

char *kiln_array_describe(const KilnArray *array) {
  char sizes[KILN_MAX_RANK * 22 + 1] = "";
  size_t length = 0;
  for (int dim = 0; dim < array->rank; dim++)
    length +=
        (size_t)snprintf(sizes + length, sizeof sizes - length, "%" PRId64 "x", array->sizes[dim]);
  return kiln_format("%s%s", sizes, kiln_element_info(array->element)->name);
}
