// Loading, compiling and calling MLIR. A session and all that it made are for one thread at a time.
#ifndef KILN_PROGRAM_H
#define KILN_PROGRAM_H

#include "kiln/config.h"
#include "kiln/matmul.h"
#include "kiln/runtime.h"
#include "kiln/ukernel.h"

typedef struct KilnSession KilnSession;
typedef struct KilnModule KilnModule;
typedef struct KilnProgram KilnProgram;

// An MLIR context and a device, which is opened when first needed. `device` is as for
// kiln_device_create. Destroy the session's modules and programs before it.
KilnSession *kiln_session_create(const char *device);
void kiln_session_destroy(KilnSession *session);

// Lends the device.
KilnStatus kiln_session_get_device(KilnSession *session, KilnDevice **out_device);

// Sends warnings and remarks to `file` instead of stderr.
void kiln_session_set_notes(KilnSession *session, FILE *file);

// Makes the device print mlir-vulkan-runner's three timing lines for each launch.
void kiln_session_print_launch_times(KilnSession *session);

// Keeps an array on the device between calls. Its host memory is stale until it is fetched or
// released, and must not be written or freed before the release.
KilnStatus kiln_session_keep(KilnSession *session, const KilnArray *array);
KilnStatus kiln_session_fetch(KilnSession *session, const KilnArray *array);

// Drops the device's copy without fetching it.
void kiln_session_release(KilnSession *session, const KilnArray *array);

// Zero it for the defaults. Its strings must outlive the module and its programs.
typedef struct {
  const char *entry;    // The function to call. If set, those it doesn't reach are dropped.
  KilnConfig config;    // Knobs for every contraction.
  const char *schedule; // The path of a transform script.
  const char *const *shared_libraries; // Ends with NULL.
  int opt_level;                       // For host code: 1 + the level, or 0 to let Kiln choose.
  KilnCpu *cpu;   // If set, linalg runs on it and not on Vulkan. It must outlive the programs.
  bool map_loops; // Runs parallel loop nests on Vulkan.
  const char *loop_options; // For loop passes that lack them, as in "gpu-block-dims=2".
  bool verify_each, print_after_all, time_passes;
  // The tuning database, or "none". NULL is KILN_DB from the environment, or else the user's own.
  const char *database;
  const char *choices; // With a schedule, "KNOB=VALUE,..." for its own knobs and for Kiln's.
  bool check_bounds;   // A subscript out of bounds fails the call.
} KilnOptions;

// Sets `config` from text, or `choices` if the options have a schedule.
KilnStatus kiln_options_set_config(KilnOptions *options, const char *text);

// Creates a module from text or bytecode, which diagnostics will call `name`. Older syntax is
// upgraded, with a note.
KilnStatus kiln_module_load(KilnSession *session, const char *source, size_t size, const char *name,
                            const KilnOptions *options, KilnModule **out_module);

// Creates a module whose entry function, @matmul, takes the arrays of a KilnMatmulData.
KilnStatus kiln_module_create_matmul(KilnSession *session, const KilnMatmul *matmul,
                                     const KilnOptions *options, KilnModule **out_module);

void kiln_module_destroy(KilnModule *module);

// Lends the source in today's syntax if it was upgraded, and otherwise gives NULL.
const char *kiln_module_get_upgraded_source(const KilnModule *module);

// Runs upstream's passes and Kiln's, as in "canonicalize,func.func(cse),kiln-to-linalg".
KilnStatus kiln_module_run_passes(KilnModule *module, const char *pipeline);

// Lowers the module to `stage` and creates that stage's text or bytes, for the caller to free.
// NULL prints the module as it stands.
KilnStatus kiln_module_emit(KilnModule *module, const char *stage, char **out_data,
                            size_t *out_size);

// Succeeds if `stage` is one that kiln_module_emit takes.
KilnStatus kiln_check_stage(const char *stage);

// Prints the name and summary of each of Kiln's passes.
void kiln_print_passes(FILE *out);

// Compiles the options' entry function, @main by default. The program takes over the module, even
// if this fails.
KilnStatus kiln_program_create(KilnModule *module, KilnProgram **out_program);
void kiln_program_destroy(KilnProgram *program);

typedef struct {
  enum { KILN_SCALAR, KILN_TENSOR, KILN_MEMREF } kind;
  KilnElement element;
  int rank;
  int64_t offset, sizes[KILN_MAX_RANK], strides[KILN_MAX_RANK]; // INT64_MIN where dynamic.
} KilnParameter;

typedef struct {
  int argument_count, result_count;
  KilnParameter *arguments, *results;
} KilnSignature;

// Lends the entry function's signature.
const KilnSignature *kiln_program_get_signature(const KilnProgram *program);

// Lends the config of the contraction that was compiled last, or gives NULL if there was none.
const KilnConfig *kiln_program_get_config(const KilnProgram *program);

// Whether any of the program's configs came from the tuning database.
bool kiln_program_is_tuned(const KilnProgram *program);

// Creates, for the caller to free, the text of what was chosen for its schedule's own knobs if that
// has any, and otherwise of kiln_program_get_config. It may be empty.
char *kiln_program_print_config(const KilnProgram *program);

// Calls the entry function and waits for it. It may write to its memref arguments. `out_results`
// has room for the function's results, which the caller destroys.
KilnStatus kiln_program_call(KilnProgram *program, const KilnArray *arguments, int argument_count,
                             KilnArray *out_results);

// The same without results, and without waiting unless an argument that isn't kept needs it.
KilnStatus kiln_program_enqueue(KilnProgram *program, const KilnArray *arguments,
                                int argument_count);

// Runs a matmul's program once on `data`, from a poisoned or reset C, and checks the result.
KilnStatus kiln_program_check_matmul(KilnProgram *program, KilnMatmulData *data,
                                     bool every_element);

// The median seconds that a call's kernels take on the device, barriers included, with the
// arguments already there. On the CPU it is the whole function's time. It measures for about
// `budget_seconds`.
KilnStatus kiln_program_time_kernels(KilnProgram *program, const KilnArray *arguments,
                                     int argument_count, double budget_seconds,
                                     double *out_seconds);

#endif
