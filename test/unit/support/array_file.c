// RUN: rm -rf %t && %python %S/Inputs/numpy_files.py write %t
// RUN: %unit %t
// RUN: %python %S/Inputs/numpy_files.py check %t
#include "kiln/array_io.h"
#include "support/files.h"
#include "support/memory.h"
#include "unit/unit.h"

#include <glob.h>
#include <unistd.h>

static void assert_same(const char *spec, const char *expected_spec) {
  KilnArray array, expected;
  assert_ok(kiln_array_parse(spec, &array));
  assert_ok(kiln_array_parse(expected_spec, &expected));
  assert_int_equal(array.element, expected.element);
  assert_true(kiln_array_is_row_major(&array));
  assert_ok(kiln_status_add_context(kiln_array_compare(&array, &expected, (KilnTolerance){0, 0}),
                                    "%s", spec));
  kiln_array_destroy(&array);
  kiln_array_destroy(&expected);
}

static void assert_refused(const char *spec, const char *text) {
  KilnArray array;
  assert_error(kiln_array_parse(spec, &array), text);
}

// Writes made.npy with this header, followed by the bytes 1, 2, 3 and 0.
static void make_file(const char *header) {
  char contents[256];
  int size = snprintf(contents, sizeof contents, "\x93NUMPY\x01%c%c%c%s\x01\x02\x03", 0,
                      (int)strlen(header), 0, header);
  assert_ok(kiln_file_write("made.npy", contents, (size_t)size + 1));
}

UNIT_TEST(what_numpy_writes_is_read_and_saved_again) {
  glob_t found;
  assert_int_equal(glob("*.txt", 0, nullptr, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    const char *name = found.gl_pathv[i];
    int stem = (int)strcspn(name, ".");
    char *spec = kiln_format("@%.*s.npy", stem, name), *text;
    char *saved = kiln_format("%.*s.out.npy", stem, name);
    size_t size;
    assert_ok(kiln_file_read(name, &text, &size));
    assert_same(spec, text);
    KilnArray array;
    assert_ok(kiln_array_parse(spec, &array));
    assert_ok(kiln_array_save(&array, saved));
    kiln_array_destroy(&array);
    free(spec);
    free(saved);
    free(text);
  }
  globfree(&found);
}

UNIT_TEST(raw_files_must_have_the_exact_length) {
  assert_same("2x3xi16=@raw.bin", "2x3xi16=0 1 2 3 4 5");
  assert_refused("7xi16=@raw.bin", "7xi16 takes 14 bytes, but the file has only 12");
  assert_refused("5xi16=@raw.bin", "5xi16 takes 10 bytes, but the file has more than 10");
  assert_refused("4xi16=@/dev/null", "the file has only 0");
  assert_refused("@raw.bin", "cannot read 'raw.bin': it is not a .npy file; raw elements need");
}

UNIT_TEST(a_shape_before_a_numpy_file_is_checked) {
  make_file("{'descr': '|i1', 'fortran_order': False, 'shape': (4,)}");
  assert_same("4xu8=@made.npy", "4xu8=1 2 3 0");
  assert_refused("2x2xi8=@made.npy", "got 4xi8, expected 2x2xi8");
}

UNIT_TEST(other_writers_headers_are_read) {
  make_file("{\"shape\":(2L,2L),\"fortran_order\":True,\"descr\":\"u1\"}");
  assert_same("@made.npy", "2x2xu8=1 3 2 0");
  make_file("{'descr': '|b1', 'fortran_order': False, 'shape': (4,)}");
  assert_same("@made.npy", "4xi1=1 1 1 0");
}

UNIT_TEST(strided_arrays_are_saved_in_row_major_order) {
  uint8_t data[] = {1, 2, 3, 4, 5, 6};
  KilnArray view = {KILN_U8, 2, {3, 2}, {-1, 3}, data + 2};
  assert_ok(kiln_array_save(&view, "view.bin"));
  assert_same("6xu8=@view.bin", "6xu8=3 6 2 5 1 4");
  view.element = KILN_I1;
  assert_ok(kiln_array_save(&view, "view.npy"));
  assert_same("@view.npy", "3x2xi1=1 0 0 1 1 0");
  assert_error(kiln_array_save(&view, "absent/view.npy"), "cannot write 'absent/view.npy'");
}

UNIT_TEST(files_of_other_kinds_are_refused) {
  assert_refused("@complex.npy", "dtype '<c8'");
  assert_refused("@objects.npy", "dtype '|O'");
  assert_refused("@records.npy", "it holds records");
  assert_refused("@archive.npz", "zip archive");
  assert_refused("@absent.npy", "cannot read 'absent.npy': No such file");
  assert_refused("@.", "Is a directory");
}

UNIT_TEST(absurd_headers_are_refused) {
  static const char *const cases[][2] = {
      {"{'descr': '<f8', 'fortran_order': False, 'shape': (9999999999, 9999999999)}", "only 4"},
      {"{'descr': '<f8', 'fortran_order': False, 'shape': (99999999999999999999,)}", "malformed"},
      {"{'descr': '<f8', 'fortran_order': False, 'shape': (-1,)}", "malformed at \"-1,)}\""},
      {"{'shape': (1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)}", "limit of 16"},
      {"{'descr': '<f8', 'shape': ()}", "lacks 'fortran_order'"},
      {"{'descr': '', 'shape': ()}", "dtype ''"},
      {"{'strides': ()}", "unknown key 'strides'"},
      {"{'descr", "malformed"},
      {"", "malformed"},
  };
  for (size_t i = 0; i < KILN_COUNT(cases); i++) {
    make_file(cases[i][0]);
    assert_refused("@made.npy", cases[i][1]);
  }
  assert_ok(kiln_file_write("made.npy", "\x93NUMPY\x02\x00\xff\xff\xff\xff", 12));
  assert_refused("@made.npy", "claims 4294967295 bytes");
  assert_ok(kiln_file_write("made.npy", "\x93NUMPY\x04\x00", 8));
  assert_refused("@made.npy", "version 4");
}

UNIT_TEST(a_file_cut_anywhere_is_refused) {
  char *contents;
  size_t size;
  assert_ok(kiln_file_read("2x3xf32-plain.npy", &contents, &size));
  for (size_t kept = 0; kept < size; kept++) {
    assert_ok(kiln_file_write("cut.npy", contents, kept));
    assert_refused("@cut.npy", kept < size - 24 ? "ends inside its header" : "takes 24 bytes");
  }
  free(contents);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(what_numpy_writes_is_read_and_saved_again),
      cmocka_unit_test(raw_files_must_have_the_exact_length),
      cmocka_unit_test(a_shape_before_a_numpy_file_is_checked),
      cmocka_unit_test(other_writers_headers_are_read),
      cmocka_unit_test(strided_arrays_are_saved_in_row_major_order),
      cmocka_unit_test(files_of_other_kinds_are_refused),
      cmocka_unit_test(absurd_headers_are_refused),
      cmocka_unit_test(a_file_cut_anywhere_is_refused),
  };
  return chdir(argv[argc - 1]) != 0 || cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
