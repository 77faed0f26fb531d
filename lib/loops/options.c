// The loop passes' options. One that the pass lacks comes from the flag of the same name.
#include "loops/mapping.h"

#include <errno.h>
#include <inttypes.h>

static char *create_option(const KilnPassCall *call, const char *name) {
  const char *flags = call->environment->loop_options;
  char *value = kiln_pass_option(call, name);
  return value || !flags ? value : kiln_pass_option(&(KilnPassCall){.options = flags}, name);
}

KilnStatus kiln_read_numbers(const KilnPassCall *call, const char *name, int limit, int64_t least,
                             int64_t most, int64_t *out_numbers, int *out_count) {
  char *text = create_option(call, name);
  *out_count = 0;
  if (!text)
    return KILN_OK;
  char *end = text + (*text == '{');
  bool is_valid = true;
  do {
    const char *start = end + (*out_count != 0);
    errno = 0;
    int64_t number = strtoll(start, &end, 10);
    is_valid = end != start && !errno && number >= least && number <= most && *out_count < limit;
    if (is_valid)
      out_numbers[(*out_count)++] = number;
  } while (is_valid && *end == ',');
  KilnStatus status = KILN_OK;
  if (!is_valid || strcmp(end, *text == '{' ? "}" : "") != 0)
    status = kiln_error("%s takes %s from %" PRId64 " to %" PRId64 ", not '%s'", name,
                        limit == 1 ? "a number" : "up to three numbers", least, most, text);
  free(text);
  return status;
}

KilnStatus kiln_read_assume_parallel(const KilnPassCall *call, bool *out_assume) {
  char *text = create_option(call, "assume-parallel");
  *out_assume = text && (!*text || strcmp(text, "true") == 0 || strcmp(text, "1") == 0);
  KilnStatus status = KILN_OK;
  if (text && !*out_assume && strcmp(text, "false") != 0 && strcmp(text, "0") != 0)
    status = kiln_error("assume-parallel takes true or false, not '%s'", text);
  free(text);
  return status;
}
