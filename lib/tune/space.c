// Lists a task's candidates: every mix of its knobs' values that the device takes and that could be
// fast.
#include "tune/task.h"

#include "support/text.h"

#include <math.h>
#include <search.h>

enum { MAX_CANDIDATES = 200000, MAX_VISITS = 50000000, MAX_KNOBS = 32 };
static const char value_separators[] = "/|";

// Only the first `searched` candidates are looked at for a twin, which then takes its place.
static size_t add_candidate(KilnSpace *space, size_t searched, KilnCandidate candidate) {
  for (size_t i = 0; i < searched && i < space->count; i++) {
    if (strcmp(space->items[i].config, candidate.config) == 0) {
      space->items[i].is_rival &= candidate.is_rival;
      free(candidate.config);
      return i;
    }
  }
  KILN_APPEND(*space, candidate);
  return space->count - 1;
}

size_t kiln_space_add(KilnSpace *space, char *config, bool is_rival) {
  return add_candidate(space, space->count, (KilnCandidate){config, NAN, is_rival});
}

void kiln_space_clear(KilnSpace *space) {
  KILN_EACH (candidate, *space)
    free(candidate->config);
  free(space->items);
  *space = (KilnSpace){};
}

static KilnStatus too_large(void) {
  return kiln_error("the search space is past the limit of %d candidates; restrict some knobs",
                    MAX_CANDIDATES);
}

typedef KILN_LIST(int64_t) Values;

typedef struct Grid Grid;
struct Grid {
  Values values[MAX_KNOBS];
  KilnConfig given; // The first of each knob's values, where the user listed them.
  KilnSpace *space;
  size_t defaults, visits;
  bool (*is_worth_trying)(const Grid *grid, const KilnConfig *partial);
  void (*add)(Grid *grid, KilnConfig config);
  const KilnProblem *problem;
  const KilnDeviceInfo *device;
  KilnFragmentTest fragment_test;
  KilnStatus refusal;
  void *seen; // A tree of the configs added.
  const KilnMatmul *matmul;
};

static void append_once(Values *values, int64_t value) {
  KILN_EACH (listed, *values)
    if (*listed == value)
      return;
  KILN_APPEND(*values, value);
}

static KilnStatus read_values(void *user, const char *name, char *list) {
  Grid *grid = user;
  const KilnKnob *knob;
  KilnConfig config = {};
  KILN_TRY(kiln_knob_find(name, &knob));
  Values *values = &grid->values[knob - kiln_knobs];
  values->count = 0;
  while (list) {
    KILN_TRY(kiln_config_set(&config, name, strsep(&list, value_separators)));
    append_once(values, *kiln_knob_value(knob, &config));
  }
  return KILN_OK;
}

static KilnStatus open_grid(Grid *grid, const char *knobs) {
  KILN_TRY(kiln_status_add_context(kiln_each_setting(knobs, read_values, grid), "config"));
  for (const KilnKnob *knob = kiln_knobs; knob->name; knob++) {
    const Values *values = &grid->values[knob - kiln_knobs];
    if (values->count) {
      *kiln_knob_value(knob, &grid->given) = values->items[0];
    } else if (knob->tried) {
      char *list = kiln_format("%s", knob->tried);
      KilnStatus status = read_values(grid, knob->name, list);
      free(list);
      KILN_TRY(status);
    }
  }
  return KILN_OK;
}

static KilnStatus close_grid(Grid *grid, KilnStatus status) {
  for (int i = 0; i < MAX_KNOBS; i++)
    free(grid->values[i].items);
  kiln_status_destroy(grid->refusal);
  tdestroy(grid->seen, free);
  return status;
}

static bool is_full(const Grid *grid) {
  return grid->space->count > MAX_CANDIDATES || grid->visits > MAX_VISITS;
}

static void walk(Grid *grid, const KilnKnob *knob, KilnConfig config) {
  grid->visits++;
  if (!knob->name) {
    grid->add(grid, config);
    return;
  }
  const Values *values = &grid->values[knob - kiln_knobs];
  bool applies = knob->forms >> config.form & 1 || (knob == kiln_knobs && grid->problem);
  if (!applies || !values->count) {
    walk(grid, knob + 1, config);
    return;
  }
  for (size_t i = 0; i < values->count && !is_full(grid); i++) {
    *kiln_knob_value(knob, &config) = values->items[i];
    if (grid->is_worth_trying(grid, &config))
      walk(grid, knob + 1, config);
  }
}

static bool allows(const Grid *grid, const KilnConfig *config) {
  for (const KilnKnob *knob = kiln_knobs; knob->name; knob++) {
    bool is_listed = !*kiln_knob_value(knob, &grid->given) || !(knob->forms >> config->form & 1);
    KILN_EACH (value, grid->values[knob - kiln_knobs])
      is_listed |= *value == *kiln_knob_value(knob, config);
    if (!is_listed)
      return false;
  }
  return true;
}

static bool lists_narrow(const Grid *grid) {
  const KilnKnob *knob;
  kiln_status_destroy(kiln_knob_find("narrow", &knob));
  KILN_EACH (value, grid->values[knob - kiln_knobs])
    if (*value == KILN_YES)
      return true;
  return false;
}

KilnStatus kiln_knobs_allow_narrow(const char *knobs, bool *out_narrow) {
  Grid grid = {};
  KilnStatus status = open_grid(&grid, knobs);
  *out_narrow = lists_narrow(&grid);
  return close_grid(&grid, status);
}

static bool suits_device(const Grid *grid, const KilnConfig *partial) {
  return kiln_is_worth_trying(grid->problem, grid->device, &grid->given, partial);
}

static int compare_configs(const void *a, const void *b) {
  return memcmp(a, b, sizeof(KilnConfig));
}

// Tiles that are larger than the problem all come down to one.
static void add_once(Grid *grid, const KilnConfig *config) {
  if (tfind(config, &grid->seen, compare_configs))
    return;
  tsearch(memcpy(KILN_NEW(KilnConfig, 1), config, sizeof *config), &grid->seen, compare_configs);
  add_candidate(grid->space, grid->defaults,
                (KilnCandidate){kiln_config_print(config),
                                kiln_estimate_seconds(grid->problem, grid->device, config)});
}

static void add_if_valid(Grid *grid, KilnConfig config) {
  const KilnProblem *problem = grid->problem;
  if (config.narrow != KILN_YES || problem->result != KILN_F16)
    config.narrow = KILN_NO;
  kiln_config_take_shape(&config, kiln_find_matrix_shape(problem, grid->device, &config));
  kiln_config_trim_tiles(problem, grid->device, &grid->given, &config);
  KilnStatus refusal = kiln_config_check(problem, grid->device, &config);
  if (!refusal && (config.form != KILN_FORM_FRAGMENT ||
                   grid->fragment_test.passes(grid->fragment_test.user, problem, &config)))
    add_once(grid, &config);
  kiln_status_destroy(refusal);
}

static KilnStatus add_plan(Grid *grid, KilnConfig config) {
  KILN_TRY(kiln_plan(grid->problem, grid->device, grid->fragment_test, &config));
  size_t index = kiln_space_add(grid->space, kiln_config_print(&config), !allows(grid, &config));
  grid->space->items[index].estimate = kiln_estimate_seconds(grid->problem, grid->device, &config);
  grid->defaults = grid->space->count;
  return KILN_OK;
}

static KilnStatus fill_for_vulkan(Grid *grid) {
  KILN_TRY(kiln_config_check_target(&grid->given, false));
  KILN_TRY(add_plan(grid, (KilnConfig){.narrow = lists_narrow(grid) ? KILN_YES : 0}));
  grid->refusal = add_plan(grid, grid->given);
  walk(grid, kiln_knobs, (KilnConfig){});
  if (is_full(grid))
    return too_large();
  KILN_EACH (candidate, *grid->space)
    if (!candidate->is_rival)
      return KILN_OK;
  return kiln_error("no config with these knobs can run the problem%s%s", grid->refusal ? ": " : "",
                    grid->refusal ? kiln_status_message(grid->refusal) : "");
}

KilnStatus kiln_space_for_vulkan(const KilnProblem *problem, const KilnDeviceInfo *device,
                                 KilnFragmentTest fragment_test, const char *knobs,
                                 KilnSpace *space) {
  Grid grid = {.space = space,
               .is_worth_trying = suits_device,
               .add = add_if_valid,
               .problem = problem,
               .device = device,
               .fragment_test = fragment_test};
  KilnStatus status = open_grid(&grid, knobs);
  return close_grid(&grid, status ? status : fill_for_vulkan(&grid));
}

// All blocks that cover a side whole are the same.
static bool fits_product(const Grid *grid, const KilnConfig *partial) {
  const KilnMatmul *matmul = grid->matmul;
  int64_t side = matmul->m > matmul->n ? matmul->m : matmul->n; // Either may become the rows.
  return (grid->given.block[0] || partial->block[0] < 2 * side + 24) &&
         (grid->given.block[1] || partial->block[1] < 2 * side + 64) &&
         (grid->given.block_k || partial->block_k < 2 * matmul->k + 64);
}

static void add_blocks(Grid *grid, KilnConfig config) {
  add_candidate(grid->space, 0, (KilnCandidate){kiln_config_print(&config), NAN});
}

KilnStatus kiln_space_for_cpu(const KilnMatmul *matmul, const char *knobs, KilnSpace *space) {
  Grid grid = {
      .space = space, .is_worth_trying = fits_product, .add = add_blocks, .matmul = matmul};
  KilnStatus status = open_grid(&grid, knobs);
  status = status ? status : kiln_config_check_target(&grid.given, true);
  kiln_space_add(space, kiln_format("%s", ""), !kiln_config_is_open(&grid.given));
  if (!status)
    walk(&grid, kiln_knobs, (KilnConfig){});
  return close_grid(&grid, !status && is_full(&grid) ? too_large() : status);
}

typedef struct {
  const KilnScheduleKnobs *own;
  Values *places; // For each knob, which of its values to try.
} Choices;

static KilnStatus read_places(void *user, const char *name, char *list) {
  const Choices *choices = user;
  KILN_EACH (knob, *choices->own) {
    if (strcmp(knob->name, name) != 0)
      continue;
    for (size_t place; list;) {
      KILN_TRY(kiln_schedule_knob_find_value(knob, strsep(&list, value_separators), &place));
      append_once(&choices->places[knob - choices->own->items], (int64_t)place);
    }
    return KILN_OK;
  }
  return kiln_error("the schedule has no knob '%s'", name);
}

// Number -1 is the default.
static char *print_choice(const Choices *choices, int64_t number) {
  KilnText text;
  kiln_text_open(&text);
  for (size_t i = 0; i < choices->own->count; i++) {
    const KilnScheduleKnob *knob = &choices->own->items[i];
    const Values *places = &choices->places[i];
    size_t place = knob->chosen;
    if (number >= 0 && places->count) {
      place = (size_t)places->items[number % (int64_t)places->count];
      number /= (int64_t)places->count;
    }
    fprintf(text.file, "%s%s=%s", i ? "," : "", knob->name, knob->values.items[place]);
  }
  return kiln_text_close(&text);
}

KilnStatus kiln_space_for_schedule(const KilnScheduleKnobs *own, const char *knobs,
                                   KilnSpace *space) {
  Choices choices = {own, KILN_NEW(Values, own->count)};
  KilnStatus status =
      kiln_status_add_context(kiln_each_setting(knobs, read_places, &choices), "config");
  double size = 1;
  for (size_t i = 0; i < own->count; i++) {
    bool is_open = !choices.places[i].count;
    for (size_t place = 0; is_open && place < own->items[i].values.count; place++)
      KILN_APPEND(choices.places[i], (int64_t)place);
    size *= (double)choices.places[i].count;
  }
  status = !status && size > MAX_CANDIDATES ? too_large() : status;
  kiln_space_add(space, print_choice(&choices, -1), true);
  for (int64_t number = 0; !status && number < (int64_t)size; number++)
    add_candidate(space, 1, (KilnCandidate){print_choice(&choices, number), NAN});
  for (size_t i = 0; i < own->count; i++)
    free(choices.places[i].items);
  free(choices.places);
  return status;
}
