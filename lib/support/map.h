// A map from addresses to addresses. Zero it to start.
#ifndef KILN_SUPPORT_MAP_H
#define KILN_SUPPORT_MAP_H

typedef struct {
  void *tree;
} KilnMap;

// Null if the key is absent.
void *kiln_map_get(const KilnMap *map, const void *key);
void kiln_map_set(KilnMap *map, const void *key, const void *value);
void kiln_map_remove(KilnMap *map, const void *key);

// The value of some entry; null if the map is empty.
void *kiln_map_any(const KilnMap *map);

// Empties the map, first passing each value to `destroy` unless that is null.
void kiln_map_clear(KilnMap *map, void (*destroy)(void *value));

#endif
