// kiln-lower-async: runs each task of the async dialect where it is made. What it waits for was
// made earlier, and so is done.
//
//   %t, %v = async.execute { %x = ...; async.yield %x }  ->  %x = ...
//   %y = async.await %v                                      (%y is %x)
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/retype.h"

// C can read these types only as text. Tokens and groups become placeholders.
static MlirType settled_type(MlirType type) {
  static const char value[] = "!async.value<";
  if (!kiln_string_is(mlirDialectGetNamespace(mlirTypeGetDialect(type)), "async"))
    return type;
  MlirContext context = mlirTypeGetContext(type);
  char *text = kiln_type_text(type);
  text[strlen(text) - 1] = '\0';
  type = strncmp(text, value, strlen(value)) == 0
             ? settled_type(mlirTypeParseGet(context, kiln_string(text + strlen(value))))
             : mlirIntegerTypeGet(context, 1);
  free(text);
  return type;
}

static MlirValue token(KilnBuilder *b) {
  return kiln_integer(b, kiln_int_type(b, 1), 0);
}

static void inline_task(KilnBuilder *b, MlirOperation op, KilnValueList results) {
  MlirBlock body = kiln_body(op);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(body, i),
                                  kiln_operand(op, kiln_segment_start(op, 1) + i));
  kiln_move_body(body, op);
  results.items[0] = token(b);
  for (size_t i = 1; i < results.count; i++)
    results.items[i] = kiln_operand(mlirBlockGetTerminator(body), (intptr_t)i - 1);
}

static KilnStatus lower_op(MlirOperation op, void *) {
  KilnBuilder b = kiln_builder_before(op);
  KilnValueList results = kiln_results_of(op);
  if (kiln_op_is(op, "async.execute"))
    inline_task(&b, op, results);
  else if (kiln_op_is(op, "async.create_group"))
    results.items[0] = token(&b);
  else if (results.count)
    results.items[0] = kiln_operand(op, 0);
  kiln_replace_results(op, results);
  return KILN_OK;
}

static KilnStatus refuse(MlirOperation op, void *) {
  return kiln_op_error(op, "'%s' is not supported in host code", kiln_op_name(op));
}

static KilnStatus lower_addition(MlirOperation op, void *user) {
  if (kiln_use_count(kiln_result(op)))
    return kiln_op_error(op, "a task's rank in its group is not supported");
  return lower_op(op, user);
}

KilnStatus kiln_lower_async(const KilnPassCall *call) {
  KILN_TRY(
      kiln_rewrite_each(call->root, "async.func|async.runtime.*|async.coro.*", refuse, nullptr));
  KILN_TRY(kiln_rewrite_each(call->root, "async.add_to_group", lower_addition, nullptr));
  kiln_retype(call->root, settled_type);
  return kiln_rewrite_each(call->root, "async.execute|async.await*|async.create_group", lower_op,
                           nullptr);
}
