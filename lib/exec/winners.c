// Finds a module's configs in the tuning database. Nothing that is wrong with that stops a run.
#include "exec/exec.h"

#include "matmul/contraction.h"
#include "matmul/keys.h"
#include "ukernel/cpu.h"

#include <unistd.h>

// A call on the CPU can be too short to spell out its key each time.
enum { REMEMBERED_PRODUCTS = 64 };

typedef struct {
  char *problem, *config;
} Winner;

typedef struct {
  KilnMatmul matmul;
  KilnConfig config;
} Product;

struct KilnWinners {
  char *device, *driver;
  bool are_read;
  KILN_LIST(Winner) list;
  Product *products;
  size_t products_seen;
};

void kiln_winners_destroy(KilnWinners *winners) {
  if (!winners)
    return;
  KILN_EACH (winner, winners->list) {
    free(winner->problem);
    free(winner->config);
  }
  free(winners->list.items);
  free(winners->products);
  free(winners->device);
  free(winners->driver);
  free(winners);
}

static KilnWinners *winners_of(KilnModule *module) {
  if (!module->winners)
    module->winners = KILN_NEW(KilnWinners, 1);
  return module->winners;
}

static char *name_processor(void) {
  FILE *file = fopen("/proc/cpuinfo", "re");
  char line[256], name[128] = "CPU";
  while (file && fgets(line, sizeof line, file) &&
         sscanf(line, "model name : %127[^\n]", name) != 1 &&
         sscanf(line, "CPU part : %127[^\n]", name) != 1) {
  }
  if (file)
    fclose(file);
  return kiln_format("%s", name);
}

KilnStatus kiln_module_get_platform(KilnModule *module, KilnTuningKey *out_key) {
  KilnWinners *winners = winners_of(module);
  const KilnCpu *cpu = module->options.cpu;
  if (!winners->device && cpu) {
    winners->device = name_processor();
    winners->driver = kiln_format(
        "tiles=%s/%s/%s l2=%d threads=%d", kiln_cpu_tile_name(cpu, KILN_F32F32F32),
        kiln_cpu_tile_name(cpu, KILN_I8I8I32), kiln_cpu_tile_name(cpu, KILN_BF16BF16F32),
        (int)cpu->tiles->l2_bytes, cpu->threads);
  } else if (!winners->device) {
    const KilnDeviceInfo *info;
    KILN_TRY(module->environment.get_device(module, &info));
    winners->device = kiln_format("%s", info->name);
    winners->driver = kiln_format("%s %s", info->driver, info->identity);
  }
  *out_key = (KilnTuningKey){nullptr, winners->device, winners->driver, kiln_generator_name(cpu)};
  return KILN_OK;
}

static KilnStatus add_winner(void *user, const KilnTuningRecord *record) {
  KILN_APPEND(((KilnWinners *)user)->list,
              (Winner){kiln_format("%s", record->key.problem), kiln_format("%s", record->config)});
  return KILN_OK;
}

static KilnStatus read_winners(KilnModule *module, const char *path) {
  KilnTuningKey platform;
  KilnDatabase *database;
  // Only the user's own database is expected to be missing.
  if (!path || (!module->options.database && access(path, F_OK) != 0))
    return KILN_OK;
  KILN_TRY(kiln_module_get_platform(module, &platform));
  KILN_TRY(kiln_database_open(path, false, &database));
  KilnStatus status = kiln_database_visit(database, true, platform, add_winner, module->winners);
  kiln_database_close(database);
  return status;
}

static KilnWinners *read_once(KilnModule *module) {
  KilnWinners *winners = winners_of(module);
  if (winners->are_read)
    return winners;
  winners->are_read = true;
  char *path = kiln_database_path(module->options.database);
  KilnStatus status = read_winners(module, path);
  KilnSession *session = module->session;
  if (status && !session->has_warned_of_database)
    fprintf(session->ir->notes, "warning: %s; running untuned\n", kiln_status_message(status));
  session->has_warned_of_database |= status != KILN_OK;
  kiln_status_destroy(status);
  free(path);
  return winners;
}

const char *kiln_module_find_winner(KilnModule *module, const char *problem) {
  const KilnWinners *winners = read_once(module);
  KILN_EACH (winner, winners->list)
    if (strcmp(winner->problem, problem) == 0)
      return winner->config;
  return nullptr;
}

static bool succeeds(KilnStatus status) {
  bool ok = !status;
  kiln_status_destroy(status);
  return ok;
}

// Tells the session's observer of a contraction, and takes over the key.
static bool look_up(KilnModule *module, char *problem, KilnSighting sighting,
                    KilnConfig *out_config) {
  sighting.problem = problem;
  if (module->session->observe)
    module->session->observe(module->session->observer, &sighting);
  const char *text = kiln_module_find_winner(module, problem);
  free(problem);
  *out_config = (KilnConfig){};
  return text && succeeds(kiln_config_parse(text, out_config));
}

bool kiln_module_take_winner(void *user, const KilnNest *nest, KilnConfig *config) {
  KilnModule *module = user;
  KilnProblem problem = kiln_contraction_of(nest).problem;
  const KilnDeviceInfo *device;
  KilnConfig winner;
  bool narrow = config->narrow == KILN_YES;
  if (!kiln_config_is_open(config) ||
      !look_up(module, kiln_key_of_nest(nest, narrow), (KilnSighting){.nest = nest}, &winner) ||
      (winner.narrow == KILN_YES && !narrow) ||
      !succeeds(module->environment.get_device(module, &device)) ||
      !succeeds(kiln_plan(&problem, device, module->environment.fragment_test, &winner)))
    return false;
  *config = winner;
  module->is_tuned = true;
  return true;
}

static bool is_same_product(const KilnMatmul *a, const KilnMatmul *b) {
  return a->m == b->m && a->n == b->n && a->k == b->k && a->batch == b->batch &&
         a->type == b->type && a->transpose_a == b->transpose_a &&
         a->transpose_b == b->transpose_b && a->transpose_c == b->transpose_c &&
         a->accumulate == b->accumulate;
}

static bool is_transposed(const KilnMatrix *matrix, int64_t rows, int64_t columns) {
  return rows > 1 && columns > 1 && llabs(matrix->row_stride) < llabs(matrix->column_stride);
}

static const KilnConfig *find_product(KilnModule *module, const KilnCpuMatmul *given) {
  KilnWinners *winners = module->winners;
  KilnMatmul matmul = {given->type,
                       given->batch > 1 ? given->batch : 0,
                       given->m,
                       given->n,
                       given->k,
                       is_transposed(&given->lhs, given->m, given->k),
                       is_transposed(&given->rhs, given->k, given->n),
                       is_transposed(&given->result, given->m, given->n),
                       given->accumulate};
  if (!winners->products)
    winners->products = KILN_NEW(Product, REMEMBERED_PRODUCTS);
  for (size_t i = 0; i < winners->products_seen && i < REMEMBERED_PRODUCTS; i++)
    if (is_same_product(&winners->products[i].matmul, &matmul))
      return &winners->products[i].config;
  Product *product = &winners->products[winners->products_seen++ % REMEMBERED_PRODUCTS];
  product->matmul = matmul;
  if (look_up(module, kiln_key_of_matmul(&matmul), (KilnSighting){.matmul = &matmul},
              &product->config))
    module->is_tuned = true;
  module->config = product->config;
  return &product->config;
}

KilnCpuBlocks kiln_module_choose_blocks(void *user, const KilnCpuMatmul *matmul) {
  KilnModule *module = user;
  const KilnConfig *config = &module->environment.config;
  if (config->block[0] | config->block[1] | config->block_k)
    module->config = *config;
  else if (read_once(module)->list.count || module->session->observe)
    config = find_product(module, matmul);
  return (KilnCpuBlocks){config->block[0], config->block[1], config->block_k};
}
