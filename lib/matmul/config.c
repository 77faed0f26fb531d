#include "matmul/plan.h"

#include "support/memory.h"
#include "support/text.h"

#include <inttypes.h>

enum {
  STREAM = 1 << KILN_FORM_STREAM,
  SIMT = 1 << KILN_FORM_SIMT,
  SHARED = 1 << KILN_FORM_SHARED,
  FRAGMENT = 1 << KILN_FORM_FRAGMENT,
  MATRIX = SHARED | FRAGMENT,
  TILED = SIMT | MATRIX,
  ALL = STREAM | TILED,
};

static const char *const forms[] = {"stream", "simt", "shared", "fragment"};
static const char *const distances[] = {"0", "1", "2", "3", "4"};
static const char *const no_yes[] = {"no", "yes"};

#define AT(member) offsetof(KilnConfig, member)

const KilnKnob kiln_knobs[] = {
    {"form", "the kernel's design", AT(form), ALL, KILN_COUNT(forms), forms},
    {"tile_m", "rows of the result to a workgroup", AT(tile[0]), ALL, 4096},
    {"tile_n", "columns of the result to a workgroup", AT(tile[1]), ALL, 4096},
    {"tile_k", "depth of one turn of the K loop", AT(tile_k), ALL, 32768},
    {"tile_batch", "tiles to a workgroup", AT(tile_batch), STREAM, 1024},
    {"workers_m", "threads or subgroups along M", AT(workers[0]), ALL, 1024},
    {"workers_n", "threads or subgroups along N", AT(workers[1]), ALL, 1024},
    {"workers_k", "threads or subgroups along K", AT(workers_k), ALL, 1024},
    {"matrix_m", "rows of the cooperative matrix", AT(matrix[0]), MATRIX, 256},
    {"matrix_n", "columns of the cooperative matrix", AT(matrix[1]), MATRIX, 256},
    {"matrix_k", "depth of the cooperative matrix", AT(matrix_k), MATRIX, 256},
    {"stages", "buffers in the software pipeline", AT(stages), TILED, 4},
    {"prefetch", "turns ahead that the cache is filled", AT(prefetch), FRAGMENT,
     KILN_COUNT(distances), distances},
    {"band", "rows of tiles that workgroups walk together", AT(band), TILED, 1024},
    {"split_k", "workgroups that share a tile's K", AT(split_k), ALL, 4096},
    {"pack_a", "copy A into padded tiles first", AT(pack[0]), SIMT | SHARED, 2, no_yes},
    {"pack_b", "copy B into padded tiles first", AT(pack[1]), SIMT | SHARED, 2, no_yes},
    {"narrow", "accumulate an f16 result in f16", AT(narrow), MATRIX, 2, no_yes},
    {0},
};

static KilnStatus error_listing(KilnText *text) {
  char *message = kiln_text_close(text);
  KilnStatus status = kiln_error("%s", message);
  free(message);
  return status;
}

static KilnStatus parse_value(const KilnKnob *knob, const char *value, int64_t *out_number) {
  if (!knob->words) {
    char *end;
    *out_number = strtoll(value, &end, 10);
    if (*end || *out_number < 1 || *out_number > knob->limit)
      return kiln_error("%s takes 1 to %" PRId64 ", not '%s'", knob->name, knob->limit, value);
    return KILN_OK;
  }
  for (*out_number = 1; *out_number <= knob->limit; ++*out_number)
    if (strcmp(value, knob->words[*out_number - 1]) == 0)
      return KILN_OK;
  KilnText text;
  fprintf(kiln_text_open(&text), "%s cannot be '%s'; it takes", knob->name, value);
  for (int64_t i = 0; i < knob->limit; i++)
    fprintf(text.file, "%s %s", i ? "," : "", knob->words[i]);
  return error_listing(&text);
}

KilnStatus kiln_config_set(KilnConfig *config, const char *name, const char *value) {
  for (const KilnKnob *knob = kiln_knobs; knob->name; knob++) {
    if (strcmp(name, knob->name) == 0) {
      int64_t number = 0;
      KILN_TRY(parse_value(knob, value, &number));
      *kiln_knob_value(knob, config) = number;
      return KILN_OK;
    }
  }
  KilnText text;
  fprintf(kiln_text_open(&text), "there is no knob '%s'; the knobs are", name);
  for (const KilnKnob *knob = kiln_knobs; knob->name; knob++)
    fprintf(text.file, "%s %s", knob == kiln_knobs ? "" : ",", knob->name);
  return error_listing(&text);
}

KilnStatus kiln_config_parse(const char *text, KilnConfig *config) {
  char *copy = kiln_format("%s", text), *rest = NULL;
  KilnStatus status = KILN_OK;
  for (char *item = strtok_r(copy, ", ", &rest); item && !status;
       item = strtok_r(NULL, ", ", &rest)) {
    const char *name = strsep(&item, "=");
    status = item ? kiln_config_set(config, name, item)
                  : kiln_error("expected KNOB=VALUE, not '%s'", name);
  }
  free(copy);
  return status;
}

void kiln_config_write(const KilnConfig *config, bool as_attributes, FILE *out) {
  const char *separator = "", *space = as_attributes ? " " : "", *quote = as_attributes ? "\"" : "";
  for (const KilnKnob *knob = kiln_knobs; knob->name; knob++) {
    int64_t value = *kiln_knob_value(knob, config);
    if (!value || (config->form && !(knob->forms >> config->form & 1)))
      continue;
    fprintf(out, "%s%s%s=%s", separator, knob->name, space, space);
    if (knob->words)
      fprintf(out, "%s%s%s", quote, knob->words[value - 1], quote);
    else
      fprintf(out, "%" PRId64, value);
    separator = as_attributes ? ", " : ",";
  }
}

char *kiln_config_print(const KilnConfig *config) {
  KilnText text;
  kiln_config_write(config, false, kiln_text_open(&text));
  return kiln_text_close(&text);
}
