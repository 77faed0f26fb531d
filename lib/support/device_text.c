// A device as text: printing it, reading that back, and masks.
#include "kiln/device_info.h"

#include "support/arguments.h"
#include "support/integers.h"
#include "support/memory.h"
#include "support/text.h"

#include <inttypes.h>

#define FIELD(name) #name, offsetof(KilnDeviceInfo, name)

// `least` is what the Vulkan specification's table of required limits promises.
static const struct Limit {
  const char *name;
  size_t offset;
  int64_t least[3], most;
  bool is_alignment;
} limits[] = {
    {FIELD(vulkan_minor), {1}, 9},
    {FIELD(max_threads), {128}, 1 << 20},
    {FIELD(max_block), {128, 128, 64}, 1 << 20},
    {FIELD(max_grid), {65535, 65535, 65535}, UINT32_MAX},
    {FIELD(max_shared_bytes), {16384}, UINT32_MAX},
    {FIELD(max_buffer_bytes), {1 << 27}, UINT32_MAX},
    {FIELD(max_push_bytes), {128}, UINT32_MAX},
    {FIELD(max_bindings), {4}, UINT32_MAX},
    {FIELD(binding_alignment), {256}, 1 << 20, true},
    {FIELD(max_allocation_bytes), {1 << 30}, INT64_MAX},
    {FIELD(max_allocations), {4096}, UINT32_MAX},
};
typedef struct Limit Limit;

static const char *const kinds[] = {"software", "integrated", "discrete"};

static int count_of(const Limit *limit) {
  return limit->least[1] ? 3 : 1;
}

static int64_t *values_of(const KilnDeviceInfo *info, const Limit *limit) {
  return (int64_t *)((const char *)info + limit->offset);
}

void kiln_device_info_print(const KilnDeviceInfo *info, FILE *out) {
  fprintf(out, "%s\n  kind: %s\n  score: %d\n  driver: %s\n", info->name, kinds[info->kind],
          info->score, info->driver);
  fprintf(out, "  compute units: %" PRId64 "\n  subgroup size: %" PRId64 "\n  limits:",
          info->compute_units, info->subgroup_size);
  for (const Limit *limit = limits; limit < limits + KILN_COUNT(limits); limit++) {
    fprintf(out, " %s", limit->name);
    for (int dim = 0; dim < count_of(limit); dim++)
      fprintf(out, "%c%" PRId64, dim ? 'x' : '=', values_of(info, limit)[dim]);
  }
  fputs("\n  features:", out);
  for (KilnFeature feature = 0; feature < KILN_FEATURE_COUNT; feature++)
    if (kiln_device_has(info, feature))
      fprintf(out, " %s", kiln_feature_name(feature));
  fputs(info->shape_count ? "\n  cooperative matrices:" : "\n  cooperative matrices: none", out);
  for (const KilnMatrixShape *shape = info->shapes; shape < info->shapes + info->shape_count;
       shape++)
    fprintf(out, " %dx%dx%d:%s->%s", shape->m, shape->n, shape->k,
            kiln_element_info(shape->input)->name, kiln_element_info(shape->accumulator)->name);
  fputc('\n', out);
}

// Reads "AxBxC", where one number stands for all `count`.
static KilnStatus read_numbers(const char *name, const char *text, int count, int64_t most,
                               int64_t *out_values) {
  bool is_list = strchr(text, 'x');
  const char *next = text;
  for (int i = 0; i < count; i++) {
    char *end;
    out_values[i] = strtoll(next, &end, 10);
    if (*end != (is_list && i < count - 1 ? 'x' : '\0') || out_values[i] < 1 ||
        out_values[i] > most)
      return kiln_error("%s takes %s from 1 to %" PRId64 ", not '%s'", name,
                        count == 1 ? "a number" : "AxBxC, each", most, text);
    next = is_list ? end + 1 : text;
  }
  return KILN_OK;
}

static KilnStatus check_power_of_two(const char *name, int64_t value) {
  return kiln_is_power_of_two(value)
             ? KILN_OK
             : kiln_error("%s must be a power of two, not %" PRId64, name, value);
}

static KilnStatus set_limit(KilnDeviceInfo *info, char *item, bool only_tighten) {
  const char *name = strsep(&item, "=");
  const Limit *limit = limits;
  while (strcmp(name, limit->name) != 0)
    if (++limit == limits + KILN_COUNT(limits))
      return kiln_error("'%s' is not a limit that --list-devices shows", name);
  int64_t given[3] = {}, *values = values_of(info, limit);
  KILN_TRY(read_numbers(name, item ? item : "", count_of(limit),
                        only_tighten && !limit->is_alignment ? INT64_MAX : limit->most, given));
  if (limit->is_alignment)
    KILN_TRY(check_power_of_two(name, given[0]));
  for (int dim = 0; dim < count_of(limit); dim++)
    if (!only_tighten || (given[dim] > values[dim]) == limit->is_alignment)
      values[dim] = given[dim];
  return KILN_OK;
}

static KilnStatus set_feature(KilnDeviceInfo *info, const char *name, bool present) {
  for (KilnFeature feature = 0; feature < KILN_FEATURE_COUNT; feature++) {
    if (strcmp(name, kiln_feature_name(feature)) == 0) {
      kiln_device_set_feature(info, feature, present);
      return KILN_OK;
    }
  }
  return kiln_error("'%s' is not a feature that --list-devices shows", name);
}

KilnStatus kiln_device_info_mask(KilnDeviceInfo *info, const char *mask) {
  KILN_REFUSE_NULL(info);
  KILN_REFUSE_NULL(mask);
  char *copy = kiln_format("%s", mask), *rest;
  KilnStatus status = KILN_OK;
  for (char *item = strtok_r(copy, ", ", &rest); item && !status;
       item = strtok_r(nullptr, ", ", &rest))
    status = strchr(item, '=') ? set_limit(info, item, true) : set_feature(info, item, false);
  free(copy);
  kiln_device_info_settle(info);
  return status;
}

static bool find_element(const char *name, KilnElement *out_element) {
  for (*out_element = 0; *out_element < KILN_ELEMENT_COUNT; ++*out_element)
    if (strcmp(name, kiln_element_info(*out_element)->name) == 0)
      return true;
  return false;
}

static KilnStatus add_shape(KilnDeviceInfo *info, char *item) {
  enum { LARGEST_SIDE = 256 };
  if (info->shape_count == KILN_MAX_MATRIX_SHAPES)
    return kiln_error("a device has at most %d matrix shapes", KILN_MAX_MATRIX_SHAPES);
  int64_t sizes[3];
  KILN_TRY(read_numbers("a matrix shape", strsep(&item, ":"), 3, LARGEST_SIDE, sizes));
  KilnMatrixShape shape = {(int)sizes[0], (int)sizes[1], (int)sizes[2]};
  const char *input = strsep(&item, "-");
  if (!item || *item != '>' || !find_element(input, &shape.input) ||
      !find_element(item + 1, &shape.accumulator))
    return kiln_error("a matrix shape is written as 16x16x16:f16->f32");
  info->shapes[info->shape_count++] = shape;
  return KILN_OK;
}

static KilnStatus read_word(KilnDeviceInfo *info, const char *key, char *word) {
  if (strcmp(key, "features") == 0)
    return set_feature(info, word, true);
  if (strcmp(key, "limits") == 0)
    return set_limit(info, word, false);
  if (strcmp(key, "cooperative matrices") == 0)
    return strcmp(word, "none") == 0 ? KILN_OK : add_shape(info, word);
  if (strcmp(key, "compute units") == 0)
    return read_numbers(key, word, 1, 1 << 20, &info->compute_units);
  if (strcmp(key, "subgroup size") == 0) {
    KILN_TRY(read_numbers(key, word, 1, 128, &info->subgroup_size));
    return check_power_of_two(key, info->subgroup_size);
  }
  if (strcmp(key, "kind") == 0) {
    for (info->kind = 0; info->kind < KILN_COUNT(kinds); info->kind++)
      if (strcmp(word, kinds[info->kind]) == 0)
        return KILN_OK;
    return kiln_error("the kind is software, integrated or discrete, not '%s'", word);
  }
  return strcmp(key, "score") == 0
             ? KILN_OK
             : kiln_error("'%s' is not a heading that --list-devices shows", key);
}

static KilnStatus read_line(KilnDeviceInfo *info, char *line) {
  line += strspn(line, " \t");
  if (!*line || *line == '#')
    return KILN_OK;
  size_t index_digits = strspn(line, "0123456789");
  bool is_listed = index_digits && line[index_digits] == ':';
  if (is_listed || !strchr(line, ':')) {
    if (*info->name)
      return kiln_error("a second device starts here; keep only one");
    line += is_listed ? index_digits + 1 : 0;
    snprintf(info->name, sizeof info->name, "%s", line + strspn(line, " "));
    return KILN_OK;
  }
  const char *key = strsep(&line, ":");
  if (strcmp(key, "driver") == 0) {
    snprintf(info->driver, sizeof info->driver, "%s", line + strspn(line, " "));
    return KILN_OK;
  }
  for (char *rest, *word = strtok_r(line, " \t,", &rest); word;
       word = strtok_r(nullptr, " \t,", &rest))
    KILN_TRY(read_word(info, key, word));
  return KILN_OK;
}

KilnStatus kiln_device_info_parse(const char *text, const char *name, KilnDeviceInfo *out_info) {
  KILN_REFUSE_NULL(text);
  KILN_REFUSE_NULL(name);
  KILN_REFUSE_NULL(out_info);
  *out_info = (KilnDeviceInfo){.identity = "absent",
                               .kind = KILN_DEVICE_DISCRETE,
                               .is_absent = true,
                               .compute_units = 32,
                               .subgroup_size = 32};
  for (const Limit *limit = limits; limit < limits + KILN_COUNT(limits); limit++)
    memcpy(values_of(out_info, limit), limit->least, sizeof(int64_t) * (size_t)count_of(limit));
  char *copy = kiln_format("%s", text + kiln_byte_order_mark(text, strlen(text))), *rest = copy;
  KilnStatus status = KILN_OK;
  for (int number = 1; rest && !status; number++) {
    char *line = strsep(&rest, "\n");
    line[strcspn(line, "\r")] = '\0';
    status = kiln_status_add_context(read_line(out_info, line), "%s:%d", name, number);
  }
  free(copy);
  if (!*out_info->name)
    snprintf(out_info->name, sizeof out_info->name, "%s", name);
  out_info->vulkan_minor = kiln_min(out_info->vulkan_minor, 3);
  kiln_device_info_settle(out_info);
  return status;
}
