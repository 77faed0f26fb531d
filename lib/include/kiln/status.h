// Errors. A function that can fail returns a KilnStatus, which its caller then owns.
#ifndef KILN_STATUS_H
#define KILN_STATUS_H

#include <stdbool.h>

// NULL on success, otherwise an error to pass on or destroy.
typedef struct KilnError *KilnStatus;

#define KILN_OK ((KilnStatus)0)
#define KILN_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Returns from the calling function if `call` fails.
#define KILN_TRY(call)                                                                             \
  do {                                                                                             \
    KilnStatus tried_status = (call);                                                              \
    if (tried_status)                                                                              \
      return tried_status;                                                                         \
  } while (0)

// Creates an error about bad input or a failed run.
KilnStatus kiln_error(const char *format, ...) KILN_PRINTF(1) __attribute__((returns_nonnull));

// Creates an error whose text is already a diagnostic, "FILE:LINE:COLUMN: error: ...".
KilnStatus kiln_located_error(const char *format, ...) KILN_PRINTF(1)
    __attribute__((returns_nonnull));

// Puts "CONTEXT: " before the message of an error that has no location yet. Success stays success.
KilnStatus kiln_status_add_context(KilnStatus status, const char *format, ...) KILN_PRINTF(2);

// Turns an error that has no location yet into a diagnostic at `location`.
KilnStatus kiln_status_locate(KilnStatus status, const char *location);

bool kiln_status_is_located(KilnStatus status);

// Lends the message, which lives as long as the status.
const char *kiln_status_message(KilnStatus status);

void kiln_status_destroy(KilnStatus status);

#endif
