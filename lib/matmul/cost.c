// A model of a tiled kernel's time. Its constants, in microseconds on one compute unit, are a fit
// to some 1,200 timings of f16 products on an H200, within 10% on average.
#include "matmul/plan.h"

#include "support/integers.h"

#include <math.h>

static const double LAUNCH = 1.6, FURTHER_LAUNCH = 2.4;
static const double MATRIX_PRODUCT = 0.31e-6; // Of two 16-bit numbers; bytes take half.
static const double THREAD_PRODUCT = 4.7e-6;
static const double STAGED_BYTE = 17.8e-6, FRAGMENT_BYTE = 6.1e-6, UNALIGNED_ELEMENT = 55e-6;
static const double TURN_LATENCY = 0.19, UNALIGNED_LATENCY = 9e-3;
static const double FINISH_LATENCY = 0.83, FINISHED_ELEMENT = 126e-6, RAGGED_LATENCY = 74e-3;
static const double PARTIAL_SUM = 150e-6, PACKED_BYTE = 133e-6;
// A tile's rows of bytes are shorter than a cache line, which costs this share of a gather.
static const double SHORT_ROW_SHARE = 0.1;

// What a compute unit holds at once.
enum { SHARED_BYTES = 64 << 10, REGISTERS = 64 << 10, SCHEDULERS = 4 };

typedef struct {
  double turns, turn_latency, turn_work, finish_latency, finish_work;
} Workgroup;

// Workgroups that run together hide each other's latency, until their work adds up to more.
static double time_together(const Workgroup *w, int64_t count) {
  if (!count)
    return 0;
  return w->turns * hypot(w->turn_latency, (double)count * w->turn_work) +
         hypot(w->finish_latency, (double)count * w->finish_work);
}

typedef struct {
  double staged_bytes, unaligned_elements; // In a turn.
  double packed_bytes;                     // In a call.
} Traffic;

static Traffic traffic_of(const KilnProblem *problem, const KilnConfig *config,
                          const KilnGeometry *g) {
  Traffic traffic = {0};
  for (int side = 0; side < 2; side++) {
    const KilnSide *operand = &problem->sides[side];
    double elements = (double)(config->tile[side] * config->tile_k),
           bytes = kiln_element_bytes(operand->element);
    bool packed = config->form == KILN_FORM_FRAGMENT || config->pack[side] == KILN_YES;
    // Matrix units take bytes only along K, so the driver gathers the others one at a time.
    bool gathered = !operand->aligned || (bytes == 1 && !operand->k_major);
    traffic.staged_bytes += elements * bytes;
    if (!packed)
      traffic.unaligned_elements += elements * (gathered ? 1 : bytes == 1 ? SHORT_ROW_SHARE : 0);
    if (packed && !operand->constant)
      traffic.packed_bytes +=
          elements * bytes * (double)(g->turns * g->splits) *
          (double)(problem->batch * kiln_ceil_div(operand->rows, config->tile[side]));
  }
  return traffic;
}

static double stream_microseconds(const KilnProblem *problem, const KilnDeviceInfo *device,
                                  const KilnConfig *config, const KilnGeometry *g) {
  double units = (double)device->compute_units;
  double tiles = (double)(kiln_workgroup_count(problem, config->tile) * g->splits);
  double busy = fmin(ceil(tiles / (double)config->tile_batch) / units, 1);
  double bytes = tiles * (double)((config->tile[0] + config->tile[1]) * config->tile_k * g->turns) *
                 kiln_element_bytes(problem->sides[0].element);
  return LAUNCH + hypot(STAGED_BYTE * bytes / units / busy, 2 * TURN_LATENCY * (double)g->turns) +
         (g->splits > 1 ? FURTHER_LAUNCH : 0);
}

double kiln_estimate_seconds(const KilnProblem *problem, const KilnDeviceInfo *device,
                             const KilnConfig *config) {
  KilnGeometry g = kiln_geometry_of(problem, device, config);
  if (config->form == KILN_FORM_STREAM)
    return 1e-6 * stream_microseconds(problem, device, config, &g);
  Traffic traffic = traffic_of(problem, config, &g);
  bool fragments = config->form == KILN_FORM_FRAGMENT;
  double threads = (double)g.threads, units = (double)device->compute_units;
  double sums = (double)(config->tile[0] * config->tile[1]);
  int64_t workgroups = kiln_workgroup_count(problem, config->tile) * g.splits;
  int64_t per_unit = kiln_ceil_div(workgroups, device->compute_units);
  double registers = (sums * (double)config->workers_k + traffic.staged_bytes / 4) + 64 * threads;
  int64_t resident = kiln_min((int64_t)(REGISTERS / registers),
                              SHARED_BYTES / (fragments ? 1 : 4 * g.shared_words + 1024));
  resident = kiln_max(kiln_min(resident, per_unit), 1);

  double product =
      g.uses_matrices
          ? MATRIX_PRODUCT * kiln_element_bytes(problem->sides[0].element) / 2
          : THREAD_PRODUCT / (double)g.unit_k * (1 + 2 / (double)(g.units[0] * g.units[1] + 1));
  double idle = fmax(SCHEDULERS * (double)device->subgroup_size / (threads * (double)resident), 1);
  bool ragged = problem->sides[0].rows % g.unit[0] || problem->sides[1].rows % g.unit[1];
  Workgroup w = {
      (double)g.turns, TURN_LATENCY + UNALIGNED_LATENCY * traffic.unaligned_elements / threads,
      product * idle * sums * (double)config->tile_k +
          (fragments ? FRAGMENT_BYTE : STAGED_BYTE) * traffic.staged_bytes +
          UNALIGNED_ELEMENT * traffic.unaligned_elements,
      FINISH_LATENCY + (ragged ? RAGGED_LATENCY * sums / threads : 0), FINISHED_ELEMENT * sums};
  int64_t waves = per_unit / resident;
  double time =
      LAUNCH + (double)waves * time_together(&w, resident) + time_together(&w, per_unit % resident);
  if (g.splits > 1)
    time += FURTHER_LAUNCH + PARTIAL_SUM * (double)(g.splits * problem->batch) *
                                 (double)(problem->sides[0].rows * problem->sides[1].rows) / units;
  if (traffic.packed_bytes > 0)
    time += FURTHER_LAUNCH + PACKED_BYTE * traffic.packed_bytes / units;
  return 1e-6 * time;
}
