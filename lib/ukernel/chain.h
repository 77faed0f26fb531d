// A matmul as the strict chain: pack both operands whole, run mmt4d, unpack. It shows what data
// tiling costs when nothing is fused, which kiln_cpu_matmul avoids.
#ifndef KILN_UKERNEL_CHAIN_H
#define KILN_UKERNEL_CHAIN_H

#include "kiln/ukernel.h"

typedef struct KilnChain KilnChain;

typedef struct {
  double pack, mmt4d, unpack;
} KilnChainSeconds;

// Allocates the tiled copies for `matmul`. The CPU and the matrices must outlive the chain.
KilnStatus kiln_chain_create(KilnCpu *cpu, const KilnCpuMatmul *matmul, KilnChain **out_chain);
void kiln_chain_destroy(KilnChain *chain);

// Computes the product. If `seconds` is set, each stage's time is added to it.
KilnStatus kiln_chain_run(const KilnChain *chain, KilnChainSeconds *seconds);

#endif
