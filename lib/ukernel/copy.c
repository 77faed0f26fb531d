#include "ukernel/copy.h"

#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

// 128-bit shuffles exist on every target, and keep up with the caches.
enum { BLOCK_BYTES = 16 };
typedef uint8_t Bytes __attribute__((vector_size(BLOCK_BYTES)));
typedef uint16_t Halves __attribute__((vector_size(BLOCK_BYTES)));
typedef uint32_t Words __attribute__((vector_size(BLOCK_BYTES)));
typedef uint64_t Doubles __attribute__((vector_size(BLOCK_BYTES)));

KILN_INLINE void zip(int bytes, Bytes a, Bytes b, Bytes out[2]) {
  if (bytes == 1) {
    out[0] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    out[1] =
        __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  } else if (bytes == 2) {
    out[0] = (Bytes)__builtin_shufflevector((Halves)a, (Halves)b, 0, 8, 1, 9, 2, 10, 3, 11);
    out[1] = (Bytes)__builtin_shufflevector((Halves)a, (Halves)b, 4, 12, 5, 13, 6, 14, 7, 15);
  } else if (bytes == 4) {
    out[0] = (Bytes)__builtin_shufflevector((Words)a, (Words)b, 0, 4, 1, 5);
    out[1] = (Bytes)__builtin_shufflevector((Words)a, (Words)b, 2, 6, 3, 7);
  } else {
    out[0] = (Bytes)__builtin_shufflevector((Doubles)a, (Doubles)b, 0, 2);
    out[1] = (Bytes)__builtin_shufflevector((Doubles)a, (Doubles)b, 1, 3);
  }
}

// Interleaves the elements of `count` vectors, a power of two, and stores the first `kept`.
KILN_INLINE void interleave(int bytes, int count, int64_t kept, const char *source,
                            int64_t source_stride, char *target, int64_t target_stride) {
  Bytes vectors[BLOCK_BYTES], zipped[BLOCK_BYTES];
  KILN_UNROLL
  for (int i = 0; i < count; i++)
    memcpy(&vectors[i], source + i * source_stride, BLOCK_BYTES);
  KILN_UNROLL
  for (int round = 0; round < __builtin_ctz(count); round++) {
    KILN_UNROLL
    for (int i = 0; i < count / 2; i++)
      zip(bytes, vectors[i], vectors[i + count / 2], &zipped[2 * i]);
    KILN_UNROLL
    for (int i = 0; i < count; i++)
      vectors[i] = zipped[i];
  }
  KILN_UNROLL
  for (int i = 0; i < count; i++)
    if (i < kept)
      memcpy(target + i * target_stride, &vectors[i], BLOCK_BYTES);
}

// Transposes in blocks of `height` rows by one vector. A ragged last block overlaps the one before.
KILN_INLINE void transpose_blocks(int bytes, int height, const char *source, char *target,
                                  KilnCopyAxis rows, KilnCopyAxis columns) {
  const int64_t width = BLOCK_BYTES / bytes;
  // One side is followed and the other revisited, which is slow if its lines share cache sets. So
  // the side with the rounder stride is followed.
  const bool follows_target = height == width && kiln_alignment_of(columns.target_stride, 4096) >
                                                     kiln_alignment_of(rows.source_stride, 4096);
  const int64_t band = follows_target ? rows.size : height;
  for (int64_t first = 0; first < rows.size; first += band)
    for (int64_t column = 0; column < columns.size; column += width)
      for (int64_t row = first; row < first + band; row += height) {
        int64_t i = kiln_min(row, rows.size - height), j = kiln_min(column, columns.size - width);
        interleave(bytes, height, height, source + i * rows.source_stride + j * bytes,
                   rows.source_stride, target + j * columns.target_stride + i * bytes,
                   height == width ? columns.target_stride : BLOCK_BYTES);
      }
}

// Transposes rows that are shorter than a vector and have no gaps, so that reading past one reads
// the next. Returns how many it did, which leaves out the last few.
KILN_INLINE int64_t transpose_short_rows(int bytes, const char *source, char *target,
                                         KilnCopyAxis rows, KilnCopyAxis columns) {
  const int64_t width = BLOCK_BYTES / bytes;
  int64_t row = 0;
  for (; (rows.size - (row + width - 1)) * columns.size >= width; row += width)
    interleave(bytes, width, columns.size, source + row * rows.source_stride, rows.source_stride,
               target + row * bytes, columns.target_stride);
  return row;
}

// Returns how many rows it could transpose in vectors.
KILN_INLINE int64_t transpose(int bytes, const char *source, char *target, KilnCopyAxis rows,
                              KilnCopyAxis columns) {
  const int64_t width = BLOCK_BYTES / bytes;
  if (columns.size < width)
    return rows.source_stride == columns.size * bytes
               ? transpose_short_rows(bytes, source, target, rows, columns)
               : 0;
  // Fewer rows than a square needs can be interleaved, if the target has no gaps.
  const int64_t few_rows = columns.target_stride == rows.size * bytes ? rows.size : 0;
  if (rows.size >= width)
    transpose_blocks(bytes, width, source, target, rows, columns);
  else if (few_rows == 2)
    transpose_blocks(bytes, 2, source, target, rows, columns);
  else if (few_rows == 4)
    transpose_blocks(bytes, 4, source, target, rows, columns);
  else if (few_rows == 8)
    transpose_blocks(bytes, 8, source, target, rows, columns);
  else
    return 0;
  return rows.size;
}

KILN_INLINE void copy_plane_of(int64_t bytes, const char *source, char *target, KilnCopyAxis rows,
                               KilnCopyAxis columns) {
  int64_t i = 0;
  if (__builtin_constant_p(bytes) && bytes < BLOCK_BYTES && columns.source_stride == bytes &&
      rows.target_stride == bytes)
    i = transpose(bytes, source, target, rows, columns);
  for (; i < rows.size; i++)
    for (int64_t j = 0; j < columns.size; j++)
      memcpy(target + i * rows.target_stride + j * columns.target_stride,
             source + i * rows.source_stride + j * columns.source_stride, bytes);
}

static void copy_plane(int64_t bytes, const char *source, char *target, KilnCopyAxis rows,
                       KilnCopyAxis columns) {
  if (bytes == 1)
    copy_plane_of(1, source, target, rows, columns);
  else if (bytes == 2)
    copy_plane_of(2, source, target, rows, columns);
  else if (bytes == 4)
    copy_plane_of(4, source, target, rows, columns);
  else if (bytes == 8)
    copy_plane_of(8, source, target, rows, columns);
  else if (bytes == 16)
    copy_plane_of(16, source, target, rows, columns);
  else if (bytes == 32)
    copy_plane_of(32, source, target, rows, columns);
  else
    copy_plane_of(bytes, source, target, rows, columns);
}

// Takes out the axis with the shortest stride on one side, and leaves one of size 1 in its place.
static KilnCopyAxis take_densest(KilnCopyAxis *axes, bool in_source) {
  KilnCopyAxis *densest = axes;
  int64_t shortest = INT64_MAX;
  for (KilnCopyAxis *axis = axes; axis < axes + KILN_COPY_AXES; axis++) {
    int64_t stride = llabs(in_source ? axis->source_stride : axis->target_stride);
    if (axis->size > 1 && stride < shortest) {
      densest = axis;
      shortest = stride;
    }
  }
  KilnCopyAxis taken = *densest;
  *densest = (KilnCopyAxis){.size = 1};
  return taken;
}

void kiln_copy_strided(const char *source, char *target, int64_t element_bytes,
                       const KilnCopyAxis axes[KILN_COPY_AXES]) {
  KilnCopyAxis left[KILN_COPY_AXES];
  for (int i = 0; i < KILN_COPY_AXES; i++) {
    if (axes[i].size == 0)
      return;
    left[i] = axes[i];
  }
  // What is dense on both sides moves as one larger element.
  KilnCopyAxis columns = take_densest(left, true);
  while (columns.source_stride == element_bytes && columns.target_stride == element_bytes) {
    element_bytes *= columns.size;
    columns = take_densest(left, true);
  }
  KilnCopyAxis rows = take_densest(left, false);
  KilnCopyAxis inner = take_densest(left, true), outer = take_densest(left, true);
  for (int64_t i = 0; i < outer.size; i++)
    for (int64_t j = 0; j < inner.size; j++)
      copy_plane(element_bytes, source + i * outer.source_stride + j * inner.source_stride,
                 target + i * outer.target_stride + j * inner.target_stride, rows, columns);
}

void kiln_copy_view(KilnView source, KilnView target, int64_t element_bytes, int64_t rows,
                    int64_t columns) {
  // Small products gather often enough to notice the sorting of axes.
  if (source.row_stride == element_bytes && target.column_stride == element_bytes) {
    copy_plane(element_bytes, source.data, target.data,
               (KilnCopyAxis){columns, source.column_stride, element_bytes},
               (KilnCopyAxis){rows, element_bytes, target.row_stride});
    return;
  }
  kiln_copy_strided(source.data, target.data, element_bytes,
                    (KilnCopyAxis[]){{rows, source.row_stride, target.row_stride},
                                     {columns, source.column_stride, target.column_stride},
                                     {.size = 1},
                                     {.size = 1}});
}
