// A string written through a FILE.
#ifndef KILN_SUPPORT_TEXT_H
#define KILN_SUPPORT_TEXT_H

#include <stdio.h>
#include <string.h>

// Must stay in place from open to close.
typedef struct {
  FILE *file;
  char *data;
  size_t size;
} KilnText;

FILE *kiln_text_open(KilnText *text) __attribute__((returns_nonnull));

// Hands over the string, for the caller to free. `text->size` stays its length.
char *kiln_text_close(KilnText *text) __attribute__((returns_nonnull));

// How many bytes at the start of a text are a UTF-8 byte-order mark.
static inline size_t kiln_byte_order_mark(const char *text, size_t size) {
  return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

#endif
