// RUN: kiln-opt %s --kiln-call-ukernels | FileCheck %s

// CHECK-LABEL: @overwrites
// CHECK-NOT: linalg
// CHECK: call @kiln_context_contract
func.func @overwrites(%a: memref<4x4xf32>, %b: memref<4x4xf32>, %c: memref<4x4xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<4x4xf32>)
  linalg.matmul ins(%a, %b : memref<4x4xf32>, memref<4x4xf32>) outs(%c : memref<4x4xf32>)
  return
}

// CHECK-LABEL: @starts_at_one
// CHECK: linalg.fill
// CHECK: call @kiln_context_contract
func.func @starts_at_one(%a: memref<4x4xf32>, %b: memref<4xf32>, %c: memref<4xf32>) {
  %one = arith.constant 1.0 : f32
  linalg.fill ins(%one : f32) outs(%c : memref<4xf32>)
  linalg.matvec ins(%a, %b : memref<4x4xf32>, memref<4xf32>) outs(%c : memref<4xf32>)
  return
}

// CHECK-LABEL: @left_for_loops
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: linalg.conv_2d
func.func @left_for_loops(%a: memref<4x4xf64>, %c: memref<4x4xf64>, %image: memref<6x6xf32>,
                          %kernel: memref<3x3xf32>, %out: memref<4x4xf32>) {
  linalg.matmul ins(%a, %a : memref<4x4xf64>, memref<4x4xf64>) outs(%c : memref<4x4xf64>)
  linalg.conv_2d ins(%image, %kernel : memref<6x6xf32>, memref<3x3xf32>) outs(%out : memref<4x4xf32>)
  return
}
