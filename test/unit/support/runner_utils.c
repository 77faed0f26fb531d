// Calls each of Kiln's functions beside upstream's own, and compares what they print.
// RUN: llvm-config --libdir | xargs %unit
#include "support/runner_utils.h"
#include "support/memory.h"
#include "support/memref.h"
#include "unit/unit.h"

#include <dlfcn.h>
#include <math.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { DATA_BYTES = 1 << 14 };

static const char *upstream_folder;
static alignas(64) char data[DATA_BYTES], other_data[DATA_BYTES];

typedef struct {
  int64_t rank;
  void *allocated, *aligned; // The descriptor starts here.
  int64_t offset, sizes_then_strides[8];
} Layout;

static const Layout layouts[] = {
    {0, data, data, 3},
    {1, data, data, 0, {40, 1}},
    {2, data, data, 5, {3, 4, 1, 7}},
    {3, data, data, 30, {2, 1, 3, -9, 5, 2}},
    {4, data, data, 0, {3, 2, 2, 1, 4, 2, 1, 1}},
};

static const struct {
  const char *suffix;
  KilnElement element;
} items[] = {{"I8", KILN_I8},   {"I16", KILN_I16}, {"I32", KILN_I32},   {"I64", KILN_I64},
             {"Ind", KILN_I64}, {"F16", KILN_F16}, {"BF16", KILN_BF16}, {"F32", KILN_F32},
             {"F64", KILN_F64}, {"C32", KILN_F32}, {"C64", KILN_F64}};

static KilnMemref memref_of(const Layout *layout) {
  return (KilnMemref){layout->rank, (const KilnMemrefDescriptor *)&layout->allocated};
}

static void fill(KilnElement element, void *target) {
  static const double special[] = {-0.0, INFINITY, -INFINITY, NAN, -NAN, 1e-7, 1234567};
  for (int i = 0; i < DATA_BYTES / kiln_element_bytes(element); i++) {
    bool is_special = kiln_element_is_float(element) && i < (int)KILN_COUNT(special);
    kiln_element_store(element, target, i, is_special ? special[i] : (i - 20) * 77.7);
  }
}

static void *upstream_lookup(const char *symbol) {
  static const char *const libraries[] = {"runner_utils", "c_runner_utils"};
  void *function = nullptr;
  for (size_t i = 0; i < KILN_COUNT(libraries) && !function; i++) {
    char *path = kiln_format("%s/libmlir_%s.so", upstream_folder, libraries[i]);
    void *library = dlopen(path, RTLD_NOW);
    free(path);
    assert_non_null(library);
    function = dlsym(library, symbol);
  }
  return function;
}

typedef int64_t (*Caller)(void *function, const void *argument);

typedef struct {
  int64_t result;
  char printed[2][4096]; // stdout and stderr
} Outcome;

static void observe(Caller call, void *function, const void *argument, Outcome *out_outcome) {
  int saved[2], files[2];
  fflush(nullptr);
  for (int i = 0; i < 2; i++) {
    saved[i] = dup(STDOUT_FILENO + i);
    files[i] = memfd_create("printed", 0);
    if (saved[i] < 0 || files[i] < 0)
      abort();
    dup2(files[i], STDOUT_FILENO + i);
  }
  *out_outcome = (Outcome){.result = call(function, argument)};
  fflush(nullptr);
  for (int i = 0; i < 2; i++) {
    dup2(saved[i], STDOUT_FILENO + i);
    assert_in_range(pread(files[i], out_outcome->printed[i], sizeof out_outcome->printed[i], 0), 0,
                    sizeof out_outcome->printed[i] - 1);
    close(saved[i]);
    close(files[i]);
  }
}

// Kiln must have `prefix` + `suffix`. Returns whether upstream has it too, and so was compared.
static bool compare(const char *prefix, const char *suffix, Caller call, const void *argument) {
  char symbol[64];
  snprintf(symbol, sizeof symbol, "%s%s", prefix, suffix);
  void *ours = kiln_runner_util_lookup(symbol), *theirs = upstream_lookup(symbol);
  assert_non_null(ours);
  if (!theirs)
    return false;
  Outcome actual, expected;
  observe(call, ours, argument, &actual);
  observe(call, theirs, argument, &expected);
  if (memcmp(&actual, &expected, sizeof actual) != 0)
    fail_msg("%s gave %ld and\n%s%s\nbut upstream's gave %ld and\n%s%s", symbol, actual.result,
             actual.printed[0], actual.printed[1], expected.result, expected.printed[0],
             expected.printed[1]);
  return true;
}

static int64_t pass_pointer(void *function, const void *pointer) {
  ((void (*)(const void *))function)(pointer);
  return 0;
}

static int64_t pass_rank_and_descriptor(void *function, const void *argument) {
  const KilnMemref *memref = argument;
  ((void (*)(int64_t, const void *))function)(memref->rank, memref->descriptor);
  return 0;
}

static int64_t pass_memref_pair(void *function, const void *argument) {
  const KilnMemref *pair = argument;
  return ((int64_t (*)(const void *, const void *))function)(&pair[0], &pair[1]);
}

static int64_t pass_descriptor_pair(void *function, const void *argument) {
  const KilnMemref *pair = argument;
  return ((int64_t (*)(int64_t, const void *, const void *))function)(
      pair[0].rank, pair[0].descriptor, pair[1].descriptor);
}

static int64_t pass_nothing(void *function, const void *) {
  ((void (*)(void))function)();
  return 0;
}

static int64_t pass_integer(void *function, const void *value) {
  ((void (*)(int64_t))function)(*(const int64_t *)value);
  return 0;
}

static int64_t pass_bits(void *function, const void *value) {
  ((void (*)(uint16_t))function)(*(const uint16_t *)value);
  return 0;
}

static int64_t pass_float(void *function, const void *value) {
  ((void (*)(float))function)(*(const float *)value);
  return 0;
}

static int64_t pass_double(void *function, const void *value) {
  ((void (*)(double))function)(*(const double *)value);
  return 0;
}

UNIT_TEST(memrefs_print_as_upstream_prints_them) {
  int compared = 0;
  for (size_t item = 0; item < KILN_COUNT(items); item++) {
    const char *suffix = items[item].suffix;
    fill(items[item].element, data);
    for (size_t rank = 0; rank < KILN_COUNT(layouts); rank++) {
      KilnMemref memref = memref_of(&layouts[rank]);
      char ranked[32];
      snprintf(ranked, sizeof ranked, "_mlir_ciface_printMemref%zud", rank);
      assert_true(compare("_mlir_ciface_printMemref", suffix, pass_pointer, &memref));
      compared += compare("printMemref", suffix, pass_rank_and_descriptor, &memref);
      compared += compare("_mlir_ciface_printMemrefShape", suffix, pass_pointer, &memref);
      compared += compare(ranked, suffix, pass_pointer, memref.descriptor);
    }
  }
  assert_true(compared >= 7 * 5 + 8 * 5 + 12);
  fill(KILN_F32, data);
  assert_true(compare("_mlir_ciface_printMemref", "Vector4x4xf32", pass_pointer,
                      memref_of(&layouts[2]).descriptor));
}

// Upstream reads past the end here, so there is nothing to compare with.
UNIT_TEST(an_empty_memref_prints_no_elements) {
  Layout empty = {2, nullptr, nullptr, 0, {2, 0, 0, 1}};
  KilnMemref memref = memref_of(&empty);
  Outcome outcome;
  observe(pass_rank_and_descriptor, kiln_runner_util_lookup("printMemrefF32"), &memref, &outcome);
  assert_string_equal(outcome.printed[0], "Unranked Memref base@ = 0 rank = 2 offset = 0 "
                                          "sizes = [2, 0] strides = [0, 1] data = \n[[], \n []]\n");
}

UNIT_TEST(scalars_print_as_upstream_prints_them) {
  static const struct {
    const char *suffix;
    KilnElement element;
    Caller call;
  } printers[] = {
      {"I64", KILN_I64, pass_integer},    {"U64", KILN_I64, pass_integer},
      {"F16", KILN_F16, pass_bits},       {"BF16", KILN_BF16, pass_bits},
      {"F32", KILN_F32, pass_float},      {"F64", KILN_F64, pass_double},
      {"Flops", KILN_F64, pass_double},   {"Open", KILN_I8, pass_nothing},
      {"Close", KILN_I8, pass_nothing},   {"Comma", KILN_I8, pass_nothing},
      {"Newline", KILN_I8, pass_nothing},
  };
  for (size_t i = 0; i < KILN_COUNT(printers); i++) {
    fill(printers[i].element, data);
    for (int index = 0; index < 30; index++)
      assert_true(compare("print", printers[i].suffix, printers[i].call,
                          data + index * kiln_element_bytes(printers[i].element)));
  }
  assert_true(compare("print", "String", pass_pointer, "100%d\n"));
}

UNIT_TEST(verifying_counts_and_shows_what_upstream_does) {
  for (size_t item = 0; item < KILN_COUNT(items); item++) {
    KilnElement element = items[item].element;
    fill(element, data);
    fill(element, other_data);
    for (int i = 8; i < 80; i += 2) // From far inside the tolerance to far outside it.
      kiln_element_store(element, other_data, i,
                         kiln_element_load(element, data, i) * (1 + pow(3, fmin(i - 34, 0))));
    for (size_t rank = 0; rank < KILN_COUNT(layouts); rank++) {
      Layout other = layouts[rank];
      other.aligned = other_data;
      KilnMemref pair[] = {memref_of(&layouts[rank]), memref_of(&other)};
      for (int shifted = 0; shifted < 2; shifted++) {
        other.sizes_then_strides[rank] += shifted;
        assert_true(
            compare("_mlir_ciface_verifyMemRef", items[item].suffix, pass_memref_pair, pair));
        compare("verifyMemRef", items[item].suffix, pass_descriptor_pair, pair);
      }
    }
  }
}

UNIT_TEST(copying_follows_both_layouts_for_any_item_size) {
  typedef void (*Copy)(int64_t, const KilnMemref *, const KilnMemref *);
  Copy copies[] = {kiln_runner_util_lookup("memrefCopy"), upstream_lookup("memrefCopy")};
  fill(KILN_I16, data);
  for (size_t rank = 0; rank < KILN_COUNT(layouts); rank++) {
    char results[2][1024] = {};
    for (int i = 0; i < 2; i++) {
      Layout dense = layouts[rank];
      dense.aligned = results[i];
      dense.offset = 1;
      for (int64_t dim = dense.rank - 1, stride = 1; dim >= 0; dim--) {
        dense.sizes_then_strides[dense.rank + dim] = stride;
        stride *= dense.sizes_then_strides[dim];
      }
      KilnMemref source = memref_of(&layouts[rank]), target = memref_of(&dense);
      copies[i](12, &source, &target);
    }
    assert_memory_equal(results[0], results[1], sizeof results[0]);
  }
}

UNIT_TEST(the_clocks_count_from_the_epoch) {
  time_t before = time(nullptr);
  double seconds = ((double (*)(void))kiln_runner_util_lookup("rtclock"))();
  int64_t nanoseconds = ((int64_t (*)(void))kiln_runner_util_lookup("_mlir_ciface_nanoTime"))();
  assert_in_range((uint64_t)seconds, before, time(nullptr) + 1);
  assert_in_range(nanoseconds / 1000000000, before, time(nullptr) + 1);
}

UNIT_TEST(the_device_view_of_a_memref_is_the_memref) {
  typedef struct {
    int64_t fields[5];
  } Fields;
  Fields (*plain)(int64_t, int64_t, int64_t, int64_t, int64_t) =
      kiln_runner_util_lookup("mgpuMemGetDeviceMemRef1dFloat");
  void (*ciface)(Fields *, const Fields *) =
      kiln_runner_util_lookup("_mlir_ciface_mgpuMemGetDeviceMemRef1dInt32");
  Fields expected = {{1, 2, 3, 4, 5}}, first = plain(1, 2, 3, 4, 5), second;
  ciface(&second, &first);
  assert_memory_equal(&second, &expected, sizeof expected);
}

UNIT_TEST(other_symbols_are_unknown) {
  assert_null(kiln_runner_util_lookup("printMemrefF8"));
  assert_null(kiln_runner_util_lookup("_mlir_ciface_"));
}

int main(int argc, char **argv) {
  upstream_folder = argv[argc - 1];
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(memrefs_print_as_upstream_prints_them),
      cmocka_unit_test(an_empty_memref_prints_no_elements),
      cmocka_unit_test(scalars_print_as_upstream_prints_them),
      cmocka_unit_test(verifying_counts_and_shows_what_upstream_does),
      cmocka_unit_test(copying_follows_both_layouts_for_any_item_size),
      cmocka_unit_test(the_clocks_count_from_the_epoch),
      cmocka_unit_test(the_device_view_of_a_memref_is_the_memref),
      cmocka_unit_test(other_symbols_are_unknown),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
