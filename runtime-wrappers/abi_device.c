#include "abi_device.h"

#include "kiln/upstream_abi.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static KilnDevice *device;
static KilnMemory *memory;

// Exit handlers would unload modules through a device that has just failed.
static void exit_on_error(KilnStatus status) {
  if (!status)
    return;
  fflush(stdout);
  fprintf(stderr, "kiln: error: %s\n", kiln_status_message(status));
  _exit(1);
}

void kiln_upstream_abi_use_device(KilnDevice *lent) {
  pthread_mutex_lock(&lock);
  kiln_memory_destroy(memory);
  memory = NULL;
  device = lent;
  pthread_mutex_unlock(&lock);
}

KilnDevice *kiln_abi_lock(void) {
  pthread_mutex_lock(&lock);
  if (!device)
    exit_on_error(kiln_device_create(NULL, &device));
  if (!memory) {
    memory = kiln_memory_create();
    kiln_memory_attach(memory, device);
  }
  return device;
}

void kiln_abi_unlock(KilnStatus status) {
  exit_on_error(status);
  pthread_mutex_unlock(&lock);
}

KilnStatus kiln_abi_run(KilnKernel *kernel, const int64_t grid[3], const KilnHostBinding *bindings,
                        uint32_t count) {
  KilnLaunch launch = {{grid[0], grid[1], grid[2]}};
  KILN_TRY(kiln_memory_acquire(memory, bindings, count, &launch.bindings));
  KILN_TRY(kiln_kernel_launch(kernel, &launch));
  KILN_TRY(kiln_memory_release(memory));
  return kiln_device_wait(device);
}

void *kiln_upstream_abi_lookup(const char *symbol) {
  Dl_info self, owner;
  if (!dladdr(&lock, &self))
    return NULL;
  void *library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (!library)
    return NULL;
  void *address = dlsym(library, symbol);
  dlclose(library);
  return address && dladdr(address, &owner) && owner.dli_fbase == self.dli_fbase ? address : NULL;
}
