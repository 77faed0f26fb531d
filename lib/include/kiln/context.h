// What compiled host code calls. Each function takes the running program's context. A failure
// stays in the context's status, which the code tests after each call so as to return at once.
#ifndef KILN_CONTEXT_H
#define KILN_CONTEXT_H

#include "kiln/memory.h"

typedef struct KilnContext KilnContext;

// The global through which a module finds its context, whose first field is the KilnStatus.
#define KILN_CONTEXT_GLOBAL "kiln_context"

typedef struct {
  uint32_t bytes;
  uint32_t spirv[];
} KilnKernelImage;

enum {
  KILN_LAUNCH_TRUSTED = 1,
  KILN_LAUNCH_FIXED_SUBGROUP = 2,
  KILN_LAUNCH_SPLITS_GRID = 4,         // The first three constants get the grid's offset.
  KILN_LAUNCH_CONSTANTS_IN_BUFFER = 8, // They follow the bindings, being too many to push.
};

// Every field is one 64-bit word. The bindings follow it, and then a word for each 32-bit constant.
typedef struct {
  const KilnKernelImage *image;
  const char *name, *location;
  int64_t flags, binding_count, constant_count;
  int64_t grid[3], block[3];
  KilnHostBinding bindings[];
} KilnLaunchRecord;

// Compiles and runs a dispatch whose types are known only now. `source` is its function, and
// `arguments` has a word for each scalar, and the base, offset, sizes and strides of each memref.
typedef KilnStatus KilnDispatcher(void *user, const char *source, const int64_t *arguments);

// The memory must outlive the context.
KilnContext *kiln_context_create(KilnMemory *memory, KilnDispatcher *dispatcher, void *user);
void kiln_context_destroy(KilnContext *context);

// For functions outside the runtime that compiled code calls: the creator's `user`, and a way to
// fail. The context takes over the status.
void *kiln_context_get_user(const KilnContext *context);
void kiln_context_record(KilnContext *context, KilnStatus status);

// Hands over the status, and lets the context run again.
KilnStatus kiln_context_take_status(KilnContext *context);

// Lets the program free memory that is neither the context's nor tracked, as one that calls a
// library may need to.
void kiln_context_allow_foreign_memory(KilnContext *context);

// Frees all memory that the program allocated and didn't free.
void kiln_context_free_all(KilnContext *context);
// If `data` is one of the context's allocations, it becomes the caller's to free.
bool kiln_context_disown(KilnContext *context, void *data);

// The rest is for compiled code.

void *kiln_context_allocate(KilnContext *context, int64_t bytes);
void kiln_context_free(KilnContext *context, void *data);
void kiln_context_track_global(KilnContext *context, void *data, int64_t bytes);
void kiln_context_access(KilnContext *context, const void *data, int64_t access);
void kiln_context_copy(KilnContext *context, void *target, const void *source, int64_t bytes);
void kiln_context_launch(KilnContext *context, const KilnLaunchRecord *record);
void kiln_context_wait(KilnContext *context);
void kiln_context_dispatch(KilnContext *context, const char *source, const int64_t *arguments);
void kiln_context_fail(KilnContext *context, const char *location, const char *message);
// The message has a "%ld" for each number.
void kiln_context_fail_with(KilnContext *context, const char *location, const char *message,
                            int64_t first, int64_t second);

// A temporary is an allocation that only a loop's carried values keep alive. The end of a turn
// frees those that were added since the innermost loop began and aren't among the `kept`.
void kiln_context_add_temporary(KilnContext *context, void *data);
void kiln_context_begin_loop(KilnContext *context);
void kiln_context_end_turn(KilnContext *context, void *const *kept, int64_t count);
void kiln_context_end_loop(KilnContext *context);

// A kernel's gpu.printf and cf.assert ops append to a log of words: first the count of words
// wanted, then for each op its number and two words for each argument.
enum { KILN_LOG_WORDS = 1 << 20 };

// Prints and empties a log. `formats` has three strings for each op: its location, a letter for
// each argument ('i', 'f' or 'd'; or "!" for an assertion), and its text.
void kiln_context_print_log(KilnContext *context, uint32_t *log, const char *formats);

#endif
