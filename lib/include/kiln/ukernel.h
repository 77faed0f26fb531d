// Matrix products on the CPU: pack, mmt4d and unpack, and a whole matmul. Link kiln-ukernel.
// Sizes and strides count elements. A result never overlaps an operand.
#ifndef KILN_UKERNEL_H
#define KILN_UKERNEL_H

#include "kiln/element.h"

// Instruction sets, cache sizes, threads and their scratch memory. It serves one call at a time.
typedef struct KilnCpu KilnCpu;

enum { KILN_CPU_MAX_THREADS = 1024 };

typedef struct {
  const char *features;       // A name from kiln_cpu_feature_set. NULL means "host".
  int threads;                // 0 means one for each CPU that the process may run on.
  int64_t l1_bytes, l2_bytes; // 0 means this machine's.
} KilnCpuOptions;

// Fails if this machine lacks the features. All scratch memory is reserved here.
KilnStatus kiln_cpu_create(const KilnCpuOptions *options, KilnCpu **out_cpu);
void kiln_cpu_destroy(KilnCpu *cpu);

int kiln_cpu_threads(const KilnCpu *cpu);

// Lends the name of feature set `index`, or NULL past the last. "" is portable C.
const char *kiln_cpu_feature_set(int index);

// Element (b, i, j) is at data[b * batch_stride + i * row_stride + j * column_stride].
typedef struct {
  void *data;
  int64_t row_stride, column_stride, batch_stride;
} KilnMatrix;

// A right-hand operand in the form that the tiles read, for use in many products.
typedef struct KilnPackedRhs KilnPackedRhs;

// The most rows, columns and depth to a cache block. Sizes past the scratch memory are lowered.
typedef struct {
  int64_t m, n, k; // 0 is Kiln's choice. With all three 0, Kiln may also not block at all.
} KilnCpuBlocks;

// result (m x n) = lhs (m x k) * rhs (k x n), for each of `batch` products.
typedef struct {
  KilnMatmulType type;
  int64_t batch, m, n, k;
  KilnMatrix lhs, rhs, result;
  const KilnPackedRhs *packed_rhs; // If set, it takes the place of `rhs` in every product.
  bool accumulate;                 // Add to the result instead of overwriting it.
  KilnCpuBlocks blocks;
} KilnCpuMatmul;

KilnStatus kiln_cpu_matmul(KilnCpu *cpu, const KilnCpuMatmul *matmul);

// Copies one k x n matrix. The copy serves any KilnCpu with the same features and caches.
KilnStatus kiln_packed_rhs_create(KilnCpu *cpu, KilnMatmulType type, int64_t k, int64_t n,
                                  const KilnMatrix *rhs, KilnPackedRhs **out_packed);
void kiln_packed_rhs_destroy(KilnPackedRhs *packed);

typedef struct {
  int64_t m0, n0, k0;
} KilnTileSizes;

// The tile sizes at which kiln_cpu_mmt4d is fastest.
KilnStatus kiln_cpu_query_tile_sizes(const KilnCpu *cpu, KilnMatmulType type,
                                     KilnTileSizes *out_sizes);

// Lends the name of the feature set whose tile multiplies `type`, or NULL if that is no type.
const char *kiln_cpu_tile_name(const KilnCpu *cpu, KilnMatmulType type);

// A 4-D array whose inner three dimensions are dense and row-major.
typedef struct {
  void *data;
  int64_t stride; // Of the outermost dimension.
} KilnTiles;

// A matrix and its tiled form, [row tile][column tile][row in tile][column in tile].
typedef struct {
  KilnElement element;
  int64_t rows, columns;
  int64_t tile_rows, tile_columns;
  bool transpose_outer; // Swap the first two dimensions of the tiled form.
  bool transpose_inner; // Swap the last two.
  KilnMatrix matrix;
  KilnTiles tiles;
} KilnPacking;

// Copies the matrix to the tiles, and fills their overhang with the element at `padding`, or with
// zero if that is NULL.
KilnStatus kiln_cpu_pack(const KilnPacking *packing, const void *padding);

// Copies the tiles to the matrix.
KilnStatus kiln_cpu_unpack(const KilnPacking *packing);

// result[m1][n1][m0][n0] = the sum over k1 and k0 of lhs[m1][k1][m0][k0] * rhs[n1][k1][n0][k0].
typedef struct {
  KilnMatmulType type;
  int64_t m1, n1, k1;
  KilnTileSizes tile; // Any sizes work.
  KilnTiles lhs, rhs, result;
  bool accumulate;
} KilnMmt4d;

KilnStatus kiln_cpu_mmt4d(KilnCpu *cpu, const KilnMmt4d *mmt4d);

#endif
