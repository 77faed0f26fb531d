// RUN: kiln-opt %s --kiln-scalarize | FileCheck %s

// CHECK-COUNT-5: arith.mulf {{.*}} : f32
// CHECK-COUNT-4: arith.addf {{.*}} : f32
// CHECK-NOT: vector
gpu.module @kernels {
  gpu.func @k(%x: f32) kernel {
    %v = vector.broadcast %x : f32 to vector<5xf32>
    %s = arith.mulf %v, %v : vector<5xf32>
    %r = vector.reduction <add>, %s : vector<5xf32> into f32
    gpu.return
  }
}
