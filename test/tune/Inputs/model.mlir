// Two products of one shape, of which one has a ReLU, and a convolution with constant weights.
func.func @layers(%x: tensor<8x16xf32>, %w: tensor<16x16xf32>) -> tensor<8x16xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<8x16xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<8x16xf32>) -> tensor<8x16xf32>
  %first = linalg.matmul ins(%x, %w : tensor<8x16xf32>, tensor<16x16xf32>)
      outs(%zeros : tensor<8x16xf32>) -> tensor<8x16xf32>
  %relu = linalg.max ins(%first, %zeros : tensor<8x16xf32>, tensor<8x16xf32>)
      outs(%empty : tensor<8x16xf32>) -> tensor<8x16xf32>
  %second = linalg.matmul ins(%relu, %w : tensor<8x16xf32>, tensor<16x16xf32>)
      outs(%zeros : tensor<8x16xf32>) -> tensor<8x16xf32>
  return %second : tensor<8x16xf32>
}

memref.global "private" constant @weights : memref<3x3x4x8xf32> = dense<0.5>

func.func @convolve(%image: memref<1x6x6x4xf32, strided<[160, 24, 4, 1], offset: 3>>,
                    %out: memref<1x4x4x8xf32>) {
  %weights = memref.get_global @weights : memref<3x3x4x8xf32>
  linalg.conv_2d_nhwc_hwcf
      ins(%image, %weights : memref<1x6x6x4xf32, strided<[160, 24, 4, 1], offset: 3>>, memref<3x3x4x8xf32>)
      outs(%out : memref<1x4x4x8xf32>)
  return
}

func.func @any_size(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}
