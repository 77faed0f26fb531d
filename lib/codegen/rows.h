// One kernel for several nests that work on the same rows, as those of a softmax do. A row stays in
// its threads' registers from the first nest to the last.
#ifndef KILN_CODEGEN_ROWS_H
#define KILN_CODEGEN_ROWS_H

#include "codegen/box.h"

enum { KILN_MAX_ROW_STEPS = 16, KILN_MAX_ROW_ARRAYS = 24, KILN_ROW_REGISTERS = 64 };

typedef struct {
  KilnNest *nest; // Its operands' registers are those of the arrays.
  KilnGroup rows;
  int along; // The loop along a row, or -1 if the nest has one iteration a row.
} KilnRowStep;

typedef struct {
  const KilnRowStep *step; // The first that uses it, and its operand there.
  const KilnOperand *operand;
  bool is_computed, is_stored;
  MlirValue registers[KILN_ROW_REGISTERS]; // A value of the whole row fills them all.
} KilnRowArray;

typedef struct {
  int64_t length;
  int step_count, array_count;
  KilnRowStep steps[KILN_MAX_ROW_STEPS];
  KilnRowArray arrays[KILN_MAX_ROW_ARRAYS];
} KilnRows;

// The longest row that fits a workgroup's registers, in a kernel of so many steps.
int64_t kiln_longest_row(const KilnDeviceInfo *device, int steps);

void kiln_emit_rows(KilnBuilder *b, const KilnDeviceInfo *device, KilnRows *rows);

#endif
