// RUN: kiln-run %s --input=4xf32=3 | FileCheck %s

// Results that share one allocation each keep their values.
// CHECK: 2xf32=9 9
// CHECK: 4xf32=9 9 9 9
// CHECK: 4xf32=9 9 9 9
func.func @main(%x: tensor<4xf32>) -> (tensor<2xf32>, tensor<4xf32>, tensor<4xf32>) {
  %empty = tensor.empty() : tensor<4xf32>
  %y = linalg.square ins(%x : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  %head = tensor.extract_slice %y[0] [2] [1] : tensor<4xf32> to tensor<2xf32>
  return %head, %y, %y : tensor<2xf32>, tensor<4xf32>, tensor<4xf32>
}
