// The mgpu* functions that upstream's gpu-to-llvm lowering calls.
#include "kiln/upstream_abi.h"

#include "abi_device.h"
#include "support/memory.h"

typedef struct Module Module;

typedef struct {
  const Module *module;
  char *name;
  KilnKernel *kernel; // Made at the first launch, which tells the number of buffers.
  uint32_t binding_count;
} Function;

struct Module {
  void *spirv;
  size_t bytes;
  KILN_LIST(Function *) functions;
};

void *mgpuModuleLoad(const void *spirv, size_t bytes) {
  Module *module = KILN_NEW(Module, 1);
  *module = (Module){memcpy(KILN_NEW(char, bytes), spirv, bytes), bytes};
  return module;
}

void mgpuModuleUnload(void *handle) {
  Module *module = handle;
  if (!module)
    return;
  KILN_EACH (function, module->functions) {
    kiln_abi_lock();
    kiln_kernel_destroy((*function)->kernel);
    kiln_abi_unlock();
    free((*function)->name);
    free(*function);
  }
  free(module->functions.items);
  free(module->spirv);
  free(module);
}

static Function *find_or_add_function(Module *module, const char *name) {
  KILN_EACH (function, module->functions)
    if (strcmp((*function)->name, name) == 0)
      return *function;
  Function *function = KILN_NEW(Function, 1);
  *function = (Function){module, kiln_format("%s", name)};
  KILN_APPEND(module->functions, function);
  return function;
}

void *mgpuModuleGetFunction(void *module, const char *name) {
  kiln_abi_lock();
  Function *function = find_or_add_function(module, name);
  kiln_abi_unlock();
  return function;
}

// Launches finish before they return, so a stream has nothing to hold.
void *mgpuStreamCreate(void) {
  static char stream;
  return &stream;
}

void mgpuStreamSynchronize(void *) {}

void mgpuStreamDestroy(void *) {}

static KilnStatus launch(Function *function, const int64_t grid[3], void **parameters,
                         size_t parameter_count) {
  uint32_t count = (uint32_t)(parameter_count / 2);
  if (parameter_count % 2 || (function->kernel && count != function->binding_count))
    return kiln_error("kernel '%s' must be given a pointer and a size for each memref; lower with "
                      "gpu-to-llvm{use-bare-pointers-for-kernels intersperse-sizes-for-kernels}",
                      function->name);
  if (!function->kernel) {
    KilnKernelSource source = {function->module->spirv, function->module->bytes, function->name,
                               .binding_count = count};
    KilnDevice *device;
    KILN_TRY(kiln_abi_get_device(&device));
    KILN_TRY(kiln_kernel_create(device, &source, &function->kernel));
    function->binding_count = count;
  }
  KilnHostBinding *bindings = KILN_NEW(KilnHostBinding, count);
  for (size_t i = 0; i < count; i++)
    bindings[i] =
        (KilnHostBinding){*(char **)parameters[2 * i], 0, *(int64_t *)parameters[2 * i + 1],
                          KILN_ACCESS_READ | KILN_ACCESS_WRITE};
  KilnStatus status = kiln_abi_run(function->kernel, grid, bindings, count);
  free(bindings);
  return status;
}

// As upstream, the workgroup size is the one in the SPIR-V.
void mgpuLaunchKernel(void *function, size_t grid_x, size_t grid_y, size_t grid_z,
                      size_t /*block_x*/, size_t /*block_y*/, size_t /*block_z*/,
                      int32_t /*shared_bytes*/, void * /*stream*/, void **parameters,
                      void ** /*extra*/, size_t parameter_count) {
  int64_t grid[3] = {(int64_t)grid_x, (int64_t)grid_y, (int64_t)grid_z};
  kiln_abi_lock();
  KilnStatus status = launch(function, grid, parameters, parameter_count);
  kiln_abi_unlock();
  if (status)
    kiln_abi_fail(status);
}
