// The loop passes' options as flags of their own, which is how MLIR first spelled them.
#ifndef KILN_TOOLS_LOOP_FLAGS_H
#define KILN_TOOLS_LOOP_FLAGS_H

#include "common/flags.h"

typedef struct {
  KilnWords block_dims, thread_dims, workgroups, workgroup_size;
  bool assume_parallel;
  char *joined;
} KilnLoopFlags;

// clang-format off
#define KILN_LOOP_FLAGS(flags)                                                                     \
  {"gpu-block-dims", "N", "of --convert-loops-to-gpu (1)", .words = &(flags).block_dims},          \
  {"gpu-thread-dims", "N", "of --convert-loops-to-gpu (1)", .words = &(flags).thread_dims},        \
  {"gpu-num-workgroups", "X,Y,Z", "of --convert-loop-op-to-gpu", .words = &(flags).workgroups},    \
  {"gpu-workgroup-size", "X,Y,Z", "of --convert-loop-op-to-gpu", .words = &(flags).workgroup_size},\
  {"assume-parallel", nullptr, "let those two passes skip their proofs", .on = &(flags).assume_parallel}
// clang-format on

// Lends the flags as KilnOptions' loop_options. A repeated flag adds to its list.
const char *kiln_loop_flags_join(KilnLoopFlags *flags);

#endif
