// RUN: kiln-opt %s --kiln-to-linalg --kiln-fuse-rows | FileCheck %s

// CHECK: call @rows_0(%arg0, %{{[a-z_0-9]+}}) :
// CHECK-NOT: call @
// CHECK-NOT: linalg
// CHECK: gpu.launch
func.func @f(%x: tensor<8x64xf32>) -> tensor<8x64xf32> {
  %r = linalg.softmax dimension(1) ins(%x : tensor<8x64xf32>) outs(%x : tensor<8x64xf32>) -> tensor<8x64xf32>
  return %r : tensor<8x64xf32>
}
