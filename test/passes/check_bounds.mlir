// RUN: kiln-opt %s --kiln-check-bounds | FileCheck %s

// CHECK: %[[OUTSIDE:.*]] = arith.cmpi uge, %arg1
// CHECK: scf.if %[[OUTSIDE]]
// CHECK-NEXT: gpu.printf "index %ld is out of bounds for dimension 0, of size %ld" {kiln.fails}
gpu.module @kernels {
  gpu.func @k(%m: memref<?xf32>, %i: index) kernel {
    %x = memref.load %m[%i] : memref<?xf32>
    gpu.return
  }
}
