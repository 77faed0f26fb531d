// What a config implies, and whether the device can take it.
#include "matmul/plan.h"

#include "support/integers.h"

#include <inttypes.h>

// These bound the size of the unrolled code, well past what fits any register file.
enum { MAX_UNROLLED_PRODUCTS = 1024, MAX_STAGED_WORDS = 256, MAX_STREAM_PRODUCTS = 4096 };
enum { PREFERRED_SLAB_WORDS = 4608 };

KilnElement kiln_problem_accumulator(const KilnProblem *problem) {
  if (kiln_element_bytes(problem->result) == 8)
    return problem->result;
  return kiln_element_is_float(problem->result) ? KILN_F32 : KILN_I32;
}

const KilnMatrixShape *kiln_find_matrix_shape(const KilnProblem *problem,
                                              const KilnDeviceInfo *device,
                                              const KilnConfig *config) {
  KilnElement input = problem->sides[KILN_LHS].element;
  KilnElement accumulator = kiln_problem_accumulator(problem);
  if (config->narrow == KILN_YES && problem->result == KILN_F16)
    accumulator = KILN_F16;
  if (input == KILN_U8 && accumulator == KILN_I32)
    accumulator = KILN_U32;
  const KilnMatrixShape *best = nullptr;
  for (int i = 0; input == problem->sides[KILN_RHS].element && i < device->shape_count; i++) {
    const KilnMatrixShape *shape = &device->shapes[i];
    int64_t sizes[] = {shape->m, shape->n};
    bool fits = shape->input == input && shape->accumulator == accumulator &&
                (!config->matrix_k || config->matrix_k == shape->k) &&
                config->tile_k % shape->k == 0;
    for (int side = 0; side < 2; side++)
      fits &= (!config->matrix[side] || config->matrix[side] == sizes[side]) &&
              config->tile[side] % sizes[side] == 0;
    if (fits && (!best || shape->m * shape->n * shape->k > best->m * best->n * best->k))
      best = shape;
  }
  return best;
}

static bool uses_integer_dot(const KilnProblem *problem, const KilnDeviceInfo *device) {
  KilnElement input = problem->sides[KILN_LHS].element;
  return kiln_device_has(device, KILN_FEATURE_INTEGER_DOT) && kiln_element_bytes(input) == 1 &&
         input == problem->sides[KILN_RHS].element;
}

KilnGeometry kiln_units_of(const KilnProblem *problem, const KilnDeviceInfo *device,
                           const KilnConfig *config) {
  if (config->form >= KILN_FORM_SHARED)
    return (KilnGeometry){true, {config->matrix[0], config->matrix[1]}, config->matrix_k};
  if (config->form == KILN_FORM_SIMT)
    return (KilnGeometry){
        false, {KILN_SIMT_UNIT, KILN_SIMT_UNIT}, uses_integer_dot(problem, device) ? 4 : 1};
  return (KilnGeometry){false, {1, 1}, 1};
}

int64_t kiln_workgroup_count(const KilnProblem *problem, const int64_t tile[2]) {
  return problem->batch * kiln_ceil_div(problem->sides[0].rows, tile[0]) *
         kiln_ceil_div(problem->sides[1].rows, tile[1]);
}

void kiln_config_round_tiles(const KilnProblem *problem, const KilnDeviceInfo *device,
                             KilnConfig *config) {
  KilnGeometry geometry = kiln_units_of(problem, device, config);
  for (int side = 0; side < 2; side++)
    config->tile[side] =
        kiln_round_up(config->tile[side], kiln_max(geometry.unit[side] * config->workers[side], 1));
}

void kiln_config_trim_tiles(const KilnProblem *problem, const KilnDeviceInfo *device,
                            const KilnConfig *fixed, KilnConfig *config) {
  KilnConfig covering = *config;
  for (int side = 0; side < 2; side++)
    covering.tile[side] = problem->sides[side].rows;
  kiln_config_round_tiles(problem, device, &covering);
  for (int side = 0; side < 2; side++)
    if (!fixed->tile[side])
      config->tile[side] = kiln_min(config->tile[side], covering.tile[side]);
}

int64_t kiln_padded_pitch(int64_t bytes) {
  return 4 * (kiln_ceil_div(bytes, 16) | 1);
}

static void lay_out_side(const KilnProblem *problem, const KilnConfig *config, int side,
                         KilnGeometry *g) {
  int64_t bytes = kiln_element_bytes(problem->sides[side].element), tile = config->tile[side];
  bool packed = config->pack[side] == KILN_YES && config->form != KILN_FORM_FRAGMENT;
  bool wants_k_major = g->unit_k > 1;
  g->k_major[side] =
      packed || (wants_k_major && !g->uses_matrices) ? wants_k_major : problem->sides[side].k_major;
  if (!kiln_is_staged(config, side))
    return;
  if (g->uses_matrices) {
    g->pitch[side] = kiln_padded_pitch((g->k_major[side] ? config->tile_k : tile) * bytes);
    g->words[side] = g->pitch[side] * (g->k_major[side] ? tile : config->tile_k);
  } else {
    g->pitch[side] = tile + (g->k_major[side] ? 4 : 0);
    g->words[side] = g->pitch[side] * config->tile_k / g->unit_k;
  }
}

// Has room for either orientation, each with padded rows.
static int64_t slab_words(const KilnConfig *config, const KilnGeometry *g) {
  int64_t rows = g->slab_units[0] * config->workers[0] * g->unit[0];
  int64_t columns = g->slab_units[1] * config->workers[1] * g->unit[1];
  return config->workers_k *
         kiln_max(rows * kiln_padded_pitch(4 * columns), columns * kiln_padded_pitch(4 * rows));
}

// Each slab costs two barriers, so it is as wide, and then as tall, as the room allows.
static void size_slab(const KilnConfig *config, int64_t room, KilnGeometry *g) {
  g->slab_units[0] = 1;
  for (int side = 1; side >= 0; side--) {
    int64_t *units = &g->slab_units[side];
    for (*units = kiln_max(g->units[side], 1); *units > 1; --*units)
      if (g->units[side] % *units == 0 && slab_words(config, g) <= room)
        break;
  }
  g->slab_words = slab_words(config, g);
}

KilnGeometry kiln_geometry_of(const KilnProblem *problem, const KilnDeviceInfo *device,
                              const KilnConfig *config) {
  KilnGeometry g = kiln_units_of(problem, device, config);
  g.steps = config->tile_k / (g.unit_k * config->workers_k);
  g.threads = config->workers[0] * config->workers[1] * config->workers_k *
              (g.uses_matrices ? device->subgroup_size : 1);
  int64_t all_turns = kiln_max(kiln_ceil_div(problem->k, config->tile_k), 1);
  g.turns = kiln_ceil_div(all_turns, config->split_k);
  g.splits = kiln_ceil_div(all_turns, g.turns);
  for (int side = 0; side < 2; side++) {
    g.units[side] = config->tile[side] / (g.unit[side] * config->workers[side]);
    lay_out_side(problem, config, side, &g);
  }
  if (config->form != KILN_FORM_FRAGMENT)
    g.shared_words = kiln_min(config->stages, g.turns) * (g.words[0] + g.words[1]);
  int64_t room =
      kiln_min(kiln_max(g.shared_words, PREFERRED_SLAB_WORDS), device->max_shared_bytes / 4);
  size_slab(config, room, &g);
  g.shared_words = kiln_max(g.shared_words, g.slab_words);
  return g;
}

static KilnStatus check_limits(const KilnDeviceInfo *device, int64_t threads,
                               int64_t shared_bytes) {
  KILN_TRY(kiln_device_check_block(device, (int64_t[]){threads, 1, 1}));
  if (shared_bytes > device->max_shared_bytes)
    return kiln_error("it takes %" PRId64 " bytes of shared memory; '%s' has %" PRId64,
                      shared_bytes, device->name, device->max_shared_bytes);
  return KILN_OK;
}

static KilnStatus check_stream(const KilnProblem *problem, const KilnDeviceInfo *device,
                               const KilnConfig *config, const KilnGeometry *g) {
  int64_t threads = g->threads * config->tile_batch, results = g->units[0] * g->units[1];
  if (results * g->steps > MAX_STREAM_PRODUCTS)
    return kiln_error("a thread's share of a tile is more than %d products", MAX_STREAM_PRODUCTS);
  int64_t bytes = kiln_element_bytes(kiln_problem_accumulator(problem));
  return check_limits(device, threads, config->workers_k > 1 ? threads * results * bytes : 0);
}

static KilnStatus check_matrices(const KilnProblem *problem, const KilnDeviceInfo *device,
                                 const KilnConfig *config) {
  KILN_TRY(kiln_device_require(device, KILN_FEATURE_MATRIX));
  KilnElement input = problem->sides[KILN_LHS].element;
  if (!kiln_find_matrix_shape(problem, device, config))
    return kiln_error("'%s' has no %s cooperative matrix that fits; see kiln-run --list-devices",
                      device->name, kiln_element_info(input)->name);
  for (int side = 0; config->form == KILN_FORM_FRAGMENT && side < 2; side++)
    if (config->matrix[side] * config->matrix_k * kiln_element_bytes(input) %
        (4 * device->subgroup_size))
      return kiln_error("a lane's part of this cooperative matrix is not whole words");
  if (config->form == KILN_FORM_FRAGMENT && config->workers_k > 1)
    return kiln_error("form=fragment takes workers_k=1");
  return KILN_OK;
}

// A cooperative load from memory can neither pad nor gather.
static KilnStatus check_unstaged(const KilnProblem *problem, const KilnConfig *config,
                                 const KilnGeometry *g, int side) {
  const KilnSide *operand = &problem->sides[side];
  int64_t line =
      (operand->k_major ? g->unit_k : g->unit[side]) * kiln_element_bytes(operand->element);
  if (operand->is_plain && operand->aligned && line % 16 == 0 &&
      operand->rows % g->unit[side] == 0 && problem->k == g->splits * g->turns * config->tile_k &&
      config->pack[side] != KILN_YES)
    return KILN_OK;
  return kiln_error("stage_%c=no takes an aligned, unpacked operand of whole matrices and whole "
                    "turns of K",
                    "ab"[side]);
}

// Scratch memory is one buffer for each packed operand, and one for the partial sums.
static KilnStatus check_scratch(const KilnProblem *problem, const KilnDeviceInfo *device,
                                const KilnConfig *config, const KilnGeometry *g) {
  const KilnSide *sides = problem->sides;
  double largest = g->splits == 1
                       ? 0
                       : (double)g->splits * (double)sides[0].rows * (double)sides[1].rows *
                             kiln_element_bytes(kiln_problem_accumulator(problem));
  for (int side = 0; side < 2 && config->form != KILN_FORM_STREAM; side++) {
    double packed = (double)kiln_round_up(sides[side].rows, config->tile[side]) *
                    (double)(g->splits * g->turns * config->tile_k) *
                    kiln_element_bytes(sides[side].element);
    if ((config->form == KILN_FORM_FRAGMENT || config->pack[side] == KILN_YES) && packed > largest)
      largest = packed;
  }
  if (largest * (double)problem->batch > (double)kiln_min(device->max_buffer_bytes, INT32_MAX))
    return kiln_error("its scratch memory is past the device's buffer range");
  return KILN_OK;
}

KilnStatus kiln_config_check(const KilnProblem *problem, const KilnDeviceInfo *device,
                             const KilnConfig *config) {
  if (config->form >= KILN_FORM_SHARED)
    KILN_TRY(check_matrices(problem, device, config));
  KilnGeometry g = kiln_geometry_of(problem, device, config);
  for (int side = 0; side < 2; side++)
    if (config->tile[side] % (g.unit[side] * config->workers[side]))
      return kiln_error("tile_%c must be a multiple of %" PRId64 " times workers_%c", "mn"[side],
                        g.unit[side], "mn"[side]);
  if (config->tile_k % (g.unit_k * config->workers_k))
    return kiln_error("tile_k must be a multiple of %" PRId64 " times workers_k", g.unit_k);
  KILN_TRY(check_scratch(problem, device, config, &g));
  if (config->form == KILN_FORM_STREAM)
    return check_stream(problem, device, config, &g);
  if (kiln_element_bytes(problem->result) == 8)
    return kiln_error("64-bit results take form=stream");
  for (int side = 0; side < 2; side++)
    if (!kiln_is_staged(config, side))
      KILN_TRY(check_unstaged(problem, config, &g, side));
  if (config->tile_k % 4)
    return kiln_error("tile_k must be a multiple of 4");
  if (config->form != KILN_FORM_FRAGMENT && config->stages > 2)
    return kiln_error("only form=fragment takes more than 2 stages");
  if (g.units[0] * g.units[1] * g.steps > MAX_UNROLLED_PRODUCTS ||
      (config->form != KILN_FORM_FRAGMENT &&
       g.words[0] + g.words[1] > MAX_STAGED_WORDS * g.threads))
    return kiln_error("a worker's share of a tile is too large; add workers");
  return check_limits(device, g.threads, 4 * g.shared_words);
}
