#include "device_log.h"

#include "kiln/context.h"
#include "support/memory.h"
#include "support/text.h"

typedef struct {
  const char *location, *letters, *text;
} Format;

static const char *next_string(const char *string) {
  return string + strlen(string) + 1;
}

// Only the flags, width and precision of the user's conversion reach printf.
static void print_argument(FILE *out, const char *options, int option_count, const char *length,
                           char conversion, char letter, const uint32_t *words) {
  union {
    long long integer;
    double wide;
    float narrow;
  } value;
  memcpy(&value, words, sizeof value);
  bool as_float = strchr("aAeEfFgG", conversion), is_long = strchr("ljzt", *length);
  double real = letter == 'f' ? value.narrow : letter == 'd' ? value.wide : (double)value.integer;
  long long integer = letter == 'i' ? value.integer : (long long)real;
  if (!is_long)
    integer = strchr("di", conversion) ? (long long)(int32_t)integer : (long long)(uint32_t)integer;
  char *format = kiln_format("%%%.*s%s%c", option_count, options,
                             as_float || conversion == 'c' ? "" : "ll", conversion);
  if (as_float)
    fprintf(out, format, real);
  else if (conversion == 'c')
    fprintf(out, format, (int)integer);
  else
    fprintf(out, format, integer);
  free(format);
}

// Its text is an assertion's if it has no arguments, and otherwise a format.
static bool is_failure(const Format *format) {
  return format->letters[0] == '!';
}

static KilnStatus print_entry(FILE *out, const Format *format, const uint32_t *words) {
  const char *letter = format->letters + is_failure(format);
  for (const char *next = format->text; *next; next++) {
    if (next[0] != '%' || next[1] == '%') {
      fputc(*next, out);
      next += *next == '%';
      continue;
    }
    const char *options = next + 1, *length = options + strspn(options, "-+ #0123456789.");
    next = length + strspn(length, "hljzt");
    if (!*next || !strchr("diouxXcaAeEfFgG", *next) || !*letter)
      return kiln_located_error(
          "%s: error: each conversion of gpu.printf needs a number as its argument",
          format->location);
    print_argument(out, options, (int)(length - options), length, *next, *letter++, words);
    words += 2;
  }
  return KILN_OK;
}

static KilnStatus take_entry(const Format *format, const uint32_t *words) {
  if (!is_failure(format))
    return print_entry(stdout, format, words);
  if (!format->letters[1])
    return kiln_located_error("%s: error: assertion failed: %s", format->location, format->text);
  KilnText text;
  KilnStatus status = print_entry(kiln_text_open(&text), format, words);
  char *message = kiln_text_close(&text);
  if (!status)
    status = kiln_located_error("%s: error: %s", format->location, message);
  free(message);
  return status;
}

KilnStatus kiln_format_failure(const char *location, const char *format, int64_t first,
                               int64_t second) {
  uint32_t words[4];
  memcpy(words, (int64_t[]){first, second}, sizeof words);
  return take_entry(&(Format){location, "!ii", format}, words);
}

KilnStatus kiln_device_log_print(const uint32_t *log, const char *formats) {
  KILN_LIST(Format) table = {};
  for (const char *next = formats; *next; next = next_string(next_string(next_string(next))))
    KILN_APPEND(table, (Format){next, next_string(next), next_string(next_string(next))});
  KilnStatus status = KILN_OK;
  // The first entry is whole even in a log that overflowed, and may be the assertion that says why.
  bool overflowed = log[0] >= KILN_LOG_WORDS;
  for (uint32_t at = 1; !status && at <= (overflowed ? 1 : log[0]) && log[at] < table.count;) {
    const Format *format = &table.items[log[at]];
    status = take_entry(format, log + at + 1);
    at += 1 + 2 * (uint32_t)strlen(format->letters + is_failure(format));
  }
  if (!status && overflowed)
    status = kiln_located_error("%s: error: a launch can print at most %d words", formats,
                                KILN_LOG_WORDS);
  free(table.items);
  return status;
}
