func.func @product(%a: tensor<64x48xf16>, %b: tensor<48x32xf16>, %c: tensor<64x32xf32>)
    -> tensor<64x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<64x48xf16>, tensor<48x32xf16>)
      outs(%c : tensor<64x32xf32>) -> tensor<64x32xf32>
  return %r : tensor<64x32xf32>
}
