// RUN: kiln-opt %s --kiln-to-spirv | FileCheck %s

// CHECK: spirv.module {{.*}} requires #spirv.vce<v1.6, [SignedZeroInfNanPreserve,
// CHECK: spirv.FMul {{.*}}no_contraction
// CHECK-NOT: gpu.module
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @k(%m: memref<4xf32>, %v: f32) kernel {
      %t = gpu.thread_id x
      %s = arith.mulf %v, %v : f32
      memref.store %s, %m[%t] : memref<4xf32>
      gpu.return
    }
  }

  func.func @main(%m: memref<4xf32>, %v: f32) {
    %c1 = arith.constant 1 : index
    %n = arith.constant 4 : index
    gpu.launch_func @kernels::@k blocks in (%c1, %c1, %c1) threads in (%n, %c1, %c1) args(%m: memref<4xf32>, %v: f32)
    return
  }
}
