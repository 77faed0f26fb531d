#include "support/map.h"

#include "support/memory.h"

#include <search.h>
#include <stdint.h>

typedef struct {
  uintptr_t key;
  void *value;
} Entry;

static int compare_keys(const void *left, const void *right) {
  const Entry *a = left, *b = right;
  return (a->key > b->key) - (a->key < b->key);
}

static Entry *find_entry(const KilnMap *map, const void *key) {
  Entry **node = tfind(&(Entry){(uintptr_t)key}, &map->tree, compare_keys);
  return node ? *node : nullptr;
}

void *kiln_map_get(const KilnMap *map, const void *key) {
  Entry *entry = find_entry(map, key);
  return entry ? entry->value : nullptr;
}

void kiln_map_set(KilnMap *map, const void *key, const void *value) {
  Entry *entry = KILN_NEW(Entry, 1);
  entry->key = (uintptr_t)key;
  Entry **node = tsearch(entry, &map->tree, compare_keys);
  if (!node)
    abort();
  (*node)->value = (void *)value;
  if (*node != entry)
    free(entry);
}

void kiln_map_remove(KilnMap *map, const void *key) {
  Entry *entry = find_entry(map, key);
  if (entry)
    tdelete(entry, &map->tree, compare_keys);
  free(entry);
}

void *kiln_map_any(const KilnMap *map) {
  return map->tree ? (*(Entry **)map->tree)->value : nullptr;
}

void kiln_map_clear(KilnMap *map, void (*destroy)(void *value)) {
  while (map->tree) {
    Entry *entry = *(Entry **)map->tree;
    tdelete(entry, &map->tree, compare_keys);
    if (destroy)
      destroy(entry->value);
    free(entry);
  }
}
