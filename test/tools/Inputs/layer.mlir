// A small layer: relu(x * w).
func.func @layer(%x: tensor<32x64xf16>, %w: tensor<64x48xf16>) -> tensor<32x48xf32> {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : tensor<32x48xf32>
  %e = tensor.empty() : tensor<32x48xf32>
  %z = linalg.fill ins(%zero : f32) outs(%e : tensor<32x48xf32>) -> tensor<32x48xf32>
  %p = linalg.matmul ins(%x, %w : tensor<32x64xf16>, tensor<64x48xf16>) outs(%z : tensor<32x48xf32>) -> tensor<32x48xf32>
  %r = arith.maximumf %p, %zeros : tensor<32x48xf32>
  return %r : tensor<32x48xf32>
}
