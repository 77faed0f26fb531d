// RUN: %unit
// Given a file, this program prints it upgraded, so that stock tools can judge the result.
// RUN: %unit %S/Inputs/old-forms.mlir | mlir-opt -o /dev/null
// RUN: %unit %S/Inputs/kernels-2020.mlir | mlir-opt -test-vulkan-runner-pipeline | FileCheck %s
// CHECK: gpu.binary @device
// CHECK: gpu.binary @other
// CHECK: @printMemrefF32
#include "support/upgrade.h"
#include "support/files.h"
#include "support/memory.h"
#include "unit/unit.h"

#include <stdio.h>

static char *upgrade(const char *text) {
  return kiln_upgrade_syntax(text, strlen(text));
}

static void assert_upgrades(const char *old, const char *expected) {
  char *text = upgrade(old);
  assert_non_null(text);
  assert_string_equal(text, expected);
  assert_null(upgrade(expected));
  free(text);
}

UNIT_TEST(operands_and_types_keep_their_meaning) {
  static const char *const cases[][2] = {
      {"%0 = zexti %a : i8 to i32", "%0 = arith.extui %a : i8 to i32"},
      {"%0=\"std.divi_signed\"(%a, %b)", "%0=\"arith.divsi\"(%a, %b)"},
      {"%0 = cmpi \"ult\", %a, %b", "%0 = arith.cmpi ult, %a, %b"},
      {"%0 = dim %m, 1 : T", "%dim0 = arith.constant 1 : index %0 = memref.dim %m, %dim0 : T"},
      {"%0 = splat %x : vector<4xf16>", "%0 = vector.broadcast %x : f16 to vector<4xf16>"},
      {"vector.extract %v[1] : vector<2x3xi8>",
       "vector.extract %v[1] : vector<3xi8> from vector<2x3xi8>"},
      {"vector.interleave %a, %b : vector<2x8xi8>",
       "vector.interleave %a, %b : vector<2x8xi8> -> vector<2x16xi8>"},
      {"gpu.subgroup_reduce max %v : (i32)", "gpu.subgroup_reduce maxsi %v : (i32)"},
      {"memref<?xf32, offset: ?, strides: [2]>", "memref<?xf32, strided<[2], offset: ?>>"},
      {"spv.entry_point_abi = {local_size = dense<[8, 4, 2]> : vector<3xi32>}",
       "spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 4, 2]>"},
      {"func @f() -> i32 func @g() -> i32 { call @print_memref_i32(%m) }",
       "func.func private @f() -> i32 func.func @g() -> i32 { func.call @printMemrefI32(%m) }"},
  };
  for (size_t i = 0; i < KILN_COUNT(cases); i++)
    assert_upgrades(cases[i][0], cases[i][1]);
}

UNIT_TEST(lines_and_comments_stay_where_they_are) {
  assert_upgrades("\"gpu.launch_func\"(%a, %b, %c, // grid\n"
                  "    %d, %e, %f, %m,\n"
                  "    %n) {kernel = \"k\", // name\n"
                  "  kernel_module = @g} : (index, index, index, index, index, index,\n"
                  "    memref<2x?xf32, 3>, f32) -> ()\n"
                  "next // last",
                  "gpu.launch_func @g::@k blocks in (%a, %b, %c) threads in ( // grid\n"
                  "    %d, %e, %f) args(%m : memref<2x?xf32, 3>,\n"
                  "    %n : f32) // name\n"
                  "\n"
                  "\n"
                  "next // last");
  assert_upgrades("attributes {a,\r\n b} // c\r\n kernel {",
                  "kernel attributes {a,\r\n b} // c\r\n  {");
}

UNIT_TEST(todays_syntax_strings_and_comments_are_left_alone) {
  static const char *const cases[] = {
      "",
      "// func @f() { %0 = addf %a, %b spv.x",
      "cf.assert %c, \"\\\" store %a // spv.x\" {note = \"std.addf\"}",
      "memref.global constant @load {store, select = and, local_size = dense<1> : vector<3xi32>}",
      "scf.if %c { %0 = arith.constant 1 : i32 }",
      "%load = gpu.all_reduce xor %store {}",
      "func.func @f() -> i32 { call @func(%spv.x) }",
      "vector.extract %v[0] : vector<2xf32> from vector<2x2xf32>",
      "%0 = \"other.id\"() {dimension = \"x\"} : () -> index",
  };
  for (size_t i = 0; i < KILN_COUNT(cases); i++)
    assert_null(upgrade(cases[i]));
  assert_null(kiln_upgrade_syntax("\0func @f()", 10));
}

static size_t count_lines(const char *text, size_t size) {
  size_t count = 0;
  while (size--)
    count += text[size] == '\n';
  return count;
}

UNIT_TEST(text_cut_anywhere_keeps_its_lines) {
  static const char text[] =
      "func @f(\n) attributes {spv.entry_point_abi = {\nlocal_size = dense<1>\n: vector<3xi32>}} "
      "kernel\n%0 = dim %m,\n0 %1 = vector.extract %v[\n0] : vector<2x\n2xi8> %2 = cmpi \"eq\"\n";
  for (size_t size = 6; size < sizeof text; size++) {
    char *upgraded = kiln_upgrade_syntax(text, size);
    assert_non_null(upgraded);
    assert_int_equal(count_lines(upgraded, strlen(upgraded)), count_lines(text, size));
    free(upgraded);
  }
}

UNIT_TEST(deep_nesting_needs_no_stack) {
  enum { DEPTH = 100000 };
  static const char level[] = "attributes {";
  char *text = KILN_NEW(char, DEPTH * sizeof level + 1), *end = text;
  for (int i = 0; i < DEPTH; i++)
    end = stpcpy(end, level);
  memset(end, '}', DEPTH);
  assert_null(upgrade(text));
  free(text);
}

static int print_upgraded(const char *path) {
  char *old;
  size_t size;
  assert_ok(kiln_file_read(path, &old, &size));
  char *text = kiln_upgrade_syntax(old, size);
  bool kept_lines = text && count_lines(text, strlen(text)) == count_lines(old, size);
  fputs(text ? text : old, stdout);
  free(text);
  free(old);
  return !kept_lines;
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(operands_and_types_keep_their_meaning),
      cmocka_unit_test(lines_and_comments_stay_where_they_are),
      cmocka_unit_test(todays_syntax_strings_and_comments_are_left_alone),
      cmocka_unit_test(text_cut_anywhere_keeps_its_lines),
      cmocka_unit_test(deep_nesting_needs_no_stack),
  };
  return argc > 1 ? print_upgraded(argv[1]) : cmocka_run_group_tests(tests, nullptr, nullptr);
}
