// How a contraction is computed. See docs/matmul.md for each knob.
#ifndef KILN_CONFIG_H
#define KILN_CONFIG_H

#include "kiln/status.h"

#include <stddef.h>
#include <stdint.h>

enum { KILN_FORM_STREAM = 1, KILN_FORM_SIMT, KILN_FORM_SHARED, KILN_FORM_FRAGMENT };
enum { KILN_NO = 1, KILN_YES };
enum { KILN_4_BYTES = 1, KILN_8_BYTES, KILN_16_BYTES };

// A knob that is 0 is left for the planner to choose. Pairs are {m, n}, or {lhs, rhs}.
typedef struct {
  int64_t form;
  int64_t tile[2], tile_k, tile_batch;
  int64_t workers[2], workers_k;
  int64_t matrix[2], matrix_k;
  int64_t stages, band, split_k;
  int64_t prefetch; // One more than the turns ahead.
  int64_t pack[2];
  int64_t narrow;
  int64_t staged[2], vector[2];
  int64_t block[2], block_k; // The CPU's only knobs.
} KilnConfig;

typedef struct {
  const char *name;
  const char *summary;
  size_t offset;
  unsigned forms;           // A bit for each form that has the knob. Bit 0 is the CPU.
  int64_t limit;            // Values run from 1 to this.
  const char *const *words; // Names of the values, unless they are numbers.
  const char *tried;        // The values that the tuner tries, as in "1/2/4"; NULL for none.
} KilnKnob;

// Ends at a knob with no name.
extern const KilnKnob kiln_knobs[];

static inline int64_t *kiln_knob_value(const KilnKnob *knob, const KilnConfig *config) {
  return (int64_t *)((char *)config + knob->offset);
}

// Lends the knob of that name; the error lists the knobs.
KilnStatus kiln_knob_find(const char *name, const KilnKnob **out_knob);

// Sets one knob from text.
KilnStatus kiln_config_set(KilnConfig *config, const char *name, const char *value);

// Sets knobs from "KNOB=VALUE,...", leaving the others as they are.
KilnStatus kiln_config_parse(const char *text, KilnConfig *config);

// Succeeds unless a knob of the other target is set.
KilnStatus kiln_config_check_target(const KilnConfig *config, bool on_cpu);

// Creates the text of the knobs that are set and that the form has, for the caller to free.
char *kiln_config_print(const KilnConfig *config);

#endif
