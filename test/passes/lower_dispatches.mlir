// RUN: kiln-opt %s --config=form=simt --kiln-to-linalg --kiln-to-tiled --kiln-lower-dispatches | FileCheck %s

// CHECK: gpu.launch
// CHECK: gpu.barrier
// CHECK-NOT: linalg.
func.func @product(%a: memref<64x32xf32>, %b: memref<32x64xf32>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %b : memref<64x32xf32>, memref<32x64xf32>) outs(%c : memref<64x64xf32>)
  return
}
