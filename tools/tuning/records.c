#include "tuning/records.h"

#include "matmul/plan.h"
#include "support/memory.h"

#include <math.h>

static json_t *number_or_null(double number) {
  return isfinite(number) ? json_real(number) : json_null();
}

// A crashed worker's last words may be no UTF-8.
static json_t *text_or_empty(const char *text) {
  json_t *string = text ? json_string(text) : nullptr;
  return string ? string : json_string("");
}

static json_t *key_to_json(KilnTuningKey key) {
  return json_pack("{so so so so}", "problem", text_or_empty(key.problem), "device",
                   text_or_empty(key.device), "driver", text_or_empty(key.driver), "generator",
                   text_or_empty(key.generator));
}

json_t *kiln_record_to_json(const KilnTuningRecord *r) {
  json_t *object = key_to_json(r->key);
  json_object_update_new(
      object,
      json_pack("{so so so so so so so so so}", "config", text_or_empty(r->config), "outcome",
                text_or_empty(r->outcome), "message", text_or_empty(r->message), "seconds",
                number_or_null(r->seconds), "error", number_or_null(r->error), "compile_seconds",
                number_or_null(r->compile_seconds), "estimated_seconds",
                number_or_null(r->estimated_seconds), "default_seconds",
                number_or_null(r->default_seconds), "measured_at", text_or_empty(r->measured_at)));
  return object;
}

typedef struct {
  const char *pattern;
  void (*print)(const KilnTuningRecord *record, bool is_first);
  bool has_printed, as_json;
} Listing;

static bool matches(const Listing *listing, KilnTuningKey key) {
  return !listing->pattern || strstr(key.problem, listing->pattern);
}

static KilnStatus list_record(void *user, const KilnTuningRecord *record) {
  Listing *listing = user;
  if (matches(listing, record->key)) {
    listing->print(record, !listing->has_printed);
    listing->has_printed = true;
  }
  return KILN_OK;
}

static void print_json_line(const KilnTuningRecord *record, bool) {
  kiln_print_json(kiln_record_to_json(record));
}

// RFC 4180.
static void print_csv_text(const char *text) {
  putchar('"');
  for (; *text; text++)
    printf(*text == '"' ? "\"%c" : "%c", *text);
  putchar('"');
}

static void print_csv_line(const KilnTuningRecord *record, bool as_heading) {
  json_t *object = kiln_record_to_json(record), *value;
  const char *name, *separator = "";
  json_object_foreach(object, name, value) {
    printf("%s%s", separator, as_heading ? name : "");
    if (!as_heading && json_is_string(value))
      print_csv_text(json_string_value(value));
    else if (!as_heading && json_is_real(value))
      printf("%.9g", json_real_value(value));
    separator = ",";
  }
  fputs("\r\n", stdout);
  json_decref(object);
}

static void print_csv_row(const KilnTuningRecord *record, bool) {
  print_csv_line(record, false);
}

static KilnStatus add_parameter(void *configuration, const char *name, char *value) {
  char *end;
  json_int_t number = strtoll(value, &end, 10);
  json_object_set_new(configuration, name,
                      *value && !*end ? json_integer(number) : text_or_empty(value));
  return KILN_OK;
}

static const char *invalidity_of(const char *outcome) {
  static const char *const table[][2] = {{"ok", "correct"},        {"compile", "compile"},
                                         {"hang", "timeout"},      {"nan", "correctness"},
                                         {"wrong", "correctness"}, {"outside", "correctness"}};
  for (size_t i = 0; i < KILN_COUNT(table); i++)
    if (strcmp(outcome, table[i][0]) == 0)
      return table[i][1];
  return "runtime";
}

static void add_measurement(json_t *list, const char *name, json_t *value, const char *unit) {
  json_array_append_new(list, json_pack("{ss so ss}", "name", name, "value", value, "unit", unit));
}

// Version 1.0.0 of the Open Autotuning Results Schema, with times in milliseconds as Kernel
// Tuner's.
static void print_t4_result(const KilnTuningRecord *record, bool is_first) {
  bool works = strcmp(record->outcome, "ok") == 0;
  json_t *configuration = json_object(), *measurements = json_array(), *times = json_object();
  kiln_status_destroy(kiln_each_setting(record->config, add_parameter, configuration));
  if (isfinite(record->compile_seconds))
    json_object_set_new(times, "compilation_time", json_real(1e3 * record->compile_seconds));
  if (works) {
    json_object_set_new(times, "runtimes", json_pack("[f]", 1e3 * record->seconds));
    add_measurement(measurements, "time", json_real(1e3 * record->seconds), "ms");
  }
  add_measurement(measurements, "problem", text_or_empty(record->key.problem), "");
  add_measurement(measurements, "device", text_or_empty(record->key.device), "");
  json_t *result =
      json_pack("{so so s[s] so ss si so}", "timestamp", text_or_empty(record->measured_at),
                "configuration", configuration, "objectives", "time", "times", times, "invalidity",
                invalidity_of(record->outcome), "correctness", works, "measurements", measurements);
  fputs(is_first ? "\n" : ",\n", stdout);
  json_dumpf(result, stdout, JSON_REAL_PRECISION(9));
  json_decref(result);
}

KilnStatus kiln_check_export_format(const char *format) {
  return !strcmp(format, "jsonl") || !strcmp(format, "csv") || !strcmp(format, "t4")
             ? KILN_OK
             : kiln_error("--export takes jsonl, csv or t4, not '%s'", format);
}

KilnStatus kiln_export_results(KilnDatabase *database, const char *pattern, const char *format) {
  Listing listing = {pattern, print_json_line};
  if (strcmp(format, "csv") == 0) {
    print_csv_line(&(KilnTuningRecord){}, true);
    listing.print = print_csv_row;
  } else if (strcmp(format, "t4") == 0) {
    fputs("{\"schema_version\": \"1.0.0\", \"results\": [", stdout);
    listing.print = print_t4_result;
  }
  KILN_TRY(kiln_database_visit(database, false, (KilnTuningKey){}, list_record, &listing));
  fputs(listing.print == print_t4_result ? "\n]}\n" : "", stdout);
  return KILN_OK;
}

static void print_winner(const KilnTuningRecord *r, bool is_first) {
  printf("%s%s on %s (%s, %s)\n  %.2f us", is_first ? "" : "\n", r->key.problem, r->key.device,
         r->key.driver, r->key.generator, 1e6 * r->seconds);
  if (isfinite(r->default_seconds))
    printf(", %.2fx the default's speed", r->default_seconds / r->seconds);
  printf(": --config=%s\n", r->config);
}

KilnStatus kiln_print_winners(KilnDatabase *database, const char *pattern, bool as_json) {
  return kiln_database_visit(database, true, (KilnTuningKey){}, list_record,
                             &(Listing){pattern, as_json ? print_json_line : print_winner});
}

static void print_replay(void *user, const KilnReplay *r) {
  const Listing *listing = user;
  if (!matches(listing, r->key))
    return;
  if (!listing->as_json) {
    printf(
        "%s: %d candidates, %d within 3%% of the best, %.2f us\n"
        "  evaluations to reach one: guided %.0f, random %.1f; after a tenth, guided has %.2f us\n",
        r->key.problem, (int)r->space_size, (int)r->good_count, 1e6 * r->best_seconds,
        r->guided_evaluations, r->random_evaluations, 1e6 * r->guided_seconds);
    return;
  }
  json_t *object = key_to_json(r->key);
  json_object_update_new(
      object, json_pack("{sI sI so so so sf sf}", "candidates", (json_int_t)r->space_size, "good",
                        (json_int_t)r->good_count, "best_seconds", number_or_null(r->best_seconds),
                        "default_seconds", number_or_null(r->default_seconds), "guided_seconds",
                        number_or_null(r->guided_seconds), "guided_evaluations",
                        r->guided_evaluations, "random_evaluations", r->random_evaluations));
  kiln_print_json(object);
}

KilnStatus kiln_print_replays(KilnDatabase *database, const char *pattern, int64_t workers,
                              bool as_json) {
  return kiln_tune_replay(database, workers, print_replay, &(Listing){pattern, .as_json = as_json});
}
