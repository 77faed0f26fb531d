#include "abi_device.h"

#include "kernel.h"
#include "kiln/upstream_abi.h"

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
  KilnDevice *device;
  jmp_buf on_failure;
  KilnStatus failure;
} Call;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static KilnDevice *shared_device;
static thread_local Call *current_call;

static void run_until_failure(Call *call, void (*run)(void *user), void *user) {
  if (!setjmp(call->on_failure))
    run(user);
}

KilnStatus kiln_upstream_abi_call(KilnDevice *device, void (*run)(void *user), void *user) {
  Call call = {device}, *outer = current_call;
  current_call = &call;
  run_until_failure(&call, run, user);
  current_call = outer;
  return call.failure;
}

void kiln_upstream_abi_use_device(KilnDevice *device) {
  kiln_abi_lock();
  shared_device = device;
  kiln_abi_unlock();
}

void kiln_abi_lock(void) {
  pthread_mutex_lock(&lock);
}

void kiln_abi_unlock(void) {
  pthread_mutex_unlock(&lock);
}

KilnStatus kiln_abi_get_device(KilnDevice **out_device) {
  *out_device = current_call ? current_call->device : nullptr;
  if (!*out_device && !shared_device)
    KILN_TRY(kiln_device_create(nullptr, &shared_device));
  *out_device = *out_device ? *out_device : shared_device;
  return KILN_OK;
}

void kiln_abi_fail(KilnStatus status) {
  if (current_call) {
    current_call->failure = status;
    longjmp(current_call->on_failure, 1);
  }
  fflush(stdout);
  fprintf(stderr, "kiln: error: %s\n", kiln_status_message(status));
  // Exit handlers would unload modules through a device that has just failed.
  _exit(1);
}

KilnStatus kiln_abi_run(KilnKernel *kernel, const int64_t grid[3], const KilnHostBinding *bindings,
                        uint32_t count) {
  KilnLaunch launch = {{grid[0], grid[1], grid[2]}};
  KilnMemory *memory = kiln_memory_create();
  kiln_memory_attach(memory, kernel->device);
  KilnStatus status = kiln_memory_acquire(memory, bindings, count, &launch.bindings);
  if (!status)
    status = kiln_kernel_launch(kernel, &launch);
  if (!status)
    status = kiln_memory_release(memory);
  kiln_memory_destroy(memory);
  return status ? status : kiln_device_wait(kernel->device);
}

void *kiln_upstream_abi_lookup(const char *symbol) {
  Dl_info self, owner;
  if (!dladdr(&lock, &self))
    return nullptr;
  void *library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (!library)
    return nullptr;
  void *address = dlsym(library, symbol);
  dlclose(library);
  return address && dladdr(address, &owner) && owner.dli_fbase == self.dli_fbase ? address
                                                                                 : nullptr;
}
