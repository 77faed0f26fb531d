// RUN: %python -m against_numpy %s

// NUMPY: np.maximum(x @ w + b, 0).sum(2, keepdims=True)
func.func @dense(%x: tensor<1x5x7xf32>, %w: tensor<1x7x9xf32>, %b: tensor<1x1x9xf32>) -> tensor<1x5x1xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %product = tosa.matmul %x, %w, %zero, %zero : (tensor<1x5x7xf32>, tensor<1x7x9xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x5x9xf32>
  %biased = tosa.add %product, %b : (tensor<1x5x9xf32>, tensor<1x1x9xf32>) -> tensor<1x5x9xf32>
  %relu = tosa.clamp %biased {min_val = 0.0 : f32, max_val = 1.0e30 : f32} : (tensor<1x5x9xf32>) -> tensor<1x5x9xf32>
  %sums = tosa.reduce_sum %relu {axis = 2 : i32} : (tensor<1x5x9xf32>) -> tensor<1x5x1xf32>
  return %sums : tensor<1x5x1xf32>
}

// INPUT: conv = lambda x, w, b: np.einsum("nhwcij,oijc->nhwo", windows(np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]), (1, 2), (3, 3)), w) + b
// NUMPY: conv(x, w, b).reshape(3, 2, 3, 2, 4).max((1, 3)).reshape(9, 4).argmax(1)
func.func @convolution(%x: tensor<1x6x6x2xf32>, %w: tensor<4x3x3x2xf32>, %b: tensor<4xf32>) -> tensor<9xi32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %c = tosa.conv2d %x, %w, %b, %zero, %zero {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (tensor<1x6x6x2xf32>, tensor<4x3x3x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x6x4xf32>
  %p = tosa.max_pool2d %c {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x6x6x4xf32>) -> tensor<1x3x3x4xf32>
  %shape = tosa.const_shape {values = dense<[9, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %rows = tosa.reshape %p, %shape : (tensor<1x3x3x4xf32>, !tosa.shape<2>) -> tensor<9x4xf32>
  %best = tosa.argmax %rows {axis = 1 : i32} : (tensor<9x4xf32>) -> tensor<9xi32>
  return %best : tensor<9xi32>
}

// INPUT: x = rng.integers(-2000, 2000, 50)
// NUMPY: np.clip((x + 4 >> 3) + 5, -128, 127)
func.func @quantized(%x: tensor<50xi32>) -> tensor<50xi8> {
  %multiplier = "tosa.const"() {values = dense<1073741824> : tensor<1xi32>} : () -> tensor<1xi32>
  %shift = "tosa.const"() {values = dense<33> : tensor<1xi8>} : () -> tensor<1xi8>
  %from = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %to = "tosa.const"() {values = dense<5> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.rescale %x, %multiplier, %shift, %from, %to {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
      : (tensor<50xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<50xi8>
  return %r : tensor<50xi8>
}
