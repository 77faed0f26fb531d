#include "support/memory.h"

#include "support/text.h"

static void *checked(void *memory) {
  if (!memory) {
    fputs("kiln: out of host memory\n", stderr);
    abort();
  }
  return memory;
}

void *kiln_allocate(size_t count, size_t size) {
  return checked(calloc(count ? count : 1, size));
}

char *kiln_format_list(const char *format, va_list arguments) {
  char *text = nullptr;
  return checked(vasprintf(&text, format, arguments) < 0 ? nullptr : text);
}

char *kiln_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = kiln_format_list(format, arguments);
  va_end(arguments);
  return text;
}

void *kiln_grow(void *items, size_t count, size_t *capacity, size_t item_size) {
  if (count < *capacity)
    return items;
  *capacity = *capacity ? 2 * *capacity : 8;
  return checked(reallocarray(items, *capacity, item_size));
}

FILE *kiln_text_open(KilnText *text) {
  *text = (KilnText){};
  return text->file = checked(open_memstream(&text->data, &text->size));
}

char *kiln_text_close(KilnText *text) {
  return checked(fclose(text->file) == 0 ? text->data : nullptr);
}
