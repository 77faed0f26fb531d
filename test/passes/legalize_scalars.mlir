// RUN: kiln-opt %s --kiln-legalize-scalars | FileCheck %s

// A loop that may run zero times gives its initial value.
// CHECK: gpu.module {{.*}}spirv.target_env
// CHECK: arith.cmpi slt, {{.*}} : i64
// CHECK-NEXT: scf.if
// CHECK-NEXT: scf.for
// CHECK: spirv.ControlBarrier {{.*}}UniformMemory
gpu.module @kernels {
  gpu.func @k() kernel {
    %c1 = arith.constant 1 : index
    %t = gpu.thread_id x
    %r = scf.for %i = %c1 to %t step %c1 iter_args(%last = %c1) -> index {
      scf.yield %i : index
    }
    gpu.barrier
    gpu.return
  }
}
