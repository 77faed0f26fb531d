#include "common/loop_flags.h"

#include "support/text.h"

const char *kiln_loop_flags_join(KilnLoopFlags *flags) {
  const KilnFlag table[] = {KILN_LOOP_FLAGS(*flags)};
  KilnText text;
  kiln_text_open(&text);
  for (const KilnFlag *flag = table; flag < table + KILN_COUNT(table); flag++) {
    if (flag->on ? *flag->on : flag->words->count != 0)
      fprintf(text.file, " %s", flag->name);
    for (size_t i = 0; flag->words && i < flag->words->count; i++)
      fprintf(text.file, "%c%s", i ? ',' : '=', flag->words->items[i]);
  }
  flags->joined = kiln_text_close(&text);
  return flags->joined;
}
