#include "support/blocks.h"

#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
  SMALLEST_KEPT = 256 << 10,
  MOST_KEPT_BYTES = 1 << 30,
  MOST_KEPT_BLOCKS = 32,
  HUGE_PAGE = 2 << 20,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *kept[MOST_KEPT_BLOCKS]; // The oldest is first.
static size_t kept_count, kept_bytes;

static void *take_out(size_t index) {
  void *block = kept[index];
  memmove(kept + index, kept + index + 1, (--kept_count - index) * sizeof *kept);
  kept_bytes -= malloc_usable_size(block);
  return block;
}

static void *reuse(size_t bytes) {
  void *block = nullptr;
  pthread_mutex_lock(&lock);
  for (size_t i = kept_count; i-- > 0 && !block;) {
    size_t size = malloc_usable_size(kept[i]);
    if (size >= bytes && size - bytes <= bytes / 4)
      block = take_out(i);
  }
  pthread_mutex_unlock(&lock);
  return block;
}

// One fault then brings in 512 pages.
static void *ask_for_huge_pages(void *block, size_t bytes) {
  size_t skipped = -(uintptr_t)block % HUGE_PAGE;
  if (block && bytes >= 2 * HUGE_PAGE)
    madvise((char *)block + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return block;
}

static void *allocate_aligned(size_t bytes) {
  void *block;
  return posix_memalign(&block, KILN_BLOCK_ALIGNMENT, bytes) == 0 ? block : nullptr;
}

static void *allocate_zeros(size_t bytes) {
  return calloc(bytes, 1);
}

static void *allocate_fresh(void *(*allocate)(size_t bytes), size_t bytes) {
  void *block = allocate(bytes ? bytes : 1);
  if (!block) {
    kiln_blocks_release();
    block = allocate(bytes ? bytes : 1);
  }
  return ask_for_huge_pages(block, bytes);
}

void *kiln_block_allocate(size_t bytes) {
  void *block = bytes >= SMALLEST_KEPT ? reuse(bytes) : nullptr;
  return block ? block : allocate_fresh(allocate_aligned, bytes);
}

void *kiln_block_allocate_zeros(size_t bytes) {
  return allocate_fresh(allocate_zeros, bytes);
}

void kiln_block_free(void *block) {
  size_t size = malloc_usable_size(block);
  if (size < SMALLEST_KEPT || size > MOST_KEPT_BYTES || (uintptr_t)block % KILN_BLOCK_ALIGNMENT) {
    free(block);
    return;
  }
  pthread_mutex_lock(&lock);
  while (kept_count == MOST_KEPT_BLOCKS || kept_bytes + size > MOST_KEPT_BYTES)
    free(take_out(0));
  kept[kept_count++] = block;
  kept_bytes += size;
  pthread_mutex_unlock(&lock);
}

void kiln_blocks_release(void) {
  pthread_mutex_lock(&lock);
  while (kept_count)
    free(take_out(0));
  pthread_mutex_unlock(&lock);
}
