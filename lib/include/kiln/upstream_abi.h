// The functions that upstream MLIR's lowerings call. They cannot return an error, so they share
// one device, and a failure prints a message and exits with status 1.
#ifndef KILN_UPSTREAM_ABI_H
#define KILN_UPSTREAM_ABI_H

#include "kiln/runtime.h"

// Makes these functions use `device`, until it is set to NULL, instead of opening their own.
void kiln_upstream_abi_use_device(KilnDevice *device);

// Calls `run`. On this thread these functions then use `device`, if it is set, and a failure in one
// leaves `run` by longjmp and is returned.
KilnStatus kiln_upstream_abi_call(KilnDevice *device, void (*run)(void *user), void *user);

// Finds a function of this header, or a `_mlir_ciface_fillResource*` helper, by its name.
void *kiln_upstream_abi_lookup(const char *symbol);

// What `gpu-to-llvm` calls. `parameters` holds the address of a pointer and the address of a size
// in bytes for each memref; memref i is set 0, binding i.
void *mgpuModuleLoad(const void *spirv, size_t bytes);
void mgpuModuleUnload(void *module);
void *mgpuModuleGetFunction(void *module, const char *name);
void *mgpuStreamCreate(void);
void mgpuStreamSynchronize(void *stream);
void mgpuStreamDestroy(void *stream);
void mgpuLaunchKernel(void *function, size_t grid_x, size_t grid_y, size_t grid_z, size_t block_x,
                      size_t block_y, size_t block_z, int32_t shared_bytes, void *stream,
                      void **parameters, void **extra, size_t parameter_count);

// What mlir-vulkan-runner's lowering called.
void *initVulkan(void);
void deinitVulkan(void *manager);
void setBinaryShader(void *manager, const uint8_t *spirv, uint32_t bytes);
void setEntryPoint(void *manager, const char *name);
void setNumWorkGroups(void *manager, uint32_t x, uint32_t y, uint32_t z);
void runOnVulkan(void *manager);

#define KILN_BIND_TYPES(X, rank)                                                                   \
  X(rank, Float, KILN_F32)                                                                         \
  X(rank, Half, KILN_F16) X(rank, Int8, KILN_I8) X(rank, Int16, KILN_I16) X(rank, Int32, KILN_I32)
#define KILN_BIND_FUNCTIONS(X) KILN_BIND_TYPES(X, 1) KILN_BIND_TYPES(X, 2) KILN_BIND_TYPES(X, 3)

// bindMemRef{1,2,3}D{Float,Half,Int8,Int16,Int32}. The shader sees the memref's elements in
// row-major order. If it declares a longer array, as MLIR does for a strided type, it sees the
// allocation instead and applies the offset and strides itself.
#define KILN_DECLARE_BIND(rank, name, element)                                                     \
  void bindMemRef##rank##D##name(void *manager, uint32_t set, uint32_t binding,                    \
                                 const void *descriptor);
KILN_BIND_FUNCTIONS(KILN_DECLARE_BIND)

#endif
