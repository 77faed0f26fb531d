// Multiplies a 256 x 512 matrix of halves by a 512 x 128 matrix of twos, and prints one corner.

func.func @matmul(%a: tensor<256x512xf16>, %b: tensor<512x128xf16>) -> tensor<256x128xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<256x128xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<256x128xf32>) -> tensor<256x128xf32>
  %c = linalg.matmul ins(%a, %b : tensor<256x512xf16>, tensor<512x128xf16>)
                     outs(%zeros : tensor<256x128xf32>) -> tensor<256x128xf32>
  return %c : tensor<256x128xf32>
}

func.func @main() -> tensor<2x4xf32> {
  %a = arith.constant dense<0.5> : tensor<256x512xf16>
  %b = arith.constant dense<2.0> : tensor<512x128xf16>
  %c = call @matmul(%a, %b) : (tensor<256x512xf16>, tensor<512x128xf16>) -> tensor<256x128xf32>
  %corner = tensor.extract_slice %c[0, 0] [2, 4] [1, 1] : tensor<256x128xf32> to tensor<2x4xf32>
  return %corner : tensor<2x4xf32>
}
