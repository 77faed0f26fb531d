#include "kiln/context.h"

#include "device_log.h"
#include "mirror.h"
#include "support/blocks.h"
#include "support/integers.h"
#include "support/map.h"

#include <inttypes.h>

struct KilnContext {
  KilnStatus status;
  KilnMemory *memory;
  KilnDispatcher *dispatcher;
  void *user;
  KilnMap kernels; // By image.
  KilnMap allocations, globals;
  bool frees_foreign_memory;
  KILN_LIST(void *) temporaries;
  KilnMap live_temporaries; // Those that the program hasn't freed itself.
  KILN_LIST(size_t) loops;  // How many temporaries there were when each running loop began.
  KILN_LIST(uint32_t) constants;
  KILN_LIST(KilnBinding) bindings;
};

KilnContext *kiln_context_create(KilnMemory *memory, KilnDispatcher *dispatcher, void *user) {
  KilnContext *context = KILN_NEW(KilnContext, 1);
  *context = (KilnContext){nullptr, memory, dispatcher, user};
  return context;
}

static void destroy_kernel(void *kernel) {
  kiln_kernel_destroy(kernel);
}

void kiln_context_destroy(KilnContext *context) {
  if (!context)
    return;
  kiln_context_free_all(context);
  for (void *global; (global = kiln_map_any(&context->globals));) {
    kiln_memory_forget(context->memory, global);
    kiln_map_remove(&context->globals, global);
  }
  kiln_map_clear(&context->kernels, destroy_kernel);
  kiln_status_destroy(context->status);
  free(context->temporaries.items);
  free(context->loops.items);
  free(context->constants.items);
  free(context->bindings.items);
  free(context);
}

KilnStatus kiln_context_take_status(KilnContext *context) {
  KilnStatus status = context->status;
  context->status = KILN_OK;
  return status;
}

void kiln_context_record(KilnContext *context, KilnStatus status) {
  if (context->status)
    kiln_status_destroy(status);
  else
    context->status = status;
}

void *kiln_context_get_user(const KilnContext *context) {
  return context->user;
}

void *kiln_context_allocate(KilnContext *context, int64_t bytes) {
  void *data = bytes < 0 ? nullptr : kiln_block_allocate((size_t)bytes);
  if (!data) {
    kiln_context_record(context,
                        kiln_error("out of host memory for a memref of %" PRId64 " bytes", bytes));
    return nullptr;
  }
  kiln_map_set(&context->allocations, data, data);
  kiln_context_record(context, kiln_memory_track(context->memory, data, (size_t)bytes, false));
  return data;
}

void kiln_context_allow_foreign_memory(KilnContext *context) {
  context->frees_foreign_memory = true;
}

void kiln_context_free(KilnContext *context, void *data) {
  // What upstream's lowering gives a global as its allocation.
  const uintptr_t no_allocation = 0xdeadbeef;
  if (!data || kiln_context_disown(context, data) ||
      (context->frees_foreign_memory && (uintptr_t)data != no_allocation &&
       !kiln_mirror_find(context->memory, data, (char *)data + 1)))
    kiln_block_free(data);
  else
    kiln_context_record(
        context, kiln_error("memref.dealloc was given an argument, a global or freed memory"));
}

bool kiln_context_disown(KilnContext *context, void *data) {
  if (!kiln_map_get(&context->allocations, data))
    return false;
  kiln_memory_forget(context->memory, data);
  kiln_map_remove(&context->allocations, data);
  kiln_map_remove(&context->live_temporaries, data);
  return true;
}

void kiln_context_free_all(KilnContext *context) {
  for (void *data; (data = kiln_map_any(&context->allocations));)
    kiln_context_free(context, data);
  context->temporaries.count = context->loops.count = 0;
}

void kiln_context_add_temporary(KilnContext *context, void *data) {
  kiln_map_set(&context->live_temporaries, data, data);
  KILN_APPEND(context->temporaries, data);
}

void kiln_context_begin_loop(KilnContext *context) {
  KILN_APPEND(context->loops, context->temporaries.count);
}

void kiln_context_end_turn(KilnContext *context, void *const *kept, int64_t count) {
  size_t left = context->loops.items[context->loops.count - 1];
  for (size_t i = left; i < context->temporaries.count; i++) {
    void *data = context->temporaries.items[i];
    int64_t which = 0;
    while (which < count && kept[which] != data)
      which++;
    if (which < count)
      context->temporaries.items[left++] = data;
    else if (kiln_map_get(&context->live_temporaries, data))
      kiln_context_free(context, data);
  }
  context->temporaries.count = left;
}

void kiln_context_end_loop(KilnContext *context) {
  context->loops.count--;
}

void kiln_context_track_global(KilnContext *context, void *data, int64_t bytes) {
  if (!bytes || kiln_map_get(&context->globals, data))
    return;
  kiln_map_set(&context->globals, data, data);
  kiln_context_record(context, kiln_memory_track(context->memory, data, (size_t)bytes, true));
}

void kiln_context_access(KilnContext *context, const void *data, int64_t access) {
  kiln_context_record(context, kiln_memory_access(context->memory, data, (KilnAccess)access));
}

void kiln_context_copy(KilnContext *context, void *target, const void *source, int64_t bytes) {
  kiln_context_record(context, kiln_memory_copy(context->memory, target, source, (size_t)bytes));
}

void kiln_context_wait(KilnContext *context) {
  if (context->memory->device)
    kiln_context_record(context, kiln_device_wait(context->memory->device));
}

void kiln_context_dispatch(KilnContext *context, const char *source, const int64_t *arguments) {
  kiln_context_record(context, context->dispatcher(context->user, source, arguments));
}

void kiln_context_fail(KilnContext *context, const char *location, const char *message) {
  kiln_context_record(context, kiln_located_error("%s: error: %s", location, message));
}

void kiln_context_fail_with(KilnContext *context, const char *location, const char *message,
                            int64_t first, int64_t second) {
  kiln_context_record(context, kiln_format_failure(location, message, first, second));
}

void kiln_context_print_log(KilnContext *context, uint32_t *log, const char *formats) {
  kiln_context_record(context, kiln_device_log_print(log, formats));
}

static KilnStatus find_kernel(KilnContext *context, const KilnLaunchRecord *launch,
                              KilnKernel **out_kernel) {
  *out_kernel = kiln_map_get(&context->kernels, launch->image);
  if (*out_kernel)
    return KILN_OK;
  bool in_buffer = launch->flags & KILN_LAUNCH_CONSTANTS_IN_BUFFER;
  KilnKernelSource source = {launch->image->spirv,
                             launch->image->bytes,
                             launch->name,
                             .binding_count = (uint32_t)launch->binding_count + in_buffer,
                             .push_bytes = in_buffer ? 0 : 4 * (uint32_t)launch->constant_count,
                             .trusted = launch->flags & KILN_LAUNCH_TRUSTED,
                             .fixed_subgroup = launch->flags & KILN_LAUNCH_FIXED_SUBGROUP};
  KILN_TRY(kiln_kernel_create(context->memory->device, &source, out_kernel));
  kiln_map_set(&context->kernels, launch->image, *out_kernel);
  return KILN_OK;
}

static KilnStatus launch_with_constant_buffer(KilnContext *context, KilnKernel *kernel,
                                              KilnLaunch launch, int64_t binding_count) {
  KilnBinding constants = {.size = 4 * context->constants.count, .read_only = true};
  KILN_TRY(kiln_buffer_create(context->memory->device, constants.size, &constants.buffer));
  context->bindings.count = 0;
  for (int64_t i = 0; i <= binding_count; i++)
    KILN_APPEND(context->bindings, i < binding_count ? launch.bindings[i] : constants);
  launch.bindings = context->bindings.items;
  KilnStatus status =
      kiln_buffer_write(constants.buffer, 0, context->constants.items, constants.size);
  if (!status)
    status = kiln_kernel_launch(kernel, &launch);
  kiln_buffer_destroy(constants.buffer);
  return status;
}

// A grid past the device's limit runs in parts, each told where it starts.
static KilnStatus launch_in_parts(KilnContext *context, KilnKernel *kernel,
                                  const KilnLaunchRecord *whole, KilnLaunch part, int dim) {
  if (dim == 3)
    return whole->flags & KILN_LAUNCH_CONSTANTS_IN_BUFFER
               ? launch_with_constant_buffer(context, kernel, part, whole->binding_count)
               : kiln_kernel_launch(kernel, &part);
  bool splits = whole->flags & KILN_LAUNCH_SPLITS_GRID;
  int64_t most = splits ? kiln_device_get_info(context->memory->device)->max_grid[dim] : INT32_MAX;
  for (int64_t first = 0; first < whole->grid[dim]; first += most) {
    if (splits)
      context->constants.items[dim] = (uint32_t)first;
    part.grid[dim] = kiln_min(whole->grid[dim] - first, most);
    KILN_TRY(launch_in_parts(context, kernel, whole, part, dim + 1));
  }
  return KILN_OK;
}

static KilnStatus run_launch(KilnContext *context, const KilnLaunchRecord *whole) {
  bool is_empty = false;
  for (int dim = 0; dim < 3; dim++) {
    if (whole->grid[dim] < 0 || whole->grid[dim] > INT32_MAX)
      return kiln_error("the grid has %" PRId64 " workgroups along %c; it takes 0 to 2^31 - 1",
                        whole->grid[dim], 'x' + dim);
    is_empty |= whole->grid[dim] == 0 || whole->block[dim] == 0;
  }
  if (is_empty)
    return KILN_OK;
  KilnKernel *kernel;
  KILN_TRY(find_kernel(context, whole, &kernel));
  const int64_t *constants = (const int64_t *)(whole->bindings + whole->binding_count);
  context->constants.count = 0;
  for (int64_t i = 0; i < whole->constant_count; i++)
    KILN_APPEND(context->constants, (uint32_t)constants[i]);
  KilnLaunch part = {.block = {whole->block[0], whole->block[1], whole->block[2]},
                     .push_constants = context->constants.items};
  KILN_TRY(kiln_memory_acquire(context->memory, whole->bindings, (uint32_t)whole->binding_count,
                               &part.bindings));
  KilnStatus status = launch_in_parts(context, kernel, whole, part, 0);
  kiln_context_record(context, kiln_status_locate(status, whole->location));
  return kiln_memory_release(context->memory);
}

void kiln_context_launch(KilnContext *context, const KilnLaunchRecord *launch) {
  kiln_context_record(context, kiln_status_locate(run_launch(context, launch), launch->location));
}
