// Reductions that keep the iteration with the best key, such as an argmax.
#ifndef KILN_IR_SELECTION_H
#define KILN_IR_SELECTION_H

#include "ir/linalg.h"

// What the body does while no key is NaN: where `key` beats the value in output `key_output`, every
// output takes a value that depends on that iteration alone.
typedef struct {
  MlirValue key;
  int key_output;
  bool is_unsigned, least_wins, last_wins;
} KilnSelection;

bool kiln_linalg_is_selection(MlirOperation op, KilnSelection *out_selection);

#endif
