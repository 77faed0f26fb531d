#ifndef KILN_SUPPORT_CORES_H
#define KILN_SUPPORT_CORES_H

#include <sched.h>

// The cores that this thread may run on; 1 if that is unknown.
static inline int kiln_available_cores(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

#endif
