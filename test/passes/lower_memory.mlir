// RUN: kiln-opt %s --kiln-lower-memory | FileCheck %s

// An aligned vector moves as one piece, and an unaligned one element by element.
// CHECK: gpu.func @k()
// CHECK: spirv.Load "StorageBuffer" {{.*}} : vector<4xi32>
// CHECK-COUNT-8: spirv.Store "StorageBuffer" {{.*}} : f16
gpu.module @kernels {
  gpu.func @k(%m: memref<64xf16>, %i: index) kernel {
    %c8 = arith.constant 8 : index
    %j = arith.muli %i, %c8 : index
    %v = vector.load %m[%j] : memref<64xf16>, vector<8xf16>
    vector.store %v, %m[%i] : memref<64xf16>, vector<8xf16>
    gpu.return
  }
}
