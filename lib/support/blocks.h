// Host memory for arrays. The C library maps a large block afresh each time, and faulting its pages
// in takes longer than filling them, so freed ones are kept for reuse. Any thread may call these.
#ifndef KILN_SUPPORT_BLOCKS_H
#define KILN_SUPPORT_BLOCKS_H

#include <stddef.h>

enum { KILN_BLOCK_ALIGNMENT = 64 };

// Creates an aligned block with undefined contents, which free() takes too; null if memory is out.
void *kiln_block_allocate(size_t bytes);

// Creates zeros, with no more alignment than malloc's.
void *kiln_block_allocate_zeros(size_t bytes);

// Takes anything that free() does.
void kiln_block_free(void *block);

// Gives the kept blocks back to the system.
void kiln_blocks_release(void);

#endif
