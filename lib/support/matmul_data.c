#include "kiln/matmul.h"

#include "support/arguments.h"
#include "support/memory.h"
#include "support/random.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>

enum { SAMPLES = 512, MISMATCHES_SHOWN = 8 };

// Floats are summed in doubles, and integers exactly, modulo 2^32.
typedef struct {
  double real, magnitude;
  uint32_t integer;
} Sum;

struct KilnMatmulReference {
  uint64_t random;
  KilnArray first_c;
  // For the quadratic check: a random weight for each column, and each row's weighted total.
  int32_t *weights;
  Sum *row_totals;
};

int kiln_matmul_shape(const KilnMatmul *matmul, int array, int64_t out_sizes[3]) {
  if (array == KILN_MATMUL_BIAS) {
    out_sizes[0] = matmul->n;
    return 1;
  }
  bool transposed = (bool[]){matmul->transpose_a, matmul->transpose_b, matmul->transpose_c}[array];
  int first = matmul->batch != 0;
  out_sizes[0] = matmul->batch;
  out_sizes[first + transposed] = array == KILN_MATMUL_B ? matmul->k : matmul->m;
  out_sizes[first + !transposed] = array == KILN_MATMUL_A ? matmul->k : matmul->n;
  return first + 2;
}

KilnElement kiln_matmul_element(const KilnMatmul *matmul, int array) {
  const KilnMatmulTypeInfo *type = kiln_matmul_type_info(matmul->type);
  return array == KILN_MATMUL_A ? type->lhs : array == KILN_MATMUL_B ? type->rhs : type->result;
}

// Integers take their whole range, and floats lie between -1 and 1.
static void fill_randomly(const KilnArray *array, uint64_t *random) {
  enum { PALETTE = 1 << 16 };
  int64_t count = kiln_array_count(array);
  if (kiln_element_bytes(array->element) == 2 && kiln_element_is_float(array->element) &&
      count > PALETTE) {
    // Rounding to a narrow float is slow, and there are few of them to draw from.
    uint16_t *palette = KILN_NEW(uint16_t, PALETTE);
    fill_randomly(&(KilnArray){array->element, 1, {PALETTE}, {1}, palette}, random);
    for (int64_t i = 0; i < count; i++)
      ((uint16_t *)array->data)[i] = palette[kiln_random(random) % PALETTE];
    free(palette);
    return;
  }
  for (int64_t i = 0; i < count; i++) {
    int64_t bits = (int64_t)kiln_random(random);
    if (kiln_element_is_float(array->element))
      kiln_element_store(array->element, array->data, i, (double)bits * 0x1p-63);
    else
      kiln_element_store_integer(array->element, array->data, i, bits);
  }
}

KilnStatus kiln_matmul_check(const KilnMatmul *matmul) {
  if (!matmul || (unsigned)matmul->type >= KILN_MATMUL_TYPE_COUNT)
    return kiln_error("the matmul is null, or has an unknown type");
  if (matmul->m < 0 || matmul->n < 0 || matmul->k < 0 || matmul->batch < 0)
    return kiln_error("a matmul's sizes cannot be negative");
  return KILN_OK;
}

KilnStatus kiln_matmul_data_create(const KilnMatmul *matmul, uint64_t seed,
                                   KilnMatmulData *out_data) {
  KILN_REFUSE_NULL(out_data);
  *out_data = (KilnMatmulData){};
  KILN_TRY(kiln_matmul_check(matmul));
  *out_data = (KilnMatmulData){*matmul, .array_count = 3 + matmul->bias_relu,
                               .reference = KILN_NEW(struct KilnMatmulReference, 1)};
  out_data->reference->random = seed;
  KilnStatus status = KILN_OK;
  for (int i = 0; i < out_data->array_count && !status; i++) {
    int64_t sizes[3];
    int rank = kiln_matmul_shape(matmul, i, sizes);
    status = kiln_array_create(kiln_matmul_element(matmul, i), rank, sizes, &out_data->arrays[i]);
    if (!status && (i != KILN_MATMUL_C || matmul->accumulate))
      fill_randomly(&out_data->arrays[i], &out_data->reference->random);
  }
  if (!status && matmul->accumulate)
    status = kiln_array_clone(&out_data->arrays[KILN_MATMUL_C], &out_data->reference->first_c);
  if (status)
    kiln_matmul_data_destroy(out_data);
  return status;
}

void kiln_matmul_data_destroy(KilnMatmulData *data) {
  if (!data)
    return;
  for (int i = 0; i < KILN_MATMUL_ARRAYS; i++)
    kiln_array_destroy(&data->arrays[i]);
  if (data->reference) {
    kiln_array_destroy(&data->reference->first_c);
    free(data->reference->weights);
    free(data->reference->row_totals);
  }
  free(data->reference);
  data->reference = nullptr;
}

void kiln_matmul_data_reset(KilnMatmulData *data) {
  const KilnArray *c = &data->arrays[KILN_MATMUL_C];
  if (data->matmul.accumulate)
    kiln_array_copy(&data->reference->first_c, c);
  else // NaN as a float.
    memset(c->data, 0xff, (size_t)(kiln_array_count(c) * kiln_element_bytes(c->element)));
}

typedef struct {
  const KilnArray *array;
  int64_t batch_stride, row_stride, column_stride;
} Matrix;

static Matrix matrix_of(const KilnArray *array, bool transposed) {
  const int64_t *strides = array->strides + array->rank - 2;
  return (Matrix){array, array->rank == 3 ? array->strides[0] : 0, strides[transposed],
                  strides[!transposed]};
}

static Sum element_at(Matrix matrix, int64_t batch, int64_t row, int64_t column) {
  const KilnArray *array = matrix.array;
  int64_t at =
      batch * matrix.batch_stride + row * matrix.row_stride + column * matrix.column_stride;
  if (!kiln_element_is_float(array->element))
    return (Sum){.integer = (uint32_t)kiln_element_load_integer(array->element, array->data, at)};
  double value = kiln_element_load(array->element, array->data, at);
  return (Sum){value, fabs(value)};
}

static void add_product(Sum *sum, Sum x, Sum y) {
  *sum = (Sum){sum->real + x.real * y.real, sum->magnitude + x.magnitude * y.magnitude,
               sum->integer + x.integer * y.integer};
}

typedef struct {
  KilnMatmulData *data;
  KilnMatmulCheck options;
  Matrix a, b, c, first_c;
  int64_t batches, mismatches;
  KilnText report;
} Checker;

static const Sum ONE = {1, 1, 1};

// One rounding to the result's type, and an f32 sum whose error grows as the root of its length.
static double allowed_error(const Checker *checker, double value, double magnitude) {
  int precision = kiln_element_info(checker->c.array->element)->precision;
  double depth = (double)checker->data->matmul.k;
  double of_sum = checker->options.narrow ? ldexp(4, -precision) : 0;
  return ldexp(fabs(value), 1 - precision) + (ldexp(16 + sqrt(depth), -24) + of_sum) * magnitude +
         0x1p-24;
}

static void check_element(Checker *checker, int64_t batch, int64_t row, int64_t column) {
  const KilnMatmul *matmul = &checker->data->matmul;
  Sum wanted = matmul->accumulate ? element_at(checker->first_c, batch, row, column) : (Sum){};
  for (int64_t k = 0; k < matmul->k; k++)
    add_product(&wanted, element_at(checker->a, batch, row, k),
                element_at(checker->b, batch, k, column));
  double allowed = allowed_error(checker, wanted.real, wanted.magnitude);
  if (matmul->bias_relu) {
    add_product(
        &wanted,
        element_at((Matrix){&checker->data->arrays[KILN_MATMUL_BIAS], 0, 0, 1}, 0, 0, column), ONE);
    allowed += allowed_error(checker, wanted.real, 0);
    wanted =
        (Sum){fmax(wanted.real, 0), .integer = (int32_t)wanted.integer < 0 ? 0 : wanted.integer};
  }
  Sum found = element_at(checker->c, batch, row, column);
  if ((found.integer == wanted.integer && fabs(found.real - wanted.real) <= allowed) ||
      checker->mismatches++ >= MISMATCHES_SHOWN)
    return;
  fprintf(checker->report.file,
          "\n  batch %" PRId64 ", row %" PRId64 ", column %" PRId64 ": expected %.10g, got %.10g",
          batch, row, column, wanted.real + (int32_t)wanted.integer,
          found.real + (int32_t)found.integer);
}

static Sum weight_of(const Checker *checker, int64_t column) {
  int32_t weight = checker->data->reference->weights[column];
  return (Sum){weight < 0 ? -1 : 1, 1, (uint32_t)weight};
}

// Freivalds' check: C w = A (B w), for a random w.
static KilnStatus compute_row_totals(const Checker *checker) {
  const KilnMatmul *matmul = &checker->data->matmul;
  struct KilnMatmulReference *reference = checker->data->reference;
  Sum *weighted_b = calloc((size_t)matmul->k + 1, sizeof(Sum));
  reference->weights = calloc((size_t)matmul->n, sizeof(int32_t));
  reference->row_totals = weighted_b && reference->weights
                              ? calloc((size_t)(checker->batches * matmul->m), sizeof(Sum))
                              : nullptr;
  for (int64_t column = 0; reference->row_totals && column < matmul->n; column++)
    reference->weights[column] = (int32_t)kiln_random(&reference->random) | 1;
  for (int64_t batch = 0; reference->row_totals && batch < checker->batches; batch++) {
    for (int64_t k = 0; k < matmul->k; k++) {
      weighted_b[k] = (Sum){};
      for (int64_t column = 0; column < matmul->n; column++)
        add_product(&weighted_b[k], element_at(checker->b, batch, k, column),
                    weight_of(checker, column));
    }
    for (int64_t row = 0; row < matmul->m; row++) {
      Sum *total = &reference->row_totals[batch * matmul->m + row];
      for (int64_t k = 0; k < matmul->k; k++)
        add_product(total, element_at(checker->a, batch, row, k), weighted_b[k]);
      for (int64_t column = 0; matmul->accumulate && column < matmul->n; column++)
        add_product(total, element_at(checker->first_c, batch, row, column),
                    weight_of(checker, column));
    }
  }
  free(weighted_b);
  return reference->row_totals ? KILN_OK : kiln_error("out of host memory for the check");
}

// The elements' errors are independent, so a row's grows as the root of its length. A ReLU isn't
// linear, which leaves only the search for poison.
static bool row_looks_right(const Checker *checker, int64_t batch, int64_t row) {
  const KilnMatmul *matmul = &checker->data->matmul;
  Sum found = {}, wanted = checker->data->reference->row_totals[batch * matmul->m + row];
  bool poisoned = false;
  for (int64_t column = 0; column < matmul->n; column++) {
    Sum value = element_at(checker->c, batch, row, column);
    add_product(&found, value, weight_of(checker, column));
    poisoned |= !(value.real >= 0) || (int32_t)value.integer < 0;
  }
  if (matmul->bias_relu)
    return !poisoned;
  double columns = (double)matmul->n;
  return found.integer == wanted.integer &&
         fabs(found.real - wanted.real) <=
             2 * sqrt(columns) *
                 allowed_error(checker, found.magnitude / columns, wanted.magnitude / columns);
}

static KilnStatus run_check(Checker *checker) {
  const KilnMatmul *matmul = &checker->data->matmul;
  struct KilnMatmulReference *reference = checker->data->reference;
  int64_t rows = checker->batches * matmul->m;
  bool whole = checker->options.every_element || rows * matmul->n <= SAMPLES;
  if (!whole && !reference->row_totals)
    KILN_TRY(compute_row_totals(checker));
  // A row that looks wrong is settled element by element.
  for (int64_t row = 0; row < rows && (whole || !checker->mismatches); row++)
    if (whole || !row_looks_right(checker, row / matmul->m, row % matmul->m))
      for (int64_t column = 0; column < matmul->n; column++)
        check_element(checker, row / matmul->m, row % matmul->m, column);
  for (int64_t sample = 0, work = 0; !whole && sample < SAMPLES && work < 1 << 21;
       sample++, work += matmul->k) {
    int64_t row = sample ? (int64_t)(kiln_random(&reference->random) % (uint64_t)rows) : rows - 1;
    int64_t column =
        sample ? (int64_t)(kiln_random(&reference->random) % (uint64_t)matmul->n) : matmul->n - 1;
    check_element(checker, row / matmul->m, row % matmul->m, column);
  }
  return KILN_OK;
}

KilnStatus kiln_matmul_data_check(KilnMatmulData *data, KilnMatmulCheck check) {
  KILN_REFUSE_NULL(data);
  KILN_REFUSE_NULL(data->reference);
  const KilnMatmul *matmul = &data->matmul;
  Checker checker = {data,
                     check,
                     matrix_of(&data->arrays[KILN_MATMUL_A], matmul->transpose_a),
                     matrix_of(&data->arrays[KILN_MATMUL_B], matmul->transpose_b),
                     matrix_of(&data->arrays[KILN_MATMUL_C], matmul->transpose_c),
                     .batches = matmul->batch ? matmul->batch : 1};
  checker.first_c = checker.c;
  checker.first_c.array = &data->reference->first_c;
  kiln_text_open(&checker.report);
  KilnStatus status = run_check(&checker);
  char *report = kiln_text_close(&checker.report);
  if (!status && checker.mismatches)
    status = kiln_error("the result is wrong in %s%" PRId64 " elements:%s",
                        check.every_element ? "" : "at least ", checker.mismatches, report);
  free(report);
  return status;
}
