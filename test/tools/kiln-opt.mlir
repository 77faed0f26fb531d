// Upstream's passes and Kiln's mix, in a pipeline's text or as flags.
// RUN: kiln-opt %s --pass-pipeline='builtin.module(func.func(canonicalize{max-iterations=3}),kiln-form-dispatches,linalg-generalize-named-ops)' | FileCheck %s
// RUN: kiln-opt --canonicalize=max-iterations=3 --kiln-form-dispatches -linalg-generalize-named-ops -o %t < %s
// RUN: FileCheck %s < %t
// CHECK-LABEL: func.func @fill
// CHECK-NOT: arith.addf
// CHECK: call @fill_0
// CHECK: func.func private @fill_0
// CHECK: arith.constant 2.0
// CHECK: linalg.generic

// A function's pass needs no nesting as a flag.
// RUN: kiln-opt %s --convert-linalg-to-affine-loops --affine-loop-unroll=unroll-factor=2 | FileCheck %s --check-prefix=NESTED
// NESTED: affine.for {{.*}} = 0 to 4 step 2

// RUN: kiln-opt %s --cse --kiln-form-dispatches --mlir-print-ir-after-all --mlir-timing 2>&1 >/dev/null | FileCheck %s --check-prefix=TRACE
// TRACE: IR Dump After {{.*}}cse
// TRACE: IR Dump After {{.*}}kiln-form-dispatches

// RUN: not kiln-opt %s --pass-pipeline='cse,func.func(cse' 2>&1 | FileCheck %s --check-prefix=UNBALANCED
// UNBALANCED: error:
// RUN: not kiln-opt %s --pass-pipeline='cse,kiln-absent' 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: error: {{.*}}kiln-absent

// A file that parses is not rewritten.
// RUN: kiln-opt %s --upgrade | diff - %s

func.func @fill(%m: memref<4xf32>) {
  %one = arith.constant 1.0 : f32
  %two = arith.addf %one, %one : f32
  linalg.fill ins(%two : f32) outs(%m : memref<4xf32>)
  return
}
