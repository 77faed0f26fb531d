// Chooses the knobs that the user left open. A product that is bound by bandwidth streams; any
// other takes the design, among the sound ones that fit the device, that the cost model ranks
// first.
#include "matmul/plan.h"

#include "support/integers.h"
#include "support/memory.h"

// Tiles count units, so that a design means the same share of registers on any device.
typedef struct {
  int64_t form, units[2], workers[2], steps, workers_k, stages;
} Design;

// The designs of a form are all mixes of these. Each list ends at a 0.
typedef struct {
  int64_t units[9], workers[7], steps[4], workers_k[5], stages[3];
  int64_t most_sums, most_staged_words; // To a thread. Past these the driver's code is erratic.
} Family;

static const Family families[] = {
    [KILN_FORM_SIMT] = {{4, 8, 12, 16, 24, 32, 48, 64},
                        {1, 2, 4, 8, 16, 32},
                        {4, 8, 16},
                        {1, 2, 4, 8},
                        {2, 1},
                        64,
                        24},
    [KILN_FORM_SHARED] =
        {{1, 2, 3, 4, 6, 8, 12, 16}, {1, 2, 4, 8}, {2, 4, 8}, {1, 2, 4}, {1, 2}, 128, 64},
    [KILN_FORM_FRAGMENT] = {{16, 12, 8, 6, 4}, {1, 2, 4, 8}, {2, 4}, {1}, {2}, 128, 256},
};

// Below these sizes, tiles of the result would be mostly padding.
enum { STREAM_ROWS = 2, STREAM_ROWS_WITHOUT_MATRICES = 4, STREAM_RESULTS = 64 };
enum { SHORTEST_SPLIT = 64, LONG_STREAM = 4096, MOST_SOFTWARE_PRODUCTS = 64 };

typedef struct {
  const KilnProblem *problem;
  const KilnDeviceInfo *device;
  const KilnConfig *fixed;
  KilnConfig best;
  double best_seconds;
  const KilnMatrixShape *shape;
  KilnStatus refusal; // Why the last config that didn't fit was refused.
} Search;

static void choose(int64_t *knob, int64_t value) {
  if (!*knob)
    *knob = value;
}

static bool fits(Search *search, const KilnConfig *config) {
  KilnStatus status = kiln_config_check(search->problem, search->device, config);
  if (status) {
    kiln_status_destroy(search->refusal);
    search->refusal = status;
  }
  return !status;
}

// Chooses a tile and its workers along one side. Either may be fixed already.
static void choose_side(KilnConfig *config, int side, int64_t unit, int64_t units,
                        int64_t workers) {
  int64_t *tile = &config->tile[side];
  choose(&config->workers[side],
         *tile ? kiln_alignment_of(kiln_max(*tile / unit, 1), workers) : workers);
  choose(tile, unit * kiln_round_up(units, config->workers[side]));
}

static void try_stream(Search *search, int64_t threads) {
  const KilnProblem *problem = search->problem;
  KilnConfig config = *search->fixed;
  config.form = KILN_FORM_STREAM;
  int wide = problem->sides[KILN_RHS].rows >= problem->sides[KILN_LHS].rows;
  const KilnSide *large = &problem->sides[wide];
  int64_t run = 16 / kiln_element_bytes(large->element);
  int64_t thin = kiln_alignment_of(problem->sides[!wide].rows, 4);
  int64_t wave = 2 * search->device->compute_units, lanes = search->device->subgroup_size;
  // Neighbouring threads read 64 adjacent bytes of the larger operand, along whichever way it runs.
  // If that leaves so few tiles that K is split anyway, they read 256.
  int64_t across = kiln_alignment_of(large->rows, large->k_major ? 2 * thin : kiln_min(run, 8));
  bool is_scarce =
      problem->batch * kiln_ceil_div(large->rows, 4 * run) <= wave / 4 && problem->k >= LONG_STREAM;
  int64_t workers = large->k_major ? 1
                                   : kiln_min((is_scarce ? 16 : 4) * run / across,
                                              kiln_next_power_of_two(large->rows / across));
  workers = kiln_min(workers, threads);
  choose_side(&config, wide, 1, workers * across, workers);
  choose_side(&config, !wide, 1, thin, 1);
  kiln_config_trim_tiles(problem, search->device, search->fixed, &config);
  int64_t tiles = kiln_workgroup_count(problem, config.tile);
  // Many long rows are quickest with a small workgroup each, and one load a turn.
  bool has_many_rows = large->k_major && tiles >= wave && problem->k >= 8 * lanes * run;
  if (has_many_rows)
    threads = kiln_min(threads, 4 * lanes);
  int64_t spare = kiln_max(threads / (config.workers[0] * config.workers[1]), 1);
  int64_t sharers = kiln_min(
      spare, kiln_next_power_of_two(problem->k / ((has_many_rows || tiles < wave ? 1 : 4) * run)));
  choose(&config.workers_k, config.tile_k ? kiln_alignment_of(config.tile_k, sharers) : sharers);
  int64_t depth =
      has_many_rows ? kiln_max(run / 2, 4)
      : large->k_major
          ? run * kiln_min(kiln_next_power_of_two(problem->k / (run * config.workers_k)), 4)
          : run / (threads > 256 && run > 4 ? 2 : 1);
  choose(&config.tile_k, config.workers_k * depth);
  choose(&config.tile_batch,
         kiln_max(kiln_min(spare / config.workers_k, kiln_next_power_of_two(tiles / wave)), 1));
  int64_t workgroups = kiln_ceil_div(tiles, config.tile_batch);
  int64_t splits =
      kiln_min((is_scarce ? wave / 2 : wave) / workgroups, problem->k / (2 * config.tile_k));
  choose(&config.split_k, workgroups > wave / 4 ? 1 : kiln_max(splits, 1));
  if (fits(search, &config))
    search->best = config;
}

static void consider(Search *search, const KilnConfig *config) {
  if (!fits(search, config))
    return;
  double seconds = kiln_estimate_seconds(search->problem, search->device, config);
  if (!search->best.form || seconds < search->best_seconds) {
    search->best = *config;
    search->best_seconds = seconds;
  }
}

static bool may_pack(const KilnSide *operand, int64_t form) {
  return form != KILN_FORM_FRAGMENT &&
         (!operand->aligned || kiln_element_bytes(operand->element) == 1 ||
          (form == KILN_FORM_SIMT && operand->k_major));
}

static void consider_splits_and_packs(Search *search, const KilnConfig *base) {
  const KilnProblem *problem = search->problem;
  int64_t tiles = kiln_workgroup_count(problem, base->tile);
  for (int64_t per_unit = 0; per_unit <= 2; per_unit++) {
    int64_t splits =
        kiln_min(per_unit * search->device->compute_units / tiles, problem->k / SHORTEST_SPLIT);
    for (int packs = 0; packs < 4 && (!per_unit || splits > 1); packs++) {
      KilnConfig config = *base;
      choose(&config.split_k, kiln_max(splits, 1));
      bool is_new = true;
      for (int side = 0; side < 2; side++) {
        is_new &= !(packs >> side & 1) ||
                  (!base->pack[side] && may_pack(&problem->sides[side], base->form));
        choose(&config.pack[side], packs >> side & 1 ? KILN_YES : KILN_NO);
      }
      if (is_new)
        consider(search, &config);
    }
  }
}

static KilnConfig config_of(const Search *search, const Design *design) {
  const KilnProblem *problem = search->problem;
  KilnConfig config = *search->fixed;
  config.form = design->form;
  kiln_config_take_shape(&config, search->shape);
  KilnGeometry units = kiln_units_of(problem, search->device, &config);
  for (int side = 0; side < 2; side++)
    choose_side(&config, side, units.unit[side], design->units[side], design->workers[side]);
  kiln_config_trim_tiles(problem, search->device, search->fixed, &config);
  int64_t steps = config.tile_k / units.unit_k;
  choose(&config.workers_k,
         steps ? kiln_alignment_of(steps, design->workers_k) : design->workers_k);
  choose(&config.tile_k, design->steps * config.workers_k * units.unit_k);
  choose(&config.stages, design->stages);
  choose(&config.band, 8);
  for (int side = 0; side < 2; side++) {
    choose(&config.staged[side], KILN_YES);
    choose(&config.vector[side], KILN_16_BYTES);
  }
  // A workgroup that has its compute unit to itself must look further ahead.
  choose(&config.prefetch, 1 + (config.workers[0] * config.workers[1] > 4 ? 2 : 1));
  choose(&config.narrow, KILN_NO);
  return config;
}

static bool is_sound(const Search *search, const KilnConfig *config) {
  const Family *family = &families[config->form];
  KilnGeometry g = kiln_units_of(search->problem, search->device, config);
  int64_t lanes = search->device->subgroup_size, sums = config->tile[0] * config->tile[1];
  int64_t workers = config->workers[0] * config->workers[1] * (g.uses_matrices ? lanes : 1);
  int64_t threads = workers * config->workers_k;
  int64_t bytes = (config->tile[0] + config->tile[1]) * config->tile_k *
                  kiln_element_bytes(search->problem->sides->element);
  // A software device takes seconds to compile a long turn.
  if (search->device->kind == KILN_DEVICE_SOFTWARE && g.uses_matrices &&
      sums * config->tile_k > MOST_SOFTWARE_PRODUCTS * threads * g.unit_k)
    return false;
  // Half of the largest workgroup can have the most sums, and still room for the rest.
  return threads >= 4 * lanes && sums * config->workers_k <= family->most_sums * 8 * lanes &&
         sums <= family->most_sums * workers && bytes <= 4 * family->most_staged_words * threads &&
         kiln_is_worth_trying(search->problem, search->device, search->fixed, config);
}

// Whether a loop over a list of a Family goes on. One value serves if the user has fixed the knob.
static bool has(const int64_t *list, int index, int64_t fixed, int64_t *out_value) {
  *out_value = list[index];
  return *out_value && (!index || !fixed);
}

static void try_pipelines(Search *search, Design d) {
  const Family *family = &families[d.form];
  const KilnConfig *fixed = search->fixed;
  for (int i = 0; has(family->workers_k, i, fixed->workers_k, &d.workers_k); i++) {
    for (int j = 0; has(family->steps, j, fixed->tile_k, &d.steps); j++) {
      for (int k = 0; has(family->stages, k, fixed->stages, &d.stages); k++) {
        KilnConfig config = config_of(search, &d);
        if (is_sound(search, &config))
          consider_splits_and_packs(search, &config);
      }
    }
  }
}

// Most tiles, and most ways to share them, are ruled out before the other knobs are tried.
static bool may_be_sound(const Search *search, const Design *design) {
  for (int side = 0; side < 2; side++)
    if (!search->fixed->tile[side] && !search->fixed->workers[side] &&
        design->units[side] % design->workers[side])
      return false;
  KilnConfig config = config_of(search, design);
  KilnConfig partial = {config.form,
                        {config.tile[0], config.tile[1]},
                        .workers = {config.workers[0], config.workers[1]}};
  return kiln_is_worth_trying(search->problem, search->device, search->fixed, &partial);
}

static void try_tile(Search *search, Design d) {
  const Family *family = &families[d.form];
  const KilnConfig *fixed = search->fixed;
  for (int i = 0; has(family->workers, i, fixed->workers[0], &d.workers[0]); i++)
    for (int j = 0; has(family->workers, j, fixed->workers[1], &d.workers[1]); j++)
      if (may_be_sound(search, &d))
        try_pipelines(search, d);
}

static void try_form(Search *search, int64_t form) {
  const Family *family = &families[form];
  Design d = {form, .steps = 1, .workers_k = 1};
  for (int i = 0; has(family->units, i, search->fixed->tile[0], &d.units[0]); i++)
    for (int j = 0; has(family->units, j, search->fixed->tile[1], &d.units[1]); j++)
      try_tile(search, d);
}

// For tiny problems, tiny devices and odd knobs, any design that fits will do.
static void try_plain_designs(Search *search, int64_t form) {
  bool on_threads = form == KILN_FORM_SIMT;
  for (int64_t workers = on_threads ? 16 : 4; workers; workers /= 2) {
    for (int64_t units = workers; units <= 2 * workers; units += workers) {
      Design design = {form,
                       {units, units},
                       {workers, workers},
                       on_threads ? 8 : 2,
                       1,
                       form == KILN_FORM_FRAGMENT ? 2 : 1};
      KilnConfig config = config_of(search, &design);
      consider_splits_and_packs(search, &config);
    }
  }
}

static void search_designs(Search *search, bool allow_fragments) {
  int64_t form = search->fixed->form;
  int64_t first = form ? form : search->shape ? KILN_FORM_SHARED : KILN_FORM_SIMT;
  search->best.form = 0;
  try_form(search, first);
  if (!form && search->shape && allow_fragments)
    try_form(search, KILN_FORM_FRAGMENT);
  if (!search->best.form)
    try_plain_designs(search, first);
}

static bool should_stream(const KilnProblem *problem, const KilnConfig *config, bool has_matrices) {
  int64_t m = problem->sides[KILN_LHS].rows, n = problem->sides[KILN_RHS].rows;
  if (config->form)
    return config->form == KILN_FORM_STREAM;
  return kiln_element_bytes(problem->result) == 8 || m * n <= STREAM_RESULTS ||
         kiln_min(m, n) <= (has_matrices ? STREAM_ROWS : STREAM_ROWS_WITHOUT_MATRICES);
}

KilnStatus kiln_plan(const KilnProblem *problem, const KilnDeviceInfo *device,
                     KilnFragmentTest fragment_test, KilnConfig *config) {
  KILN_TRY(kiln_config_check_target(config, false));
  KilnConfig fixed = *config;
  // Narrow sums are a permission, not a demand.
  if (fixed.narrow == KILN_YES &&
      (problem->result != KILN_F16 || !kiln_find_matrix_shape(problem, device, &fixed)))
    fixed.narrow = KILN_NO;
  const KilnMatrixShape *shape = kiln_find_matrix_shape(problem, device, &fixed);
  if (fixed.form >= KILN_FORM_SHARED && !shape)
    return kiln_config_check(problem, device, &fixed);
  Search search = {problem, device, &fixed, .shape = shape};
  KilnElement input = problem->sides[KILN_LHS].element;
  // Bytes cost too much to put into fragments, and a software device has no use for them.
  if (!should_stream(problem, &fixed, shape))
    search_designs(&search, kiln_element_bytes(input) == 2 && device->kind != KILN_DEVICE_SOFTWARE);
  if (search.best.form == KILN_FORM_FRAGMENT &&
      !fragment_test.passes(fragment_test.user, problem, &search.best)) {
    if (fixed.form) {
      kiln_status_destroy(search.refusal);
      return kiln_error("fragment order fails its self-test on '%s'", device->name);
    }
    search_designs(&search, false);
  }
  for (int64_t threads = problem->k >= LONG_STREAM ? 512 : 256;
       threads && !search.best.form && fixed.form <= KILN_FORM_STREAM; threads /= 2)
    try_stream(&search, threads);
  if (!search.best.form)
    return search.refusal;
  kiln_status_destroy(search.refusal);
  *config = search.best;
  if (config->form < KILN_FORM_SHARED)
    config->narrow = KILN_NO;
  return KILN_OK;
}
