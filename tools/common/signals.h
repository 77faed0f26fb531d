// How a tool ends when it is interrupted, runs out of time or crashes: with a message, and with no
// half-written file left behind.
#ifndef KILN_TOOLS_SIGNALS_H
#define KILN_TOOLS_SIGNALS_H

#include "kiln/status.h"

void kiln_handle_signals(const char *tool);

// Ends the process with status 1 after `seconds`, the text of --timeout. Vulkan can't cancel a
// kernel, but the driver ends it with its process.
KilnStatus kiln_set_timeout(const char *seconds);

#endif
