// Code for a thread's small box of a nest's iterations, and for the launch around it.
#ifndef KILN_CODEGEN_BOX_H
#define KILN_CODEGEN_BOX_H

#include "ir/arith.h"
#include "ir/nest.h"
#include "kiln/device_info.h"

// Marks a view whose every element the launches that take it write without reading.
#define KILN_OVERWRITE "kiln.overwrite"

// Its points are numbered with the last loop fastest. A null origin is 0, and a size of 0 is 1.
typedef struct {
  MlirValue origin[KILN_MAX_LOOPS];
  int64_t sizes[KILN_MAX_LOOPS];
  int64_t first_register; // Where its points start, in an operand that has registers.
} KilnBox;

// One nest being turned into launches. Its operands' sources are one-dimensional views.
typedef struct {
  KilnBuilder *b;
  KilnNest *nest;
  const KilnDeviceInfo *device;
  // While a reduction is split between workgroups, finished values go here instead.
  KilnOperand partials;
  int64_t partial_count; // In each split.
  MlirValue split;
} KilnEmitter;

int64_t kiln_box_count(const KilnBox *box);

// How far apart the numbers of neighbouring points along a loop are.
int64_t kiln_box_pitch(const KilnBox *box, int loop);

// Sets the origin along a group's loops from one index over them all.
void kiln_box_place(const KilnEmitter *e, KilnBox *box, const KilnGroup *group, MlirValue index);

// Where the box's first point lies in an operand.
MlirValue kiln_box_address(const KilnEmitter *e, const KilnBox *box, const KilnOperand *operand);

// Creates the operand's value at each point, for the caller to free.
MlirValue *kiln_box_load(const KilnEmitter *e, const KilnBox *box, const KilnOperand *operand);
MlirValue kiln_point_load(const KilnEmitter *e, const KilnBox *point, const KilnOperand *operand);
void kiln_box_store(const KilnEmitter *e, const KilnBox *box, const KilnOperand *operand,
                    const MlirValue *values);

// Creates the step's results at each point, output after output, for the caller to free. `passed`
// stands for the operand that has no source. With `skipped`, gives that op's other operand instead.
MlirValue *kiln_box_evaluate(const KilnEmitter *e, const KilnBox *box, const KilnStep *step,
                             const MlirValue *passed, MlirOperation skipped);

// Runs the step at each point and stores its results.
void kiln_box_execute(const KilnEmitter *e, const KilnBox *box, const KilnStep *step,
                      const MlirValue *passed);

// Takes a reduction's totals at each point: joins them to the first values, runs the epilogue
// and stores the result.
void kiln_box_finish(const KilnEmitter *e, const KilnBox *box, const MlirValue *totals);

// Combines `count` elements of workgroup memory, `pitch` apart, as the nest's reduction does.
MlirValue kiln_combine_elements(const KilnEmitter *e, MlirValue shared, MlirValue first,
                                int64_t pitch, int64_t count);

// Whether finishing only stores the totals, at most converted. Lends the operand that gets them.
const KilnOperand *kiln_plain_destination(const KilnEmitter *e);

// Where this split's values start in the operand that kiln_plain_destination gave.
MlirValue kiln_destination_address(const KilnEmitter *e, const KilnBox *box);

// Gives each operand its one-dimensional view.
void kiln_emitter_flatten_operands(KilnEmitter *e);

typedef struct {
  MlirValue workgroup, thread;
} KilnIds;

// Opens a one-dimensional gpu.launch, whose kernel is named after the function and `suffix`.
KilnIds kiln_begin_launch(const KilnEmitter *e, int64_t workgroups, int64_t threads,
                          const char *suffix);
void kiln_end_launch(const KilnEmitter *e);

// x < limit, or null where `most`, the largest that x can be, already is.
MlirValue kiln_guard(KilnBuilder *b, MlirValue x, int64_t most, int64_t limit);

#endif
