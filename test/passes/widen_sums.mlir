// RUN: kiln-opt %s --kiln-widen-sums | FileCheck %s

// CHECK-LABEL: @mixed_widths
// CHECK: %[[WIDE:.*]] = memref.alloc(%{{.*}}) : memref<?x8xi16>
// CHECK: arith.extsi %{{.*}} : i8 to i16
// CHECK: ins(%[[WIDE]], %arg1 : memref<?x8xi16>, memref<8x4xi16>) outs(%arg2
// CHECK: memref.dealloc %[[WIDE]]
func.func @mixed_widths(%a: memref<?x8xi8>, %b: memref<8x4xi16>, %c: memref<?x4xi32>) {
  linalg.matmul ins(%a, %b : memref<?x8xi8>, memref<8x4xi16>) outs(%c : memref<?x4xi32>)
  return
}

// CHECK-LABEL: @narrow_sum
// CHECK: arith.addf %{{.*}} : f32
// CHECK: arith.truncf %{{.*}} : f32 to f16
func.func @narrow_sum(%a: memref<4x8xf16>, %sums: memref<4xf16>) {
  linalg.reduce { arith.addf } ins(%a : memref<4x8xf16>) outs(%sums : memref<4xf16>) dimensions = [1]
  return
}

// CHECK-LABEL: @has_a_kernel
// CHECK-NEXT: linalg.matmul
func.func @has_a_kernel(%a: memref<4x4xf16>, %b: memref<4x4xf16>, %c: memref<4x4xf16>) {
  linalg.matmul ins(%a, %b : memref<4x4xf16>, memref<4x4xf16>) outs(%c : memref<4x4xf16>)
  return
}
