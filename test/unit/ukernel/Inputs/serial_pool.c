// Debian's cross packages have no pthreadpool, so the Arm test program runs its parts in turn.
#include <pthreadpool.h>

pthreadpool_t pthreadpool_create(size_t) {
  return nullptr;
}

void pthreadpool_destroy(pthreadpool_t) {}

void pthreadpool_parallelize_1d(pthreadpool_t, pthreadpool_task_1d_t task, void *context,
                                size_t range, uint32_t) {
  for (size_t i = 0; i < range; i++)
    task(context, i);
}
