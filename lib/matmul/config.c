#include "matmul/plan.h"

#include "support/arguments.h"
#include "support/memory.h"
#include "support/text.h"
#include "support/words.h"

#include <inttypes.h>

enum {
  CPU = 1,
  STREAM = 1 << KILN_FORM_STREAM,
  SIMT = 1 << KILN_FORM_SIMT,
  SHARED = 1 << KILN_FORM_SHARED,
  FRAGMENT = 1 << KILN_FORM_FRAGMENT,
  MATRIX = SHARED | FRAGMENT,
  STAGED = SIMT | SHARED,
  TILED = SIMT | MATRIX,
  ALL = STREAM | TILED,
};

static const char *const forms[] = {"stream", "simt", "shared", "fragment"};
static const char *const distances[] = {"0", "1", "2", "3", "4"};
static const char *const widths[] = {"4", "8", "16"};
static const char *const no_yes[] = {"no", "yes"};

#define AT(member) offsetof(KilnConfig, member)

static const char tiles[] = "1/2/4/8/16/32/48/64/96/128/192/256";
static const char workers[] = "1/2/4/8/16/32";

const KilnKnob kiln_knobs[] = {
    {"form", "the kernel's design", AT(form), ALL, KILN_COUNT(forms), forms,
     "stream/simt/shared/fragment"},
    {"tile_m", "rows of the result to a workgroup", AT(tile[0]), ALL, 4096, .tried = tiles},
    {"tile_n", "columns of the result to a workgroup", AT(tile[1]), ALL, 4096, .tried = tiles},
    {"tile_k", "depth of one turn of the K loop", AT(tile_k), ALL, 32768,
     .tried = "4/8/16/32/64/128/256/512/1024/2048/4096"},
    {"tile_batch", "tiles to a workgroup", AT(tile_batch), STREAM, 1024, .tried = "1/4/16/64/256"},
    {"workers_m", "threads or subgroups along M", AT(workers[0]), ALL, 1024, .tried = workers},
    {"workers_n", "threads or subgroups along N", AT(workers[1]), ALL, 1024, .tried = workers},
    {"workers_k", "threads or subgroups along K", AT(workers_k), ALL, 1024,
     .tried = "1/2/4/8/16/32/64/128/256"},
    {"matrix_m", "rows of the cooperative matrix", AT(matrix[0]), MATRIX, 256},
    {"matrix_n", "columns of the cooperative matrix", AT(matrix[1]), MATRIX, 256},
    {"matrix_k", "depth of the cooperative matrix", AT(matrix_k), MATRIX, 256},
    {"stages", "buffers in the software pipeline", AT(stages), TILED, 4, .tried = "1/2/3"},
    {"prefetch", "turns ahead that the cache is filled", AT(prefetch), FRAGMENT,
     KILN_COUNT(distances), distances, "1/2"},
    {"band", "rows of tiles that workgroups walk together", AT(band), TILED, 1024, .tried = "8/16"},
    {"split_k", "workgroups that share a tile's K", AT(split_k), ALL, 4096,
     .tried = "1/2/3/4/6/8/16/32/64/128/256"},
    {"pack_a", "copy A into padded tiles first", AT(pack[0]), STAGED, 2, no_yes, "no/yes"},
    {"pack_b", "copy B into padded tiles first", AT(pack[1]), STAGED, 2, no_yes, "no/yes"},
    {"stage_a", "pass A through shared memory", AT(staged[0]), SHARED, 2, no_yes, "yes/no"},
    {"stage_b", "pass B through shared memory", AT(staged[1]), SHARED, 2, no_yes, "yes/no"},
    {"vector_a", "bytes of A that a thread stages at once", AT(vector[0]), STAGED,
     KILN_COUNT(widths), widths, "16/8"},
    {"vector_b", "bytes of B that a thread stages at once", AT(vector[1]), STAGED,
     KILN_COUNT(widths), widths, "16/8"},
    {"narrow", "accumulate an f16 result in f16", AT(narrow), MATRIX, 2, no_yes},
    {"block_m", "on the CPU, rows to a cache block", AT(block[0]), CPU, 4096,
     .tried = "12/24/48/96/192"},
    {"block_n", "on the CPU, columns to a cache block", AT(block[1]), CPU, 65536,
     .tried = "64/128/256/384/512/1024/2048"},
    {"block_k", "on the CPU, depth of a cache block", AT(block_k), CPU, 65536,
     .tried = "64/128/256/384/512/1024/2048/4096"},
    {},
};

static KilnStatus parse_value(const KilnKnob *knob, const char *value, int64_t *out_number) {
  if (!knob->words) {
    char *end;
    *out_number = strtoll(value, &end, 10);
    if (*end || *out_number < 1 || *out_number > knob->limit)
      return kiln_error("%s takes 1 to %" PRId64 ", not '%s'", knob->name, knob->limit, value);
    return KILN_OK;
  }
  size_t place;
  KILN_TRY(kiln_find_word(knob->name, knob->words, (size_t)knob->limit, value, &place));
  *out_number = (int64_t)place + 1;
  return KILN_OK;
}

KilnStatus kiln_knob_find(const char *name, const KilnKnob **out_knob) {
  KILN_REFUSE_NULL(name);
  KILN_REFUSE_NULL(out_knob);
  for (*out_knob = kiln_knobs; (*out_knob)->name; ++*out_knob)
    if (strcmp(name, (*out_knob)->name) == 0)
      return KILN_OK;
  KilnText text;
  fprintf(kiln_text_open(&text), "there is no knob '%s'; the knobs are", name);
  for (const KilnKnob *knob = kiln_knobs; knob->name; knob++)
    fprintf(text.file, "%s %s", knob == kiln_knobs ? "" : ",", knob->name);
  char *message = kiln_text_close(&text);
  KilnStatus status = kiln_error("%s", message);
  free(message);
  return status;
}

KilnStatus kiln_config_set(KilnConfig *config, const char *name, const char *value) {
  KILN_REFUSE_NULL(config);
  KILN_REFUSE_NULL(value);
  const KilnKnob *knob;
  int64_t number = 0;
  KILN_TRY(kiln_knob_find(name, &knob));
  KILN_TRY(parse_value(knob, value, &number));
  *kiln_knob_value(knob, config) = number;
  return KILN_OK;
}

KilnStatus kiln_each_setting(const char *text, KilnSettingVisitor *visit, void *user) {
  char *copy = kiln_format("%s", text), *rest = nullptr;
  KilnStatus status = KILN_OK;
  for (char *item = strtok_r(copy, ", ", &rest); item && !status;
       item = strtok_r(nullptr, ", ", &rest)) {
    const char *name = strsep(&item, "=");
    status = item ? visit(user, name, item) : kiln_error("expected KNOB=VALUE, not '%s'", name);
  }
  free(copy);
  return status;
}

static KilnStatus set_knob(void *config, const char *name, char *value) {
  return kiln_config_set(config, name, value);
}

KilnStatus kiln_config_parse(const char *text, KilnConfig *config) {
  KILN_REFUSE_NULL(text);
  KILN_REFUSE_NULL(config);
  return kiln_each_setting(text, set_knob, config);
}

KilnStatus kiln_config_check_target(const KilnConfig *config, bool on_cpu) {
  KILN_REFUSE_NULL(config);
  for (const KilnKnob *knob = kiln_knobs; knob->name; knob++)
    if (*kiln_knob_value(knob, config) && (knob->forms == CPU) != on_cpu)
      return kiln_error("%s is a knob of --target=%s", knob->name, on_cpu ? "vulkan" : "cpu");
  return KILN_OK;
}

bool kiln_config_is_open(const KilnConfig *config) {
  return memcmp(config, &(KilnConfig){.narrow = config->narrow}, sizeof *config) == 0;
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
