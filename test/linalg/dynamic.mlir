// RUN: %python -m against_numpy %s

// INPUT: x = rand(19, 33); w = rand(33, 21); bias = rand(21)
// NUMPY: softmax(x @ w + bias)
func.func @classifier(%x: tensor<?x?xf32>, %w: tensor<?x?xf32>, %bias: tensor<?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %x, %c0 : tensor<?x?xf32>
  %n = tensor.dim %w, %c1 : tensor<?x?xf32>
  %e = tensor.empty(%m, %n) : tensor<?x?xf32>
  %z = linalg.fill ins(%zero : f32) outs(%e : tensor<?x?xf32>) -> tensor<?x?xf32>
  %p = linalg.matmul ins(%x, %w : tensor<?x?xf32>, tensor<?x?xf32>) outs(%z : tensor<?x?xf32>) -> tensor<?x?xf32>
  %b = linalg.broadcast ins(%bias : tensor<?xf32>) outs(%e : tensor<?x?xf32>) dimensions = [0]
  %s = arith.addf %p, %b : tensor<?x?xf32>
  %r = linalg.softmax dimension(1) ins(%s : tensor<?x?xf32>) outs(%e : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// INPUT: x = rand(3, 0)
// NUMPY: o, -x
func.func @empty(%x: tensor<3x?xf32>, %o: tensor<3xf32>) -> (tensor<3xf32>, tensor<3x?xf32>) {
  %r = linalg.reduce { arith.addf } ins(%x : tensor<3x?xf32>) outs(%o : tensor<3xf32>) dimensions = [1]
  %n = arith.negf %x : tensor<3x?xf32>
  return %r, %n : tensor<3xf32>, tensor<3x?xf32>
}

// INPUT: x = rand(13, 9); o = rand(2, 3, 8, 4)
// NUMPY: np.pad(x, ((0, 3), (0, 3)), constant_values=p).reshape(2, 8, 3, 4).transpose(0, 2, 1, 3), o.transpose(0, 2, 1, 3).reshape(16, 12)[:13, :9]
func.func @pack_and_unpack(%x: tensor<?x?xf32>, %p: f32, %o: tensor<?x?x8x4xf32>) -> (tensor<?x?x8x4xf32>, tensor<?x?xf32>) {
  %r = linalg.pack %x padding_value(%p : f32) inner_dims_pos = [0, 1] inner_tiles = [8, 4] into %o : tensor<?x?xf32> -> tensor<?x?x8x4xf32>
  %s = linalg.unpack %o inner_dims_pos = [0, 1] inner_tiles = [8, 4] into %x : tensor<?x?x8x4xf32> -> tensor<?x?xf32>
  return %r, %s : tensor<?x?x8x4xf32>, tensor<?x?xf32>
}

// NUMPY: np.cumsum(x)
func.func @new_size_each_turn(%x: tensor<5xi32>) -> tensor<5xi32> {
  %zero = arith.constant dense<0> : tensor<i32>
  %r = affine.for %i = 0 to 5 iter_args(%o = %x) -> tensor<5xi32> {
    %n = affine.apply affine_map<(i) -> (i + 1)>(%i)
    %head = tensor.extract_slice %x[0] [%n] [1] : tensor<5xi32> to tensor<?xi32>
    %sum = linalg.reduce { arith.addi } ins(%head : tensor<?xi32>) outs(%zero : tensor<i32>) dimensions = [0]
    %v = tensor.extract %sum[] : tensor<i32>
    %next = tensor.insert %v into %o[%i] : tensor<5xi32>
    affine.yield %next : tensor<5xi32>
  }
  return %r : tensor<5xi32>
}

// INPUT: x = rand(2, 3, 8, 8); o = rand(2, 4, 6, 6)
// NUMPY: o + np.einsum("nchwij,fcij->nfhw", windows(x, (2, 3), (3, 3)), w)
func.func @batch(%x: tensor<?x3x8x8xf32>, %w: tensor<4x3x3x3xf32>, %o: tensor<?x4x6x6xf32>) -> tensor<?x4x6x6xf32> {
  %r = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<?x3x8x8xf32>, tensor<4x3x3x3xf32>) outs(%o : tensor<?x4x6x6xf32>) -> tensor<?x4x6x6xf32>
  return %r : tensor<?x4x6x6xf32>
}

// INPUT: x = rand(3, 4)
// NUMPY: np.pad(x, ((1,1),(0,2))), x.ravel(), np.concatenate([x, x])
func.func @pad_collapse_and_concat(%x: tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<?xf32>, tensor<?x?xf32>) {
  %z = arith.constant 0.0 : f32
  %r = tensor.pad %x low[1, 0] high[1, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %z : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  %c = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %d = tensor.concat dim(0) %x, %x : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r, %c, %d : tensor<?x?xf32>, tensor<?xf32>, tensor<?x?xf32>
}
