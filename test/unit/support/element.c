// RUN: %unit
#include "kiln/element.h"
#include "unit/unit.h"

UNIT_TEST(bf16_rounds_once_to_nearest_even) {
  uint16_t bits;
  kiln_element_store(KILN_BF16, &bits, 0, 1 + 0x1p-8);
  assert_int_equal(bits, 0x3f80);
  kiln_element_store(KILN_BF16, &bits, 0, 1 + 0x1p-8 + 0x1p-40);
  assert_int_equal(bits, 0x3f81);
}

UNIT_TEST(integers_keep_their_signedness) {
  uint8_t byte = 0x80;
  assert_int_equal(kiln_element_load_integer(KILN_I8, &byte, 0), -128);
  assert_int_equal(kiln_element_load_integer(KILN_U8, &byte, 0), 128);
}

UNIT_TEST(an_unknown_matmul_type_lists_the_known_ones) {
  KilnMatmulType type;
  assert_error(kiln_matmul_type_parse("f8", &type), "the types are f32f32f32, f16f16f32");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bf16_rounds_once_to_nearest_even),
      cmocka_unit_test(integers_keep_their_signedness),
      cmocka_unit_test(an_unknown_matmul_type_lists_the_known_ones),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
