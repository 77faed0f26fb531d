// What results are filed under in the tuning database. Each string is for the caller to free.
#ifndef KILN_MATMUL_KEYS_H
#define KILN_MATMUL_KEYS_H

#include "ir/nest.h"
#include "kiln/matmul.h"

// A contraction on Vulkan, whose loops are merged. Two get the same key if their kernels would
// differ only in constants, however they were written.
char *kiln_key_of_nest(const KilnNest *nest, bool narrow);

// A product on the CPU.
char *kiln_key_of_matmul(const KilnMatmul *matmul);

// Lends a name that changes with the sources of a target's kernels and defaults.
const char *kiln_generator_name(bool on_cpu);

#endif
