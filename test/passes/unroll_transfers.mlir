// RUN: kiln-opt %s --kiln-unroll-transfers | FileCheck %s

// CHECK-COUNT-3: memref.load
// CHECK-NOT: memref.load
// CHECK: vector.store {{.*}} vector<3xf32>
gpu.module @kernels {
  gpu.func @k(%m: memref<?xf32>, %i: index, %pad: f32) kernel {
    %v = vector.transfer_read %m[%i], %pad : memref<?xf32>, vector<3xf32>
    vector.transfer_write %v, %m[%i] {in_bounds = [true]} : vector<3xf32>, memref<?xf32>
    gpu.return
  }
}
