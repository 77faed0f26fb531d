// RUN: %python -m against_numpy %s

// NUMPY: o + np.einsum("nhwcij,ijcf->nhwf", windows(x, (1, 2), (3, 3), 2), w)
func.func @conv_nhwc_strided(%x: tensor<2x11x13x5xf32>, %w: tensor<3x3x5x7xf32>, %o: tensor<2x5x6x7xf32>) -> tensor<2x5x6x7xf32> {
  %r = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>} ins(%x, %w : tensor<2x11x13x5xf32>, tensor<3x3x5x7xf32>) outs(%o : tensor<2x5x6x7xf32>) -> tensor<2x5x6x7xf32>
  return %r : tensor<2x5x6x7xf32>
}

// NUMPY: o + np.einsum("nchwij,fcij->nfhw", windows(x, (2, 3), (3, 2), 1, 2), w)
func.func @conv_nchw_dilated(%x: tensor<1x16x20x18xf16>, %w: tensor<32x16x3x2xf16>, %o: tensor<1x32x16x16xf32>) -> tensor<1x32x16x16xf32> {
  %r = linalg.conv_2d_nchw_fchw {dilations = dense<2> : tensor<2xi64>} ins(%x, %w : tensor<1x16x20x18xf16>, tensor<32x16x3x2xf16>) outs(%o : tensor<1x32x16x16xf32>) -> tensor<1x32x16x16xf32>
  return %r : tensor<1x32x16x16xf32>
}

// NUMPY: o + np.einsum("nhwcij,fijc->nhwf", windows(x.astype(int) - 3, (1, 2), (2, 2)), w.astype(int) + 5)
func.func @conv_quantized(%x: tensor<1x6x6x8xi8>, %w: tensor<4x2x2x8xi8>, %o: tensor<1x5x5x4xi32>) -> tensor<1x5x5x4xi32> {
  %xz = arith.constant 3 : i32
  %wz = arith.constant -5 : i32
  %r = linalg.conv_2d_nhwc_fhwc_q ins(%x, %w, %xz, %wz : tensor<1x6x6x8xi8>, tensor<4x2x2x8xi8>, i32, i32) outs(%o : tensor<1x5x5x4xi32>) -> tensor<1x5x5x4xi32>
  return %r : tensor<1x5x5x4xi32>
}

// NUMPY: o + np.einsum("ngchwij,gfcij->ngfhw", windows(x, (3, 4), (3, 3)), w)
func.func @conv_grouped(%x: tensor<2x2x3x8x8xf32>, %w: tensor<2x4x3x3x3xf32>, %o: tensor<2x2x4x6x6xf32>) -> tensor<2x2x4x6x6xf32> {
  %r = linalg.conv_2d_ngchw_gfchw ins(%x, %w : tensor<2x2x3x8x8xf32>, tensor<2x4x3x3x3xf32>) outs(%o : tensor<2x2x4x6x6xf32>) -> tensor<2x2x4x6x6xf32>
  return %r : tensor<2x2x4x6x6xf32>
}

// NUMPY: o + np.einsum("nhwcij,ijc->nhwc", windows(x, (1, 2), (3, 3)), w)
func.func @depthwise(%x: tensor<1x9x9x12xf32>, %w: tensor<3x3x12xf32>, %o: tensor<1x7x7x12xf32>) -> tensor<1x7x7x12xf32> {
  %r = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : tensor<1x9x9x12xf32>, tensor<3x3x12xf32>) outs(%o : tensor<1x7x7x12xf32>) -> tensor<1x7x7x12xf32>
  return %r : tensor<1x7x7x12xf32>
}

// NUMPY: o + np.correlate(x, w)
func.func @conv_1d(%x: tensor<300xi32>, %w: tensor<45xi32>, %o: tensor<256xi32>) -> tensor<256xi32> {
  %r = linalg.conv_1d ins(%x, %w : tensor<300xi32>, tensor<45xi32>) outs(%o : tensor<256xi32>) -> tensor<256xi32>
  return %r : tensor<256xi32>
}

// NUMPY: o + np.einsum("ndhwcijk,ijkcf->ndhwf", windows(x, (1, 2, 3), (2, 2, 2)), w)
func.func @conv_3d(%x: tensor<2x4x5x6x3xf32>, %w: tensor<2x2x2x3x4xf32>, %o: tensor<2x3x4x5x4xf32>) -> tensor<2x3x4x5x4xf32> {
  %r = linalg.conv_3d_ndhwc_dhwcf ins(%x, %w : tensor<2x4x5x6x3xf32>, tensor<2x2x2x3x4xf32>) outs(%o : tensor<2x3x4x5x4xf32>) -> tensor<2x3x4x5x4xf32>
  return %r : tensor<2x3x4x5x4xf32>
}

// NUMPY: np.maximum(o, windows(x, (1, 2), (3, 3), 2).max((4, 5))), o + windows(x, (1, 2), (3, 3), 2).sum((4, 5))
func.func @pooling(%x: tensor<2x9x11x4xf32>, %o: tensor<2x4x5x4xf32>) -> (tensor<2x4x5x4xf32>, tensor<2x4x5x4xf32>) {
  %w = tensor.empty() : tensor<3x3xf32>
  %0 = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>} ins(%x, %w : tensor<2x9x11x4xf32>, tensor<3x3xf32>) outs(%o : tensor<2x4x5x4xf32>) -> tensor<2x4x5x4xf32>
  %1 = linalg.pooling_nhwc_sum {strides = dense<2> : tensor<2xi64>} ins(%x, %w : tensor<2x9x11x4xf32>, tensor<3x3xf32>) outs(%o : tensor<2x4x5x4xf32>) -> tensor<2x4x5x4xf32>
  return %0, %1 : tensor<2x4x5x4xf32>, tensor<2x4x5x4xf32>
}

// Transposed convolution: several iterations add to one element.
// NUMPY: o + np.convolve(x, w)
func.func @transposed(%x: tensor<300xi32>, %w: tensor<5xi32>, %o: tensor<304xi32>) -> tensor<304xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i + k)>], iterator_types = ["parallel", "reduction"]} ins(%x, %w : tensor<300xi32>, tensor<5xi32>) outs(%o : tensor<304xi32>) {
  ^bb0(%a: i32, %b: i32, %c: i32):
    %p = arith.muli %a, %b : i32
    %s = arith.addi %c, %p : i32
    linalg.yield %s : i32
  } -> tensor<304xi32>
  return %r : tensor<304xi32>
}
