// Small allocations, strings and lists. These abort when memory runs out, so anything whose size
// the user chooses goes through malloc and is checked instead.
#ifndef KILN_SUPPORT_MEMORY_H
#define KILN_SUPPORT_MEMORY_H

#include "kiln/status.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define KILN_COUNT(array) (sizeof(array) / sizeof(*(array)))

// Allocates `count` zeroed objects.
#define KILN_NEW(type, count) ((type *)kiln_allocate((count), sizeof(type)))
void *kiln_allocate(size_t count, size_t size) __attribute__((returns_nonnull, malloc));

// Creates a string for the caller to free.
char *kiln_format(const char *format, ...) KILN_PRINTF(1) __attribute__((returns_nonnull));
char *kiln_format_list(const char *format, va_list arguments) __attribute__((returns_nonnull));

// A growable array. Zero it to start, and free `items` to end.
#define KILN_LIST(type)                                                                            \
  struct {                                                                                         \
    typeof(type) *items;                                                                           \
    size_t count, capacity;                                                                        \
  }

#define KILN_APPEND(list, ...)                                                                     \
  ((list).items = kiln_grow((list).items, (list).count, &(list).capacity,                          \
                            sizeof(typeof((list).items[0])[1])),                                   \
   (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)
void *kiln_grow(void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

// Loops with `item` pointing at each element of a list.
#define KILN_EACH(item, list)                                                                      \
  for (typeof((list).items + 0)(item) = (list).items;                                              \
       (item) && (item) < (list).items + (list).count; (item)++)

#endif
