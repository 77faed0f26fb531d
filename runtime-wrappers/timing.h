// Timestamps round spans of a batch's commands.
#ifndef KILN_RUNTIME_TIMING_H
#define KILN_RUNTIME_TIMING_H

#include "stream.h"

VkResult kiln_timing_begin_batch(KilnDevice *device, KilnBatch *batch);
bool kiln_timing_needs_span(const KilnStream *stream, const KilnBatch *batch,
                            const KilnCommand *command);
void kiln_timing_open_span(KilnDevice *device, KilnBatch *batch, const KilnCommand *command);
void kiln_timing_close_span(KilnDevice *device, KilnBatch *batch);

// Adds a finished batch's spans to the totals.
VkResult kiln_timing_collect(KilnDevice *device, KilnBatch *batch);

// Runs the launch just recorded and prints mlir-vulkan-runner's three lines for it.
KilnStatus kiln_timing_print_launch(KilnDevice *device);

#endif
