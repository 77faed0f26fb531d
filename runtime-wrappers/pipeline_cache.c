#include "pipeline_cache.h"

#include "device.h"
#include "support/files.h"
#include "support/hash.h"

// A kernel's key picks one of these files, which bounds the cache with no lock or clean-up.
enum { FILE_COUNT = 1024 };

// Drivers trust cache data, so a checksum keeps a damaged file away from them.
typedef struct {
  uint64_t key, checksum;
} FileHeader;

KilnPipelineCache kiln_pipeline_cache_open(KilnDevice *device, const KilnSpirvModule *spirv) {
  const char *identity = device->adapter.info.identity;
  KilnPipelineCache cache = {.key = kiln_hash(spirv->words, 4 * spirv->word_count) ^
                                    kiln_hash(identity, strlen(identity))};
  char *name = kiln_format("pipelines/%03x", (unsigned)(cache.key % FILE_COUNT));
  cache.path = kiln_cache_path(name);
  free(name);

  char *data = nullptr;
  size_t size = 0;
  if (cache.path)
    kiln_status_destroy(kiln_file_read(cache.path, &data, &size));
  VkPipelineCacheCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
  FileHeader header;
  if (size > sizeof header) {
    memcpy(&header, data, sizeof header);
    cache.was_stored = header.key == cache.key &&
                       header.checksum == kiln_hash(data + sizeof header, size - sizeof header);
  }
  if (cache.was_stored) {
    info.initialDataSize = size - sizeof header;
    info.pInitialData = data + sizeof header;
  }
  if (device->vk.CreatePipelineCache(device->handle, &info, nullptr, &cache.handle) < 0)
    cache.handle = VK_NULL_HANDLE;
  free(data);
  return cache;
}

static void store(KilnDevice *device, const KilnPipelineCache *cache) {
  size_t size = 0;
  device->vk.GetPipelineCacheData(device->handle, cache->handle, &size, nullptr);
  if (size <= sizeof(VkPipelineCacheHeaderVersionOne))
    return;
  FileHeader *file = kiln_allocate(1, sizeof *file + size);
  if (device->vk.GetPipelineCacheData(device->handle, cache->handle, &size, file + 1) ==
      VK_SUCCESS) {
    *file = (FileHeader){cache->key, kiln_hash(file + 1, size)};
    kiln_status_destroy(kiln_file_write(cache->path, file, sizeof *file + size));
  }
  free(file);
}

void kiln_pipeline_cache_close(KilnDevice *device, KilnPipelineCache *cache) {
  if (cache->handle && cache->path && !cache->was_stored)
    store(device, cache);
  device->vk.DestroyPipelineCache(device->handle, cache->handle, nullptr);
  free(cache->path);
}
