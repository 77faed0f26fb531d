// kiln-map-loops: chooses a mapping for each nest that it can prove parallel. Neighbouring threads
// take neighbouring elements, and tiles go to workgroups.
//
//   scf.for %i = 0 to 64 {              gpu.launch blocks(%b) in (16) threads(%t) in (256) {
//     scf.for %j = 0 to 64 {       ->     %p = %b * 256 + %t
//       store %x, %a[%j, %i] } }          store %x, %a[%p / 64, %p % 64] }
#include "passes/loop_passes.h"

#include "loops/mapping.h"
#include "support/integers.h"

enum { USEFUL_THREADS = 32, MANY_ITERATIONS = 4096 };

// The parallel loops from `loop` inwards. If `root` is set, their bounds must not vary within it.
static KilnOpList parallel_chain(KilnMapping *mapping, MlirOperation loop, MlirOperation root) {
  KilnOpList chain = {};
  do {
    KILN_APPEND(chain, loop);
    loop = kiln_mapping_inner_loop(mapping, loop);
  } while (loop.ptr && (!root.ptr || kiln_has_invariant_bounds(loop, root)) &&
           kiln_mapping_is_parallel(mapping, loop, false));
  return chain;
}

static size_t best_coalesced(const MlirOperation *loops, size_t count) {
  size_t best = count - 1;
  for (size_t i = best; i-- > 0;)
    best = kiln_coalescing_score(loops[i]) > kiln_coalescing_score(loops[best]) ? i : best;
  return best;
}

static int64_t iteration_bound(const KilnOpList *loops) {
  int64_t bound = 1;
  KILN_EACH (loop, *loops)
    bound = kiln_min(bound * kiln_trip_bound(*loop, MANY_ITERATIONS), MANY_ITERATIONS);
  return bound;
}

// Within each nest of threads, x goes to the loop that runs along memory.
static void coalesce_threads(KilnMapping *mapping) {
  MlirOperation loops[3];
  size_t count = 0;
  KILN_EACH (spread, mapping->spreads) {
    if (spread->level != KILN_THREADS)
      continue;
    loops[count++] = spread->loop;
    if (spread->first_dim)
      continue;
    KilnSpread *best = spread - (count - 1 - best_coalesced(loops, count));
    spread->loop = best->loop;
    best->loop = loops[count - 1];
    count = 0;
  }
}

static void plan_tiles(KilnMapping *mapping, const KilnOpList *band, int thread_dims) {
  kiln_mapping_clear(mapping);
  mapping->dims[KILN_WORKGROUPS] = (int)kiln_min((int64_t)band->count, 3);
  mapping->dims[KILN_THREADS] = thread_dims;
  kiln_mapping_share_body(
      mapping, kiln_mapping_spread_nest(mapping, band->items[0], KILN_WORKGROUPS, false), false);
}

static void plan(KilnMapping *mapping, MlirOperation root) {
  KilnOpList band = parallel_chain(mapping, root, root);
  // A trial with one dimension of threads finds the nests inside the band.
  int64_t depth = 0, threads = 0;
  kiln_mapping_share_body(mapping, band.items[band.count - 1], false);
  KILN_EACH (spread, mapping->spreads) {
    KilnOpList chain = parallel_chain(mapping, spread->loop, (MlirOperation){nullptr});
    depth = kiln_max(depth, (int64_t)chain.count);
    threads = kiln_max(threads, iteration_bound(&chain));
    free(chain.items);
  }
  if (threads >= USEFUL_THREADS || (threads && iteration_bound(&band) < MANY_ITERATIONS)) {
    plan_tiles(mapping, &band, (int)kiln_min(depth, 3));
    coalesce_threads(mapping);
  } else {
    kiln_mapping_clear(mapping);
    size_t fastest = best_coalesced(band.items, band.count);
    for (size_t i = 0; i < band.count; i++)
      if (i != fastest)
        KILN_APPEND(mapping->band, band.items[i]);
    KILN_APPEND(mapping->band, band.items[fastest]);
  }
  free(band.items);
}

KilnStatus kiln_map_loops(const KilnPassCall *call) {
  return kiln_map_nests(&(KilnMapping){call, .dims = {1, 1}, .max_threads = KILN_USUAL_THREADS},
                        plan, true);
}
