// Problem + device -> config. Everything here is plain data.
#ifndef KILN_MATMUL_PLAN_H
#define KILN_MATMUL_PLAN_H

#include "kiln/config.h"
#include "kiln/device_info.h"

#include <stdio.h>

enum { KILN_LHS, KILN_RHS };

// The side of a thread's square of sums in form=simt.
enum { KILN_SIMT_UNIT = 4 };

// Writes what kiln_config_print gives, or the same knobs as the entries of an MLIR dictionary.
void kiln_config_write(const KilnConfig *config, bool as_attributes, FILE *out);

// Visits each item of "NAME=VALUE,...", until one fails. The visitor may cut up the value.
typedef KilnStatus KilnSettingVisitor(void *user, const char *name, char *value);
KilnStatus kiln_each_setting(const char *text, KilnSettingVisitor *visit, void *user);

// Whether all is left to Kiln. Permission for narrow sums fixes nothing.
bool kiln_config_is_open(const KilnConfig *config);

typedef struct {
  KilnElement element;
  int64_t rows;  // M for the left operand, N for the right.
  bool k_major;  // Neighbours in memory are neighbours along K, not along the rows.
  bool aligned;  // It can be read 16 bytes at a time.
  bool constant; // So it need be packed only once.
  bool is_plain; // Its rows and its K are each one loop, with a positive stride.
} KilnSide;

// A contraction as the planner sees it.
typedef struct {
  KilnSide sides[2];
  KilnElement result;
  int64_t batch, k;
} KilnProblem;

// What follows from a config for the tiled forms. Shared memory is counted in 32-bit words.
typedef struct {
  bool uses_matrices;
  int64_t unit[2], unit_k; // One multiply-add: a cooperative matrix, or a thread's 4x4 block.
  int64_t units[2];        // To a worker.
  int64_t steps;           // Multiply-adds along K, to a worker and a turn.
  int64_t threads;
  int64_t turns, splits; // Turns of the K loop in each split of K.
  bool k_major[2];       // Whether an operand's staged chunks run along K.
  int64_t pitch[2], words[2];
  int64_t slab_units[2], slab_words; // The part of the result that passes through at once.
  int64_t shared_words;
} KilnGeometry;

static inline bool kiln_is_staged(const KilnConfig *config, int side) {
  return config->form != KILN_FORM_SHARED || config->staged[side] != KILN_NO;
}

static inline int64_t kiln_vector_bytes(const KilnConfig *config, int side) {
  return config->vector[side] ? 2 << config->vector[side] : 16;
}

// What a worker sums in: 32 bits, or the result's type if that is wider.
KilnElement kiln_problem_accumulator(const KilnProblem *problem);

// Fills in only the units, which depend on nothing but the form and the matrix.
KilnGeometry kiln_units_of(const KilnProblem *problem, const KilnDeviceInfo *device,
                           const KilnConfig *config);

// Tiles in the whole batch.
int64_t kiln_workgroup_count(const KilnProblem *problem, const int64_t tile[2]);

// Rounds the tile sizes up to whole units for each worker.
void kiln_config_round_tiles(const KilnProblem *problem, const KilnDeviceInfo *device,
                             KilnConfig *config);

// Cuts each tile size that isn't `fixed` down to what covers the problem, as tiling would.
void kiln_config_trim_tiles(const KilnProblem *problem, const KilnDeviceInfo *device,
                            const KilnConfig *fixed, KilnConfig *config);

KilnGeometry kiln_geometry_of(const KilnProblem *problem, const KilnDeviceInfo *device,
                              const KilnConfig *config);

// Words in a row of shared memory that holds `bytes`, padded to spread rows over the banks.
int64_t kiln_padded_pitch(int64_t bytes);

// Lends the device's best shape for the problem among those that `config` allows, or null.
const KilnMatrixShape *kiln_find_matrix_shape(const KilnProblem *problem,
                                              const KilnDeviceInfo *device,
                                              const KilnConfig *config);

// Sets the matrix knobs, if there is a shape and the config's form uses one.
static inline void kiln_config_take_shape(KilnConfig *config, const KilnMatrixShape *shape) {
  if (shape && config->form >= KILN_FORM_SHARED)
    config->matrix[0] = shape->m, config->matrix[1] = shape->n, config->matrix_k = shape->k;
}

// Succeeds if a complete config can run the problem on the device.
KilnStatus kiln_config_check(const KilnProblem *problem, const KilnDeviceInfo *device,
                             const KilnConfig *config);

// The seconds that a complete config should take on a device like an H200. Only
// the order that it puts configs in is relied on.
double kiln_estimate_seconds(const KilnProblem *problem, const KilnDeviceInfo *device,
                             const KilnConfig *config);

// Whether a config, of which only the knobs so far in the table are set, could be a fast one. No
// rule is held against a knob that is set in `given`.
bool kiln_is_worth_trying(const KilnProblem *problem, const KilnDeviceInfo *device,
                          const KilnConfig *given, const KilnConfig *config);

// Says whether fragment order gives right answers on the device. Asked only when it would be used.
typedef struct {
  bool (*passes)(void *user, const KilnProblem *problem, const KilnConfig *config);
  void *user;
} KilnFragmentTest;

// Chooses the knobs that are unset, and checks the whole.
KilnStatus kiln_plan(const KilnProblem *problem, const KilnDeviceInfo *device,
                     KilnFragmentTest fragment_test, KilnConfig *config);

#endif
