#include "ukernel/machine.h"

#include "kiln/ukernel.h"
#include "support/memory.h"

#include <stdio.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>

static bool has_avx2_fma(void) {
  // Not every compiler's __builtin_cpu_supports knows F16C.
  unsigned eax, ebx, ecx, edx;
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}

static bool has_avx512_base(void) {
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("bmi2");
}

static bool has_avx512_vnni(void) {
  return __builtin_cpu_supports("avx512vnni");
}

static bool has_avx512_bf16(void) {
  return __builtin_cpu_supports("avx512bf16");
}
#elif defined(__aarch64__)
#include <sys/auxv.h>

static bool has_neon(void) {
  return getauxval(AT_HWCAP) & HWCAP_ASIMD;
}

static bool has_dotprod(void) {
  return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
}

static bool has_i8mm(void) {
  return getauxval(AT_HWCAP2) & HWCAP2_I8MM;
}
#endif

// Each set includes those above it.
static const KilnFeatureSet sets[] = {
    {"", &kiln_portable_kernels},
#if defined(__x86_64__)
    {"avx2_fma", &kiln_avx2_kernels, has_avx2_fma},
    {"avx512_base", &kiln_avx512_kernels, has_avx512_base},
    {"avx512_vnni", &kiln_avx512_vnni_kernels, has_avx512_vnni},
    {"avx512_bf16", &kiln_avx512_bf16_kernels, has_avx512_bf16},
#elif defined(__aarch64__)
    {"neon", &kiln_neon_kernels, has_neon},
    {"dotprod", &kiln_dotprod_kernels, has_dotprod},
    {"i8mm", &kiln_i8mm_kernels, has_i8mm},
#endif
};

const char *kiln_cpu_feature_set(int index) {
  return index >= 0 && index < (int)KILN_COUNT(sets) ? sets[index].name : nullptr;
}

KilnStatus kiln_feature_set_find(const char *name, const KilnFeatureSet **out_set) {
  size_t best = 0;
  while (best + 1 < KILN_COUNT(sets) && sets[best + 1].is_present())
    best++;
  *out_set = &sets[best];
  if (strcmp(name, "host") == 0)
    return KILN_OK;
  char known[KILN_COUNT(sets) * 24], *end = stpcpy(known, "'host'");
  for (size_t i = 0; i < KILN_COUNT(sets); i++) {
    if (strcmp(name, sets[i].name) == 0) {
      *out_set = &sets[i];
      return i <= best ? KILN_OK
                       : kiln_error("this CPU lacks '%s'; its best feature set is '%s'", name,
                                    sets[best].name);
    }
    end = stpcpy(stpcpy(stpcpy(end, ", '"), sets[i].name), "'");
  }
  return kiln_error("unknown CPU feature set '%s'; the sets are %s", name, known);
}

const KilnFeatureSet *kiln_feature_set_for(const KilnFeatureSet *limit, KilnElement element) {
  while (!limit->kernels->arithmetics[element])
    limit--;
  return limit;
}

// The C library knows the caches of x86 only. Linux lists them as L1 data, L1 code, L2.
static int64_t cache_bytes_from_kernel(int level) {
  FILE *file = fopen(level == 1 ? "/sys/devices/system/cpu/cpu0/cache/index0/size"
                                : "/sys/devices/system/cpu/cpu0/cache/index2/size",
                     "r");
  if (!file)
    return 0;
  char kibibytes[32];
  int64_t bytes =
      fgets(kibibytes, sizeof kibibytes, file) ? strtol(kibibytes, nullptr, 10) * 1024 : 0;
  fclose(file);
  return bytes;
}

int64_t kiln_cache_bytes(int level) {
  int64_t bytes = sysconf(level == 1 ? _SC_LEVEL1_DCACHE_SIZE : _SC_LEVEL2_CACHE_SIZE);
  if (bytes <= 0)
    bytes = cache_bytes_from_kernel(level);
  return bytes > 0 ? bytes : (level == 1 ? 32 : 512) * 1024;
}
