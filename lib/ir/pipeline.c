// MLIR's own parser can't name a C pass, so this one splits the text and hands the rest to it.
#include "ir/pipeline.h"

#include "support/text.h"

#include <ctype.h>
#include <mlir-c/Pass.h>

enum { MAX_NESTING = 32 };

typedef struct Pipeline Pipeline;

typedef struct {
  Pipeline *pipeline;
  const KilnPass *pass;
  char *options;
} Instance;

struct Pipeline {
  const KilnPipelineOptions *options;
  const char *text, *next;
  KILN_LIST(Instance *) instances;
  KilnStatus failure;
};

static void do_nothing(void *) {}

static void *share_instance(void *user) {
  return user;
}

static void run_instance(MlirOperation op, MlirExternalPass handle, void *user) {
  Instance *instance = user;
  Pipeline *pipeline = instance->pipeline;
  if (!pipeline->failure)
    pipeline->failure =
        instance->pass->run(&(KilnPassCall){pipeline->options->environment, op, instance->options});
  if (pipeline->failure)
    mlirExternalPassSignalFailure(handle);
}

// Moves past the next "name" or "name=value", and gives its two parts.
static bool next_option(const char **rest, MlirStringRef *out_name, MlirStringRef *out_value) {
  const char *start = *rest + strspn(*rest, " \t\r\n");
  size_t length = strcspn(start, " \t\r\n"), name_length = strcspn(start, "= \t\r\n");
  size_t skipped = name_length + (name_length < length);
  *out_name = mlirStringRefCreate(start, name_length);
  *out_value = mlirStringRefCreate(start + skipped, length - skipped);
  *rest = start + length;
  return length != 0;
}

static char *find_option(const char *options, MlirStringRef wanted) {
  MlirStringRef name, value;
  while (next_option(&options, &name, &value))
    if (mlirStringRefEqual(name, wanted))
      return kiln_string_copy(value);
  return nullptr;
}

char *kiln_pass_option(const KilnPassCall *call, const char *name) {
  return find_option(call->options, kiln_string(name));
}

static KilnStatus add_c_pass(Pipeline *pipeline, MlirOpPassManager manager, const KilnPass *pass,
                             MlirStringRef options) {
  Instance *instance = KILN_NEW(Instance, 1);
  *instance = (Instance){pipeline, pass, kiln_string_copy(options)};
  KILN_APPEND(pipeline->instances, instance);
  MlirStringRef name, value;
  for (const char *rest = instance->options; next_option(&rest, &name, &value);) {
    char *known = find_option(pass->option_names ? pass->option_names : "", name);
    if (!known)
      return kiln_error("the pass %s has no option '%.*s'", pass->name, (int)name.length,
                        name.data);
    free(known);
  }
  MlirExternalPassCallbacks callbacks = {do_nothing, do_nothing, nullptr, share_instance,
                                         run_instance};
  mlirOpPassManagerAddOwnedPass(
      manager, mlirCreateExternalPass(mlirTypeIDCreate(pass), kiln_string(pass->name),
                                      kiln_string(pass->name), kiln_string(pass->summary),
                                      kiln_string(""), 0, nullptr, callbacks, instance));
  return KILN_OK;
}

static KilnStatus add_upstream_pass(MlirOpPassManager manager, MlirStringRef element) {
  KilnText text;
  bool added = mlirLogicalResultIsSuccess(
      mlirOpPassManagerAddPipeline(manager, element, kiln_write_to_file, kiln_text_open(&text)));
  char *message = kiln_text_close(&text);
  const char *cause = strstr(message, "error: ");
  cause = cause ? cause + strlen("error: ") : message;
  KilnStatus status =
      added ? KILN_OK : kiln_error("in the pass pipeline: %.*s", (int)strcspn(cause, "\n"), cause);
  free(message);
  return status;
}

static KilnStatus syntax_error(const Pipeline *pipeline, const char *expected) {
  return kiln_error("in the pass pipeline, at character %d: expected %s",
                    (int)(pipeline->next - pipeline->text) + 1, expected);
}

static bool accept(Pipeline *pipeline, char character) {
  while (isspace((unsigned char)*pipeline->next))
    pipeline->next++;
  if (*pipeline->next != character)
    return false;
  pipeline->next += character != '\0';
  return true;
}

// Moves past the "}" that closes options, minding nested braces and quotes.
static KilnStatus skip_options(Pipeline *pipeline) {
  char quote = '\0';
  for (int depth = 1; depth; pipeline->next++) {
    char character = *pipeline->next;
    if (!character)
      return syntax_error(pipeline, "'}'");
    if (quote)
      quote = character == quote ? '\0' : quote;
    else if (character == '"' || character == '\'')
      quote = character;
    else
      depth += (character == '{') - (character == '}');
  }
  return KILN_OK;
}

static KilnStatus parse_list(Pipeline *pipeline, MlirOpPassManager manager, const char *anchor,
                             int depth, char end);

static KilnStatus parse_element(Pipeline *pipeline, MlirOpPassManager manager, const char *anchor,
                                int depth) {
  accept(pipeline, '\0');
  MlirStringRef name = {pipeline->next, strcspn(pipeline->next, ",(){} \t\r\n")};
  if (!name.length)
    return syntax_error(pipeline, "a pass name");
  pipeline->next += name.length;
  if (accept(pipeline, '(')) {
    if (depth == MAX_NESTING)
      return syntax_error(pipeline, "at most 32 levels of nesting");
    if (!anchor || !kiln_string_is(name, anchor))
      manager = mlirOpPassManagerGetNestedUnder(manager, name);
    return parse_list(pipeline, manager, nullptr, depth + 1, ')');
  }
  MlirStringRef options = {pipeline->next, 0};
  if (accept(pipeline, '{')) {
    options.data = pipeline->next;
    KILN_TRY(skip_options(pipeline));
    options.length = (size_t)(pipeline->next - 1 - options.data);
  }
  for (const KilnPass *pass = pipeline->options->passes; pass->name; pass++)
    if (kiln_string_is(name, pass->name))
      return add_c_pass(pipeline, manager, pass, options);
  return add_upstream_pass(manager,
                           (MlirStringRef){name.data, (size_t)(pipeline->next - name.data)});
}

static KilnStatus parse_list(Pipeline *pipeline, MlirOpPassManager manager, const char *anchor,
                             int depth, char end) {
  if (accept(pipeline, end))
    return KILN_OK;
  do
    KILN_TRY(parse_element(pipeline, manager, anchor, depth));
  while (accept(pipeline, ','));
  return accept(pipeline, end) ? KILN_OK : syntax_error(pipeline, end ? "',' or ')'" : "','");
}

KilnStatus kiln_pipeline_run(const KilnPipelineOptions *options, const char *text,
                             MlirOperation root) {
  MlirPassManager manager =
      mlirPassManagerCreateOnOperation(options->ir->context, kiln_string(kiln_op_name(root)));
  mlirPassManagerEnableVerifier(manager, options->verify_each);
  if (options->print_after_all) {
    MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
    mlirPassManagerEnableIRPrinting(manager, false, true, false, false, false, flags,
                                    kiln_string(""));
    mlirOpPrintingFlagsDestroy(flags);
  }
  if (options->time_passes)
    mlirPassManagerEnableTiming(manager);
  Pipeline pipeline = {options, text, text};
  KilnStatus status = parse_list(&pipeline, mlirPassManagerGetAsOpPassManager(manager),
                                 kiln_op_name(root), 0, '\0');
  if (!status && mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(manager, root)))
    status =
        pipeline.failure ? pipeline.failure : kiln_ir_take_errors(options->ir, "a pass failed");
  mlirPassManagerDestroy(manager);
  KILN_EACH (instance, pipeline.instances) {
    free((*instance)->options);
    free(*instance);
  }
  free(pipeline.instances.items);
  return status;
}
