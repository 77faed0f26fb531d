#include "contender.h"
#include "support/memory.h"
#include "ukernel/chain.h"

static KilnStatus create_cpu(int threads, KilnCpu **out_cpu) {
  return kiln_cpu_create(&(KilnCpuOptions){.threads = threads}, out_cpu);
}

static KilnStatus create_one_thread(const KilnCpuMatmul *, void **out_state) {
  return create_cpu(1, (KilnCpu **)out_state);
}

static KilnStatus create_two_threads(const KilnCpuMatmul *, void **out_state) {
  return create_cpu(2, (KilnCpu **)out_state);
}

static KilnStatus run(const KilnCpuMatmul *problem, void *state) {
  return kiln_cpu_matmul(state, problem);
}

static void destroy(void *state) {
  kiln_cpu_destroy(state);
}

const Contender kiln_contender = {"kiln", create_one_thread, run, destroy};
const Contender kiln_two_threads_contender = {"kiln-2", create_two_threads, run, destroy};

typedef struct {
  KilnCpu *cpu;
  KilnChain *chain;
} ChainState;

static KilnStatus create_chain(const KilnCpuMatmul *problem, void **out_state) {
  ChainState *state = KILN_NEW(ChainState, 1);
  *out_state = state;
  KILN_TRY(create_cpu(1, &state->cpu));
  return kiln_chain_create(state->cpu, problem, &state->chain);
}

static KilnStatus run_chain(const KilnCpuMatmul *, void *state) {
  return kiln_chain_run(((ChainState *)state)->chain, nullptr);
}

static void destroy_chain(void *state) {
  kiln_chain_destroy(((ChainState *)state)->chain);
  kiln_cpu_destroy(((ChainState *)state)->cpu);
  free(state);
}

const Contender kiln_chain_contender = {"kiln-chain", create_chain, run_chain, destroy_chain};
