#include "support/words.h"

#include "support/text.h"

#include <stdlib.h>

KilnStatus kiln_find_word(const char *name, const char *const *words, size_t count,
                          const char *text, size_t *out_index) {
  for (size_t i = 0; i < count; i++) {
    if (strcmp(words[i], text) == 0) {
      *out_index = i;
      return KILN_OK;
    }
  }
  KilnText known;
  kiln_text_open(&known);
  for (size_t i = 0; i < count; i++)
    fprintf(known.file, "%s %s", i ? "," : "", words[i]);
  char *list = kiln_text_close(&known);
  KilnStatus status = kiln_error("%s cannot be '%s'; it takes%s", name, text, list);
  free(list);
  return status;
}
