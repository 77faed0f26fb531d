// Words that a user picks from a list.
#ifndef KILN_SUPPORT_WORDS_H
#define KILN_SUPPORT_WORDS_H

#include "kiln/status.h"

#include <stddef.h>

// Finds `text` among the words that the setting `name` takes. The error lists them.
KilnStatus kiln_find_word(const char *name, const char *const *words, size_t count,
                          const char *text, size_t *out_index);

#endif
