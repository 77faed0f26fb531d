// RUN: kiln-opt %s --kiln-tile-loops --cse | FileCheck %s

// CHECK-LABEL: @row_sums
// CHECK: scf.for
// CHECK: %[[SUM:.*]] = scf.for {{.*}} iter_args
// CHECK: arith.addf {{.*}} fastmath<reassoc>
// CHECK: memref.store %[[SUM]]
func.func @row_sums(%a: memref<8x100xf32>, %sums: memref<8xf32>) {
  linalg.reduce { arith.addf } ins(%a : memref<8x100xf32>) outs(%sums : memref<8xf32>) dimensions = [1]
  return
}

// CHECK-LABEL: @transposes_in_tiles
// CHECK-COUNT-2: scf.for {{.*}} step %c32
// CHECK-COUNT-2: scf.for {{.*}} step %c1
func.func @transposes_in_tiles(%a: memref<70x90xf32>, %b: memref<90x70xf32>) {
  linalg.transpose ins(%a : memref<70x90xf32>) outs(%b : memref<90x70xf32>) permutation = [1, 0]
  return
}

// CHECK-LABEL: @follows_rows
// CHECK: scf.for %[[M:.*]] = %c0 to %c4
// CHECK-NEXT: scf.for %[[K:.*]] = %c0 to %c8
// CHECK-NEXT: scf.for %[[N:.*]] = %c0 to %c16
// CHECK: memref.load %arg1[%[[K]], %[[N]]]
func.func @follows_rows(%a: memref<4x8xf64>, %b: memref<8x16xf64>, %c: memref<4x16xf64>) {
  linalg.matmul ins(%a, %b : memref<4x8xf64>, memref<8x16xf64>) outs(%c : memref<4x16xf64>)
  return
}

// CHECK-LABEL: @subtracts_in_order
// CHECK-NOT: iter_args
// CHECK: arith.subf %{{[0-9]+}}, %{{[0-9]+}} : f32
func.func @subtracts_in_order(%a: memref<8x100xf32>, %r: memref<8xf32>) {
  linalg.reduce { arith.subf } ins(%a : memref<8x100xf32>) outs(%r : memref<8xf32>) dimensions = [1]
  return
}
