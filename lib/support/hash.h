#ifndef KILN_SUPPORT_HASH_H
#define KILN_SUPPORT_HASH_H

#include <stddef.h>
#include <stdint.h>

// 64-bit FNV-1a.
static inline uint64_t kiln_hash(const void *data, size_t size) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
  return hash;
}

#endif
