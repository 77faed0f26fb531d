// Debian's cross packages have no pthreadpool, so the Arm test program runs its parts in turn.
#include <pthreadpool.h>

pthreadpool_t pthreadpool_create(size_t threads) {
  (void)threads;
  return NULL;
}

void pthreadpool_destroy(pthreadpool_t pool) {
  (void)pool;
}

void pthreadpool_parallelize_1d(pthreadpool_t pool, pthreadpool_task_1d_t task, void *context,
                                size_t range, uint32_t flags) {
  (void)pool;
  (void)flags;
  for (size_t i = 0; i < range; i++)
    task(context, i);
}
