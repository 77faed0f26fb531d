#include "support/runner_utils.h"

#include "support/memory.h"
#include "support/memref.h"

#include <inttypes.h>
#include <time.h>

typedef const KilnMemrefDescriptor *Descriptor;

static void print_memref(const char *title, KilnMemref memref, KilnMemrefItem item) {
  fputs(title, stdout);
  kiln_memref_print_layout(memref, stdout);
  fputs(" data = \n", stdout);
  kiln_memref_print_items(memref, item, stdout);
  putchar('\n');
  fflush(stdout);
}

static void print_shape_ciface(const KilnMemref *memref) {
  fputs("Unranked Memref ", stdout);
  kiln_memref_print_layout(*memref, stdout);
  putchar('\n');
}

static void print_shape(int64_t rank, Descriptor descriptor) {
  print_shape_ciface(&(KilnMemref){rank, descriptor});
}

// The suffix of a symbol, and the item that it stands for.
#define EACH_ITEM(X)                                                                               \
  X(I8, KILN_I8, KILN_ITEM_SCALAR)                                                                 \
  X(I16, KILN_I16, KILN_ITEM_SCALAR)                                                               \
  X(I32, KILN_I32, KILN_ITEM_SCALAR)                                                               \
  X(I64, KILN_I64, KILN_ITEM_SCALAR)                                                               \
  X(Ind, KILN_U64, KILN_ITEM_SCALAR)                                                               \
  X(F16, KILN_F16, KILN_ITEM_SCALAR)                                                               \
  X(BF16, KILN_BF16, KILN_ITEM_SCALAR)                                                             \
  X(F32, KILN_F32, KILN_ITEM_SCALAR)                                                               \
  X(F64, KILN_F64, KILN_ITEM_SCALAR)                                                               \
  X(C32, KILN_F32, KILN_ITEM_COMPLEX)                                                              \
  X(C64, KILN_F64, KILN_ITEM_COMPLEX)

#define DEFINE_RANKED_PRINT(T, rank)                                                               \
  static void print_##rank##d_##T(Descriptor descriptor) {                                         \
    print_memref("Memref ", (KilnMemref){rank, descriptor}, item_##T);                             \
  }

#define DEFINE_FORWARDERS(T, element, form)                                                        \
  static const KilnMemrefItem item_##T = {element, form};                                          \
  static void print_ciface_##T(const KilnMemref *memref) {                                         \
    print_memref("Unranked Memref ", *memref, item_##T);                                           \
  }                                                                                                \
  static void print_unranked_##T(int64_t rank, Descriptor descriptor) {                            \
    print_ciface_##T(&(KilnMemref){rank, descriptor});                                             \
  }                                                                                                \
  static int64_t verify_ciface_##T(const KilnMemref *actual, const KilnMemref *expected) {         \
    return kiln_memref_verify(*actual, *expected, item_##T, stderr);                               \
  }                                                                                                \
  static int64_t verify_##T(int64_t rank, Descriptor actual, Descriptor expected) {                \
    return verify_ciface_##T(&(KilnMemref){rank, actual}, &(KilnMemref){rank, expected});          \
  }                                                                                                \
  DEFINE_RANKED_PRINT(T, 0)                                                                        \
  DEFINE_RANKED_PRINT(T, 1)                                                                        \
  DEFINE_RANKED_PRINT(T, 2)                                                                        \
  DEFINE_RANKED_PRINT(T, 3)                                                                        \
  DEFINE_RANKED_PRINT(T, 4)

EACH_ITEM(DEFINE_FORWARDERS)

static void print_vector_memref(Descriptor descriptor) {
  print_memref("Memref ", (KilnMemref){2, descriptor},
               (KilnMemrefItem){KILN_F32, KILN_ITEM_VECTOR_4X4});
}

static void print_i64(int64_t value) {
  printf("%" PRId64, value);
}

static void print_u64(uint64_t value) {
  printf("%" PRIu64, value);
}

static void print_f64(double value) {
  printf("%g", value);
}

static void print_f32(float value) {
  print_f64(value);
}

// The lowering passes a 16-bit float as its bits and does not extend them, hence the wide type.
static void print_f16(uint32_t bits) {
  print_f64(kiln_element_load(KILN_F16, &(uint16_t){(uint16_t)bits}, 0));
}

static void print_bf16(uint32_t bits) {
  print_f64(kiln_element_load(KILN_BF16, &(uint16_t){(uint16_t)bits}, 0));
}

static void print_string(const char *text) {
  fputs(text, stdout);
}

static void print_open(void) {
  print_string("( ");
}

static void print_close(void) {
  print_string(" )");
}

static void print_comma(void) {
  print_string(", ");
}

static void print_newline(void) {
  print_string("\n");
}

static void print_flops(double flops) {
  fprintf(stderr, "%f GFLOPS\n", flops / 1e9);
}

static void copy_memref(int64_t item_bytes, const KilnMemref *source, const KilnMemref *target) {
  kiln_memref_copy(*source, *target, item_bytes);
}

static int64_t nanoseconds_since_epoch(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static double seconds_since_epoch(void) {
  return 1e-9 * (double)nanoseconds_since_epoch();
}

typedef struct {
  void *allocated, *aligned;
  int64_t offset, size, stride;
} Descriptor1d;

// Kernels take host memrefs as they are, so a memref's view on the device is itself.
static Descriptor1d device_view(void *allocated, void *aligned, int64_t offset, int64_t size,
                                int64_t stride) {
  return (Descriptor1d){allocated, aligned, offset, size, stride};
}

static void device_view_ciface(Descriptor1d *out_view, const Descriptor1d *memref) {
  *out_view = *memref;
}

#define ITEM_UTILITIES(T, element, form)                                                           \
  {"printMemref" #T, print_unranked_##T, print_ciface_##T},                                        \
      {"printMemrefShape" #T, print_shape, print_shape_ciface},                                    \
      {"printMemref0d" #T, nullptr, print_0d_##T}, {"printMemref1d" #T, nullptr, print_1d_##T},    \
      {"printMemref2d" #T, nullptr, print_2d_##T}, {"printMemref3d" #T, nullptr, print_3d_##T},    \
      {"printMemref4d" #T, nullptr, print_4d_##T},                                                 \
      {"verifyMemRef" #T, verify_##T, verify_ciface_##T},

// Only memrefs travel differently under `llvm.emit_c_interface`; other functions serve both ways.
static const struct {
  const char *name;
  void *plain, *ciface;
} utilities[] = {{"printMemrefVector4x4xf32", nullptr, print_vector_memref},
                 {"printI64", print_i64, print_i64},
                 {"printU64", print_u64, print_u64},
                 {"printF16", print_f16, print_f16},
                 {"printBF16", print_bf16, print_bf16},
                 {"printF32", print_f32, print_f32},
                 {"printF64", print_f64, print_f64},
                 {"printString", print_string, print_string},
                 {"printOpen", print_open, print_open},
                 {"printClose", print_close, print_close},
                 {"printComma", print_comma, print_comma},
                 {"printNewline", print_newline, print_newline},
                 {"printFlops", print_flops, print_flops},
                 {"memrefCopy", copy_memref, copy_memref},
                 {"rtclock", seconds_since_epoch, seconds_since_epoch},
                 {"nanoTime", nanoseconds_since_epoch, nanoseconds_since_epoch},
                 {"mgpuMemGetDeviceMemRef1dFloat", device_view, device_view_ciface},
                 {"mgpuMemGetDeviceMemRef1dInt32", device_view, device_view_ciface},
                 EACH_ITEM(ITEM_UTILITIES)};

void *kiln_runner_util_lookup(const char *symbol) {
  static const char prefix[] = "_mlir_ciface_";
  bool is_ciface = strncmp(symbol, prefix, strlen(prefix)) == 0;
  const char *name = is_ciface ? symbol + strlen(prefix) : symbol;
  for (size_t i = 0; i < KILN_COUNT(utilities); i++)
    if (strcmp(name, utilities[i].name) == 0)
      return is_ciface ? utilities[i].ciface : utilities[i].plain;
  return nullptr;
}
