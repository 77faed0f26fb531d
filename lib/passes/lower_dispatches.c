// kiln-lower-dispatches: turns each dispatch's linalg into launches of vector code. For a tiled
// contraction that means staging in shared memory, vectorizing, and unrolling to the device's
// cooperative matrices or to a thread's registers, by the knobs that the schedule left.
//
//   scf.forall { linalg.matmul on a tile }  ->  gpu.launch { scf.for { vector.load, gpu.barrier,
//                                                            spirv.KHR.CooperativeMatrixMulAdd } }
#include "passes/passes.h"

#include "codegen/stream.h"
#include "codegen/tiles.h"
#include "matmul/schedule.h"

static KilnStatus emit_contraction(const KilnPassCall *call, KilnEmitter *e) {
  KilnPassEnvironment *environment = call->environment;
  KilnConfig config;
  KILN_TRY(kiln_schedule_read_config(e->nest, &config));
  kiln_nest_merge_loops(e->nest);
  KilnProblem problem = kiln_contraction_of(e->nest).problem;
  kiln_config_round_tiles(&problem, e->device, &config);
  KILN_TRY(
      kiln_status_add_context(kiln_plan(&problem, e->device, environment->fragment_test, &config),
                              "the schedule cannot run this"));
  environment->on_config(environment->user, &config);
  kiln_emitter_flatten_operands(e);
  if (config.form != KILN_FORM_STREAM) {
    kiln_emit_tiles(e, &config);
    return KILN_OK;
  }
  KilnMapping mapping = kiln_mapping_from_config(e->nest, &config);
  kiln_emit_stream(e, &mapping);
  return KILN_OK;
}

static void emit_other(KilnEmitter *e) {
  kiln_nest_merge_loops(e->nest);
  kiln_emitter_flatten_operands(e);
  if (kiln_emit_joint_reduction(e) || kiln_emit_points(e))
    return;
  KilnMapping mapping = kiln_mapping_choose(e->nest, e->device);
  kiln_emit_stream(e, &mapping);
}

static KilnStatus lower_function(const KilnPassCall *call, MlirOperation function) {
  KilnEmitter e = {};
  KILN_TRY(kiln_pass_device(call, function, &e.device));
  KILN_TRY(kiln_nest_read(function, &e.nest));
  KilnOpList replaced = {};
  KILN_EACH_OP (op, kiln_body(function))
    if (op_next.ptr && !kiln_op_is(op, "arith.constant"))
      KILN_APPEND(replaced, op);
  KilnBuilder b = kiln_builder_before(mlirBlockGetTerminator(kiln_body(function)));
  b.location = mlirOperationGetLocation(e.nest->root.op);
  e.b = &b;
  KilnStatus status = KILN_OK;
  if (e.nest->is_product)
    status = kiln_op_locate(e.nest->root.op, emit_contraction(call, &e));
  else
    emit_other(&e);
  for (size_t i = replaced.count; !status && i-- > 0;)
    mlirOperationDestroy(replaced.items[i]);
  free(replaced.items);
  free(e.nest);
  return status;
}

KilnStatus kiln_lower_dispatches(const KilnPassCall *call) {
  KILN_EACH_OP (function, kiln_body(call->root)) {
    if (!kiln_has_attr(function, KILN_DISPATCH) ||
        kiln_find(function, "gpu.launch|gpu.launch_func").ptr ||
        !kiln_find(function, "linalg.*").ptr)
      continue;
    MlirOperation loop = kiln_find(function, "scf.for|scf.parallel");
    if (loop.ptr && !kiln_parent(loop, "linalg.*").ptr)
      return kiln_op_error(function, "a schedule may tile this op only to workgroups; "
                                     "the knob tile_k sets its K loop");
    KILN_TRY(lower_function(call, function));
  }
  return KILN_OK;
}
