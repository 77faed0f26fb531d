// The direct Vulkan API: devices, buffers, kernels, recorded launches and timing. Commands run in
// the order recorded. A device and what it made are for one thread at a time.
#ifndef KILN_RUNTIME_H
#define KILN_RUNTIME_H

#include "kiln/device_info.h"

typedef struct KilnDevice KilnDevice;
typedef struct KilnBuffer KilnBuffer;
typedef struct KilnKernel KilnKernel;

// Creates the list of usable devices, for the caller to free.
KilnStatus kiln_device_list(KilnDeviceInfo **out_infos, int *out_count);

// Opens a device by its index in the list or by part of its name. NULL takes KILN_DEVICE from the
// environment, or else the device with the best score.
KilnStatus kiln_device_create(const char *selector, KilnDevice **out_device);

// The same in two steps. Between them, only the device's description may be used, which is safe
// while another thread opens it. Destroy the device even if opening fails. The selector "@FILE"
// finds a device that kiln_device_info_parse reads from that file, and that can't be opened.
KilnStatus kiln_device_find(const char *selector, KilnDevice **out_device);
KilnStatus kiln_device_open(KilnDevice *device);

// Destroy the device's buffers and kernels first.
void kiln_device_destroy(KilnDevice *device);

// Lends the description, which lives as long as the device.
const KilnDeviceInfo *kiln_device_get_info(const KilnDevice *device);

// Runs everything recorded and waits for it. After a failure the device stays failed.
KilnStatus kiln_device_wait(KilnDevice *device);

// Creates device memory with undefined contents. Destroyed buffers are kept for reuse.
KilnStatus kiln_buffer_create(KilnDevice *device, size_t size, KilnBuffer **out_buffer);

// While on, new buffers are filled with ones, so that a kernel which skips a write cannot pass by
// what an earlier one left in reused memory.
void kiln_device_poison_new_buffers(KilnDevice *device, bool on);

// Commands that are already recorded may still use the buffer.
void kiln_buffer_destroy(KilnBuffer *buffer);

// Records an upload. `data` is free again on return.
KilnStatus kiln_buffer_write(KilnBuffer *buffer, size_t offset, const void *data, size_t size);

// Records a download. `data` is filled by the time that kiln_device_wait returns.
KilnStatus kiln_buffer_read(KilnBuffer *buffer, size_t offset, void *data, size_t size);

// Records a copy between ranges that don't overlap.
KilnStatus kiln_buffer_copy(KilnBuffer *source, size_t source_offset, KilnBuffer *target,
                            size_t target_offset, size_t size);

typedef struct {
  uint32_t set, binding;
} KilnSlot;

typedef struct {
  const void *spirv;
  size_t spirv_bytes;
  const char *entry_point;
  const KilnSlot *slots; // Where a launch's bindings go. NULL puts binding i at set 0, binding i.
  uint32_t binding_count;
  uint32_t push_bytes;
  bool trusted;        // Stays inside its buffers, so needs no robust access.
  bool fixed_subgroup; // Needs full subgroups of the device's stated size.
} KilnKernelSource;

// Validates the SPIR-V and checks it against the device. `source` is free again on return.
KilnStatus kiln_kernel_create(KilnDevice *device, const KilnKernelSource *source,
                              KilnKernel **out_kernel);
void kiln_kernel_destroy(KilnKernel *kernel);

typedef struct {
  KilnBuffer *buffer;
  size_t offset; // A multiple of the device's binding_alignment.
  size_t size;
  bool read_only; // Launches that only read a buffer may overlap in time.
} KilnBinding;

typedef struct {
  int64_t grid[3];
  int64_t block[3]; // Zeros keep the workgroup size that the SPIR-V states.
  const KilnBinding *bindings;
  const void *push_constants;
} KilnLaunch;

// Records a launch.
KilnStatus kiln_kernel_launch(KilnKernel *kernel, const KilnLaunch *launch);

// Makes the commands recorded next wait for all earlier ones, related or not.
void kiln_device_serialize(KilnDevice *device);

typedef enum {
  KILN_TIMING_OFF,
  KILN_TIMING_TOTAL, // Times each unbroken run of launches, with the barriers inside it.
  KILN_TIMING_EACH,  // Times each launch alone, which slows short ones.
  KILN_TIMING_PRINT, // Waits for each launch and prints mlir-vulkan-runner's three lines.
} KilnTiming;

typedef struct {
  double kernel_seconds, transfer_seconds;
  int64_t launches, uploaded_bytes, downloaded_bytes;
  int64_t scratch_bytes; // The most by which the buffers in use have grown.
} KilnDeviceTimes;

// Waits for the device, zeroes its times and its kernels', and starts the new mode.
KilnStatus kiln_device_set_timing(KilnDevice *device, KilnTiming timing);

// Waits for the device and gives the totals since the mode was set.
KilnStatus kiln_device_get_times(KilnDevice *device, KilnDeviceTimes *out_times);

// Calls `visit` for each kernel timed under KILN_TIMING_EACH, in order of creation.
void kiln_device_visit_kernel_times(const KilnDevice *device,
                                    void (*visit)(void *user, const char *name, int64_t launches,
                                                  double seconds),
                                    void *user);

// Checks a module with SPIRV-Tools for Vulkan 1.`vulkan_minor`.
KilnStatus kiln_spirv_validate(const void *spirv, size_t bytes, int64_t vulkan_minor);

// Also checks that a device has what the module's first compute entry point needs.
KilnStatus kiln_spirv_check(const void *spirv, size_t bytes, const KilnDeviceInfo *device);

// Creates the module's assembly text, for the caller to free.
KilnStatus kiln_spirv_disassemble(const void *spirv, size_t bytes, char **out_text);

#endif
