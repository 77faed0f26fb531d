// Turning loop nests into launches. A pass reads a nest and fills in a KilnMapping; the rest is
// here.
#ifndef KILN_LOOPS_MAPPING_H
#define KILN_LOOPS_MAPPING_H

#include "loops/dependence.h"
#include "loops/indices.h"
#include "passes/passes.h"

// On a loop that no pass is to map, such as the one that stands in for a launch.
#define KILN_HOST_LOOP "kiln.host"

typedef enum { KILN_WORKGROUPS, KILN_THREADS } KilnLevel;

enum { KILN_USUAL_THREADS = 256 };

// A loop whose iterations are dealt out over one or more dimensions of a level, taken as one.
typedef struct {
  MlirOperation loop;
  KilnLevel level;
  int first_dim, dim_count;
} KilnSpread;

typedef struct {
  const KilnPassCall *call;
  const KilnDeviceInfo *device;
  bool assume_parallel;
  int dims[2];         // How many dimensions each level has.
  int64_t sizes[2][3]; // 0 where the loops decide.
  int64_t max_threads; // 0 for the device's limit.
  KilnDependences dependences;
  KILN_LIST(KilnSpread) spreads;
  KilnOpList band;        // Instead of spreads: loops that become one, a thread an iteration.
  KilnOpList run_once;    // Ops that only a workgroup's first thread runs.
  MlirOperation one_lane; // A loop whose whole body only that thread runs.
  KilnOpList barriers;    // Ops that need a barrier before them.
  MlirOperation culprit;  // The loop that keeps the nest on the host, and why.
  char *reason;
} KilnMapping;

// Fills in the mapping for the nest at `root`, or else refuses it.
typedef void KilnNestPlanner(KilnMapping *mapping, MlirOperation root);

// Maps the outermost nests of each function, starting each from a copy of `settings`. If
// `descends`, the loops inside one that stays on the host are tried too.
KilnStatus kiln_map_nests(const KilnMapping *settings, KilnNestPlanner *planner, bool descends);

// Reads an option of up to `limit` numbers from `least` to `most`, from the pass or from a flag.
// Gives their count, or 0 if there is no such option.
KilnStatus kiln_read_numbers(const KilnPassCall *call, const char *name, int limit, int64_t least,
                             int64_t most, int64_t *out_numbers, int *out_count);
KilnStatus kiln_read_assume_parallel(const KilnPassCall *call, bool *out_assume);

// For planners.

// Keeps the nest on the host, unless it was refused before. Takes over `reason`.
void kiln_mapping_refuse(KilnMapping *mapping, MlirOperation loop, char *reason);

// Whether the loop's iterations can run at once. If not and `required`, the nest is refused.
bool kiln_mapping_is_parallel(KilnMapping *mapping, MlirOperation loop, bool required);

// The one loop in this one's body, if all else there may be repeated for each of its iterations.
MlirOperation kiln_mapping_inner_loop(KilnMapping *mapping, MlirOperation loop);

// Spreads a nest over a level, innermost to x, and gives the last loop that it took.
MlirOperation kiln_mapping_spread_nest(KilnMapping *mapping, MlirOperation loop, KilnLevel level,
                                       bool required);

// Plans what the threads of a workgroup do with the body of `loop`. If `required`, each loop there
// must be parallel.
void kiln_mapping_share_body(KilnMapping *mapping, MlirOperation loop, bool required);

// Forgets what was planned, but for the settings and the assumptions.
void kiln_mapping_clear(KilnMapping *mapping);

// Between this folder's files.

// Creates the reason why no kernel can hold `root`, for the caller to free; or gives null.
char *kiln_why_host_only(MlirOperation root, const KilnDeviceInfo *device, bool takes_linalg);

// Builds the test that the device can bind the memrefs of `root`. Null if that is sure.
MlirValue kiln_build_fit_test(KilnBuilder *b, MlirOperation root, const KilnDeviceInfo *device);

// Each replaces the root, and gives the launch.
MlirOperation kiln_launch_spreads(const KilnMapping *mapping);
MlirOperation kiln_launch_band(const KilnMapping *mapping);

// Builds an empty gpu.launch of {grid, block} and moves `b` into it.
MlirOperation kiln_begin_loop_launch(KilnBuilder *b, MlirValue sizes[2][3]);

// Builds the trip count of a loop whose bounds are invariant in `root`, and hoists those.
MlirValue kiln_build_trip_count(KilnBuilder *b, MlirOperation loop, MlirOperation root);
bool kiln_has_invariant_bounds(MlirOperation loop, MlirOperation root);

// Replaces a loop by the iteration with this number.
void kiln_replace_by_iteration(MlirOperation loop, MlirValue number);

#endif
