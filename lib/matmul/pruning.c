// Rules that keep hopeless and duplicate configs out of a Vulkan search space. They look at the
// shape of a kernel, and never at the cost model, so that an exhaustive search can prove that
// wrong.
#include "matmul/plan.h"

#include "support/integers.h"

enum { MAX_SUMS_PER_THREAD = 128, MAX_SUBGROUPS = 16, SHORTEST_SPLIT = 64 };

typedef struct {
  const KilnProblem *problem;
  const KilnDeviceInfo *device;
  const KilnConfig *given, *config;
  bool has_matrices, streams;
  int64_t rows[2], unit[2], unit_k, lanes; // Lanes are the threads of a worker.
} Case;

static bool suits_form(const Case *c) {
  int64_t thin = kiln_min(c->rows[0], c->rows[1]);
  bool only_streams = kiln_element_bytes(c->problem->result) == 8;
  switch (c->config->form) {
  case KILN_FORM_STREAM:
    return c->given->form || only_streams || thin <= 8 || c->rows[0] * c->rows[1] <= 256;
  case KILN_FORM_SIMT:
    return c->given->form || (!c->has_matrices && !only_streams && thin > 1);
  case KILN_FORM_SHARED:
    return c->has_matrices && (c->given->form || thin > 1);
  default:
    return c->has_matrices &&
           (c->given->form ||
            (thin >= 8 * c->unit[0] && kiln_element_bytes(c->problem->sides->element) == 2));
  }
}

static bool covers(const Case *c, int side) {
  return c->config->tile[side] >= c->rows[side];
}

static bool suits_side(const Case *c, int side) {
  int64_t tile = c->config->tile[side], rows = c->rows[side];
  if (c->given->tile[side])
    return true;
  if (c->streams)
    return kiln_is_power_of_two(tile) && tile <= kiln_next_power_of_two(rows) &&
           (rows > 8 || 4 * tile >= rows);
  return tile % c->unit[side] == 0 && tile >= kiln_min(rows, 16) &&
         3 * kiln_round_up(rows, tile) <= 4 * kiln_round_up(rows, kiln_max(c->unit[side], 16));
}

static int64_t workgroups(const Case *c) {
  return kiln_workgroup_count(c->problem, c->config->tile);
}

static bool suits_tile(const Case *c) {
  const int64_t *tile = c->config->tile;
  int small = tile[1] < tile[0];
  if (c->streams || c->given->tile[0] || c->given->tile[1])
    return true;
  if (tile[!small] > 4 * tile[small] && !covers(c, small))
    return false;
  int64_t ample = 128 * c->device->subgroup_size;
  if (c->config->form == KILN_FORM_FRAGMENT && !c->given->form && tile[0] * tile[1] < 2 * ample)
    return false;
  // With work for many waves, small tiles only read the operands more often.
  bool could_grow = !covers(c, small) || (!covers(c, !small) && tile[!small] < 128);
  return !could_grow ||
         tile[0] * tile[1] * 8 * c->device->compute_units >=
             kiln_min(ample * 16 * c->device->compute_units, workgroups(c) * tile[0] * tile[1]);
}

static bool suits_depth(const Case *c) {
  const KilnConfig *config = c->config;
  int64_t depth = config->tile_k, k = c->problem->k;
  if (c->given->tile_k)
    return true;
  if (depth % c->unit_k || depth > kiln_max(kiln_next_power_of_two(k), kiln_max(c->unit_k, 4)))
    return false;
  if (config->form == KILN_FORM_FRAGMENT)
    return depth == 2 * c->unit_k ||
           (depth == 4 * c->unit_k && workgroups(c) <= 2 * c->device->compute_units);
  if (c->streams || depth >= k)
    return true;
  int64_t elements = (config->tile[0] + config->tile[1]) * depth;
  return depth >= kiln_max(2 * c->unit_k, 8) && depth <= 512 &&
         elements * (c->lanes > 1 ? kiln_element_bytes(c->problem->sides->element) : 4) >=
             kiln_min(128 * c->device->subgroup_size, (config->tile[0] + config->tile[1]) * 128);
}

static int64_t share(const Case *c, int side) {
  return c->config->tile[side] / kiln_max(c->config->workers[side], 1);
}

// A worker reads least for its sums when its share is square.
static bool suits_shares(const Case *c) {
  const KilnConfig *config = c->config;
  int large = share(c, 1) > share(c, 0);
  if (c->given->workers[0] || c->given->workers[1])
    return true;
  if (c->streams) {
    int wide = c->rows[1] >= c->rows[0];
    const KilnSide *operand = &c->problem->sides[wide];
    int64_t run = kiln_alignment_of(operand->rows, 16 / kiln_element_bytes(operand->element));
    return (config->workers[!wide] == 1 || c->rows[wide] <= 16) && share(c, wide) <= 8 &&
           (operand->k_major ? config->workers[wide] <= 4 : 2 * share(c, wide) >= run);
  }
  bool could_be_squarer =
      config->workers[!large] > 1 && share(c, large) % (2 * c->unit[large]) == 0;
  return share(c, 0) * share(c, 1) <= MAX_SUMS_PER_THREAD * c->lanes &&
         !(could_be_squarer && share(c, large) > 2 * share(c, !large));
}

static int64_t threads(const Case *c) {
  const KilnConfig *config = c->config;
  return config->workers[0] * config->workers[1] * config->workers_k * c->lanes *
         kiln_max(config->tile_batch, 1);
}

static bool suits_threads(const Case *c) {
  const KilnConfig *config = c->config, *given = c->given;
  int64_t subgroup = c->device->subgroup_size, sums = share(c, 0) * share(c, 1) / c->lanes;
  bool fills_device = workgroups(c) > 2 * c->device->compute_units;
  if (config->tile_k % (c->unit_k * config->workers_k))
    return false;
  if (c->streams) {
    int64_t steps = config->tile_k / config->workers_k;
    return given->tile_k || given->workers_k || given->tile_batch ||
           (threads(c) >= 4 * subgroup && threads(c) <= MAX_SUBGROUPS * subgroup &&
            steps >= kiln_min(4, c->problem->k) && steps <= 32 && steps * sums <= 512 &&
            (config->tile_batch == 1 || config->workers_k <= subgroup));
  }
  if (!given->workers_k &&
      config->workers_k > (fills_device || sums > 64 ? 1 : 4 << (c->lanes == 1)))
    return false;
  if (given->workers[0] || given->workers[1] || given->workers_k)
    return true;
  // Where all compute units are busy, a thread needs enough sums to repay its loads.
  int64_t whole = config->tile[0] * config->tile[1];
  return threads(c) <= MAX_SUBGROUPS * subgroup &&
         threads(c) >= (whole >= 128 * subgroup ? 4
                        : whole > 16 * subgroup ? 2
                                                : 1) *
                           subgroup &&
         (!fills_device || sums >= kiln_min(32, whole / (4 * subgroup)));
}

static bool suits_split(const Case *c) {
  const KilnConfig *config = c->config;
  int64_t split = config->split_k, units = c->device->compute_units, k = c->problem->k;
  int64_t launched = kiln_ceil_div(workgroups(c), kiln_max(config->tile_batch, 1)) * split;
  int64_t turns = kiln_max(kiln_ceil_div(k, config->tile_k), 1);
  if (c->given->split_k)
    return true;
  if (split > 1 && (launched > (c->streams ? 4 : 2) * units || k / split < SHORTEST_SPLIT ||
                    k < 512 || kiln_ceil_div(turns, kiln_ceil_div(turns, split)) != split))
    return false;
  int64_t most = kiln_workgroup_count(c->problem, (int64_t[]){32, 32}) * kiln_max(k / 512, 1);
  return c->given->tile[0] || c->given->tile[1] ||
         launched >= kiln_min(units, most) / (c->streams ? 4 : 2);
}

static bool suits_operand(const Case *c, int side) {
  const KilnConfig *config = c->config, *given = c->given;
  const KilnSide *operand = &c->problem->sides[side];
  int64_t bytes = kiln_element_bytes(operand->element);
  bool is_awkward = !operand->aligned || bytes == 1 || (c->lanes == 1 && operand->k_major);
  bool is_reused = c->rows[!side] >= 4 * config->tile[!side] || operand->constant;
  if (config->pack[side] == KILN_YES && !given->pack[side] && !(is_awkward && is_reused))
    return false;
  // Shared memory saves nothing where no two workers read the same rows.
  if (config->staged[side] == KILN_NO && !given->staged[side] &&
      (config->workers[!side] > 1 || workgroups(c) > 4 * c->device->compute_units))
    return false;
  // Narrower loads help only where wide ones would leave threads idle.
  return !config->vector[side] || config->vector[side] == KILN_16_BYTES || given->vector[side] ||
         (kiln_is_staged(config, side) &&
          config->tile[side] * config->tile_k * bytes < 16 * threads(c));
}

static bool suits_pipeline(const Case *c) {
  const KilnConfig *config = c->config, *given = c->given;
  bool loops = c->problem->k > config->tile_k;
  int64_t fewest = config->form == KILN_FORM_FRAGMENT ? 2 : 1;
  if (!given->stages && config->stages &&
      (config->stages < fewest || config->stages > fewest + loops))
    return false;
  return given->band || config->band <= 8 ||
         (workgroups(c) > 2 * c->device->compute_units && c->rows[0] > 8 * config->tile[0] &&
          config->tile[0] * config->tile[1] >= 512 * c->device->subgroup_size);
}

bool kiln_is_worth_trying(const KilnProblem *problem, const KilnDeviceInfo *device,
                          const KilnConfig *given, const KilnConfig *config) {
  KilnConfig shaped = {config->form, .matrix = {given->matrix[0], given->matrix[1]},
                       given->matrix_k};
  const KilnMatrixShape *shape = kiln_find_matrix_shape(problem, device, &shaped);
  kiln_config_take_shape(&shaped, shape);
  KilnGeometry g = kiln_units_of(problem, device, &shaped);
  Case c = {problem,
            device,
            given,
            config,
            shape != nullptr,
            config->form == KILN_FORM_STREAM,
            {problem->sides[0].rows, problem->sides[1].rows},
            {g.unit[0], g.unit[1]},
            g.unit_k,
            g.uses_matrices ? device->subgroup_size : 1};
  if (!suits_form(&c))
    return false;
  for (int side = 0; side < 2; side++)
    if ((config->tile[side] && !suits_side(&c, side)) ||
        (config->workers[side] && config->tile[side] % (c.unit[side] * config->workers[side])))
      return false;
  return (!config->tile[1] || suits_tile(&c)) && (!config->tile_k || suits_depth(&c)) &&
         (!config->workers[1] || suits_shares(&c)) && (!config->workers_k || suits_threads(&c)) &&
         suits_pipeline(&c) &&
         (!config->split_k || (suits_split(&c) && suits_operand(&c, 0) && suits_operand(&c, 1)));
}
