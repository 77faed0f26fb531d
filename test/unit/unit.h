// What every unit test includes.
#ifndef KILN_TEST_UNIT_H
#define KILN_TEST_UNIT_H

#include "kiln/status.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

// cmocka's failure leaves by longjmp; abort() only tells the analyzer so.
static inline void assert_ok(KilnStatus status) {
  if (status) {
    fail_msg("%s", kiln_status_message(status));
    abort();
  }
}

static inline void assert_error(KilnStatus status, const char *text) {
  if (!status || !strstr(kiln_status_message(status), text))
    fail_msg("expected an error with '%s', got: %s", text, kiln_status_message(status));
  kiln_status_destroy(status);
}

#define UNIT_TEST(name) static void name(void **)

#endif
