// RUN: kiln-opt %s --kiln-expand-math | FileCheck %s

// CHECK: arith.extf {{.*}} : f16 to f32
// CHECK-NOT: math.erf
// CHECK: math.fma {{.*}} : f32
// CHECK: arith.truncf {{.*}} : f32 to f16
gpu.module @kernels {
  gpu.func @k(%x: f16) kernel {
    %r = math.erf %x : f16
    gpu.return
  }
}
