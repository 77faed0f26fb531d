// kiln-call-ukernels: replaces each contraction on memrefs that has a micro-kernel by a call. A
// fill with zero just before it goes too, as the kernel can overwrite.
//
//   linalg.fill ins(%zero) outs(%c)         ->  %record = the type, addresses, extents and strides
//   linalg.matmul ins(%a, %b) outs(%c)          call @kiln_context_contract(%context, %record)
#include "passes/cpu_passes.h"

#include "passes/cpu_products.h"
#include "passes/fusion_group.h"
#include "passes/host_calls.h"

enum { OPERANDS = 3 };

static bool erase_zero_fill(MlirOperation op) {
  MlirOperation fill = kiln_find_fusion_group(op).init;
  if (!kiln_op_is(fill, "linalg.fill") || !kiln_is_zero(kiln_operand(fill, 0)))
    return false;
  // An input that is a view of the result is to be read as zeros.
  for (int input = 0; input < 2; input++)
    if (mlirValueEqual(kiln_memref_root(kiln_operand(op, input)),
                       kiln_memref_root(kiln_linalg_output(op))))
      return false;
  mlirOperationDestroy(fill);
  return true;
}

static void announce_if_static(KilnBlockChooser chooser, KilnValueList words) {
  enum { FIRST_ADDRESS = offsetof(KilnCpuContraction, data) / sizeof(int64_t) };
  union {
    int64_t words[sizeof(KilnCpuContraction) / sizeof(int64_t)];
    KilnCpuContraction contraction;
  } record = {};
  for (size_t i = 0; i < words.count; i++)
    if ((i < FIRST_ADDRESS || i >= FIRST_ADDRESS + OPERANDS) &&
        !kiln_constant_of(words.items[i], &record.words[i]))
      return;
  kiln_status_destroy(kiln_cpu_contract(nullptr, &record.contraction, chooser));
}

// Fills in a KilnCpuContraction.
static void call_ukernel(KilnHost *host, MlirOperation op, KilnMatmulType type,
                         KilnBlockChooser chooser) {
  const bool accumulate = !erase_zero_fill(op);
  const int loop_count = kiln_linalg_loop_count(op);
  KilnBuilder b = kiln_builder_before(op);
  KilnValueList words = {};
  KILN_APPEND(words, kiln_index(&b, type));
  KILN_APPEND(words, kiln_index(&b, accumulate));

  KilnLayoutValues layouts[OPERANDS];
  MlirValue strides[KILN_MAX_LOOPS][OPERANDS];
  for (int operand = 0; operand < OPERANDS; operand++) {
    KilnLayoutValues *layout = &layouts[operand];
    *layout = kiln_build_layout_values(&b, kiln_operand(op, operand));
    for (int loop = 0; loop < loop_count; loop++)
      strides[loop][operand] = kiln_index(&b, 0);
    for (int dim = 0; dim < layout->rank; dim++) {
      KilnLinearIndex index;
      kiln_map_linear(kiln_linalg_map(op, operand), dim, &index);
      layout->offset = kiln_scale_add(&b, layout->strides[dim], index.constant, layout->offset);
      for (int loop = 0; loop < loop_count; loop++)
        if (index.coefficients[loop])
          strides[loop][operand] = kiln_scale_add(&b, layout->strides[dim],
                                                  index.coefficients[loop], strides[loop][operand]);
    }
    KILN_APPEND(words, kiln_build_address(&b, kiln_operand(op, operand), layout->offset));
  }

  KILN_APPEND(words, kiln_index(&b, loop_count));
  for (int loop = 0, source, dim; loop < loop_count; loop++) {
    kiln_linalg_extent_source(op, loop, &source, &dim);
    KILN_APPEND(words, layouts[source].sizes[dim]);
    KILN_APPEND(words, kiln_index(&b, kiln_linalg_reduces(op, loop)));
    for (int operand = 0; operand < OPERANDS; operand++)
      KILN_APPEND(words, strides[loop][operand]);
  }
  announce_if_static(chooser, words);
  kiln_host_call(host, &b, "contract", KILN_VALUES(kiln_host_words(&b, KILN_LIST_VALUES(words))));
  free(words.items);
  mlirOperationDestroy(op);
}

KilnStatus kiln_call_ukernels(const KilnPassCall *call) {
  KilnHost host = kiln_host_open(call->root);
  KilnOpList ops = kiln_collect_structured(call->root);
  // In this order, a fill has been visited by the time that it is erased.
  KILN_EACH (op, ops) {
    KilnMatmulType type;
    if (kiln_is_host_code(*op) && kiln_ukernel_type(*op, &type))
      call_ukernel(&host, *op, type, call->environment->blocks);
  }
  free(ops.items);
  kiln_host_close(&host);
  return KILN_OK;
}
