// A model of a kernel's time. Its constants, in microseconds on one compute unit, are a fit to some
// 22,000 timings of 55 f16, i8 and f32 products on an H200. Near the best it is within 6% on
// average.
#include "matmul/plan.h"

#include "support/integers.h"

#include <math.h>

static const double LAUNCH = 2.09, FURTHER_LAUNCH = 2.12;
static const double PARTIAL_SUM = 103e-6, PACKED_BYTE = 92e-6, MEMORY_BYTE = 27e-6;

// What differs among the tiled forms. A product is of two 16-bit numbers on matrix units.
typedef struct {
  double product, read_byte, transposed_element, turn_latency[2], unrolled_product, registers;
} Form;

static const Form forms[] = {
    [KILN_FORM_SIMT] = {5.0e-6, 1.17e-6, 47e-6, {0.136, 0.091}, 0.41e-3, 20},
    [KILN_FORM_SHARED] = {0.4e-6, 5.44e-6, 25e-6, {0.182, 0.146}, 0.33e-3, 27},
    [KILN_FORM_FRAGMENT] = {0.4e-6, 4.4e-6, 0, {0.22, 0.22}, 0.33e-3, 12},
};

static const double STAGED_BYTE = 7.9e-6, UNSTAGED_BYTE = 41e-6, SHORT_ROW_BYTE = 14e-6;
static const double UNALIGNED_ELEMENT = 62e-6;
// Latencies, for each thread's share.
static const double SERIAL_WORK = 21.5, STAGING_LATENCY = 0.24e-3, UNALIGNED_LATENCY = 4.3e-3;
static const double SHORT_ROW_LATENCY = 0.036, UNROLLED_LOAD = 1.8e-3, RAGGED_LATENCY = 40e-3;
static const double FINISH_LATENCY = 0.455, FINISHED_ELEMENT = 103e-6;
static const double JOIN_LATENCY = 0.185, JOINED_ELEMENT = 90e-6; // Of workers along K.
static const double SPILLED_REGISTER = 0.027;                     // A share of the work.
static const double WAITING_THREADS = 1.07; // With one stage, and no matrix units.

// What a compute unit holds at once.
enum { SHARED_BYTES = 64 << 10, REGISTERS = 64 << 10, THREAD_REGISTERS = 255, THREADS = 2048 };
enum { SPARE_REGISTERS = 24, CACHE_LINE = 128 };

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

// Adds what every form pays, to the time of a compute unit's workgroups.
static double time_call(const KilnProblem *problem, const KilnDeviceInfo *device,
                        const KilnGeometry *g, const Workgroup *w, int64_t per_unit,
                        int64_t resident) {
  resident = kiln_max(kiln_min(resident, per_unit), 1);
  int64_t waves = per_unit / resident;
  double time = (double)waves * time_together(w, resident) + time_together(w, per_unit % resident);
  double share = (double)problem->batch / (double)device->compute_units;
  double m = (double)problem->sides[0].rows, n = (double)problem->sides[1].rows;
  double bytes =
      (m + n) * (double)problem->k * kiln_element_bytes(problem->sides->element) + 4 * m * n;
  time = sqrt(hypot(time * time, pow(MEMORY_BYTE * bytes * share, 2)));
  return time +
         (g->splits > 1 ? FURTHER_LAUNCH + PARTIAL_SUM * (double)g->splits * m * n * share : 0);
}

typedef struct {
  // In a turn.
  double staged_bytes, unstaged_bytes, short_row_bytes, unaligned_elements, transposed_elements;
  double packed_bytes; // In a call.
} Traffic;

static void add_traffic(const KilnProblem *problem, const KilnConfig *config, const KilnGeometry *g,
                        int side, Traffic *traffic) {
  const KilnSide *operand = &problem->sides[side];
  double size = kiln_element_bytes(operand->element);
  double elements = (double)(config->tile[side] * config->tile_k), bytes = elements * size;
  if (!kiln_is_staged(config, side)) {
    traffic->unstaged_bytes += bytes * (double)config->workers[!side];
    return;
  }
  traffic->staged_bytes += bytes;
  if (config->form == KILN_FORM_FRAGMENT || config->pack[side] == KILN_YES) {
    if (!operand->constant)
      traffic->packed_bytes +=
          bytes * (double)(g->turns * g->splits) *
          (double)(problem->batch * kiln_ceil_div(operand->rows, config->tile[side]));
    return;
  }
  traffic->unaligned_elements += operand->aligned ? 0 : elements;
  // Matrix units take bytes only along K, so each worker gathers the others. Threads take nothing
  // along K.
  if (g->uses_matrices ? size == 1 && !operand->k_major : g->k_major[side])
    traffic->transposed_elements +=
        elements * (double)(g->uses_matrices ? config->workers[!side] : 1);
  double row_bytes = (double)(operand->k_major ? config->tile_k : config->tile[side]) * size;
  traffic->short_row_bytes += bytes * fmax(1 - row_bytes / CACHE_LINE, 0);
}

// Kinds of kernel that measure slower or quicker than the rest of the model says.
static double caution(const KilnConfig *config, const KilnGeometry *g, int64_t per_unit) {
  if (config->form == KILN_FORM_FRAGMENT)
    return g->threads <= 128 ? 1.06 : 1;
  if (config->form == KILN_FORM_SIMT)
    return g->units[0] == 1 ? 1.05 : 1;
  return (per_unit > 1 && 4 * g->shared_words > 25000 ? 1.1 : 1) *
         (config->tile[1] % (4 * g->unit[1]) ? 1.02 : 1) * (config->workers_k > 2 ? 1.03 : 1) *
         (g->turns == 1 ? 0.96 : 1);
}

static double tiled_microseconds(const KilnProblem *problem, const KilnDeviceInfo *device,
                                 const KilnConfig *config, const KilnGeometry *g) {
  const Form *form = &forms[config->form];
  Traffic t = {};
  for (int side = 0; side < 2; side++)
    add_traffic(problem, config, g, side, &t);
  bool fragments = config->form == KILN_FORM_FRAGMENT,
       overlaps = config->stages > 1 && g->turns > 1;
  double threads = (double)g->threads, depth = (double)config->tile_k, steps = (double)g->steps;
  double sums = (double)(config->tile[0] * config->tile[1]), joined = (double)config->workers_k;
  double size = kiln_element_bytes(problem->sides->element), unit_k = (double)g->unit_k;
  double read_bytes =
      depth * (g->uses_matrices ? size : 4 / unit_k) *
      (double)(config->tile[0] * config->workers[1] + config->tile[1] * config->workers[0]);
  double chunk_bytes = fragments ? 0 : t.staged_bytes;

  double steps_held = fragments ? steps * (double)config->stages / 2 : 1 + overlaps;
  double registers =
      form->registers +
      (sums * joined + (chunk_bytes + read_bytes / steps * steps_held) / 4) / threads;
  double most = fmin(THREAD_REGISTERS, REGISTERS / threads);
  int64_t resident =
      kiln_min(kiln_min((int64_t)(REGISTERS / (fmin(registers + SPARE_REGISTERS, most) * threads)),
                        THREADS / g->threads),
               SHARED_BYTES / (fragments ? 1 : 4 * g->shared_words + 1024));

  double products = form->product * (g->uses_matrices ? size / 2 : 1 / unit_k) * sums * depth;
  double work = (hypot(products, form->read_byte * read_bytes) + STAGED_BYTE * chunk_bytes +
                 UNSTAGED_BYTE * t.unstaged_bytes + UNALIGNED_ELEMENT * t.unaligned_elements +
                 form->transposed_element * t.transposed_elements +
                 (g->uses_matrices ? SHORT_ROW_BYTE * t.short_row_bytes : 0)) *
                (1 + SPILLED_REGISTER * fmax(registers - most, 0));
  work *= g->uses_matrices || overlaps ? 1 : WAITING_THREADS;
  bool ragged = problem->sides[0].rows % g->unit[0] || problem->sides[1].rows % g->unit[1];
  Workgroup w = {(double)g->turns,
                 form->turn_latency[overlaps] +
                     SHORT_ROW_LATENCY * t.short_row_bytes / fmax(t.staged_bytes, 1) +
                     (SERIAL_WORK * work + UNALIGNED_LATENCY * t.unaligned_elements +
                      STAGING_LATENCY * t.staged_bytes) /
                         threads,
                 work,
                 FINISH_LATENCY + (ragged ? RAGGED_LATENCY * sums / threads : 0) +
                     (joined > 1 ? JOIN_LATENCY : 0),
                 (FINISHED_ELEMENT + JOINED_ELEMENT * (joined - 1)) * sums};
  // Code runs slowly the first time, so its length counts in short kernels.
  double code =
      (form->unrolled_product * steps * sums * joined * (double)(overlaps ? 2 + g->turns % 2 : 1) +
       UNROLLED_LOAD * (chunk_bytes / 16 + t.unaligned_elements + t.transposed_elements)) /
      threads;
  int64_t per_unit =
      kiln_ceil_div(kiln_workgroup_count(problem, config->tile) * g->splits, device->compute_units);
  double packing = FURTHER_LAUNCH + PACKED_BYTE * t.packed_bytes / (double)device->compute_units;
  return caution(config, g, per_unit) * (LAUNCH + code + (t.packed_bytes > 0 ? packing : 0) +
                                         time_call(problem, device, g, &w, per_unit, resident));
}

static double stream_microseconds(const KilnProblem *problem, const KilnDeviceInfo *device,
                                  const KilnConfig *config, const KilnGeometry *g) {
  static const double START = 0.8, BYTE = 5.4e-6, LOAD = 13e-6, PRODUCT = 10e-6, CODE = 0.65e-3;
  static const double TURN_LATENCY = 0.078, LOAD_LATENCY = 0.033, HALVING = 0.016, JOINED = 126e-6;
  int wide = problem->sides[1].rows >= problem->sides[0].rows;
  double size = kiln_element_bytes(problem->sides->element), steps = (double)g->steps;
  double threads = (double)(g->threads * config->tile_batch), loads = 0, box[2], run[2];
  int64_t tile[2];
  for (int side = 0; side < 2; side++) {
    int64_t rows =
        kiln_alignment_of(problem->sides[side].rows, kiln_next_power_of_two(g->units[side]));
    tile[side] = rows * config->workers[side];
    box[side] = (double)rows;
    run[side] = fmin(problem->sides[side].k_major ? steps : box[side], 16 / size);
    loads += box[side] * steps / run[side];
  }
  // Threads that read less than a line between them waste the rest of it.
  int64_t neighbours =
      problem->sides[wide].k_major ? config->workers_k : config->workers[wide] * config->tile_batch;
  double waste = fmax(CACHE_LINE / (run[wide] * size * (double)neighbours), 1);
  double products = box[0] * box[1] * steps;
  Workgroup w = {(double)g->turns, TURN_LATENCY + LOAD_LATENCY * loads,
                 threads *
                     (BYTE * box[wide] * steps * size * waste + LOAD * loads + PRODUCT * products),
                 HALVING * log2((double)config->workers_k),
                 config->workers_k > 1 ? JOINED * threads * box[0] * box[1] : 0};
  int64_t workgroups =
      kiln_ceil_div(kiln_workgroup_count(problem, tile), config->tile_batch) * g->splits;
  return START + CODE * products +
         time_call(problem, device, g, &w, kiln_ceil_div(workgroups, device->compute_units),
                   (int64_t)(0.75 * THREADS / threads));
}

double kiln_estimate_seconds(const KilnProblem *problem, const KilnDeviceInfo *device,
                             const KilnConfig *config) {
  KilnGeometry g = kiln_geometry_of(problem, device, config);
  return 1e-6 * (config->form == KILN_FORM_STREAM ? stream_microseconds : tiled_microseconds)(
                    problem, device, config, &g);
}
