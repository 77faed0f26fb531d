// Pass pipelines whose text mixes upstream's passes with passes written in C.
#ifndef KILN_IR_PIPELINE_H
#define KILN_IR_PIPELINE_H

#include "ir/context.h"

typedef struct KilnPassEnvironment KilnPassEnvironment;

typedef struct {
  KilnPassEnvironment *environment;
  MlirOperation root;
  const char *options; // What stood between the braces, or "".
} KilnPassCall;

typedef struct {
  const char *name;
  const char *summary;
  KilnStatus (*run)(const KilnPassCall *call);
  const char *option_names; // Separated by spaces.
} KilnPass;

typedef struct {
  KilnIr *ir;
  const KilnPass *passes; // Ends at one with no name.
  KilnPassEnvironment *environment;
  bool verify_each, print_after_all, time_passes;
} KilnPipelineOptions;

// Runs a pipeline such as "cse,func.func(kiln-pass{a=1})" on `root`. The text may be wrapped in
// the root's own name, as mlir-opt wants it.
KilnStatus kiln_pipeline_run(const KilnPipelineOptions *options, const char *text,
                             MlirOperation root);

// Creates the value of a pass option, for the caller to free. Null if it wasn't given, and "" if
// it has no value.
char *kiln_pass_option(const KilnPassCall *call, const char *name);

#endif
