// Prints what a kernel's gpu.printf and cf.assert ops logged. See kiln_context_print_log.
#ifndef KILN_RUNTIME_DEVICE_LOG_H
#define KILN_RUNTIME_DEVICE_LOG_H

#include "kiln/status.h"

#include <stdint.h>

KilnStatus kiln_device_log_print(const uint32_t *log, const char *formats);

// The error that a kernel would give for such a format and numbers.
KilnStatus kiln_format_failure(const char *location, const char *format, int64_t first,
                               int64_t second);

#endif
