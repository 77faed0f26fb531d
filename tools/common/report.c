#include "common/report.h"

#include "support/files.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

KilnStatus kiln_source_read(const char *path, KilnSource *out_source) {
  path = path ? path : "-";
  *out_source = (KilnSource){strcmp(path, "-") == 0 ? "<stdin>" : path};
  return kiln_file_read(path, &out_source->text, &out_source->size);
}

static void quote_source(const char *diagnostic, const KilnSource *source) {
  enum { LONGEST_LINE = 400 };
  size_t length = strlen(source->name);
  if (strncmp(diagnostic, source->name, length) != 0 || diagnostic[length] != ':')
    return;
  char *rest;
  long line = strtol(diagnostic + length + 1, &rest, 10), column = strtol(rest + 1, nullptr, 10);
  const char *text =
      line > 0 ? source->text + kiln_byte_order_mark(source->text, source->size) : nullptr;
  for (; text && line > 1; line--)
    text = strchr(text, '\n') ? strchr(text, '\n') + 1 : nullptr;
  size_t width = text ? strcspn(text, "\r\n") : 0;
  if (width && width <= LONGEST_LINE && column >= 1 && (size_t)column <= width + 1)
    fprintf(stderr, "%.*s\n%*s\n", (int)width, text, (int)column, "^");
}

int kiln_report(const char *tool, KilnStatus status, const KilnSource *source) {
  if ((fflush(stdout) != 0 || ferror(stdout)) && !status)
    status = kiln_error("cannot write the output: %s", strerror(errno));
  if (!status)
    return 0;
  if (!kiln_status_is_located(status))
    fprintf(stderr, "%s: error: ", tool);
  for (const char *line = kiln_status_message(status); *line;) {
    size_t length = strcspn(line, "\n");
    fprintf(stderr, "%.*s\n", (int)length, line);
    if (source && source->text && kiln_status_is_located(status))
      quote_source(line, source);
    line += length + (line[length] != '\0');
  }
  kiln_status_destroy(status);
  return 1;
}

void kiln_print_json(json_t *object) {
  json_dumpf(object, stdout, JSON_REAL_PRECISION(9));
  putchar('\n');
  fflush(stdout);
  json_decref(object);
}

KilnStatus kiln_write_stage(KilnModule *module, const char *stage, const char *path) {
  char *data;
  size_t size;
  KILN_TRY(kiln_module_emit(module, stage, &data, &size));
  KilnStatus status = kiln_file_write(path, data, size);
  free(data);
  return status;
}
