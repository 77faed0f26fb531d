#include "peak.h"

#include "support/clock.h"

#if defined(__x86_64__)
enum { ITERATIONS = 100000, INDEPENDENT_SUMS = 16, VECTOR_BYTES = 64 };

#define ON_EVERY_SUM(instruction)                                                                  \
  ".irp sum,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n" instruction                         \
  " %%zmm0, %%zmm0, %%zmm\\sum\n.endr"

// This file is not compiled for AVX-512, so the compiler keeps nothing in the sums' registers.
double peak_seconds_per_product(KilnMatmulType type) {
  KilnElement element = kiln_matmul_type_info(type)->lhs;
  if (!__builtin_cpu_supports("avx512vnni") || element == KILN_I32 ||
      (element == KILN_BF16 && !__builtin_cpu_supports("avx512bf16")))
    return 0;
  int bytes = kiln_element_bytes(element == KILN_F16 ? KILN_F32 : element);
  double start = kiln_now();
  __asm__ volatile("vpxor %%xmm0, %%xmm0, %%xmm0\n" ON_EVERY_SUM("vpxord") : : : "xmm0");
  for (int i = 0; i < ITERATIONS; i++) {
    if (bytes == 1) // NOLINTNEXTLINE(bugprone-branch-clone): the check ignores assembly text.
      __asm__ volatile(ON_EVERY_SUM("vpdpbusd") :);
    else if (element == KILN_I16)
      __asm__ volatile(ON_EVERY_SUM("vpdpwssd") :);
    else if (element == KILN_BF16)
      __asm__ volatile(ON_EVERY_SUM("vdpbf16ps") :);
    else
      __asm__ volatile(ON_EVERY_SUM("vfmadd231ps") :);
  }
  return (kiln_now() - start) * bytes / ((double)ITERATIONS * INDEPENDENT_SUMS * VECTOR_BYTES);
}
#else
double peak_seconds_per_product(KilnMatmulType) {
  return 0;
}
#endif
