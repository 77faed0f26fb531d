// Which memory accesses may meet. It reads scf loops, and takes every subscript to be in bounds.
#ifndef KILN_LOOPS_DEPENDENCE_H
#define KILN_LOOPS_DEPENDENCE_H

#include "ir/builder.h"

// Two memrefs share no memory; or, if they are the same, no two of its elements do.
typedef struct {
  MlirValue memrefs[2];
} KilnAssumption;

// Zero it and set `root` to start, and free `assumptions.items` to end.
typedef struct {
  MlirOperation root;                    // The loop that is to become a launch.
  KILN_LIST(KilnAssumption) assumptions; // What the answers so far need checked before it.
} KilnDependences;

// Creates the reason why the iterations of an scf.for must run in order, for the caller to free.
// null if they needn't.
char *kiln_why_sequential(KilnDependences *dependences, MlirOperation loop);

// Whether two ops of one block may touch the same element, one of them writing it.
bool kiln_ops_conflict(KilnDependences *dependences, MlirOperation first, MlirOperation second);

// Whether `op` or an op in it writes memory that it didn't allocate.
bool kiln_op_writes(MlirOperation op);

// Grows with the accesses that neighbouring iterations make to neighbouring elements.
double kiln_coalescing_score(MlirOperation loop);

// Whether two memrefs surely share no memory, judging arguments by their function's callers.
bool kiln_never_alias(MlirValue a, MlirValue b);

// Builds the test of an assumption.
MlirValue kiln_build_assumption_test(KilnBuilder *b, const KilnAssumption *assumption);

#endif
