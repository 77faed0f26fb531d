// Compiles a dispatch with dynamic types for the sizes that it is called with, by the same road as
// any other, and keeps the most recent programs.
#include "exec/exec.h"

#include "ir/function.h"
#include "ir/memref.h"

enum { CACHED_PROGRAMS = 128, ALIGNMENT = 16 };

typedef KILN_LIST(int64_t) Words;

typedef struct {
  MlirOperation module, function;
  intptr_t temporary; // The argument that isn't passed on, or -1.
} Site;

typedef struct {
  const Site *site;
  Words layouts; // Each memref's offset, sizes and strides.
  KilnProgram *program;
  uint64_t last_use;
} Entry;

struct KilnDispatchCache {
  KilnMap sites; // By source.
  Entry entries[CACHED_PROGRAMS];
  uint64_t uses;
  // These two are rebuilt for each call.
  Words layouts, passed;
  KILN_LIST(void *) addresses;
};

static void destroy_site(void *site) {
  mlirOperationDestroy(((Site *)site)->module);
  free(site);
}

static void clear_entry(Entry *entry) {
  kiln_program_destroy(entry->program);
  free(entry->layouts.items);
  *entry = (Entry){};
}

void kiln_dispatch_cache_destroy(KilnDispatchCache *cache) {
  if (!cache)
    return;
  for (int i = 0; i < CACHED_PROGRAMS; i++)
    clear_entry(&cache->entries[i]);
  kiln_map_clear(&cache->sites, destroy_site);
  free(cache->layouts.items);
  free(cache->passed.items);
  free(cache->addresses.items);
  free(cache);
}

static KilnStatus find_site(KilnProgram *program, const char *source, const Site **out_site) {
  *out_site = kiln_map_get(&program->dispatches->sites, source);
  if (*out_site)
    return KILN_OK;
  MlirOperation module;
  KILN_TRY(
      kiln_ir_parse(program->module->session->ir, source, strlen(source), "<dispatch>", &module));
  Site *site = KILN_NEW(Site, 1);
  *site = (Site){module, kiln_find(module, "func.func"), -1};
  if (kiln_has_attr(site->function, KILN_TEMPORARY))
    site->temporary = mlirIntegerAttrGetValueInt(kiln_attr(site->function, KILN_TEMPORARY));
  kiln_map_set(&program->dispatches->sites, source, site);
  *out_site = site;
  return KILN_OK;
}

// All of an offset but its misalignment moves into the pointer, so that the tiles of one array
// share a few programs.
static void read_arguments(KilnDispatchCache *cache, const Site *site, const int64_t *words) {
  cache->layouts.count = cache->passed.count = cache->addresses.count = 0;
  MlirBlock body = kiln_body(site->function);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++) {
    MlirType type = kiln_type_of(mlirBlockGetArgument(body, i));
    if (!mlirTypeIsAMemRef(type)) {
      KILN_APPEND(cache->passed, *words++);
      continue;
    }
    int64_t rank = mlirShapedTypeGetRank(type), bytes = kiln_type_bytes(kiln_element_type(type)),
            lowest = 0;
    for (int64_t dim = 0; dim < rank; dim++)
      lowest += words[2 + rank + dim] < 0 ? (words[2 + dim] - 1) * words[2 + rank + dim] : 0;
    int64_t moved = (words[1] + lowest) * bytes / ALIGNMENT * ALIGNMENT;
    for (int j = 0; j < 2 && i != site->temporary; j++)
      KILN_APPEND(cache->passed, words[0] + moved);
    for (int64_t j = 1; j < 2 + 2 * rank; j++) {
      int64_t word = j == 1 ? words[1] - moved / bytes : words[j];
      KILN_APPEND(cache->layouts, word);
      if (i != site->temporary)
        KILN_APPEND(cache->passed, word);
    }
    words += 2 + 2 * rank;
  }
  KILN_EACH (word, cache->passed)
    KILN_APPEND(cache->addresses, word);
}

static MlirOperation specialize(const Site *site, const int64_t *layouts) {
  MlirOperation module = mlirOperationClone(site->module),
                function = kiln_find(module, "func.func");
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(kiln_body(function)); i++) {
    MlirValue argument = mlirBlockGetArgument(kiln_body(function), i);
    KilnLayout layout;
    if (!kiln_layout_of(kiln_type_of(argument), &layout))
      continue;
    layout.offset = *layouts++;
    for (int j = 0; j < 2 * layout.rank; j++)
      *(j < layout.rank ? &layout.sizes[j] : &layout.strides[j - layout.rank]) = *layouts++;
    mlirValueSetType(argument,
                     kiln_memref_type(kiln_element_type(kiln_type_of(argument)), &layout));
  }
  if (site->temporary >= 0)
    kiln_localize_temporary(function);
  kiln_function_sync_type(function);
  return module;
}

static KilnStatus compile_entry(KilnProgram *caller, const Site *site, Entry *entry) {
  const Words *layouts = &caller->dispatches->layouts;
  KilnSession *session = caller->module->session;
  KilnOptions options = {kiln_symbol_name(site->function), caller->module->environment.config,
                         .database = caller->module->options.database,
                         .check_bounds = caller->module->options.check_bounds};
  KilnModule *module;
  KILN_TRY(kiln_module_adopt(session, specialize(site, layouts->items), &options, &module));
  // This is where sizes that don't agree are reported.
  KilnStatus status = kiln_ir_verify(session->ir, module->op);
  if (status) {
    kiln_module_destroy(module);
    return status;
  }
  KILN_TRY(kiln_program_create(module, &entry->program));
  if (module->config.form)
    caller->module->config = module->config;
  caller->module->is_tuned |= module->is_tuned;
  entry->site = site;
  KILN_EACH (word, *layouts)
    KILN_APPEND(entry->layouts, *word);
  return KILN_OK;
}

static Entry *find_or_evict(KilnDispatchCache *cache, const Site *site) {
  Entry *oldest = cache->entries;
  for (Entry *entry = cache->entries; entry < cache->entries + CACHED_PROGRAMS; entry++) {
    if (entry->site == site && entry->layouts.items && cache->layouts.items &&
        memcmp(entry->layouts.items, cache->layouts.items,
               cache->layouts.count * sizeof(int64_t)) == 0)
      return entry;
    oldest = entry->last_use < oldest->last_use ? entry : oldest;
  }
  clear_entry(oldest);
  return oldest;
}

KilnStatus kiln_dispatch_dynamic(void *user, const char *source, const int64_t *arguments) {
  KilnProgram *program = user;
  if (!program->dispatches)
    program->dispatches = KILN_NEW(KilnDispatchCache, 1);
  KilnDispatchCache *cache = program->dispatches;
  const Site *site;
  KILN_TRY(find_site(program, source, &site));
  read_arguments(cache, site, arguments);
  Entry *entry = find_or_evict(cache, site);
  if (!entry->program)
    KILN_TRY(compile_entry(program, site, entry));
  entry->last_use = ++cache->uses;
  entry->program->entry(cache->addresses.items);
  kiln_context_free_all(entry->program->context);
  return kiln_context_take_status(entry->program->context);
}
