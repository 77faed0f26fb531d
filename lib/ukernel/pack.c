// pack and unpack: strided copies of the whole tiles and of the three ragged edges.
#include "ukernel/copy.h"
#include "ukernel/cpu.h"

#include "support/arguments.h"
#include "support/integers.h"

// One dimension of the matrix, cut into tiles. Strides count bytes.
typedef struct {
  int64_t size, tile_size;
  int64_t matrix_stride;
  int64_t outer_stride, inner_stride; // In the tiled form.
} Dimension;

// Indices `begin` to `end` within each of `tiles` tiles from `first_tile` on.
typedef struct {
  int64_t first_tile, tiles, begin, end;
} Span;

typedef enum { WHOLE_TILES, RAGGED_TILE, OVERHANG } SpanKind;

static Span span_of(Dimension dimension, SpanKind kind) {
  int64_t whole = dimension.size / dimension.tile_size, rest = dimension.size % dimension.tile_size;
  if (kind == WHOLE_TILES)
    return (Span){0, whole, 0, dimension.tile_size};
  if (kind == RAGGED_TILE)
    return (Span){whole, rest != 0, 0, rest};
  return (Span){whole, rest != 0, rest, dimension.tile_size};
}

static KilnStatus describe(const KilnPacking *packing, Dimension out_dimensions[2]) {
  if ((unsigned)packing->element >= KILN_ELEMENT_COUNT)
    return kiln_error("%d is not an element type", (int)packing->element);
  if (packing->rows < 0 || packing->columns < 0)
    return kiln_error("a matrix size is negative");
  if (packing->tile_rows <= 0 || packing->tile_columns <= 0)
    return kiln_error("tile sizes must be positive");
  if (packing->rows && packing->columns && (!packing->matrix.data || !packing->tiles.data))
    return kiln_error("the matrix or its tiles have no data");
  int64_t bytes = kiln_element_bytes(packing->element);
  KilnView matrix = kiln_view_of(&packing->matrix, bytes);
  out_dimensions[0] = (Dimension){packing->rows, packing->tile_rows, matrix.row_stride};
  out_dimensions[1] = (Dimension){packing->columns, packing->tile_columns, matrix.column_stride};
  Dimension *innermost = &out_dimensions[!packing->transpose_inner];
  innermost->inner_stride = bytes;
  out_dimensions[packing->transpose_inner].inner_stride = innermost->tile_size * bytes;
  out_dimensions[!packing->transpose_outer].outer_stride =
      packing->tile_rows * packing->tile_columns * bytes;
  out_dimensions[packing->transpose_outer].outer_stride = packing->tiles.stride * bytes;
  return KILN_OK;
}

// Copies one region to the tiles or from them. If `padding` is set, it stands in for the matrix.
static void copy_region(const KilnPacking *packing, const Dimension dimensions[2],
                        const SpanKind kinds[2], bool to_tiles, const char *padding) {
  char *matrix = packing->matrix.data, *tiles = packing->tiles.data;
  KilnCopyAxis axes[KILN_COPY_AXES];
  for (int i = 0; i < 2; i++) {
    Dimension dimension = dimensions[i];
    Span span = span_of(dimension, kinds[i]);
    if (span.tiles == 0)
      return;
    int64_t inner = padding ? 0 : dimension.matrix_stride, outer = inner * dimension.tile_size;
    matrix += span.first_tile * outer;
    tiles += span.first_tile * dimension.outer_stride + span.begin * dimension.inner_stride;
    axes[i] = (KilnCopyAxis){span.tiles, outer, dimension.outer_stride};
    axes[2 + i] = (KilnCopyAxis){span.end - span.begin, inner, dimension.inner_stride};
  }
  int64_t bytes = kiln_element_bytes(packing->element);
  if (to_tiles) {
    kiln_copy_strided(padding ? padding : matrix, tiles, bytes, axes);
    return;
  }
  for (int i = 0; i < KILN_COPY_AXES; i++)
    axes[i] = (KilnCopyAxis){axes[i].size, axes[i].target_stride, axes[i].source_stride};
  kiln_copy_strided(tiles, matrix, bytes, axes);
}

// Packs if there is a `padding`, and otherwise unpacks.
static KilnStatus copy_regions(const KilnPacking *packing, const char *padding) {
  Dimension dimensions[2] = {};
  KILN_TRY(describe(packing, dimensions));
  if (packing->rows == 0 || packing->columns == 0)
    return KILN_OK;
  for (SpanKind rows = WHOLE_TILES; rows <= OVERHANG; rows++)
    for (SpanKind columns = WHOLE_TILES; columns <= OVERHANG; columns++) {
      bool outside = rows == OVERHANG || columns == OVERHANG;
      if (padding || !outside)
        copy_region(packing, dimensions, (SpanKind[]){rows, columns}, padding != nullptr,
                    outside ? padding : nullptr);
    }
  return KILN_OK;
}

KilnStatus kiln_cpu_pack(const KilnPacking *packing, const void *padding) {
  KILN_REFUSE_NULL(packing);
  static const uint64_t zero = 0;
  return copy_regions(packing, padding ? padding : &zero);
}

KilnStatus kiln_cpu_unpack(const KilnPacking *packing) {
  KILN_REFUSE_NULL(packing);
  return copy_regions(packing, nullptr);
}
