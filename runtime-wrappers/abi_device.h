// The device behind upstream's ABIs.
#ifndef KILN_RUNTIME_ABI_DEVICE_H
#define KILN_RUNTIME_ABI_DEVICE_H

#include "kiln/memory.h"

// One lock serves the whole process.
void kiln_abi_lock(void);
void kiln_abi_unlock(void);

// Lends the device, opening the shared one on first use. The lock must be held.
KilnStatus kiln_abi_get_device(KilnDevice **out_device);

// Ends the thread's kiln_upstream_abi_call, or else the process. The lock must not be held.
[[noreturn]] void kiln_abi_fail(KilnStatus status);

// Runs a kernel on host memory and waits for it. The lock must be held.
KilnStatus kiln_abi_run(KilnKernel *kernel, const int64_t grid[3], const KilnHostBinding *bindings,
                        uint32_t count);

#endif
