// RUN: %unit
#include "kiln/array_io.h"
#include "support/memory.h"
#include "unit/unit.h"

#include <math.h>

static const KilnTolerance by_default = {-1, -1}, exactly = {0, 0};

// Creates the printed line without its newline.
static char *printed(const KilnArray *array, int64_t max_elements) {
  char *text = nullptr;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  kiln_array_print(array, max_elements, out);
  fclose(out);
  assert_int_equal(text[size - 1], '\n');
  text[size - 1] = '\0';
  return text;
}

static void assert_prints(const char *spec, int64_t max_elements, const char *expected) {
  KilnArray array;
  assert_ok(kiln_array_parse(spec, &array));
  char *text = printed(&array, max_elements);
  assert_string_equal(text, expected);
  free(text);
  kiln_array_destroy(&array);
}

static KilnStatus compare(const char *actual_spec, const char *expected_spec,
                          KilnTolerance tolerance) {
  KilnArray actual, expected;
  assert_ok(kiln_array_parse(actual_spec, &actual));
  assert_ok(kiln_array_parse(expected_spec, &expected));
  KilnStatus status = kiln_array_compare(&actual, &expected, tolerance);
  kiln_array_destroy(&actual);
  kiln_array_destroy(&expected);
  return status;
}

UNIT_TEST(every_spelling_is_read) {
  static const char *const cases[][2] = {
      {"2x2xf32=1 2 3 4", "2x2xf32=[1 2][3 4]"},
      {" 2x2xf32 = [[1, 2],\n [3, 4]] ", "2x2xf32=[1 2][3 4]"},
      {"2x1x2xsi16=[1,+2][-3,010]", "2x1x2xi16=[[1 2]][[-3 10]]"},
      {"2x2xbf16=1.5", "2x2xbf16=[1.5 1.5][1.5 1.5]"},
      {"3xindex", "3xi64=0 0 0"},
      {"2xf16=", "2xf16=0 0"},
      {"f32=1.5", "f32=1.5"},
      {"0x4xf32", "0x4xf32="},
      {"4x0xf32=[][][][]", "4x0xf32="},
      {"0xi8=1", "0xi8="},
      {"4xi1=true False 1 0", "4xi1=1 0 1 0"},
      {"2xu8=0xff 0", "2xui8=255 0"},
      {"ui64=18446744073709551615", "ui64=18446744073709551615"},
      {"i64=-9223372036854775808", "i64=-9223372036854775808"},
      {"5xf16=inf -Infinity NaN -0 1e-30", "5xf16=inf -inf nan -0 0"},
      {"f32=1.00000005960464477539062500001", "f32=1.0000001"}, // Just above a tie.
  };
  for (size_t i = 0; i < KILN_COUNT(cases); i++)
    assert_prints(cases[i][0], -1, cases[i][1]);
}

UNIT_TEST(errors_name_the_place) {
  static const char *const cases[][2] = {
      {"2x2xf32=1 2 3", "'2x2xf32=1 2 3': 3 values are given for 4 elements"},
      {"f32=1 2", "2 values are given for 1 elements"},
      {"2xf32=[]", "0 values are given for 2 elements"},
      {"3xi8=1 128 3", "value 2: 128 does not fit in i8, which holds -128 to 127"},
      {"u8=-1", "-1 does not fit in u8, which holds 0 to 255"},
      {"i1=2", "does not fit in i1"},
      {"u64=18446744073709551616", "does not fit in u64"},
      {"2xi32=1 1.5", "value 2: '1.5' is not an integer"},
      {"i32=--1", "is not an integer"},
      {"f16=65520", "65520 is too large for f16"},
      {"f64=1e999", "too large for f64"},
      {"2xf32=1 2f", "value 2: '2f' is not a number"},
      {"2xf8=1", "unknown element type 'f8'; the types are i1, i8"},
      {"", "expected sizes and a type"},
      {"7", "expected sizes and a type"},
      {"?x2xf32", "expected sizes and a type"},
      {"-1xf32", "expected sizes and a type"},
      {"2x99999999999999999999xf32", "size 2 is too large"},
      {"400000000x400000000xf32=1", "out of host memory"},
      {"4000000000x4000000000xf32=1", "multiply past 2^63 bytes"},
      {"4000000000x4000000000x0xf32", "multiply past 2^63 bytes"},
      {"1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32", "limit of 16"},
  };
  for (size_t i = 0; i < KILN_COUNT(cases); i++) {
    KilnArray array;
    assert_error(kiln_array_parse(cases[i][0], &array), cases[i][1]);
  }
}

UNIT_TEST(floats_print_with_the_fewest_digits) {
  assert_prints("5xf32=0.1 100 16777216 1e20 1e-45", -1, "5xf32=0.1 100 16777216 1e+20 1e-45");
  assert_prints("3xf16=0.1 65504 0.015625", -1, "3xf16=0.1 65504 0.01563");
  assert_prints("2xbf16=3.14159 1024", -1, "2xbf16=3.14 1024");
  assert_prints("2xf64=0.30000000000000004 0x1p-44", -1,
                "2xf64=0.30000000000000004 5.684341886080802e-14");
}

UNIT_TEST(printed_floats_read_back_exactly) {
  static const KilnElement elements[] = {KILN_F16, KILN_BF16, KILN_F32, KILN_F64};
  for (size_t i = 0; i < KILN_COUNT(elements); i++) {
    int bytes = kiln_element_bytes(elements[i]);
    int64_t count = bytes == 2 ? 65536 : 4096;
    KilnArray array, again;
    assert_ok(kiln_array_create(elements[i], 1, &count, &array));
    for (int64_t index = 0; index < count; index++) {
      uint64_t bits = (uint64_t)index * 0x9e3779b97f4a7c15; // Odd, so all 16-bit values occur.
      memcpy((char *)array.data + index * bytes, &bits, (size_t)bytes);
    }
    char *text = printed(&array, -1);
    assert_ok(kiln_array_parse(text, &again));
    assert_ok(kiln_array_compare(&again, &array, exactly));
    free(text);
    kiln_array_destroy(&array);
    kiln_array_destroy(&again);
  }
}

UNIT_TEST(long_arrays_are_cut_short) {
  assert_prints("4xi8=1 2 3 4", 4, "4xi8=1 2 3 4");
  assert_prints("4xi8=1 2 3 4", 2, "4xi8=1 2...");
  assert_prints("1000x2xi8=7", 2, "1000x2xi8=[7 7][...]");
  assert_prints("1000x2x2xi8=7", 3, "1000x2x2xi8=[[7 7][7...]][...]");
  assert_prints("i8=7", 0, "i8=...");
}

UNIT_TEST(strided_arrays_are_printed_and_compared_by_index) {
  int32_t data[] = {1, 2, 3, 4, 5, 6};
  KilnArray view = {KILN_I32, 2, {3, 2}, {-1, 3}, data + 2}, expected;
  char *text = printed(&view, -1);
  assert_string_equal(text, "3x2xi32=[3 6][2 5][1 4]");
  assert_ok(kiln_array_parse(text, &expected));
  assert_ok(kiln_array_compare(&view, &expected, by_default));
  data[3] = 9;
  assert_error(kiln_array_compare(&view, &expected, by_default), "[2, 1]: got 9, expected 4");
  free(text);
  kiln_array_destroy(&expected);
}

UNIT_TEST(a_mismatch_shows_the_count_the_first_and_the_worst) {
  assert_error(compare("2x4xf32=0 1 1 1 1 1 1 3.5", "2x4xf32", (KilnTolerance){0.5, 0}),
               "7 of 8 elements differ by more than 0.5 + 0 * |expected|\n"
               "  [0, 1]: got 1, expected 0\n  [0, 2]: got 1, expected 0\n"
               "  [0, 3]: got 1, expected 0\n  [1, 0]: got 1, expected 0\n"
               "  [1, 1]: got 1, expected 0\n"
               "  the largest error is 3.5, at [1, 3]: got 3.5, expected 0");
}

UNIT_TEST(tolerances_default_by_type_and_field) {
  assert_ok(compare("f16=100.1", "f16=100", by_default));
  assert_error(compare("f32=100.1", "f32=100", by_default), "1e-05 + 0.0001 *");
  assert_ok(compare("f32=100.1", "f32=100", (KilnTolerance){-1, 0.01}));
  assert_ok(compare("f32=1e-6", "f32=0", (KilnTolerance){-1, 0}));
  assert_error(compare("f32=1e-6", "f32=0", (KilnTolerance){0, -1}), "1 of 1");
}

UNIT_TEST(nan_and_infinity_match_only_their_like) {
  KilnTolerance loose = {INFINITY, 1};
  assert_ok(compare("3xf32=nan inf -inf", "3xf32=nan inf -inf", exactly));
  assert_error(compare("5xf32=nan 1 inf 1 inf", "5xf32=1 nan -inf inf nan", loose), "5 of 5");
}

UNIT_TEST(integers_are_compared_by_bits) {
  assert_ok(compare("2xi8=-1 5", "2xu8=255 5", by_default));
  assert_error(compare("i64=9007199254740993", "i64=9007199254740992", (KilnTolerance){9, 9}),
               "the largest error is 1,");
  assert_error(compare("i8=-2", "u8=255", by_default), "got 254, expected 255");
}

UNIT_TEST(shapes_and_types_must_agree) {
  assert_error(compare("2x3xf32", "3x2xf32", by_default), "got 2x3xf32, expected 3x2xf32");
  assert_error(compare("f32", "1xf32", by_default), "got f32, expected 1xf32");
  assert_error(compare("f16", "bf16", by_default), "got f16, expected bf16");
  assert_error(compare("i1", "i8", by_default), "got i1, expected i8");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_spelling_is_read),
      cmocka_unit_test(errors_name_the_place),
      cmocka_unit_test(floats_print_with_the_fewest_digits),
      cmocka_unit_test(printed_floats_read_back_exactly),
      cmocka_unit_test(long_arrays_are_cut_short),
      cmocka_unit_test(strided_arrays_are_printed_and_compared_by_index),
      cmocka_unit_test(a_mismatch_shows_the_count_the_first_and_the_worst),
      cmocka_unit_test(tolerances_default_by_type_and_field),
      cmocka_unit_test(nan_and_infinity_match_only_their_like),
      cmocka_unit_test(integers_are_compared_by_bits),
      cmocka_unit_test(shapes_and_types_must_agree),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
