// RUN: %unit
// A run that can't work ends the process with a message.
// RUN: not %unit without-shader 2>&1 | FileCheck %s
// CHECK: kiln: error: call setBinaryShader and setEntryPoint before runOnVulkan
#include "kiln/upstream_abi.h"
#include "shader.h"

enum { ALLOCATED = 160, UNTOUCHED = -77 };

typedef struct {
  void (*bind)(void *manager, uint32_t set, uint32_t binding, const void *descriptor);
  int rank;
  KilnElement element;
} Binder;

#define BINDER(rank, name, element) {bindMemRef##rank##D##name, rank, element},
static const Binder binders[] = {KILN_BIND_FUNCTIONS(BINDER)};

// A memref of a lower rank has the first dimensions.
typedef struct {
  int offset, strides[3];
} Layout;

static const int sizes[] = {3, 2, 5};

static int size_at(const Binder *binder, int dim) {
  return dim < binder->rank ? sizes[dim] : 1;
}

static Layout row_major(const Binder *binder, int offset) {
  return (Layout){offset, {size_at(binder, 1) * size_at(binder, 2), size_at(binder, 2), 1}};
}

static void bind(const Binder *binder, void *manager, KilnSlot slot, void *data, Layout layout) {
  int64_t descriptor[9] = {0, (intptr_t)data, layout.offset};
  for (int dim = 0; dim < binder->rank; dim++) {
    descriptor[3 + dim] = sizes[dim];
    descriptor[3 + binder->rank + dim] = layout.strides[dim];
  }
  binder->bind(manager, slot.set, slot.binding, descriptor);
}

// Checks the whole allocation, so that a store between or beside the memref's elements shows.
static void check(const Binder *binder, Layout layout, Layout seen, int declared_length) {
  int32_t in[ALLOCATED], out[ALLOCATED];
  double expected[ALLOCATED];
  for (int i = 0; i < ALLOCATED; i++) {
    kiln_element_store(binder->element, in, i, i - 60);
    kiln_element_store(binder->element, out, i, expected[i] = UNTOUCHED);
  }
  for (int x = 0; x < size_at(binder, 0); x++) {
    for (int y = 0; y < size_at(binder, 1); y++) {
      for (int z = 0; z < size_at(binder, 2); z++) {
        int at =
            layout.offset + x * layout.strides[0] + y * layout.strides[1] + z * layout.strides[2];
        expected[at] = at - 60 + x + 2 * y + 3 * z + 1;
      }
    }
  }
  spv_binary spirv = assemble((Shader){binder->element,
                                       seen.offset,
                                       {seen.strides[0], seen.strides[1], seen.strides[2]},
                                       declared_length,
                                       .set = 1});
  void *manager = initVulkan();
  bind(binder, manager, (KilnSlot){0, 0}, in, layout);
  bind(binder, manager, (KilnSlot){1, 1}, out, layout);
  setBinaryShader(manager, (const uint8_t *)spirv->code, 4 * spirv->wordCount);
  setEntryPoint(manager, "main");
  setNumWorkGroups(manager, size_at(binder, 0), size_at(binder, 1), size_at(binder, 2));
  runOnVulkan(manager);
  deinitVulkan(manager);
  spvBinaryDestroy(spirv);
  for (int i = 0; i < ALLOCATED; i++) {
    double actual = kiln_element_load(binder->element, out, i);
    if (actual != expected[i] || kiln_element_load(binder->element, in, i) != i - 60)
      fail_msg("rank %d, %s: element %d is %g, not %g", binder->rank,
               kiln_element_info(binder->element)->name, i, actual, expected[i]);
  }
}

#define EACH_BINDER(binder)                                                                        \
  for (const Binder *(binder) = binders; (binder) < binders + KILN_COUNT(binders); (binder)++)

static const Layout strided = {7, {2, 61, 9}}, backwards = {131, {-41, 3, -7}};

UNIT_TEST(dense_memrefs_at_any_offset) {
  assert_int_equal(KILN_COUNT(binders), 15);
  EACH_BINDER(binder) {
    check(binder, row_major(binder, 0), row_major(binder, 0), 0);
    check(binder, row_major(binder, 3), row_major(binder, 0), 0);
  }
}

UNIT_TEST(a_shader_sees_strided_elements_in_row_major_order) {
  EACH_BINDER(binder) {
    int count = size_at(binder, 0) * size_at(binder, 1) * size_at(binder, 2);
    check(binder, strided, row_major(binder, 0), count);
    check(binder, backwards, row_major(binder, 0), 0);
  }
}

UNIT_TEST(a_shader_with_a_longer_array_applies_the_strides_itself) {
  EACH_BINDER(binder) {
    check(binder, strided, strided, ALLOCATED);
  }
}

int main(int argc, char **) {
  if (argc > 1) {
    runOnVulkan(initVulkan());
    return 0;
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(dense_memrefs_at_any_offset),
      cmocka_unit_test(a_shader_sees_strided_elements_in_row_major_order),
      cmocka_unit_test(a_shader_with_a_longer_array_applies_the_strides_itself),
  };
  // The ABI's own device lasts until exit, and LeakSanitizer could not tell its objects from leaks.
  KilnDevice *device;
  if (kiln_device_create(nullptr, &device))
    return 1;
  kiln_upstream_abi_use_device(device);
  int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
  kiln_device_destroy(device);
  return failures;
}
