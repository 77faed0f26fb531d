// Sessions, modules and programs, as this folder's files see them.
#ifndef KILN_EXEC_EXEC_H
#define KILN_EXEC_EXEC_H

#include "kiln/context.h"
#include "kiln/program.h"
#include "passes/cpu_passes.h"
#include "support/map.h"
#include "ukernel/contraction.h"

#include <mlir-c/ExecutionEngine.h>

typedef enum { KILN_UNTESTED, KILN_PASSED, KILN_FAILED } KilnVerdict;

struct KilnSession {
  KilnIr *ir;
  char *selector;
  KilnDevice *device;
  bool prints_launch_times;
  KilnMemory *memory;
  KilnMap kept; // The arrays' addresses.
  KilnVerdict fragment_order[KILN_ELEMENT_COUNT];
};

struct KilnModule {
  KilnSession *session;
  KilnOptions options;
  MlirOperation op;
  char *upgraded_source;
  KilnPassEnvironment environment;
  KILN_LIST(void *) libraries;
  KilnConfig config;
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

// Takes over `op`, even if this fails.
KilnStatus kiln_module_adopt(KilnSession *session, MlirOperation op, const KilnOptions *options,
                             KilnModule **out_module);

// Runs the stages up to and including `last`.
KilnStatus kiln_module_lower(KilnModule *module, const char *last);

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

// Runs the entry function, and leaves its memory allocated unless the call is timed.
KilnStatus kiln_program_enter(KilnProgram *program, void **arguments);

// kiln_program_time_kernels for a program on the CPU.
KilnStatus kiln_program_time_on_cpu(KilnProgram *program, const KilnArray *arguments, int count,
                                    double budget_seconds, double *out_seconds);

// A KilnFragmentTest, whose user is the KilnSession.
bool kiln_fragment_order_works(void *session, KilnElement element);

#endif
