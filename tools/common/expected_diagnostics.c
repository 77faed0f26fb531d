#include "common/expected_diagnostics.h"

#include "support/memory.h"
#include "support/text.h"

#include <regex.h>

typedef struct {
  long line, comment_line;
  char *severity, *text;
  bool is_met;
} Expectation;

typedef KILN_LIST(Expectation) Expectations;

static char *copy_match(const char *line, regmatch_t match) {
  return kiln_format("%.*s", match.rm_eo - match.rm_so, line + (match.rm_so < 0 ? 0 : match.rm_so));
}

// A line of 0 waits for the next line that expects nothing.
static Expectations read_expectations(char *text) {
  regex_t pattern;
  regcomp(&pattern,
          "expected-(error|warning|remark|note) *(@([+-][0-9]+|above|below))? *[{][{](.*)[}][}]",
          REG_EXTENDED);
  Expectations list = {};
  long number = 1, last_plain = 0;
  for (char *line = strsep(&text, "\n"); line; line = strsep(&text, "\n"), number++) {
    regmatch_t match[5];
    if (regexec(&pattern, line, KILN_COUNT(match), match, 0) != 0) {
      for (size_t i = list.count; i > 0 && list.items[i - 1].comment_line > last_plain; i--)
        list.items[i - 1].line += list.items[i - 1].line ? 0 : number;
      last_plain = number;
      continue;
    }
    const char *where = match[3].rm_so < 0 ? "0" : line + match[3].rm_so;
    long target = *where == 'a'   ? last_plain
                  : *where == 'b' ? 0
                                  : number + strtol(where, nullptr, 10);
    KILN_APPEND(list, (Expectation){target, number, copy_match(line, match[1]),
                                    copy_match(line, match[4])});
  }
  regfree(&pattern);
  return list;
}

static bool meet(Expectations *list, const KilnSource *source, const char *diagnostic) {
  KILN_EACH (expectation, *list) {
    char *place = kiln_format("%s:%ld:", source->name, expectation->line);
    char *severity = kiln_format(": %s: ", expectation->severity);
    bool matches = !expectation->is_met && strncmp(diagnostic, place, strlen(place)) == 0 &&
                   strstr(diagnostic, severity) && strstr(diagnostic, expectation->text);
    free(place);
    free(severity);
    if (matches)
      return expectation->is_met = true;
  }
  return false;
}

KilnStatus kiln_verify_diagnostics(const KilnSource *source, const char *diagnostics) {
  char *text = kiln_format("%s", source->text), *lines = kiln_format("%s", diagnostics),
       *rest = lines;
  Expectations list = read_expectations(text);
  KilnText faults;
  kiln_text_open(&faults);
  for (char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n"))
    if (*line && !meet(&list, source, line))
      fprintf(faults.file, "%s (unexpected)\n", line);
  KILN_EACH (expectation, list) {
    if (!expectation->is_met)
      fprintf(faults.file, "%s:%ld:1: error: expected %s \"%s\" was not produced\n", source->name,
              expectation->comment_line, expectation->severity, expectation->text);
    free(expectation->severity);
    free(expectation->text);
  }
  char *report = kiln_text_close(&faults);
  KilnStatus status = *report ? kiln_located_error("%s", report) : KILN_OK;
  free(report);
  free(list.items);
  free(lines);
  free(text);
  return status;
}
