// REQUIRES: vulkan, vulkan-f16
// RUN: kiln-run %s --input="3xf16=1 2 3" | FileCheck %s
// CHECK: 3xf16=1 4 9
func.func @main(%a: tensor<3xf16>) -> tensor<3xf16> {
  %r = linalg.square ins(%a : tensor<3xf16>) outs(%a : tensor<3xf16>) -> tensor<3xf16>
  return %r : tensor<3xf16>
}
