// Sessions, modules and programs, as this folder's files see them.
#ifndef KILN_EXEC_EXEC_H
#define KILN_EXEC_EXEC_H

#include "kiln/context.h"
#include "kiln/program.h"
#include "kiln/tuning_database.h"
#include "passes/cpu_passes.h"
#include "support/map.h"
#include "ukernel/contraction.h"

#include <mlir-c/ExecutionEngine.h>
#include <pthread.h>

typedef struct {
  char *name;
  bool passed;
} KilnVerdict;

// A contraction that the session's modules are about to plan.
typedef struct {
  const char *problem;      // Its key in the tuning database.
  const KilnNest *nest;     // On Vulkan.
  const KilnMatmul *matmul; // On the CPU.
} KilnSighting;

// A transform.tune.knob or transform.tune.alternatives of a user's schedule.
typedef struct {
  char *name;
  KILN_LIST(char *) values;
  size_t chosen;
} KilnScheduleKnob;

typedef KILN_LIST(KilnScheduleKnob) KilnScheduleKnobs;
typedef struct KilnWinners KilnWinners;
typedef struct KilnPacer KilnPacer;

struct KilnSession {
  KilnIr *ir;
  char *selector;
  KilnDevice *device;
  KilnDevice *opening; // Becomes `device` once `opener` is joined.
  pthread_t opener;
  bool prints_launch_times;
  KilnMemory *memory;
  KilnMap kept; // The arrays' addresses.
  KILN_LIST(KilnVerdict) fragment_order;
  double opened_at;
  KilnPacer *pacer;
  double pace; // The seconds that the pacer takes at full clocks; 0 until known.
  bool has_warned_of_database;
  void (*observe)(void *observer, const KilnSighting *sighting);
  void *observer;
};

struct KilnModule {
  KilnSession *session;
  KilnOptions options;
  MlirOperation op;
  char *upgraded_source;
  KilnPassEnvironment environment;
  KILN_LIST(void *) libraries;
  KilnConfig config;
  KilnWinners *winners; // Read when first needed.
  bool is_tuned;
  bool is_spoiled; // A pass failed, and left it half rewritten.
  KilnScheduleKnobs knobs;
  char *choices, *schedule_problem; // Set if there are such knobs.
};

typedef struct KilnDispatchCache KilnDispatchCache;

struct KilnProgram {
  KilnModule *module;
  KilnSignature signature;
  MlirExecutionEngine engine;
  void (*entry)(
      void **arguments); // Takes the address of each flattened argument, then the results'.
  KilnContext *context;
  KilnDispatchCache *dispatches;
  bool uses_upstream_abi;
  bool syncs_host;                    // Otherwise its code reads host memory without asking for it.
  double time_budget, *timed_seconds; // If set, a call is repeated and timed.
};

// Lends the device's description. The device opens on another thread, while the caller compiles.
KilnStatus kiln_session_describe_device(KilnSession *session, const KilnDeviceInfo **out_info);

// The same, once that has succeeded.
static inline const KilnDeviceInfo *kiln_session_device_info(const KilnSession *session) {
  return kiln_device_get_info(session->device ? session->device : session->opening);
}

// Takes over `op`, even if this fails.
KilnStatus kiln_module_adopt(KilnSession *session, MlirOperation op, const KilnOptions *options,
                             KilnModule **out_module);

// Runs the stages up to and including `last`.
KilnStatus kiln_module_lower(KilnModule *module, const char *last);

// Succeeds unless a module is null or spoiled.
KilnStatus kiln_module_check_usable(const KilnModule *module);

// Checks the host code of a module at the spirv stage.
KilnStatus kiln_check_host_limits(MlirOperation module);

// The address of a function in the user's libraries, or else Kiln's, or else the process's.
void *kiln_module_find_symbol(const KilnModule *module, const char *symbol);

KilnStatus kiln_signature_read(MlirOperation function, KilnSignature *out_signature);
void kiln_signature_destroy(KilnSignature *signature);

// The bytes from an array's lowest address to its highest.
void kiln_array_range(const KilnArray *array, char **out_begin, size_t *out_size);

// A KilnDispatcher, whose user is the KilnProgram.
KilnStatus kiln_dispatch_dynamic(void *program, const char *source, const int64_t *arguments);
void kiln_dispatch_cache_destroy(KilnDispatchCache *cache);

// What compiled code calls on the CPU, beyond kiln/context.h.
void kiln_context_contract(KilnContext *context, const KilnCpuContraction *contraction);
void kiln_context_pack(KilnContext *context, const KilnPackRecord *record);

// Succeeds if the arrays are well formed, and as many as the program takes.
KilnStatus kiln_program_check_arguments(const KilnProgram *program, const KilnArray *arrays,
                                        int count);

// Runs the entry function, and leaves its memory allocated unless the call is timed.
KilnStatus kiln_program_enter(KilnProgram *program, void **arguments);

// The device's seconds for each of `calls` calls in a row. It leaves the device's timing on.
KilnStatus kiln_program_time_calls(KilnProgram *program, const KilnArray *arguments, int count,
                                   int64_t calls, double *out_seconds);

// Brings an open device to the clocks that timings are taken at. It makes the pacer if it must.
KilnStatus kiln_session_raise_clocks(KilnSession *session);
KilnStatus kiln_pacer_create(KilnSession *session);
void kiln_pacer_destroy(KilnSession *session);

// kiln_program_time_kernels for a program on the CPU.
KilnStatus kiln_program_time_on_cpu(KilnProgram *program, const KilnArray *arguments, int count,
                                    double budget_seconds, double *out_seconds);

// The device, driver and code generator that a module's timings belong to. Its strings live as
// long as the module.
KilnStatus kiln_module_get_platform(KilnModule *module, KilnTuningKey *out_key);

// Lends the stored config for a problem, or gives null.
const char *kiln_module_find_winner(KilnModule *module, const char *problem);
void kiln_winners_destroy(KilnWinners *winners);

// The hooks of a KilnPassEnvironment, whose user is the KilnModule.
bool kiln_module_take_winner(void *module, const KilnNest *nest, KilnConfig *config);
KilnCpuBlocks kiln_module_choose_blocks(void *module, const KilnCpuMatmul *matmul);

// Gives each knob of the module's schedule a value: the user's, a stored winner's, or its default.
KilnStatus kiln_module_settle_knobs(KilnModule *module);
void kiln_schedule_knobs_clear(KilnScheduleKnobs *knobs);

// Finds the value of a schedule's knob that `text` names.
KilnStatus kiln_schedule_knob_find_value(const KilnScheduleKnob *knob, const char *text,
                                         size_t *out_index);

// A KilnFragmentTest, whose user is the KilnSession.
bool kiln_fragment_order_works(void *session, const KilnProblem *problem, const KilnConfig *config);

#endif
