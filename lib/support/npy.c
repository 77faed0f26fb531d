#include "support/npy.h"

#include "support/integers.h"
#include "support/memory.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are written as '<'");

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, MAX_HEADER_BYTES = 65535, DATA_ALIGNMENT = 64 };

// NumPy has no bf16: ml_dtypes' is saved as two opaque bytes.
static const char *const descriptions[KILN_ELEMENT_COUNT] = {
    [KILN_I1] = "|b1",  [KILN_I8] = "|i1",  [KILN_U8] = "|u1",   [KILN_I16] = "<i2",
    [KILN_U16] = "<u2", [KILN_I32] = "<i4", [KILN_U32] = "<u4",  [KILN_I64] = "<i8",
    [KILN_U64] = "<u8", [KILN_F16] = "<f2", [KILN_BF16] = "<V2", [KILN_F32] = "<f4",
    [KILN_F64] = "<f8",
};

bool kiln_npy_has_extension(const char *path) {
  const char *dot = strrchr(path, '.');
  return dot && strcasecmp(dot, ".npy") == 0;
}

static KilnStatus malformed(const char *rest) {
  return kiln_error("the header is malformed at \"%.*s\"",
                    (int)kiln_min(24, (int64_t)strcspn(rest, "\n")), rest);
}

// Skips spaces, then `token` if that comes next.
static bool take(char **cursor, const char *token) {
  *cursor += strspn(*cursor, " \t\r\n");
  bool found = strncmp(*cursor, token, strlen(token)) == 0;
  *cursor += found ? strlen(token) : 0;
  return found;
}

// Ends a quoted string in place and lends it. Null if none comes next.
static const char *take_string(char **cursor) {
  if (!take(cursor, "'") && !take(cursor, "\""))
    return nullptr;
  char *start = *cursor, *end = strchr(start, start[-1]);
  if (!end)
    return nullptr;
  *end = '\0';
  *cursor = end + 1;
  return start;
}

static KilnStatus parse_description(char **cursor, KilnStoredArray *stored) {
  if (take(cursor, "["))
    return kiln_error("it holds records, which Kiln has no type for; save one field a file");
  const char *description = take_string(cursor);
  if (!description)
    return malformed(*cursor);
  stored->is_big_endian = *description == '>';
  const char *code = description + (*description && strchr("<>|=", *description));
  for (KilnElement element = 0; element < KILN_ELEMENT_COUNT; element++) {
    if (strcmp(code, descriptions[element] + 1) == 0) {
      stored->shape.element = element;
      return KILN_OK;
    }
  }
  return kiln_error("its dtype '%.24s' is not a bool, an integer, or a float of 16 to 64 bits",
                    description);
}

static KilnStatus parse_order(char **cursor, KilnStoredArray *stored) {
  stored->is_column_major = take(cursor, "True");
  return stored->is_column_major || take(cursor, "False") ? KILN_OK : malformed(*cursor);
}

static KilnStatus parse_shape(char **cursor, KilnStoredArray *stored) {
  KilnArray *shape = &stored->shape;
  if (!take(cursor, "("))
    return malformed(*cursor);
  for (shape->rank = 0; !take(cursor, ")"); take(cursor, ",")) {
    if (!isdigit((unsigned char)**cursor))
      return malformed(*cursor);
    if (shape->rank == KILN_MAX_RANK)
      return kiln_error("its rank is above the limit of %d", KILN_MAX_RANK);
    char *start = *cursor;
    errno = 0;
    shape->sizes[shape->rank++] = strtoll(start, cursor, 10);
    if (errno)
      return malformed(start);
    take(cursor, "L"); // Python 2 marked long integers.
  }
  return KILN_OK;
}

static KilnStatus parse_dictionary(char *cursor, KilnStoredArray *out_stored) {
  struct {
    const char *key;
    KilnStatus (*parse)(char **cursor, KilnStoredArray *stored);
    bool seen;
  } fields[] = {
      {"descr", parse_description}, {"fortran_order", parse_order}, {"shape", parse_shape}};
  *out_stored = (KilnStoredArray){};
  if (!take(&cursor, "{"))
    return malformed(cursor);
  for (; !take(&cursor, "}"); take(&cursor, ",")) {
    const char *key = take_string(&cursor);
    if (!key || !take(&cursor, ":"))
      return malformed(cursor);
    size_t field = 0;
    while (field < KILN_COUNT(fields) && strcmp(key, fields[field].key) != 0)
      field++;
    if (field == KILN_COUNT(fields))
      return kiln_error("the header has the unknown key '%.24s'", key);
    KILN_TRY(fields[field].parse(&cursor, out_stored));
    fields[field].seen = true;
  }
  for (size_t field = 0; field < KILN_COUNT(fields); field++)
    if (!fields[field].seen)
      return kiln_error("the header lacks '%s'", fields[field].key);
  return KILN_OK;
}

static KilnStatus read_part(FILE *file, void *part, size_t size) {
  if (fread(part, 1, size, file) == size)
    return KILN_OK;
  return kiln_error("%s", ferror(file) ? strerror(errno) : "the file ends inside its header");
}

KilnStatus kiln_npy_read_header(FILE *file, KilnStoredArray *out_stored) {
  unsigned char start[MAGIC_BYTES + 2];
  KILN_TRY(read_part(file, start, sizeof start));
  if (memcmp(start, "PK", 2) == 0)
    return kiln_error("it is a zip archive; unzip an .npz file and name one .npy file from it");
  if (memcmp(start, magic, MAGIC_BYTES) != 0)
    return kiln_error("it is not a .npy file; raw elements need a shape, as in 2x2xf32=@FILE");
  int version = start[MAGIC_BYTES];
  if (version < 1 || version > 3)
    return kiln_error("it has .npy version %d; Kiln reads 1 to 3", version);
  uint32_t size = 0;
  KILN_TRY(read_part(file, &size, version == 1 ? 2 : 4));
  if (size > MAX_HEADER_BYTES)
    return kiln_error("its header claims %" PRIu32 " bytes; the limit is %d", size,
                      MAX_HEADER_BYTES);
  char *text = KILN_NEW(char, size + 1);
  KilnStatus status = read_part(file, text, size);
  if (!status)
    status = parse_dictionary(text, out_stored);
  free(text);
  return status;
}

char *kiln_npy_create_header(const KilnArray *array, size_t *out_size) {
  enum { PREFIX_BYTES = MAGIC_BYTES + 4, CAPACITY = 3 * DATA_ALIGNMENT + 22 * KILN_MAX_RANK };
  char *header = KILN_NEW(char, CAPACITY), *end = header + PREFIX_BYTES;
  end += sprintf(end, "{'descr': '%s', 'fortran_order': False, 'shape': (",
                 descriptions[array->element]);
  for (int dim = 0; dim < array->rank; dim++)
    end += sprintf(end, "%s%" PRId64, dim ? ", " : "", array->sizes[dim]);
  end = stpcpy(end, array->rank == 1 ? ",), }" : "), }");
  int64_t size = kiln_round_up(end - header + 1, DATA_ALIGNMENT);
  sprintf(end, "%*s", (int)(header + size - end), "\n");

  uint16_t version_and_length[] = {1, (uint16_t)(size - PREFIX_BYTES)};
  memcpy(mempcpy(header, magic, MAGIC_BYTES), version_and_length, sizeof version_and_length);
  *out_size = (size_t)size;
  return header;
}
