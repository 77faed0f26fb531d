// The text of --input and --expected-output.
#include "harness.h"

// Whether the array could be made but would be slow to fill. Larger ones must be refused.
static bool is_slow(char *text) {
  double count = 1;
  for (char *end = text;; text = end + 1) {
    double size = (double)strtoull(text, &end, 10);
    if (*end != 'x')
      return count > 1e4 && count < 1e13;
    count *= size;
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = text_of(data, size);
  // After an "@" comes a path, and a fuzzer has no business in this machine's files.
  bool is_skipped = strchr(text, '@') || is_slow(text);
  KilnArray array;
  if (!is_skipped && succeeded(kiln_array_parse(text, &array)))
    check_and_destroy(&array);
  free(text);
  return is_skipped ? SKIPPED : 0;
}
