#include "common/flags.h"

#include "common/signals.h"

#include <errno.h>
#include <getopt.h>

enum { POSITIONAL = 1, FIRST_FLAG = 256 };

void kiln_check_usage(const KilnTool *tool, KilnStatus status) {
  if (!status)
    return;
  fprintf(stderr, "%s: error: %s\nTry '%s --help'.\n", tool->name, kiln_status_message(status),
          tool->name);
  kiln_status_destroy(status);
  exit(2);
}

static void print_help(const KilnTool *tool) {
  printf("usage: %s %s\n\n", tool->name, tool->usage);
  for (const KilnFlag *flag = tool->flags; flag->name; flag++) {
    bool is_short = strlen(flag->name) == 1 && flag->value_name && flag->name[0] >= 'a';
    int width = printf("  %s%s%s%s", is_short ? "-" : "--", flag->name,
                       !flag->value_name ? ""
                       : is_short        ? " "
                                         : "=",
                       flag->value_name ? flag->value_name : "");
    printf("%*s%s\n", width < 32 ? 32 - width : 1, "", flag->help);
  }
  if (tool->print_more_help)
    tool->print_more_help(stdout);
  printf("\nexamples:\n%s", tool->examples);
}

static KilnStatus set_flag(const KilnFlag *flag, const char *value) {
  if (flag->on) {
    *flag->on = !value || strcmp(value, "true") == 0 || strcmp(value, "1") == 0;
    if (!*flag->on && strcmp(value, "false") != 0 && strcmp(value, "0") != 0)
      return kiln_error("--%s takes true or false, not '%s'", flag->name, value);
  } else if (flag->text) {
    *flag->text = value;
  } else if (flag->words) {
    KILN_APPEND(*flag->words, value);
  } else {
    char *end;
    errno = 0;
    *flag->number = strtoll(value, &end, 10);
    if (end == value || *end || errno || *flag->number < 0)
      return kiln_error("--%s takes a whole number that isn't negative, not '%s'", flag->name,
                        value);
  }
  return KILN_OK;
}

static KilnStatus handle(const KilnTool *tool, int code, int count, const char *word) {
  if (code == FIRST_FLAG + count || code == FIRST_FLAG + count + 1) {
    if (code == FIRST_FLAG + count)
      print_help(tool);
    else
      printf("%s " KILN_VERSION "\n", tool->name);
    exit(0);
  }
  if (code >= FIRST_FLAG)
    return set_flag(&tool->flags[code - FIRST_FLAG], optarg);
  if (code == ':')
    return kiln_error("%s needs a value", word);
  if (code == POSITIONAL && (!tool->file || *tool->file))
    return kiln_error("unexpected argument '%s'; quote a value that has spaces", word);
  if (code == POSITIONAL)
    *tool->file = word;
  else if (tool->unknown)
    KILN_APPEND(*tool->unknown, word);
  else
    return kiln_error("unknown flag '%s'", word);
  return KILN_OK;
}

void kiln_parse_flags(const KilnTool *tool, int argc, char **argv) {
  kiln_handle_signals(tool->name);
  int count = 0;
  while (tool->flags[count].name)
    count++;
  struct option *options = KILN_NEW(struct option, count + 3);
  for (int i = 0; i < count; i++)
    options[i] = (struct option){tool->flags[i].name,
                                 tool->flags[i].on ? optional_argument : required_argument, nullptr,
                                 FIRST_FLAG + i};
  options[count] = (struct option){"help", no_argument, nullptr, FIRST_FLAG + count};
  options[count + 1] = (struct option){"version", no_argument, nullptr, FIRST_FLAG + count + 1};
  KilnStatus status = KILN_OK;
  for (int code; !status && (code = getopt_long_only(argc, argv, "-:", options, nullptr)) != -1;)
    status = handle(tool, code, count, argv[optind - 1]);
  for (; !status && optind < argc; optind++)
    status = handle(tool, POSITIONAL, count, argv[optind]);
  free(options);
  kiln_check_usage(tool, status);
}

void kiln_split_words(KilnWords *words) {
  KilnWords parts = {};
  KILN_EACH (word, *words)
    for (char *part = strtok((char *)*word, ","); part; part = strtok(nullptr, ","))
      KILN_APPEND(parts, part);
  KILN_APPEND(parts, nullptr);
  free(words->items);
  *words = parts;
}

KilnStatus kiln_parse_seconds(const char *flag, const char *text, double *out_seconds) {
  char *end = "";
  *out_seconds = text ? strtod(text, &end) : 0;
  return !text || (!*end && *out_seconds > 0 && *out_seconds <= 1e9)
             ? KILN_OK
             : kiln_error("--%s takes a positive number of seconds, not '%s'", flag, text);
}
