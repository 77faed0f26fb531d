// Compiles a module's host code and links it to the runtime.
#include "exec/exec.h"

#include "kiln/upstream_abi.h"
#include "support/runner_utils.h"
#include "support/text.h"

static KilnStatus find_entry(KilnModule *module, MlirOperation *out_function) {
  const char *entry = module->environment.entry;
  KilnOpList functions = kiln_collect(module->op, "func.func|llvm.func");
  KilnText others;
  kiln_text_open(&others);
  int listed = 0;
  out_function->ptr = nullptr;
  KILN_EACH (function, functions) {
    if (!kiln_body(*function).ptr || kiln_parent(*function, "gpu.module").ptr)
      continue;
    if (kiln_goes_by(*function, entry))
      *out_function = *function;
    else if (listed < 8)
      fprintf(others.file, "%s @%s", listed++ ? "," : "; choose with -e from",
              kiln_symbol_name(*function));
  }
  char *names = kiln_text_close(&others);
  KilnStatus status = out_function->ptr
                          ? KILN_OK
                          : kiln_op_error(module->op, "there is no function @%s%s", entry, names);
  free(names);
  free(functions.items);
  return status;
}

static bool is_external(MlirOperation op) {
  return kiln_op_is(op, "llvm.func") && !kiln_body(op).ptr;
}

// The JIT would report a missing function with no place in the source.
static KilnStatus check_calls(const KilnModule *module) {
  KilnMap missing = {};
  KILN_EACH_OP (op, kiln_body(module->op))
    if (is_external(op) && strncmp(kiln_symbol_name(op), "llvm.", 5) != 0 &&
        !kiln_module_find_symbol(module, kiln_symbol_name(op)))
      kiln_map_set(&missing, kiln_symbol_name(op), op.ptr);
  KilnOpList calls = missing.tree ? kiln_collect(module->op, "llvm.call") : (KilnOpList){};
  KilnStatus status = KILN_OK;
  KILN_EACH (call, calls) {
    const char *callee = kiln_attr_text(kiln_attr(*call, "callee"));
    if (!status && kiln_map_get(&missing, callee))
      status = kiln_op_error(*call,
                             "the function '%s' has no body here; name a library that has it "
                             "with --shared-libs",
                             callee);
  }
  free(calls.items);
  kiln_map_clear(&missing, nullptr);
  return status;
}

static void register_symbol(const KilnProgram *program, const char *name) {
  void *address = kiln_module_find_symbol(program->module, name);
  if (address)
    mlirExecutionEngineRegisterSymbol(program->engine, kiln_string(name), address);
}

static void register_symbols(const KilnProgram *program) {
  // A gpu.binary is translated into calls that the module doesn't declare.
  static const char *const launching[] = {
      "mgpuModuleLoad",        "mgpuModuleUnload",  "mgpuModuleGetFunction", "mgpuStreamCreate",
      "mgpuStreamSynchronize", "mgpuStreamDestroy", "mgpuLaunchKernel"};
  MlirOperation module = program->module->op;
  KILN_EACH_OP (op, kiln_body(module))
    if (is_external(op))
      register_symbol(program, kiln_symbol_name(op));
  for (size_t i = 0; program->uses_upstream_abi && i < KILN_COUNT(launching); i++)
    if (!kiln_lookup(module, launching[i]).ptr)
      register_symbol(program, launching[i]);
}

static void note_runtime_calls(KilnProgram *program) {
  MlirOperation module = program->module->op;
  program->uses_upstream_abi = kiln_find(module, "gpu.binary").ptr ||
                               kiln_lookup(module, "runOnVulkan").ptr ||
                               kiln_lookup(module, "mgpuLaunchKernel").ptr;
  program->syncs_host = kiln_lookup(module, "kiln_context_launch").ptr ||
                        kiln_lookup(module, "kiln_context_dispatch").ptr;
}

static KilnStatus connect_device(KilnProgram *program) {
  KilnDevice *device;
  return program->uses_upstream_abi || program->syncs_host
             ? kiln_session_get_device(program->module->session, &device)
             : KILN_OK;
}

// Whether the code calls anything, such as malloc or a user's library, that could hand it memory.
static bool calls_foreign_code(MlirOperation module) {
  KILN_EACH_OP (op, kiln_body(module)) {
    const char *name = is_external(op) ? kiln_symbol_name(op) : "llvm.";
    if (strncmp(name, "llvm.", 5) != 0 && strncmp(name, "kiln_", 5) != 0 &&
        !kiln_runner_util_lookup(name) && !kiln_upstream_abi_lookup(name))
      return true;
  }
  return false;
}

static bool has_loop(MlirOperation function) {
  return kiln_find(function, "scf.for*|scf.while|scf.parallel|affine.for|affine.parallel|linalg.*|"
                             "cf.br|llvm.br")
             .ptr != nullptr;
}

static bool is_mask_of_one(MlirType type) {
  return mlirTypeIsAVector(type) && kiln_shape_count(type) == 1 &&
         kiln_type_bits(kiln_element_type(type)) == 1;
}

static KilnStatus compile(KilnProgram *program) {
  KilnModule *module = program->module;
  KILN_TRY(kiln_module_check_usable(module));
  KilnIr *ir = module->session->ir;
  if (!module->environment.entry)
    module->environment.entry = "main";
  MlirOperation function;
  KILN_TRY(find_entry(module, &function));
  KILN_TRY(kiln_signature_read(function, &program->signature));
  KILN_TRY(kiln_module_lower(module, "spirv"));
  KILN_TRY(kiln_check_host_limits(module->op));
  // Optimizing takes longer than running host code that has no loop.
  bool has_loops = false, entry_has_loops = false;
  KILN_EACH_OP (op, kiln_body(module->op)) {
    if (kiln_op_is(op, "func.func|llvm.func") && has_loop(op)) {
      has_loops = true;
      entry_has_loops |= kiln_goes_by(op, module->environment.entry);
    }
  }
  KILN_TRY(kiln_pipeline_run(&module->environment.pipeline, "kiln-to-llvm", module->op));
  KILN_TRY(kiln_ir_verify(ir, module->op));
  KILN_TRY(check_calls(module));
  note_runtime_calls(program);
  KILN_TRY(find_entry(module, &function));

  int level = module->options.opt_level ? module->options.opt_level - 1 : has_loops ? 2 : 0;
  // With AVX-512, LLVM's quick instruction selector aborts on passing such a mask.
  if (kiln_find_type(module->op, is_mask_of_one).ptr) {
    level = level ? level : 1;
  } else if (!module->options.opt_level && has_loops && !entry_has_loops) {
    kiln_remove_attr(function, "always_inline");
    kiln_set_flag(function, "no_inline");
    kiln_set_flag(function, "optimize_none");
  }
  program->engine = mlirExecutionEngineCreate(mlirModuleFromOperation(module->op), level, 0,
                                              nullptr, false, false);
  if (mlirExecutionEngineIsNull(program->engine))
    return kiln_ir_take_errors(ir, "LLVM cannot compile the host code");
  register_symbols(program);
  program->entry = (void (*)(void **))mlirExecutionEngineLookupPacked(
      program->engine, kiln_string(kiln_symbol_name(function)));
  if (!program->entry)
    return kiln_error("LLVM cannot link the host code");
  KILN_TRY(connect_device(program));
  program->context = kiln_context_create(module->session->memory, kiln_dispatch_dynamic, program);
  if (calls_foreign_code(module->op))
    kiln_context_allow_foreign_memory(program->context);
  if (kiln_lookup(module->op, KILN_CONTEXT_GLOBAL).ptr)
    *(KilnContext **)mlirExecutionEngineLookup(program->engine, kiln_string(KILN_CONTEXT_GLOBAL)) =
        program->context;
  mlirExecutionEngineInitialize(program->engine);
  mlirOperationDestroy(module->op);
  module->op.ptr = nullptr;
  return KILN_OK;
}

KilnStatus kiln_program_create(KilnModule *module, KilnProgram **out_program) {
  KilnProgram *program = KILN_NEW(KilnProgram, 1);
  program->module = module;
  KilnStatus status =
      out_program ? compile(program) : kiln_error("%s: out_program is null", __func__);
  if (status)
    kiln_program_destroy(program);
  else
    *out_program = program;
  return status;
}

void kiln_program_destroy(KilnProgram *program) {
  if (!program)
    return;
  kiln_dispatch_cache_destroy(program->dispatches);
  kiln_context_destroy(program->context);
  if (!mlirExecutionEngineIsNull(program->engine))
    mlirExecutionEngineDestroy(program->engine);
  kiln_signature_destroy(&program->signature);
  kiln_module_destroy(program->module);
  free(program);
}

const KilnSignature *kiln_program_get_signature(const KilnProgram *program) {
  return &program->signature;
}

const KilnConfig *kiln_program_get_config(const KilnProgram *program) {
  return kiln_config_is_open(&program->module->config) ? nullptr : &program->module->config;
}

bool kiln_program_is_tuned(const KilnProgram *program) {
  return program->module->is_tuned;
}

char *kiln_program_print_config(const KilnProgram *program) {
  const KilnModule *module = program->module;
  return module->choices ? kiln_format("%s", module->choices) : kiln_config_print(&module->config);
}
