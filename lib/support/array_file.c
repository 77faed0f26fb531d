#include "support/array_file.h"
#include "support/arguments.h"

#include "kiln/array_io.h"
#include "support/files.h"
#include "support/memory.h"
#include "support/npy.h"

#include <errno.h>
#include <sys/stat.h>

// A double holds any product of sizes, however absurd, and is exact for all that memory can hold.
static double bytes_of(const KilnArray *shape) {
  double bytes = kiln_element_bytes(shape->element);
  for (int dim = 0; dim < shape->rank; dim++)
    bytes *= (double)shape->sizes[dim];
  return bytes;
}

static KilnStatus wrong_length(const KilnArray *shape, const char *relation, double found) {
  char *name = kiln_array_describe(shape);
  KilnStatus status = kiln_error("%s takes %.17g bytes, but the file has %s%.17g", name,
                                 bytes_of(shape), relation, found);
  free(name);
  return status;
}

// Refuses a short file before any memory is taken for it. A pipe can only be read to find out.
static KilnStatus check_length(FILE *file, const KilnArray *shape) {
  struct stat info;
  if (fstat(fileno(file), &info) != 0 || !S_ISREG(info.st_mode))
    return KILN_OK;
  double left = (double)(info.st_size - ftello(file));
  return left < bytes_of(shape) ? wrong_length(shape, "only ", left) : KILN_OK;
}

static void swap_bytes(const KilnArray *array) {
  int64_t count = kiln_array_count(array);
  int bytes = kiln_element_bytes(array->element);
  if (bytes == 2)
    for (uint16_t *word = array->data, *end = word + count; word < end; word++)
      *word = __builtin_bswap16(*word);
  if (bytes == 4)
    for (uint32_t *word = array->data, *end = word + count; word < end; word++)
      *word = __builtin_bswap32(*word);
  if (bytes == 8)
    for (uint64_t *word = array->data, *end = word + count; word < end; word++)
      *word = __builtin_bswap64(*word);
}

// NumPy takes any nonzero byte as true, while compiled code gives meaning to the lowest bit alone.
static void normalize_bools(const KilnArray *array, uint8_t true_bits) {
  if (array->element != KILN_I1)
    return;
  for (uint8_t *byte = array->data, *end = byte + kiln_array_count(array); byte < end; byte++)
    *byte = (*byte & true_bits) != 0;
}

static KilnStatus reorder_columns_to_rows(KilnArray *array) {
  KilnArray columns = *array;
  if (columns.rank < 2 || kiln_array_count(&columns) == 0)
    return KILN_OK;
  for (int dim = 0; dim < columns.rank; dim++)
    columns.strides[dim] = dim ? columns.strides[dim - 1] * columns.sizes[dim - 1] : 1;
  KILN_TRY(kiln_array_clone(&columns, array));
  kiln_array_destroy(&columns);
  return KILN_OK;
}

// On failure `array` may still need destroying.
static KilnStatus read_array(FILE *file, const KilnArray *raw_shape, KilnArray *array) {
  KilnStoredArray stored = {};
  if (raw_shape)
    stored.shape = *raw_shape;
  else
    KILN_TRY(kiln_npy_read_header(file, &stored));
  const KilnArray *shape = &stored.shape;
  KILN_TRY(check_length(file, shape));
  KILN_TRY(kiln_array_create(shape->element, shape->rank, shape->sizes, array));
  size_t bytes = (size_t)bytes_of(shape), found = fread(array->data, 1, bytes, file);
  if (ferror(file))
    return kiln_error("%s", strerror(errno));
  if (found < bytes)
    return wrong_length(shape, "only ", (double)found);
  // More may follow in a .npy file, since numpy.save can append.
  if (raw_shape && !feof(file) && fgetc(file) != EOF)
    return wrong_length(shape, "more than ", (double)found);
  if (stored.is_big_endian)
    swap_bytes(array);
  normalize_bools(array, UINT8_MAX);
  return stored.is_column_major ? reorder_columns_to_rows(array) : KILN_OK;
}

KilnStatus kiln_array_load(const char *path, const KilnArray *raw_shape, KilnArray *out_array) {
  bool is_stdin = strcmp(path, "-") == 0;
  FILE *file = is_stdin ? stdin : fopen(path, "rbe");
  KilnArray array = {};
  KilnStatus status =
      file ? read_array(file, raw_shape, &array) : kiln_error("%s", strerror(errno));
  if (file && !is_stdin)
    fclose(file);
  if (status)
    kiln_array_destroy(&array);
  else
    *out_array = array;
  return kiln_status_add_context(status, "cannot read '%s'", path);
}

KilnStatus kiln_array_save(const KilnArray *array, const char *path) {
  KILN_REFUSE_NULL(path);
  KILN_TRY(kiln_array_check(array));
  KilnArray copy = {};
  if (!kiln_array_is_row_major(array) || array->element == KILN_I1) {
    KILN_TRY(kiln_status_add_context(kiln_array_clone(array, &copy), "cannot write '%s'", path));
    normalize_bools(&copy, 1);
    array = &copy;
  }
  struct iovec parts[] = {{nullptr}, {array->data, (size_t)bytes_of(array)}};
  if (kiln_npy_has_extension(path))
    parts[0].iov_base = kiln_npy_create_header(array, &parts[0].iov_len);
  KilnStatus status = kiln_file_write_parts(path, parts, KILN_COUNT(parts));
  free(parts[0].iov_base);
  kiln_array_destroy(&copy);
  return status;
}
