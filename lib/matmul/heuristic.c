// Chooses the knobs that the user left open. A product that is bound by bandwidth streams; any
// other takes the design, among those that fit the device, that the cost model ranks first.
#include "matmul/plan.h"

#include "support/integers.h"
#include "support/memory.h"

// Tiles count units, so that a design means the same share of registers on any device.
typedef struct {
  int64_t form, units[2], workers[2], steps, workers_k, stages;
} Design;

static const Design designs[] = {
    {KILN_FORM_FRAGMENT, {16, 8}, {4, 2}, 2, 1, 2}, {KILN_FORM_FRAGMENT, {8, 8}, {2, 2}, 2, 1, 2},
    {KILN_FORM_SHARED, {8, 8}, {2, 2}, 2, 1, 1},    {KILN_FORM_SHARED, {8, 8}, {2, 4}, 4, 1, 1},
    {KILN_FORM_SHARED, {8, 6}, {2, 2}, 2, 1, 1},    {KILN_FORM_SHARED, {6, 8}, {2, 2}, 2, 1, 1},
    {KILN_FORM_SHARED, {6, 6}, {2, 2}, 4, 1, 1},    {KILN_FORM_SHARED, {8, 4}, {2, 2}, 4, 1, 1},
    {KILN_FORM_SHARED, {4, 8}, {2, 2}, 4, 1, 1},    {KILN_FORM_SHARED, {6, 4}, {2, 2}, 4, 1, 1},
    {KILN_FORM_SHARED, {4, 4}, {2, 2}, 4, 1, 1},    {KILN_FORM_SHARED, {4, 4}, {2, 2}, 8, 1, 1},
    {KILN_FORM_SHARED, {8, 2}, {4, 1}, 4, 1, 1},    {KILN_FORM_SHARED, {2, 8}, {1, 4}, 4, 1, 1},
    {KILN_FORM_SHARED, {6, 2}, {2, 2}, 4, 1, 1},    {KILN_FORM_SHARED, {4, 2}, {2, 2}, 4, 1, 1},
    {KILN_FORM_SHARED, {2, 4}, {2, 2}, 8, 1, 1},    {KILN_FORM_SHARED, {2, 2}, {2, 2}, 4, 1, 1},
    {KILN_FORM_SHARED, {2, 2}, {2, 2}, 16, 1, 1},   {KILN_FORM_SHARED, {1, 4}, {1, 4}, 8, 1, 1},
    {KILN_FORM_SHARED, {4, 1}, {4, 1}, 8, 1, 1},    {KILN_FORM_SHARED, {1, 1}, {1, 1}, 2, 1, 1},
    {KILN_FORM_SIMT, {32, 32}, {16, 16}, 16, 1, 2}, {KILN_FORM_SIMT, {32, 16}, {16, 8}, 8, 1, 2},
    {KILN_FORM_SIMT, {16, 32}, {8, 16}, 8, 1, 2},   {KILN_FORM_SIMT, {16, 16}, {8, 8}, 16, 2, 2},
    {KILN_FORM_SIMT, {16, 16}, {8, 16}, 16, 1, 2},  {KILN_FORM_SIMT, {8, 16}, {4, 16}, 16, 2, 2},
    {KILN_FORM_SIMT, {8, 8}, {8, 8}, 16, 4, 1},     {KILN_FORM_SIMT, {4, 16}, {2, 16}, 16, 4, 1},
    {KILN_FORM_SIMT, {16, 4}, {16, 2}, 16, 4, 1},   {KILN_FORM_SIMT, {4, 4}, {4, 4}, 8, 8, 1},
    {KILN_FORM_SIMT, {4, 4}, {4, 4}, 8, 1, 1},
};

// Below these sizes, tiles of the result would be mostly padding.
enum { STREAM_ROWS = 2, STREAM_ROWS_WITHOUT_MATRICES = 4, STREAM_RESULTS = 64 };
enum { SHORTEST_SPLIT = 128, LONG_STREAM = 8192 };

typedef struct {
  const KilnProblem *problem;
  const KilnDeviceInfo *device;
  const KilnConfig *fixed;
  KilnConfig best;
  double best_seconds;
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
  // Neighbouring threads read 64 adjacent bytes of the larger operand, along whichever way it runs.
  int64_t across = kiln_alignment_of(large->rows, large->k_major ? 2 : run);
  int64_t workers =
      large->k_major ? 1 : kiln_min(4 * run / across, kiln_next_power_of_two(large->rows / across));
  workers = kiln_min(workers, threads);
  choose_side(&config, wide, 1, workers * across, workers);
  choose_side(&config, !wide, 1, kiln_alignment_of(problem->sides[!wide].rows, 4), 1);
  int64_t spare = kiln_max(threads / (config.workers[0] * config.workers[1]), 1);
  int64_t tiles = kiln_workgroup_count(problem, config.tile),
          wave = 2 * search->device->compute_units;
  int64_t sharers = kiln_min(spare, kiln_next_power_of_two(problem->k / (4 * run)));
  if (large->k_major && tiles >= wave * spare / search->device->subgroup_size)
    sharers = kiln_min(sharers, search->device->subgroup_size);
  choose(&config.workers_k, config.tile_k ? kiln_alignment_of(config.tile_k, sharers) : sharers);
  choose(&config.tile_k, config.workers_k * run * (large->k_major ? 4 : 1));
  choose(&config.tile_batch, kiln_max(spare / config.workers_k, 1));
  int64_t workgroups = kiln_ceil_div(tiles, config.tile_batch);
  choose(&config.split_k,
         workgroups > wave / 4
             ? 1
             : kiln_max(kiln_min(wave / workgroups, problem->k / (4 * config.tile_k)), 1));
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

static bool may_pack(const KilnSide *operand) {
  return !operand->aligned || kiln_element_bytes(operand->element) == 1;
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
      for (int side = 0; side < 2; side++)
        choose(&config.pack[side],
               packs >> side & 1 && may_pack(&problem->sides[side]) ? KILN_YES : KILN_NO);
      consider(search, &config);
    }
  }
}

static void try_design(Search *search, const Design *design, const KilnMatrixShape *shape) {
  const KilnProblem *problem = search->problem;
  KilnConfig config = *search->fixed;
  config.form = design->form;
  if (design->form != KILN_FORM_SIMT)
    config.matrix[0] = shape->m, config.matrix[1] = shape->n, config.matrix_k = shape->k;
  KilnGeometry units = kiln_units_of(problem, search->device, &config);
  for (int side = 0; side < 2; side++) {
    int64_t needed = kiln_ceil_div(problem->sides[side].rows, units.unit[side]);
    choose_side(&config, side, units.unit[side], kiln_min(design->units[side], needed),
                design->workers[side]);
  }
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
  consider_splits_and_packs(search, &config);
}

static void search_designs(Search *search, const KilnMatrixShape *shape, bool allow_fragments) {
  int64_t form = search->fixed->form;
  search->best.form = 0;
  for (size_t i = 0; i < KILN_COUNT(designs); i++) {
    int64_t offered = designs[i].form;
    if (form    ? offered == form
        : shape ? offered == KILN_FORM_SHARED || (offered == KILN_FORM_FRAGMENT && allow_fragments)
                : offered == KILN_FORM_SIMT)
      try_design(search, &designs[i], shape);
  }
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
  Search search = {problem, device, &fixed};
  KilnElement input = problem->sides[KILN_LHS].element;
  // Bytes cost too much to put into fragments, and a software device has no use for them.
  if (!should_stream(problem, &fixed, shape))
    search_designs(&search, shape,
                   kiln_element_bytes(input) == 2 && device->kind != KILN_DEVICE_SOFTWARE);
  if (search.best.form == KILN_FORM_FRAGMENT && !fragment_test.passes(fragment_test.user, input)) {
    if (fixed.form) {
      kiln_status_destroy(search.refusal);
      return kiln_error("fragment order fails its self-test on '%s'", device->name);
    }
    search_designs(&search, shape, false);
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
