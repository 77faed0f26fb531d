#include "codegen/rows.h"

#include "support/integers.h"

enum {
  WORKGROUP = 256,
  LARGEST_WORKGROUP = 1024,
  EASY_REGISTERS = 32,
  FOLD = 16,
  WAVE_WORKGROUPS = 4
};
enum { NEIGHBOURS = 16, FEWEST_ROUNDS = 4 };

// A row's threads take turns along it, `run` elements at a time.
typedef struct {
  KilnEmitter e;
  KilnRows *rows;
  int64_t run, rounds, threads, rows_at_once;
  MlirValue row, own_row, thread, row_exists;
} Kernel;

// Each step may share a total of 8 bytes from each thread.
static int64_t most_threads(const KilnDeviceInfo *device, int steps) {
  int64_t most = kiln_min(kiln_device_max_row_threads(device),
                          device->max_shared_bytes / (8 * (int64_t)steps));
  int64_t size = LARGEST_WORKGROUP;
  while (size > 1 && size > most)
    size /= 2;
  return size;
}

int64_t kiln_longest_row(const KilnDeviceInfo *device, int steps) {
  return most_threads(device, steps) * KILN_ROW_REGISTERS;
}

// As few threads to a row as its registers allow, unless that leaves the device idle.
static void deal_out(Kernel *k) {
  const KilnRows *rows = k->rows;
  int64_t widest = 2, most = most_threads(k->e.device, rows->step_count);
  int64_t workgroup = kiln_min(most, WORKGROUP);
  for (int i = 0; i < rows->array_count; i++)
    widest = kiln_max(widest, kiln_type_bytes(rows->arrays[i].operand->element));
  k->run = kiln_alignment_of(rows->length, 16 / widest);
  int64_t boxes = rows->length / k->run;
  int64_t to_fill =
      k->e.device->compute_units * WAVE_WORKGROUPS * workgroup / rows->steps[0].rows.extent;
  int64_t to_coalesce = kiln_min(NEIGHBOURS, kiln_ceil_div(boxes, FEWEST_ROUNDS));
  int64_t wanted = kiln_max(kiln_ceil_div(rows->length, EASY_REGISTERS),
                            kiln_min(kiln_min(boxes, workgroup), kiln_max(to_fill, to_coalesce)));
  k->threads = kiln_min(kiln_next_power_of_two(wanted), most);
  k->rounds = kiln_ceil_div(boxes, k->threads);
  k->rows_at_once = kiln_min(kiln_ceil_div(workgroup, k->threads),
                             kiln_next_power_of_two(rows->steps[0].rows.extent));
}

static KilnBox row_box(Kernel *k, const KilnRowStep *step) {
  KilnBox box = {};
  k->e.nest = step->nest;
  kiln_box_place(&k->e, &box, &step->rows, k->row);
  return box;
}

// A thread past the row's end repeats its last elements, and `out_inside` is false there.
static KilnBox round_box(Kernel *k, const KilnRowStep *step, int64_t round, MlirValue *out_inside) {
  KilnBuilder *b = k->e.b;
  KilnBox box = row_box(k, step);
  int64_t boxes = k->rows->length / k->run;
  MlirValue index = kiln_plus(b, k->thread, round * k->threads);
  *out_inside = kiln_guard(b, index, (round + 1) * k->threads - 1, boxes);
  box.origin[step->along] =
      kiln_times(b, out_inside->ptr ? kiln_at_most(b, index, boxes - 1) : index, k->run);
  box.sizes[step->along] = k->run;
  box.first_register = round * k->run;
  return box;
}

static bool varies_along_row(const KilnRowArray *array) {
  return array->step->along >= 0 && array->operand->strides[array->step->along];
}

static void spread_first_register(KilnRowArray *array) {
  for (int i = 1; i < KILN_ROW_REGISTERS; i++)
    array->registers[i] = array->registers[0];
}

static void move_array(Kernel *k, KilnRowArray *array) {
  KilnBuilder *b = k->e.b;
  KilnOperand in_memory = *array->operand;
  in_memory.registers = nullptr;
  bool varies = varies_along_row(array);
  for (int64_t round = 0; round < (varies ? k->rounds : 1); round++) {
    MlirValue inside = kiln_guard(b, k->thread, k->threads - 1, 1);
    KilnBox box = varies ? round_box(k, array->step, round, &inside) : row_box(k, array->step);
    if (array->is_computed) {
      inside = kiln_and(b, inside, k->row_exists);
      kiln_begin_if(b, inside);
      kiln_box_store(&k->e, &box, &in_memory, array->registers + box.first_register);
      kiln_end_if(b, inside);
    } else {
      MlirValue *values = kiln_box_load(&k->e, &box, &in_memory);
      kiln_box_store(&k->e, &box, array->operand, values);
      free(values);
    }
  }
}

// Gives every thread of a row the combination of all their totals.
static MlirValue share_total(Kernel *k, MlirValue total) {
  KilnBuilder *b = k->e.b;
  if (k->threads == 1)
    return total;
  MlirValue shared = kiln_build_alloc(b, kiln_type_of(total), k->rows_at_once * k->threads, true);
  MlirValue first = kiln_times(b, k->own_row, k->threads), own = kiln_add(b, first, k->thread);
  int64_t left = k->threads;
  kiln_build_store(b, shared, own, 1, &total);
  kiln_build(b, "gpu.barrier", .regions = 0);
  while (left > FOLD) {
    left /= FOLD;
    MlirValue folds = kiln_below(b, k->thread, left);
    kiln_begin_if(b, folds);
    total = kiln_combine_elements(&k->e, shared, own, left, FOLD);
    kiln_build_store(b, shared, own, 1, &total);
    kiln_end_if(b, folds);
    kiln_build(b, "gpu.barrier", .regions = 0);
  }
  return kiln_combine_elements(&k->e, shared, first, 1, left);
}

static void reduce_row(Kernel *k, const KilnRowStep *step) {
  const KilnNest *nest = step->nest;
  KilnBuilder *b = k->e.b;
  MlirValue total = kiln_build_identity(b, nest->combiner, nest->accumulator), inside;
  for (int64_t round = 0; round < k->rounds; round++) {
    KilnBox box = round_box(k, step, round, &inside);
    MlirValue *terms = kiln_box_evaluate(&k->e, &box, &nest->root, nullptr,
                                         kiln_linalg_combiner(nest->root.op, 0));
    MlirValue sum = total;
    for (int64_t i = 0; i < k->run; i++)
      sum = kiln_binary(b, nest->combiner, sum, kiln_resize(b, terms[i], nest->accumulator, false));
    total = kiln_select(b, inside, sum, total);
    free(terms);
  }
  total = share_total(k, total);
  KilnBox box = row_box(k, step);
  kiln_box_finish(&k->e, &box, &total);
}

static void spread_row_values(KilnRows *rows) {
  for (int i = 0; i < rows->array_count; i++)
    if (!varies_along_row(&rows->arrays[i]))
      spread_first_register(&rows->arrays[i]);
}

static void emit_step(Kernel *k, const KilnRowStep *step) {
  for (int i = 0; i < k->rows->array_count; i++)
    if (k->rows->arrays[i].step == step && !k->rows->arrays[i].is_computed)
      move_array(k, &k->rows->arrays[i]);
  spread_row_values(k->rows);
  if (step->nest->combiner) {
    reduce_row(k, step);
    return;
  }
  for (int64_t round = 0; round < (step->along < 0 ? 1 : k->rounds); round++) {
    MlirValue inside;
    KilnBox box = step->along < 0 ? row_box(k, step) : round_box(k, step, round, &inside);
    kiln_box_execute(&k->e, &box, &step->nest->root, nullptr);
  }
}

void kiln_emit_rows(KilnBuilder *b, const KilnDeviceInfo *device, KilnRows *rows) {
  Kernel k = {{b, rows->steps[0].nest, device}, rows};
  deal_out(&k);
  int64_t count = rows->steps[0].rows.extent;
  KilnIds ids = kiln_begin_launch(&k.e, kiln_ceil_div(count, k.rows_at_once),
                                  k.rows_at_once * k.threads, "_rows");
  k.own_row = ids.thread;
  k.thread = kiln_take_digit(b, &k.own_row, k.threads);
  k.row = kiln_scale_add(b, ids.workgroup, k.rows_at_once, k.own_row);
  k.row_exists = kiln_guard(b, k.row, kiln_round_up(count, k.rows_at_once) - 1, count);
  if (k.row_exists.ptr)
    k.row = kiln_at_most(b, k.row, count - 1);
  for (int i = 0; i < rows->step_count; i++)
    emit_step(&k, &rows->steps[i]);
  for (int i = 0; i < rows->array_count; i++)
    if (rows->arrays[i].is_stored)
      move_array(&k, &rows->arrays[i]);
  kiln_end_launch(&k.e);
}
