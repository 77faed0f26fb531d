#include "support/memref.h"

#include "support/element_text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MISMATCHES_SHOWN = 10 };

static const int elements_per_item[] = {
    [KILN_ITEM_SCALAR] = 1, [KILN_ITEM_COMPLEX] = 2, [KILN_ITEM_VECTOR_4X4] = 16};

// The part of a memref that is left once some leading indices are chosen.
typedef struct {
  char *base;
  int64_t offset, rank;
  const int64_t *sizes, *strides;
} Slice;

static Slice whole(KilnMemref memref) {
  const KilnMemrefDescriptor *descriptor = memref.descriptor;
  return (Slice){descriptor->aligned, descriptor->offset, memref.rank,
                 descriptor->sizes_then_strides, descriptor->sizes_then_strides + memref.rank};
}

static Slice row(Slice slice, int64_t index) {
  return (Slice){slice.base, slice.offset + index * slice.strides[0], slice.rank - 1,
                 slice.sizes + 1, slice.strides + 1};
}

static char *first_item(Slice slice, int64_t item_bytes) {
  return slice.base + slice.offset * item_bytes;
}

static int64_t bytes_of(KilnMemrefItem item) {
  return kiln_element_bytes(item.element) * elements_per_item[item.form];
}

static void print_list(const char *name, const int64_t *values, int64_t count, FILE *out) {
  fprintf(out, " %s = [", name);
  for (int64_t i = 0; i < count; i++)
    fprintf(out, "%s%" PRId64, i ? ", " : "", values[i]);
  fputc(']', out);
}

void kiln_memref_print_layout(KilnMemref memref, FILE *out) {
  Slice slice = whole(memref);
  fprintf(out, "base@ = %#" PRIxPTR " rank = %" PRId64 " offset = %" PRId64, (uintptr_t)slice.base,
          slice.rank, slice.offset);
  print_list("sizes", slice.sizes, slice.rank, out);
  print_list("strides", slice.strides, slice.rank, out);
}

static void print_element(KilnElement element, const void *data, int index, FILE *out) {
  if (kiln_element_is_float(element))
    fprintf(out, "%g", kiln_element_load(element, data, index));
  else if (element == KILN_I8) // Upstream streams it as a character, and tests check for that.
    fputc(((const unsigned char *)data)[index], out);
  else
    kiln_element_print(element, data, index, out);
}

// The text before each element of an item, and after the last.
static const char *const *punctuation_of(KilnMemrefItem item) {
  static const char *const punctuation[][17] = {
      [KILN_ITEM_SCALAR] = {"", ""},
      [KILN_ITEM_COMPLEX] = {"(", ",", ")"},
      [KILN_ITEM_VECTOR_4X4] = {"((", ", ", ", ", ", ", "),   (", ", ", ", ", ", ", "),   (", ", ",
                                ", ", ", ", "),  (", ", ", ", ", ", ", "))"},
  };
  return punctuation[item.form];
}

static void print_item(Slice slice, KilnMemrefItem item, FILE *out) {
  const char *const *punctuation = punctuation_of(item);
  fputs(punctuation[0], out);
  for (int index = 0; index < elements_per_item[item.form]; index++) {
    print_element(item.element, first_item(slice, bytes_of(item)), index, out);
    fputs(punctuation[index + 1], out);
  }
}

static void print_slice(Slice slice, KilnMemrefItem item, int depth, FILE *out) {
  if (slice.rank == 0) {
    print_item(slice, item, out);
    return;
  }
  fputc('[', out);
  for (int64_t index = 0; index < slice.sizes[0]; index++) {
    if (index)
      fprintf(out, ", %s%*s", slice.rank > 1 ? "\n" : "", depth + 1, "");
    print_slice(row(slice, index), item, depth + 1, out);
  }
  fputc(']', out);
}

void kiln_memref_print_items(KilnMemref memref, KilnMemrefItem item, FILE *out) {
  fputs(memref.rank ? "" : "[", out);
  print_slice(whole(memref), item, 0, out);
  fputs(memref.rank ? "" : "]", out);
}

// Upstream allows a relative error for real f32 and f64 alone, and never lets them be infinite.
static bool items_match(const void *actual, const void *expected, KilnMemrefItem item) {
  if (item.element != KILN_F32 && item.element != KILN_F64)
    return memcmp(actual, expected, (size_t)bytes_of(item)) == 0;
  for (int index = 0; index < elements_per_item[item.form]; index++) {
    double got = kiln_element_load(item.element, actual, index);
    double wanted = kiln_element_load(item.element, expected, index);
    double allowed = (item.element == KILN_F32 ? 1e-6 : 1e-12) * fabs(wanted);
    if (item.form == KILN_ITEM_SCALAR ? !isfinite(wanted) || !(fabs(got - wanted) <= allowed)
                                      : got != wanted)
      return false;
  }
  return true;
}

static int64_t add_mismatches(int64_t count, Slice actual, Slice expected, KilnMemrefItem item,
                              FILE *out) {
  if (actual.rank > 0) {
    for (int64_t index = 0; index < actual.sizes[0]; index++)
      count = add_mismatches(count, row(actual, index), row(expected, index), item, out);
    return count;
  }
  if (items_match(first_item(actual, bytes_of(item)), first_item(expected, bytes_of(item)), item))
    return count;
  if (count < MISMATCHES_SHOWN) {
    print_item(actual, item, out);
    fputs(" != ", out);
    print_item(expected, item, out);
    fprintf(out, " offset = %" PRId64 "\n", actual.offset);
  }
  return count + 1;
}

int64_t kiln_memref_verify(KilnMemref actual, KilnMemref expected, KilnMemrefItem item, FILE *out) {
  Slice got = whole(actual), wanted = whole(expected);
  if (got.rank == wanted.rank && (got.rank == 0 || got.offset == wanted.offset) &&
      memcmp(got.sizes, wanted.sizes, 2 * (size_t)got.rank * sizeof *got.sizes) == 0)
    return add_mismatches(0, got, wanted, item, out);
  kiln_memref_print_layout(actual, out);
  kiln_memref_print_layout(expected, out);
  return -1;
}

static void copy_slice(Slice source, Slice target, int64_t item_bytes) {
  if (source.rank == 0 || (source.rank == 1 && source.strides[0] == 1 && target.strides[0] == 1)) {
    int64_t count = source.rank ? source.sizes[0] : 1;
    if (count > 0)
      memmove(first_item(target, item_bytes), first_item(source, item_bytes),
              (size_t)(count * item_bytes));
    return;
  }
  for (int64_t index = 0; index < source.sizes[0]; index++)
    copy_slice(row(source, index), row(target, index), item_bytes);
}

void kiln_memref_copy(KilnMemref source, KilnMemref target, int64_t item_bytes) {
  copy_slice(whole(source), whole(target), item_bytes);
}

KilnArray kiln_memref_view(KilnMemref memref, KilnElement element) {
  Slice slice = whole(memref);
  KilnArray array = {element, (int)memref.rank,
                     .data =
                         memref.descriptor->aligned + slice.offset * kiln_element_bytes(element)};
  for (int dim = 0; dim < array.rank; dim++) {
    array.sizes[dim] = slice.sizes[dim];
    array.strides[dim] = slice.strides[dim];
  }
  return array;
}
