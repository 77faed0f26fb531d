// RUN: %unit
#include "kiln/ukernel.h"
#include "support/memory.h"
#include "unit/unit.h"

#include <math.h>

static KilnCpu *create_cpu(KilnCpuOptions options) {
  KilnCpu *cpu;
  assert_ok(kiln_cpu_create(&options, &cpu));
  return cpu;
}

static KilnCpuMatmul row_major(KilnMatmulType type, int64_t m, int64_t n, int64_t k, void *lhs,
                               void *rhs, void *result) {
  return (KilnCpuMatmul){type, 1, m, n, k, {lhs, k, 1}, {rhs, n, 1}, {result, n, 1}};
}

static void with_each_feature_set(void (*check)(KilnCpu *cpu)) {
  for (int i = 0; kiln_cpu_feature_set(i); i++) {
    KilnCpu *cpu;
    kiln_status_destroy(kiln_cpu_create(&(KilnCpuOptions){kiln_cpu_feature_set(i), 1}, &cpu));
    if (cpu)
      check(cpu);
    kiln_cpu_destroy(cpu);
  }
}

static void check_byte_pairs(KilnCpu *cpu) {
  enum { VALUES = 256, DEPTH = 8 };
  static int8_t lhs[VALUES][DEPTH], rhs[DEPTH][VALUES];
  static int32_t result[VALUES][VALUES];
  for (int i = 0; i < VALUES * DEPTH; i++)
    lhs[i / DEPTH][i % DEPTH] = rhs[i % DEPTH][i / DEPTH] = (int8_t)(i / DEPTH - 128);
  KilnCpuMatmul matmul = row_major(KILN_I8I8I32, VALUES, VALUES, DEPTH, lhs, rhs, result);
  assert_ok(kiln_cpu_matmul(cpu, &matmul));
  for (int i = 0; i < VALUES; i++)
    for (int j = 0; j < VALUES; j++)
      assert_int_equal(result[i][j], DEPTH * (i - 128) * (j - 128));
}

UNIT_TEST(every_pair_of_i8_values_is_exact) {
  with_each_feature_set(check_byte_pairs);
}

static void check_halves(KilnCpu *cpu) {
  enum { VALUES = 1 << 16 };
  static uint16_t halves[VALUES], result[VALUES], one = 0x3c00;
  for (int i = 0; i < VALUES; i++)
    halves[i] = (uint16_t)i;
  KilnCpuMatmul matmul = row_major(KILN_F16F16F16, 1, VALUES, 1, &one, halves, result);
  assert_ok(kiln_cpu_matmul(cpu, &matmul));
  for (int i = 0; i < VALUES; i++) {
    double given = kiln_element_load(KILN_F16, halves, i);
    double found = kiln_element_load(KILN_F16, result, i);
    assert_true(isnan(given) ? isnan(found) : found == given);
  }
}

UNIT_TEST(every_f16_survives_multiplying_by_one) {
  with_each_feature_set(check_halves);
}

UNIT_TEST(threads_agree_with_one_thread) {
  enum { ELEMENTS = 1 << 19 };
  static int32_t lhs[ELEMENTS], rhs[ELEMENTS], results[2][ELEMENTS];
  for (int i = 0; i < ELEMENTS; i++) {
    lhs[i] = (int32_t)mrand48();
    rhs[i] = (int32_t)mrand48();
  }
  KilnCpu *cpus[] = {create_cpu((KilnCpuOptions){.threads = 1}),
                     create_cpu((KilnCpuOptions){.threads = 6})};
  // These divide by rows, by columns, by both, and by batch.
  const int64_t shapes[][4] = {
      {1, 1500, 60, 300}, {1, 20, 1700, 300}, {1, 390, 380, 250}, {7, 130, 90, 400}};
  for (size_t s = 0; s < KILN_COUNT(shapes); s++) {
    const int64_t m = shapes[s][1], n = shapes[s][2], k = shapes[s][3];
    for (int i = 0; i < 2; i++) {
      KilnCpuMatmul matmul = row_major(KILN_I32I32I32, m, n, k, lhs, rhs, results[i]);
      matmul.batch = shapes[s][0];
      matmul.lhs.batch_stride = m * k;
      matmul.rhs.batch_stride = k * n;
      matmul.result.batch_stride = m * n;
      assert_ok(kiln_cpu_matmul(cpus[i], &matmul));
    }
    assert_memory_equal(results[0], results[1], sizeof results[0]);
  }
  for (int i = 0; i < 2; i++) {
    KilnMmt4d mmt4d = {KILN_I32I32I32, .m1 = 50, .n1 = 5, .k1 = 400};
    assert_ok(kiln_cpu_query_tile_sizes(cpus[i], mmt4d.type, &mmt4d.tile));
    mmt4d.lhs = (KilnTiles){lhs, mmt4d.k1 * mmt4d.tile.m0};
    mmt4d.rhs = (KilnTiles){rhs, mmt4d.k1 * mmt4d.tile.n0};
    mmt4d.result = (KilnTiles){results[i], mmt4d.n1 * mmt4d.tile.m0 * mmt4d.tile.n0};
    assert_ok(kiln_cpu_mmt4d(cpus[i], &mmt4d));
    kiln_cpu_destroy(cpus[i]);
  }
  assert_memory_equal(results[0], results[1], sizeof results[0]);
}

UNIT_TEST(bad_options_are_errors) {
  KilnCpu *cpu;
  assert_error(kiln_cpu_create(&(KilnCpuOptions){"sse9"}, &cpu), "the sets are 'host', ''");
  assert_error(kiln_cpu_create(&(KilnCpuOptions){.threads = -1}, &cpu), "thread count");
  assert_error(kiln_cpu_create(&(KilnCpuOptions){.l2_bytes = -1}, &cpu), "cache size");
}

UNIT_TEST(bad_arguments_are_errors) {
  KilnCpu *cpu = create_cpu((KilnCpuOptions){});
  float x = 0;
  KilnCpuMatmul matmul = row_major(KILN_MATMUL_TYPE_COUNT, 1, 1, 1, &x, &x, &x);
  assert_error(kiln_cpu_matmul(cpu, &matmul), "not a matmul type");
  matmul = row_major(KILN_F32F32F32, 1, -1, 1, &x, &x, &x);
  assert_error(kiln_cpu_matmul(cpu, &matmul), "negative");
  matmul = row_major(KILN_F32F32F32, 1, 1, 1, &x, nullptr, &x);
  assert_error(kiln_cpu_matmul(cpu, &matmul), "no data");
  assert_error(kiln_cpu_mmt4d(cpu, &(KilnMmt4d){.k1 = -1}), "negative");
  assert_error(kiln_cpu_mmt4d(cpu, &(KilnMmt4d){KILN_F32F32F32, 1, 1, 1, {1, 1, 1}}), "no data");
  assert_error(kiln_cpu_pack(&(KilnPacking){KILN_F32, 1, 1, 0, 1}, nullptr), "must be positive");
  assert_error(kiln_cpu_unpack(&(KilnPacking){KILN_F32, 1, 1, 1, 1}), "no data");
  kiln_cpu_destroy(cpu);
}

UNIT_TEST(a_packed_operand_must_match_its_product) {
  enum { DEPTH = 200 };
  static float lhs[DEPTH], rhs[DEPTH], result;
  KilnCpu *cpu = create_cpu((KilnCpuOptions){.l1_bytes = 32 << 10});
  KilnCpu *smaller = create_cpu((KilnCpuOptions){.l1_bytes = 4 << 10});
  KilnCpuMatmul matmul = row_major(KILN_F32F32F32, 1, 1, DEPTH, lhs, rhs, &result);
  KilnPackedRhs *packed;
  assert_error(kiln_packed_rhs_create(cpu, matmul.type, INT64_MAX, 2, &matmul.rhs, &packed),
               "out of memory");
  assert_ok(kiln_packed_rhs_create(cpu, matmul.type, DEPTH, 1, &matmul.rhs, &packed));
  matmul.packed_rhs = packed;
  assert_error(kiln_cpu_matmul(smaller, &matmul), "other CPU features or caches");
  matmul.k--;
  assert_error(kiln_cpu_matmul(cpu, &matmul), "another type or shape");
  kiln_packed_rhs_destroy(packed);
  kiln_cpu_destroy(cpu);
  kiln_cpu_destroy(smaller);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_pair_of_i8_values_is_exact),
      cmocka_unit_test(every_f16_survives_multiplying_by_one),
      cmocka_unit_test(threads_agree_with_one_thread),
      cmocka_unit_test(bad_options_are_errors),
      cmocka_unit_test(bad_arguments_are_errors),
      cmocka_unit_test(a_packed_operand_must_match_its_product),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
