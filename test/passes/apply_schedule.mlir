// RUN: kiln-opt %s --config=form=simt,tile_m=32,tile_n=16 --kiln-to-linalg --kiln-apply-schedule | FileCheck %s

// CHECK: scf.forall
// CHECK: linalg.matmul {{.*}} -> tensor<32x16xf32>
func.func @product(%a: memref<64x32xf32>, %b: memref<32x64xf32>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %b : memref<64x32xf32>, memref<32x64xf32>) outs(%c : memref<64x64xf32>)
  return
}
