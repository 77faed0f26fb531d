// What the libFuzzer harnesses share. Each checks a promise as well as running its parser.
#ifndef KILN_TEST_FUZZ_HARNESS_H
#define KILN_TEST_FUZZ_HARNESS_H

#include "kiln/array_io.h"
#include "support/memory.h"
#include "support/text.h"

// What a harness returns for an input that should not join the corpus.
enum { SKIPPED = -1 };

// NOLINTNEXTLINE(readability-identifier-naming)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds, const char *promise) {
  if (holds)
    return;
  fprintf(stderr, "broken promise: %s\n", promise);
  abort();
}

// Ends a status, and tells whether it was a success.
static inline bool succeeded(KilnStatus status) {
  require(!status || *kiln_status_message(status), "an error has a message");
  bool is_ok = !status;
  kiln_status_destroy(status);
  return is_ok;
}

// Creates the input as the string that a command line would give.
static inline char *text_of(const uint8_t *data, size_t size) {
  return memcpy(KILN_NEW(char, size + 1), data, size);
}

// Ends an array that a parser has made.
static inline void check_and_destroy(KilnArray *array) {
  enum { MOST_PRINTED = 256 };
  if (kiln_array_count(array) <= MOST_PRINTED) {
    KilnText text;
    kiln_array_print(array, -1, kiln_text_open(&text));
    char *printed = kiln_text_close(&text);
    KilnArray again;
    require(succeeded(kiln_array_parse(printed, &again)), "a printed array parses");
    require(succeeded(kiln_array_compare(&again, array, (KilnTolerance){0, 0})),
            "a printed array reads back exactly");
    kiln_array_destroy(&again);
    free(printed);
  }
  kiln_array_destroy(array);
}

#endif
