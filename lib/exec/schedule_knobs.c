// Chooses the values of the transform.tune ops in a user's schedule. Ops of one name share a value.
#include "exec/exec.h"

#include "support/hash.h"
#include "support/text.h"
#include "support/words.h"

#include <inttypes.h>

static const char plain_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-";

static bool is_plain(const char *text) {
  return *text && !text[strspn(text, plain_characters)];
}

static bool is_alternatives(MlirOperation op) {
  return kiln_op_is(op, "transform.tune.alternatives");
}

static const char *selection_name(MlirOperation op) {
  return is_alternatives(op) ? "selected_region_attr" : "selected";
}

static intptr_t option_count(MlirOperation op) {
  if (is_alternatives(op))
    return mlirOperationGetNumOperands(op) ? 0 : mlirOperationGetNumRegions(op);
  MlirAttribute options = kiln_attr(op, "options");
  return mlirAttributeIsAArray(options) ? mlirArrayAttrGetNumElements(options) : 0;
}

static MlirAttribute option_of(MlirOperation op, intptr_t index) {
  return is_alternatives(op)
             ? mlirIntegerAttrGet(mlirIntegerTypeGet(mlirOperationGetContext(op), 64), index)
             : mlirArrayAttrGetElement(kiln_attr(op, "options"), index);
}

// An option that a --config string cannot spell goes by its place.
static char *spell(MlirOperation op, intptr_t index) {
  MlirAttribute option = option_of(op, index);
  char *text = mlirAttributeIsAString(option) ? kiln_string_copy(mlirStringAttrGetValue(option))
                                              : kiln_attr_print(option);
  if (mlirAttributeIsAInteger(option) || mlirAttributeIsAFloat(option))
    text[strcspn(text, " ")] = '\0';
  if (is_plain(text))
    return text;
  free(text);
  return kiln_format("#%d", (int)index);
}

static KilnScheduleKnob *find_knob(const KilnModule *module, const char *name) {
  KILN_EACH (knob, module->knobs)
    if (strcmp(knob->name, name) == 0)
      return knob;
  return nullptr;
}

static KilnStatus read_knob(MlirOperation op, void *user) {
  KilnModule *module = user;
  const char *name = kiln_attr_text(kiln_attr(op, "name"));
  MlirAttribute selected = kiln_attr(op, selection_name(op));
  const KilnScheduleKnob *namesake = find_knob(module, name);
  if (!option_count(op))
    return selected.ptr || is_alternatives(op)
               ? KILN_OK
               : kiln_op_error(op, "the options of the knob '%s' must be a list", name);
  if (!is_plain(name))
    return selected.ptr ? KILN_OK
                        : kiln_op_error(op, "a knob's name takes only letters, digits and _.+-");
  if (namesake)
    return namesake->values.count == (size_t)option_count(op)
               ? KILN_OK
               : kiln_op_error(op, "an earlier knob '%s' has another number of options", name);
  KilnScheduleKnob knob = {kiln_format("%s", name)};
  for (intptr_t i = 0; i < option_count(op); i++) {
    KILN_APPEND(knob.values, spell(op, i));
    if (selected.ptr && (is_alternatives(op) ? mlirIntegerAttrGetValueInt(selected) == i
                                             : mlirAttributeEqual(selected, option_of(op, i))))
      knob.chosen = (size_t)i;
  }
  KILN_APPEND(module->knobs, knob);
  return KILN_OK;
}

KilnStatus kiln_schedule_knob_find_value(const KilnScheduleKnob *knob, const char *text,
                                         size_t *out_index) {
  return kiln_find_word(knob->name, (const char *const *)knob->values.items, knob->values.count,
                        text, out_index);
}

static KilnStatus choose(void *user, const char *name, char *value) {
  KilnModule *module = user;
  KilnScheduleKnob *knob = find_knob(module, name);
  return knob ? kiln_schedule_knob_find_value(knob, value, &knob->chosen)
              : kiln_config_set(&module->environment.config, name, value);
}

static KilnStatus select_option(MlirOperation op, void *module) {
  const KilnScheduleKnob *knob = find_knob(module, kiln_attr_text(kiln_attr(op, "name")));
  if (knob && knob->values.count == (size_t)option_count(op))
    kiln_set_attr(op, selection_name(op), option_of(op, (intptr_t)knob->chosen));
  return KILN_OK;
}

static uint64_t hash_op(MlirOperation op) {
  char *text = kiln_op_text(op, false);
  uint64_t hash = kiln_hash(text, strlen(text));
  free(text);
  return hash;
}

KilnStatus kiln_module_settle_knobs(KilnModule *module) {
  MlirOperation schedule = module->environment.schedule;
  const char *choices = module->options.choices ? module->options.choices : "";
  if (schedule.ptr)
    KILN_TRY(kiln_rewrite_each(schedule, "transform.tune.*", read_knob, module));
  if (module->knobs.count)
    module->schedule_problem =
        kiln_format("schedule #%016" PRIx64 " of @%s #%016" PRIx64, hash_op(schedule),
                    module->options.entry ? module->options.entry : "main", hash_op(module->op));
  const char *winner = module->knobs.count && !*choices
                           ? kiln_module_find_winner(module, module->schedule_problem)
                           : nullptr;
  KilnStatus status = kiln_each_setting(winner ? winner : choices, choose, module);
  module->is_tuned = winner && !status;
  if (winner)
    kiln_status_destroy(status);
  else
    KILN_TRY(kiln_status_add_context(status, "config"));
  if (!module->knobs.count)
    return KILN_OK;
  KilnText text;
  kiln_text_open(&text);
  KILN_EACH (knob, module->knobs)
    fprintf(text.file, "%s%s=%s", knob == module->knobs.items ? "" : ",", knob->name,
            knob->values.items[knob->chosen]);
  module->choices = kiln_text_close(&text);
  return kiln_rewrite_each(schedule, "transform.tune.*", select_option, module);
}

void kiln_schedule_knobs_clear(KilnScheduleKnobs *knobs) {
  KILN_EACH (knob, *knobs) {
    KILN_EACH (value, knob->values)
      free(*value);
    free(knob->values.items);
    free(knob->name);
  }
  free(knobs->items);
  *knobs = (KilnScheduleKnobs){};
}
