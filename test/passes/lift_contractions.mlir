// RUN: kiln-opt %s --kiln-form-dispatches --kiln-lift-contractions | FileCheck %s

// CHECK: bufferization.to_tensor {{.*}} restrict writable
// CHECK: %[[R:.*]] = linalg.matmul {{.*}} -> tensor<64x64xf32>
// CHECK: bufferization.materialize_in_destination %[[R]]
func.func @product(%a: memref<64x32xf32>, %b: memref<32x64xf32>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %b : memref<64x32xf32>, memref<32x64xf32>) outs(%c : memref<64x64xf32>)
  return
}
