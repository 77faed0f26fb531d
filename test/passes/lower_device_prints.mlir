// RUN: kiln-opt %s --kiln-lower-device-prints | FileCheck %s

// CHECK: gpu.func @k(%{{.*}}: f32, %[[LOG:.*]]: memref<{{[0-9]+}}xi32>)
// CHECK: memref.atomic_rmw addi %{{.*}}, %[[LOG]]
// CHECK: gpu.launch_func
// CHECK: call @kiln_context_print_log
// CHECK: llvm.mlir.global {{.*}}f\00it is %f
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @k(%v: f32) kernel {
      gpu.printf "it is %f", %v : f32
      gpu.return
    }
  }

  func.func @main(%v: f32) {
    %c1 = arith.constant 1 : index
    %n = arith.constant 4 : index
    gpu.launch_func @kernels::@k blocks in (%c1, %c1, %c1) threads in (%n, %c1, %c1) args(%v: f32)
    return
  }
}
