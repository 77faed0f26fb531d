// The upgrader of older syntax.
#include "support/upgrade.h"
#include "harness.h"

static size_t count_lines(const char *text, size_t size) {
  size_t count = 0;
  for (size_t i = 0; i < size; i++)
    count += text[i] == '\n';
  return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *upgraded = kiln_upgrade_syntax((const char *)data, size);
  require(!upgraded ||
              count_lines(upgraded, strlen(upgraded)) == count_lines((const char *)data, size),
          "the lines stay where they were");
  free(upgraded);
  return 0;
}
