// Configs as transform-dialect scripts, and back from the IR that those scripts leave.
#ifndef KILN_MATMUL_SCHEDULE_H
#define KILN_MATMUL_SCHEDULE_H

#include "matmul/contraction.h"

#include <stdio.h>

// Marks a schedule for Kiln's `linalg` stage. Any other applies to the file as it was written.
#define KILN_SCHEDULE_ATTR "kiln.schedule"

// A schedule is the opening, a part for each contraction, and the closing.
void kiln_schedule_write_opening(FILE *out);
void kiln_schedule_write_part(const KilnNest *nest, const KilnConfig *config, FILE *out);
void kiln_schedule_write_closing(FILE *out);

// Reads the knobs from the function's attribute, and the tile sizes from how it is tiled. Call it
// before merging loops. Knobs that the schedule doesn't give stay unset.
KilnStatus kiln_schedule_read_config(const KilnNest *nest, KilnConfig *out_config);

#endif
