// The one device behind upstream's ABIs.
#ifndef KILN_RUNTIME_ABI_DEVICE_H
#define KILN_RUNTIME_ABI_DEVICE_H

#include "kiln/memory.h"

// Takes the process-wide lock and lends the device, opening it on first use.
KilnDevice *kiln_abi_lock(void);

// Drops the lock. If `status` is an error, prints it and exits.
void kiln_abi_unlock(KilnStatus status);

// Runs a kernel on host memory and waits for it. The lock must be held.
KilnStatus kiln_abi_run(KilnKernel *kernel, const int64_t grid[3], const KilnHostBinding *bindings,
                        uint32_t count);

#endif
