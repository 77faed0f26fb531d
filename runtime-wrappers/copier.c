#include "copier.h"

#include "support/cores.h"
#include "support/memory.h"

#include <pthread.h>

enum { MOST_HELPERS = 5, CORES_PER_HELPER = 2, SLICE = 256 << 10, LEAST_SHARED = 4 * SLICE };

// Each thread takes the next slice when it is free, so none waits for one that is slow to wake.
struct KilnCopier {
  pthread_mutex_t lock;
  pthread_cond_t has_work, is_done;
  KilnCopy left; // What no thread has taken yet.
  int copying;
  bool stops;
  int helper_count;
  pthread_t helpers[MOST_HELPERS];
};

static void copy_here(KilnCopy copy) {
  if (!copy.spares_equal || memcmp(copy.target, copy.source, copy.size) != 0)
    memcpy(copy.target, copy.source, copy.size);
}

// The lock is held before and after.
static void copy_slices(KilnCopier *copier) {
  for (KilnCopy *left = &copier->left; left->size;) {
    KilnCopy slice = *left;
    slice.size = left->size < SLICE ? left->size : SLICE;
    left->target += slice.size, left->source += slice.size, left->size -= slice.size;
    copier->copying++;
    pthread_mutex_unlock(&copier->lock);
    copy_here(slice);
    pthread_mutex_lock(&copier->lock);
    copier->copying--;
  }
}

static void *help(void *user) {
  KilnCopier *copier = user;
  pthread_mutex_lock(&copier->lock);
  for (copy_slices(copier); !copier->stops; copy_slices(copier)) {
    if (!copier->copying)
      pthread_cond_signal(&copier->is_done);
    pthread_cond_wait(&copier->has_work, &copier->lock);
  }
  pthread_mutex_unlock(&copier->lock);
  return nullptr;
}

static KilnCopier *create_copier(void) {
  KilnCopier *copier = KILN_NEW(KilnCopier, 1);
  *copier =
      (KilnCopier){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};
  int wanted = kiln_available_cores() / CORES_PER_HELPER;
  while (copier->helper_count < wanted && copier->helper_count < MOST_HELPERS &&
         pthread_create(&copier->helpers[copier->helper_count], nullptr, help, copier) == 0)
    copier->helper_count++;
  return copier;
}

void kiln_copier_run(KilnCopier **lazy_copier, KilnCopy copy) {
  if (copy.size < LEAST_SHARED) {
    copy_here(copy);
    return;
  }
  KilnCopier *copier = *lazy_copier = *lazy_copier ? *lazy_copier : create_copier();
  pthread_mutex_lock(&copier->lock);
  copier->left = copy;
  pthread_cond_broadcast(&copier->has_work);
  copy_slices(copier);
  while (copier->copying)
    pthread_cond_wait(&copier->is_done, &copier->lock);
  pthread_mutex_unlock(&copier->lock);
}

void kiln_copier_destroy(KilnCopier *copier) {
  if (!copier)
    return;
  pthread_mutex_lock(&copier->lock);
  copier->stops = true;
  pthread_cond_broadcast(&copier->has_work);
  pthread_mutex_unlock(&copier->lock);
  for (int i = 0; i < copier->helper_count; i++)
    pthread_join(copier->helpers[i], nullptr);
  free(copier);
}
