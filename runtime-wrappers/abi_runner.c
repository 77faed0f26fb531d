// The functions that mlir-vulkan-runner's lowering called.
#include "kiln/upstream_abi.h"

#include "abi_device.h"
#include "kernel.h"
#include "support/memref.h"

typedef struct {
  KilnSlot slot;
  char *aligned;
  KilnArray view;
  KilnArray packed; // A row-major copy of a strided view, during a run.
} Resource;

typedef struct {
  void *spirv;
  size_t bytes;
  char *entry_point;
  int64_t grid[3];
  KILN_LIST(Resource) resources;
  KilnKernel *kernel; // Kept between runs until the shader or the slots change.
} Manager;

static void drop_kernel(Manager *manager) {
  if (!manager->kernel)
    return;
  kiln_abi_lock();
  kiln_kernel_destroy(manager->kernel);
  kiln_abi_unlock();
  manager->kernel = nullptr;
}

void *initVulkan(void) {
  Manager *manager = KILN_NEW(Manager, 1);
  *manager = (Manager){.grid = {1, 1, 1}};
  return manager;
}

void deinitVulkan(void *handle) {
  Manager *manager = handle;
  if (!manager)
    return;
  drop_kernel(manager);
  free(manager->spirv);
  free(manager->entry_point);
  free(manager->resources.items);
  free(manager);
}

void setBinaryShader(void *handle, const uint8_t *spirv, uint32_t bytes) {
  Manager *manager = handle;
  drop_kernel(manager);
  free(manager->spirv);
  manager->spirv = memcpy(KILN_NEW(char, bytes), spirv, bytes);
  manager->bytes = bytes;
}

void setEntryPoint(void *handle, const char *name) {
  Manager *manager = handle;
  drop_kernel(manager);
  free(manager->entry_point);
  manager->entry_point = kiln_format("%s", name);
}

void setNumWorkGroups(void *handle, uint32_t x, uint32_t y, uint32_t z) {
  memcpy(((Manager *)handle)->grid, (int64_t[]){x, y, z}, sizeof(int64_t[3]));
}

static bool same_slot(KilnSlot a, KilnSlot b) {
  return a.set == b.set && a.binding == b.binding;
}

static void bind_memref(Manager *manager, KilnSlot slot, const KilnMemrefDescriptor *memref,
                        KilnElement element, int rank) {
  Resource resource = {slot, memref->aligned,
                       kiln_memref_view((KilnMemref){rank, memref}, element)};
  KILN_EACH (old, manager->resources) {
    if (same_slot(old->slot, slot)) {
      *old = resource;
      return;
    }
  }
  drop_kernel(manager);
  KILN_APPEND(manager->resources, resource);
}

#define DEFINE_BIND(rank, name, element)                                                           \
  void bindMemRef##rank##D##name(void *manager, uint32_t set, uint32_t binding,                    \
                                 const void *descriptor) {                                         \
    bind_memref(manager, (KilnSlot){set, binding}, descriptor, element, rank);                     \
  }
KILN_BIND_FUNCTIONS(DEFINE_BIND)

static KilnStatus create_kernel(Manager *manager) {
  if (!manager->spirv || !manager->entry_point)
    return kiln_error("call setBinaryShader and setEntryPoint before runOnVulkan");
  KilnDevice *device;
  KILN_TRY(kiln_abi_get_device(&device));
  KilnSlot *slots = KILN_NEW(KilnSlot, manager->resources.count);
  for (size_t i = 0; i < manager->resources.count; i++)
    slots[i] = manager->resources.items[i].slot;
  KilnKernelSource source = {manager->spirv, manager->bytes, manager->entry_point, slots,
                             (uint32_t)manager->resources.count};
  KilnStatus status = kiln_kernel_create(device, &source, &manager->kernel);
  free(slots);
  return status;
}

static KilnStatus expose(const KilnKernel *kernel, Resource *resource,
                         KilnHostBinding *out_binding) {
  const KilnArray *view = &resource->view;
  int64_t width = kiln_element_bytes(view->element), bytes = kiln_array_count(view) * width;
  *out_binding = (KilnHostBinding){view->data, 0, bytes, KILN_ACCESS_READ | KILN_ACCESS_WRITE};
  KILN_EACH (declared, kernel->spirv.resources) {
    // A shader without narrow storage rounds its array up to whole words.
    if (same_slot(declared->slot, resource->slot) &&
        declared->fixed_bytes > (bytes + 3ULL) / 4 * 4) {
      int64_t offset = (char *)view->data - resource->aligned, begin, end;
      kiln_array_extent(view, &begin, &end);
      out_binding->base = resource->aligned;
      out_binding->begin = offset + begin * width;
      out_binding->end = offset + end * width;
      return KILN_OK;
    }
  }
  if (!kiln_array_is_row_major(view)) {
    KILN_TRY(kiln_array_clone(view, &resource->packed));
    out_binding->base = resource->packed.data;
  }
  return KILN_OK;
}

// Elements that the shader left alone aren't stored: they may be constants, or another binding's.
static void scatter_changes(const Resource *resource, const KilnArray *before) {
  int64_t width = kiln_element_bytes(before->element);
  for (int64_t i = 0, count = kiln_array_count(before); i < count; i++) {
    const char *after = (const char *)resource->packed.data + i * width;
    if (memcmp(after, (const char *)before->data + i * width, width) != 0)
      memcpy((char *)resource->view.data + kiln_array_offset(&resource->view, i) * width, after,
             width);
  }
}

static KilnStatus run(Manager *manager) {
  size_t count = manager->resources.count;
  Resource *resources = manager->resources.items;
  KilnHostBinding *bindings = KILN_NEW(KilnHostBinding, count);
  KilnArray *originals = KILN_NEW(KilnArray, count);
  KilnStatus status = KILN_OK;
  for (size_t i = 0; i < count && !status; i++) {
    status = expose(manager->kernel, &resources[i], &bindings[i]);
    if (!status && resources[i].packed.data)
      status = kiln_array_clone(&resources[i].packed, &originals[i]);
  }
  if (!status)
    status = kiln_abi_run(manager->kernel, manager->grid, bindings, (uint32_t)count);
  for (size_t i = 0; i < count; i++) {
    if (!status && resources[i].packed.data)
      scatter_changes(&resources[i], &originals[i]);
    kiln_array_destroy(&originals[i]);
    kiln_array_destroy(&resources[i].packed);
  }
  free(originals);
  free(bindings);
  return status;
}

void runOnVulkan(void *handle) {
  Manager *manager = handle;
  kiln_abi_lock();
  KilnStatus status = manager->kernel ? KILN_OK : create_kernel(manager);
  if (!status)
    status = run(manager);
  kiln_abi_unlock();
  if (status) {
    deinitVulkan(manager); // The caller won't get to.
    kiln_abi_fail(status);
  }
}
