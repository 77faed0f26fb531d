#include "kiln/status.h"

#include "support/memory.h"

struct KilnError {
  char *message;
  bool located;
};

static KilnStatus create_error(char *message, bool located) {
  KilnStatus status = KILN_NEW(struct KilnError, 1);
  *status = (struct KilnError){message, located};
  return status;
}

KilnStatus kiln_error(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = kiln_format_list(format, arguments);
  va_end(arguments);
  return create_error(message, false);
}

KilnStatus kiln_located_error(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = kiln_format_list(format, arguments);
  va_end(arguments);
  return create_error(message, true);
}

static void prefix_message(KilnStatus status, const char *prefix, const char *separator) {
  char *message = kiln_format("%s%s%s", prefix, separator, status->message);
  free(status->message);
  status->message = message;
}

KilnStatus kiln_status_add_context(KilnStatus status, const char *format, ...) {
  if (!status || status->located)
    return status;
  va_list arguments;
  va_start(arguments, format);
  char *context = kiln_format_list(format, arguments);
  va_end(arguments);
  prefix_message(status, context, ": ");
  free(context);
  return status;
}

KilnStatus kiln_status_locate(KilnStatus status, const char *location) {
  if (status && !status->located) {
    prefix_message(status, location, ": error: ");
    status->located = true;
  }
  return status;
}

bool kiln_status_is_located(KilnStatus status) {
  return status && status->located;
}

const char *kiln_status_message(KilnStatus status) {
  return status ? status->message : "success";
}

void kiln_status_destroy(KilnStatus status) {
  if (status)
    free(status->message);
  free(status);
}
