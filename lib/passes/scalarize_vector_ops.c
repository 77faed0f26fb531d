// What each op of the vector dialect does to its operands' elements.
#include "passes/scalarize.h"

#include "ir/linalg.h"
#include "ir/spirv.h"
#include "passes/passes.h"

#include <mlir-c/AffineExpr.h>
#include <mlir-c/AffineMap.h>

enum { MAX_DIMS = 16 };

typedef struct {
  int rank;
  int64_t sizes[MAX_DIMS], strides[MAX_DIMS];
} Shape;

typedef struct {
  KilnMap *known;
  KilnBuilder *b;
  MlirOperation op;
  KilnScalars *out;
  Shape shape;             // The result's.
  const KilnScalars *mask; // Of the vector.mask round the op, or null.
} Split;

static Shape shape_of(MlirValue value) {
  MlirType type = kiln_type_of(value);
  Shape shape = {mlirTypeIsAVector(type) ? (int)mlirShapedTypeGetRank(type) : 0};
  for (int64_t dim = shape.rank - 1, stride = 1; dim >= 0; stride *= shape.sizes[dim--]) {
    shape.sizes[dim] = mlirShapedTypeGetDimSize(type, dim);
    shape.strides[dim] = stride;
  }
  return shape;
}

static int64_t along(const Shape *shape, int64_t element, int64_t dim) {
  return element / shape->strides[dim] % shape->sizes[dim];
}

static const KilnScalars *input(const Split *s, intptr_t operand) {
  return kiln_scalars_of(s->known, s->b, kiln_operand(s->op, operand));
}

static int64_t number_at(const Split *s, const char *name, intptr_t position) {
  MlirAttribute list = kiln_attr(s->op, name);
  if (!mlirAttributeIsAArray(list))
    return mlirDenseI64ArrayGetElement(list, position);
  return mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(list, position));
}

static MlirType element_type(const Split *s) {
  return kiln_element_type(kiln_type_of(kiln_result(s->op)));
}

static void copy_input(const Split *s, intptr_t operand) {
  memcpy(s->out->at, input(s, operand)->at, (size_t)s->out->count * sizeof(MlirValue));
}

static bool split_shape_cast(const Split *s) {
  copy_input(s, 0);
  return true;
}

static bool split_from_elements(const Split *s) {
  for (int64_t i = 0; i < s->out->count; i++)
    s->out->at[i] = kiln_operand(s->op, i);
  return true;
}

static bool split_to_elements(const Split *s) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(s->op); i++)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(s->op, i), input(s, 0)->at[i]);
  copy_input(s, 0);
  return true;
}

static bool split_broadcast(const Split *s) {
  Shape from = shape_of(kiln_operand(s->op, 0));
  for (int64_t i = 0; i < s->out->count; i++) {
    int64_t source = 0;
    for (int dim = 0; dim < from.rank; dim++)
      source += along(&s->shape, i, s->shape.rank - from.rank + dim) % from.sizes[dim] *
                from.strides[dim];
    s->out->at[i] = input(s, 0)->at[source];
  }
  return true;
}

static bool split_transpose(const Split *s) {
  Shape from = shape_of(kiln_operand(s->op, 0));
  for (int64_t i = 0; i < s->out->count; i++) {
    int64_t source = 0;
    for (int dim = 0; dim < from.rank; dim++)
      source += along(&s->shape, i, dim) * from.strides[number_at(s, "permutation", dim)];
    s->out->at[i] = input(s, 0)->at[source];
  }
  return true;
}

// The element at which an extract's or insert's part starts. `vector` is the whole's operand.
static MlirValue part_start(const Split *s, intptr_t vector) {
  Shape whole = shape_of(kiln_operand(s->op, vector));
  MlirValue start = kiln_index(s->b, 0);
  for (intptr_t dim = 0, next = vector + 1;
       dim < mlirDenseArrayGetNumElements(kiln_attr(s->op, "static_position")); dim++) {
    int64_t position = number_at(s, "static_position", dim);
    MlirValue index =
        position == INT64_MIN ? kiln_operand(s->op, next++) : kiln_index(s->b, position);
    start = kiln_scale_add(s->b, index, whole.strides[dim], start);
  }
  return start;
}

// Picks `chosen` if the part starts at `candidate`, and otherwise keeps `other`.
static MlirValue pick(const Split *s, MlirValue start, int64_t candidate, MlirValue chosen,
                      MlirValue other) {
  int64_t constant;
  if (kiln_constant_of(start, &constant))
    return constant == candidate ? chosen : other;
  return kiln_select(s->b, kiln_compare(s->b, "eq", start, kiln_index(s->b, candidate)), chosen,
                     other);
}

static bool split_extract(const Split *s) {
  const KilnScalars *whole = input(s, 0);
  int64_t count = s->out->count, first = 0;
  MlirValue start = part_start(s, 0);
  bool is_static = kiln_constant_of(start, &first);
  if (first < 0 || first >= whole->count)
    first = 0; // The result is poison.
  memcpy(s->out->at, whole->at + first, (size_t)count * sizeof(MlirValue));
  for (int64_t i = count; !is_static && i < whole->count; i++)
    s->out->at[i % count] = pick(s, start, i - i % count, whole->at[i], s->out->at[i % count]);
  return true;
}

static bool split_insert(const Split *s) {
  const KilnScalars *part = input(s, 0), *whole = input(s, 1);
  MlirValue start = part_start(s, 1);
  for (int64_t i = 0; i < whole->count; i++)
    s->out->at[i] = pick(s, start, i - i % part->count, part->at[i % part->count], whole->at[i]);
  return true;
}

// Where element `i` of a strided slice lies in the whole.
static int64_t place_in_whole(const Split *s, const Shape *slice, const Shape *whole, int64_t i) {
  intptr_t offsets = mlirArrayAttrGetNumElements(kiln_attr(s->op, "offsets"));
  int64_t place = 0;
  for (int dim = 0; dim < whole->rank; dim++) {
    int own = dim - (whole->rank - slice->rank);
    place += ((dim < offsets ? number_at(s, "offsets", dim) : 0) +
              (own < 0 ? 0 : along(slice, i, own))) *
             whole->strides[dim];
  }
  return place;
}

static bool split_extract_slice(const Split *s) {
  Shape whole = shape_of(kiln_operand(s->op, 0));
  for (int64_t i = 0; i < s->out->count; i++)
    s->out->at[i] = input(s, 0)->at[place_in_whole(s, &s->shape, &whole, i)];
  return true;
}

static bool split_insert_slice(const Split *s) {
  Shape slice = shape_of(kiln_operand(s->op, 0));
  copy_input(s, 1);
  for (int64_t i = 0; i < input(s, 0)->count; i++)
    s->out->at[place_in_whole(s, &slice, &s->shape, i)] = input(s, 0)->at[i];
  return true;
}

static bool split_shuffle(const Split *s) {
  int64_t row = s->shape.strides[0], first_count = input(s, 0)->count;
  for (int64_t i = 0; i < s->out->count; i++) {
    int64_t chosen = number_at(s, "mask", i / row),
            source = (chosen < 0 ? 0 : chosen) * row + i % row;
    s->out->at[i] =
        source < first_count ? input(s, 0)->at[source] : input(s, 1)->at[source - first_count];
  }
  return true;
}

static bool split_interleave(const Split *s) {
  for (int64_t i = 0; i < s->out->count; i++)
    s->out->at[i] = input(s, i % 2)->at[i / 2];
  return true;
}

static bool split_deinterleave(const Split *s) {
  size_t bytes = sizeof *s->out + (size_t)s->out->count * sizeof(MlirValue);
  KilnScalars *odd = memcpy(kiln_allocate(1, bytes), s->out, bytes);
  for (int64_t i = 0; i < s->out->count; i++) {
    s->out->at[i] = input(s, 0)->at[2 * i];
    odd->at[i] = input(s, 0)->at[2 * i + 1];
  }
  kiln_map_set(s->known, mlirOperationGetResult(s->op, 1).ptr, odd);
  return true;
}

static bool split_step(const Split *s) {
  for (int64_t i = 0; i < s->out->count; i++)
    s->out->at[i] = kiln_index(s->b, i);
  return true;
}

static bool split_mask(const Split *s) {
  KilnBuilder *b = s->b;
  for (int64_t i = 0; i < s->out->count; i++) {
    MlirValue inside = {nullptr};
    // A mask of rank 0 has one size too.
    for (int dim = 0; dim < s->shape.rank || !dim; dim++) {
      MlirValue size = kiln_op_is(s->op, "vector.create_mask")
                           ? kiln_operand(s->op, dim)
                           : kiln_index(b, number_at(s, "mask_dim_sizes", dim));
      MlirValue index = kiln_index(b, s->shape.rank ? along(&s->shape, i, dim) : 0);
      inside = kiln_and(b, inside, kiln_compare(b, "slt", index, size));
    }
    s->out->at[i] = inside;
  }
  return true;
}

// What SPIR-V can hold the type's bits in.
static MlirType carrier(KilnBuilder *b, MlirType type) {
  return mlirTypeIsABF16(type) ? kiln_int_type(b, 16) : type;
}

static bool split_bitcast(const Split *s) {
  KilnBuilder *b = s->b;
  MlirValue source = kiln_operand(s->op, 0);
  if (kiln_op_is(kiln_definer(source), "vector.bitcast"))
    source = kiln_operand(kiln_definer(source), 0);
  const KilnScalars *from = kiln_scalars_of(s->known, b, source);
  MlirType old = kiln_type_of(from->at[0]), new = element_type(s);
  int64_t joined = from->count / s->out->count, parted = s->out->count / from->count;
  if (joined > 4 || parted > 4 ||
      (joined != parted && (kiln_type_bits(old) | kiln_type_bits(new)) % 8))
    return false;
  MlirValue parts[4], whole = {nullptr};
  for (int64_t i = 0; i < s->out->count; i++) {
    MlirValue value = from->at[parted > 1 ? i / parted : i];
    if (joined > 1) {
      for (int64_t part = 0; part < joined; part++)
        parts[part] = kiln_bitcast(b, from->at[i * joined + part], carrier(b, old));
      value =
          kiln_value(b, "spirv.Bitcast", carrier(b, new), kiln_composite_vector(b, parts, joined));
    } else if (parted > 1) {
      if (i % parted == 0)
        whole = kiln_value(b, "spirv.Bitcast", kiln_vector_type(parted, carrier(b, new)),
                           kiln_bitcast(b, value, carrier(b, old)));
      value = kiln_composite_extract(b, whole, carrier(b, new), i % parted);
    }
    s->out->at[i] = kiln_bitcast(b, value, new);
  }
  return true;
}

static const char *combiner_of(const Split *s) {
  return kiln_combining_op(kiln_attr(s->op, "kind"), element_type(s));
}

static MlirValue unless_masked(const Split *s, int64_t point, MlirValue value, MlirValue other) {
  return s->mask ? kiln_select(s->b, s->mask->at[point], value, other) : value;
}

// `total` may be null.
static MlirValue combine_product(const Split *s, const char *combiner, MlirValue x, MlirValue y,
                                 MlirValue total) {
  MlirType type = element_type(s);
  x = kiln_resize(s->b, x, type, false), y = kiln_resize(s->b, y, type, false);
  if (total.ptr && strcmp(combiner, "arith.addf") == 0)
    return kiln_value(s->b, "math.fma", type, x, y, total);
  MlirValue product = kiln_binary(s->b, mlirTypeIsAFloat(type) ? "arith.mulf" : "arith.muli", x, y);
  return total.ptr ? kiln_binary(s->b, combiner, product, total) : product;
}

static bool split_fma(const Split *s) {
  for (int64_t i = 0; i < s->out->count; i++)
    s->out->at[i] = combine_product(s, "arith.addf", input(s, 0)->at[i], input(s, 1)->at[i],
                                    input(s, 2)->at[i]);
  return true;
}

static bool split_outer_product(const Split *s) {
  const KilnScalars *lhs = input(s, 0), *rhs = input(s, 1);
  const char *combiner = combiner_of(s);
  if (mlirOperationGetNumOperands(s->op) == 3)
    copy_input(s, 2);
  for (int64_t i = 0; i < s->out->count; i++) {
    MlirValue *total = &s->out->at[i];
    MlirValue sum =
        combine_product(s, combiner, lhs->at[i / rhs->count], rhs->at[i % rhs->count], *total);
    *total = total->ptr ? unless_masked(s, i, sum, *total) : sum;
  }
  return true;
}

static bool split_reduction(const Split *s) {
  Shape from = shape_of(kiln_operand(s->op, 0));
  MlirAttribute dims = kiln_attr(s->op, "reduction_dims");
  bool reduced[MAX_DIMS] = {!dims.ptr};
  for (intptr_t i = 0; dims.ptr && i < mlirDenseArrayGetNumElements(dims); i++)
    reduced[number_at(s, "reduction_dims", i)] = true;
  const char *combiner = combiner_of(s);
  if (mlirOperationGetNumOperands(s->op) == 2)
    copy_input(s, 1);
  else if (s->mask)
    s->out->at[0] = kiln_build_identity(s->b, combiner, element_type(s));
  for (int64_t i = 0; i < input(s, 0)->count; i++) {
    int64_t target = 0;
    for (int dim = 0; dim < from.rank; dim++)
      target = reduced[dim] ? target : target * from.sizes[dim] + along(&from, i, dim);
    MlirValue *total = &s->out->at[target], term = input(s, 0)->at[i];
    *total =
        total->ptr ? unless_masked(s, i, kiln_binary(s->b, combiner, *total, term), *total) : term;
  }
  return true;
}

static bool split_contract(const Split *s) {
  MlirAttribute maps = kiln_attr(s->op, "indexing_maps");
  Shape loops = {(int)mlirArrayAttrGetNumElements(kiln_attr(s->op, "iterator_types"))};
  int64_t strides[3][MAX_DIMS] = {}, count = 1;
  if (loops.rank > MAX_DIMS)
    return false;
  for (int loop = 0; loop < loops.rank; loop++)
    loops.sizes[loop] = 1;
  for (int operand = 0; operand < 3; operand++) {
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, operand));
    Shape shape = shape_of(kiln_operand(s->op, operand));
    for (int dim = 0; dim < shape.rank; dim++) {
      intptr_t loop = mlirAffineDimExprGetPosition(mlirAffineMapGetResult(map, dim));
      loops.sizes[loop] = shape.sizes[dim];
      strides[operand][loop] = shape.strides[dim];
    }
  }
  for (int loop = loops.rank - 1; loop >= 0; count *= loops.sizes[loop--])
    loops.strides[loop] = count;
  const char *combiner = combiner_of(s);
  copy_input(s, 2);
  for (int64_t point = 0; point < count; point++) {
    int64_t at[3] = {};
    for (int loop = 0; loop < loops.rank; loop++)
      for (int operand = 0; operand < 3; operand++)
        at[operand] += along(&loops, point, loop) * strides[operand][loop];
    MlirValue *total = &s->out->at[at[2]];
    MlirValue sum =
        combine_product(s, combiner, input(s, 0)->at[at[0]], input(s, 1)->at[at[1]], *total);
    if (kiln_op_is(kiln_definer(sum), "math.fma"))
      kiln_set_flag(kiln_definer(sum), KILN_MAY_ROUND_PRODUCT);
    *total = unless_masked(s, point, sum, *total);
  }
  return true;
}

static const struct {
  const char *name;
  bool (*split)(const Split *s);
} splitters[] = {
    {"vector.extract", split_extract},
    {"vector.from_elements", split_from_elements},
    {"vector.bitcast", split_bitcast},
    {"vector.outerproduct", split_outer_product},
    {"vector.shape_cast", split_shape_cast},
    {"vector.broadcast", split_broadcast},
    {"vector.to_elements", split_to_elements},
    {"vector.transpose", split_transpose},
    {"vector.insert", split_insert},
    {"vector.extract_strided_slice", split_extract_slice},
    {"vector.insert_strided_slice", split_insert_slice},
    {"vector.shuffle", split_shuffle},
    {"vector.interleave", split_interleave},
    {"vector.deinterleave", split_deinterleave},
    {"vector.step", split_step},
    {"vector.create_mask|vector.constant_mask", split_mask},
    {"vector.fma", split_fma},
    {"vector.reduction|vector.multi_reduction", split_reduction},
    {"vector.contract", split_contract},
};

bool kiln_scalarize_vector_op(KilnMap *known, KilnBuilder *b, MlirOperation op,
                              KilnScalars *result) {
  const KilnScalars *mask = nullptr;
  if (kiln_op_is(op, "vector.mask")) {
    mask = kiln_scalars_of(known, b, kiln_operand(op, 0));
    op = mlirBlockGetFirstOperation(kiln_body(op));
    if (!kiln_op_is(op,
                    "vector.reduction|vector.multi_reduction|vector.contract|vector.outerproduct"))
      return false;
  }
  for (intptr_t i = 0; i <= mlirOperationGetNumOperands(op); i++) {
    MlirType type = kiln_type_of(i ? kiln_operand(op, i - 1) : kiln_result(op));
    if (mlirTypeIsAVector(type) && mlirShapedTypeGetRank(type) > MAX_DIMS / 2)
      return false;
  }
  for (size_t i = 0; i < KILN_COUNT(splitters); i++)
    if (kiln_op_is(op, splitters[i].name))
      return splitters[i].split(&(Split){known, b, op, result, shape_of(kiln_result(op)), mask});
  return false;
}
