// Chooses the knobs that the user left open.
#include "matmul/plan.h"

#include "support/integers.h"
#include "support/memory.h"

typedef struct {
  const KilnProblem *problem;
  const KilnDeviceInfo *device;
  int restraint; // Rises each time that a choice proves too large for the device.
} Planner;

static void choose(int64_t *knob, int64_t value) {
  if (!*knob)
    *knob = value;
}

static int64_t tile_count(const KilnProblem *problem, const int64_t tile[2]) {
  return problem->batch * kiln_ceil_div(problem->sides[0].rows, tile[0]) *
         kiln_ceil_div(problem->sides[1].rows, tile[1]);
}

static void plan_stream(const Planner *planner, KilnConfig *config) {
  const KilnProblem *problem = planner->problem;
  int wide = problem->sides[KILN_RHS].rows >= problem->sides[KILN_LHS].rows;
  const KilnSide *large = &problem->sides[wide];
  int64_t run = 16 / kiln_element_bytes(large->element);
  int64_t threads = kiln_max(kiln_min(planner->device->max_threads, 256) >> planner->restraint, 1);
  int64_t across = large->k_major ? 1 : kiln_alignment_of(large->rows, run);
  choose(&config->workers[!wide], 1);
  choose(&config->tile[!wide],
         config->workers[!wide] * kiln_alignment_of(problem->sides[!wide].rows, 4));
  choose(&config->workers[wide], large->k_major
                                     ? 1
                                     : kiln_min(kiln_min(4 * run / across, threads),
                                                kiln_next_power_of_two(large->rows / across)));
  choose(&config->tile[wide], config->workers[wide] * across);
  int64_t spare = kiln_max(threads / (config->workers[0] * config->workers[1]), 1);
  choose(&config->workers_k, kiln_min(spare, kiln_next_power_of_two(problem->k / (4 * run))));
  choose(&config->tile_k, config->workers_k * run * (large->k_major ? 4 : 1));
  choose(&config->tile_batch, kiln_max(spare / config->workers_k, 1));
}

static void plan_tiles(const Planner *planner, KilnConfig *config) {
  const KilnProblem *problem = planner->problem;
  bool matrices = config->form >= KILN_FORM_SHARED;
  int64_t unit[2] = {matrices ? config->matrix[0] : 4, matrices ? config->matrix[1] : 4};
  int64_t tile[2];
  for (int side = 0; side < 2; side++)
    tile[side] =
        kiln_max(kiln_min(kiln_min(128 >> planner->restraint / 2, matrices ? 8 * unit[side] : 128),
                          kiln_next_power_of_two(problem->sides[side].rows)),
                 unit[side]);
  while (tile_count(problem, tile) < planner->device->compute_units * 3 / 4 &&
         tile[0] * tile[1] > 32 * 32)
    tile[tile[1] > tile[0]] /= 2;
  for (int side = 0; side < 2; side++) {
    choose(&config->tile[side],
           kiln_round_up(tile[side], unit[side] * kiln_max(config->workers[side], 1)));
    int64_t units = kiln_max(config->tile[side] / unit[side], 1);
    choose(&config->workers[side],
           kiln_alignment_of(units, matrices ? (units > 8 ? 4 : 2)
                                             : kiln_max(16 >> planner->restraint / 2, 1)));
  }
  choose(&config->workers_k, 1);
  int64_t bytes = kiln_element_bytes(problem->sides[0].element);
  choose(&config->tile_k, config->workers_k * (matrices ? 2 * config->matrix_k : 32 / bytes));
  choose(&config->stages, planner->restraint ? 1 : 2);
  choose(&config->band, 8);
  choose(&config->pack[0], KILN_NO);
  choose(&config->pack[1], KILN_NO);
}

static KilnStatus complete(const Planner *planner, KilnFragmentTest test, KilnConfig *config) {
  const KilnProblem *problem = planner->problem;
  const KilnMatrixShape *shape = kiln_find_matrix_shape(problem, planner->device, config);
  if (kiln_min(problem->sides[0].rows, problem->sides[1].rows) <= 4 ||
      kiln_element_bytes(problem->result) == 8)
    choose(&config->form, KILN_FORM_STREAM);
  choose(&config->form, shape ? KILN_FORM_SHARED : KILN_FORM_SIMT);
  choose(&config->narrow, KILN_NO);
  choose(&config->split_k, 1);
  if (config->form >= KILN_FORM_SHARED) {
    if (!shape)
      return kiln_config_check(problem, planner->device, config);
    config->matrix[0] = shape->m, config->matrix[1] = shape->n, config->matrix_k = shape->k;
  }
  (config->form == KILN_FORM_STREAM ? plan_stream : plan_tiles)(planner, config);
  KILN_TRY(kiln_config_check(problem, planner->device, config));
  if (config->form == KILN_FORM_FRAGMENT && !test.passes(test.user, problem->sides[0].element))
    return kiln_error("fragment order fails its self-test on '%s'", planner->device->name);
  return KILN_OK;
}

KilnStatus kiln_plan(const KilnProblem *problem, const KilnDeviceInfo *device,
                     KilnFragmentTest fragment_test, KilnConfig *config) {
  KilnStatus status = KILN_OK;
  for (Planner planner = {problem, device}; planner.restraint < 8; planner.restraint++) {
    kiln_status_destroy(status);
    KilnConfig attempt = *config;
    status = complete(&planner, fragment_test, &attempt);
    if (!status) {
      *config = attempt;
      break;
    }
  }
  return status;
}
