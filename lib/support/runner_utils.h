// Kiln's own versions of what programs call from upstream's libmlir_runner_utils and
// libmlir_c_runner_utils. Those libraries would pull in the shared libLLVM and libMLIR.
#ifndef KILN_SUPPORT_RUNNER_UTILS_H
#define KILN_SUPPORT_RUNNER_UTILS_H

// The address of the function that compiled code knows as `symbol`, such as "printMemrefF32" or
// "_mlir_ciface_printMemrefF32". Null if there is none.
void *kiln_runner_util_lookup(const char *symbol);

#endif
