// Subgroup ops that were written for more lanes than the device has.
#ifndef KILN_PASSES_SUBGROUPS_H
#define KILN_PASSES_SUBGROUPS_H

#include "passes/passes.h"

#include "ir/builder.h"
#include "support/map.h"

#define KILN_SUBGROUP_OPS "gpu.shuffle|gpu.rotate|gpu.subgroup_reduce|gpu.subgroup_broadcast"

// What a kernel's threads share.
typedef struct {
  const KilnDeviceInfo *device;
  MlirOperation kernel;
  KilnMap scratch; // By element type.
} KilnWorkgroup;

// Workgroup memory with an element for each thread. Each use must end with a barrier.
MlirValue kiln_workgroup_scratch(KilnWorkgroup *workgroup, MlirType element);

// Gives the thread's number in its workgroup, and how many there are.
MlirValue kiln_build_thread_number(KilnBuilder *b, MlirValue *out_count);

// The arith op that a spirv.GroupNonUniform reduction repeats; null for any other instruction.
const char *kiln_combiner_of(MlirOperation instruction);

// Before the kernel's subgroup ops are lowered: gives the size of subgroup to emulate for them, or
// null if the device's own will do. An op that still reaches past its subgroup ends the run.
KilnStatus kiln_settle_subgroup_size(const KilnPassCall *call, const KilnWorkgroup *workgroup,
                                     MlirValue *out_size);

// After they are lowered: runs them on groups of that size, through workgroup memory.
KilnStatus kiln_emulate_subgroups(KilnWorkgroup *workgroup, MlirValue size);

// Builds `op` anew and erases it. All threads run the new code, but only the `active` ones count.
typedef void KilnConvergedRewrite(MlirOperation op, MlirValue active, void *user);

// Makes every thread of the workgroup reach each of the `ops`, and rewrites them. They may be
// nested in scf.if and scf.while.
void kiln_converge_threads(MlirOperation kernel, const char *ops, KilnConvergedRewrite *rewrite,
                           void *user);

#endif
