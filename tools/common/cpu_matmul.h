// The parts of kiln-matmul that are only for the CPU.
#ifndef KILN_TOOLS_CPU_MATMUL_H
#define KILN_TOOLS_CPU_MATMUL_H

#include "kiln/matmul.h"
#include "ukernel/chain.h"

// Creates the name of the tile and the thread count, for the caller to free.
char *kiln_describe_cpu(const KilnCpu *cpu, KilnMatmulType type);

// Creates the strict chain that computes the product on `data`.
KilnStatus kiln_chain_create_for(KilnCpu *cpu, const KilnMatmulData *data, KilnChain **out_chain);

// Gives the median seconds of one product, and each stage's share of them, from 0 to 1.
KilnStatus kiln_chain_time(const KilnChain *chain, double budget_seconds, double *out_seconds,
                           KilnChainSeconds *out_shares);

#endif
