// RUN: %python -m against_numpy %s

// NUMPY: x.T, y.transpose(2, 0, 3, 1), z.T
func.func @transposes(%x: tensor<67x130xf32>, %y: tensor<3x5x7x4xi8>, %z: tensor<64x128xf16>) -> (tensor<130x67xf32>, tensor<7x3x4x5xi8>, tensor<128x64xf16>) {
  %e = tensor.empty() : tensor<130x67xf32>
  %f = tensor.empty() : tensor<7x3x4x5xi8>
  %g = tensor.empty() : tensor<128x64xf16>
  %0 = linalg.transpose ins(%x : tensor<67x130xf32>) outs(%e : tensor<130x67xf32>) permutation = [1, 0]
  %1 = linalg.transpose ins(%y : tensor<3x5x7x4xi8>) outs(%f : tensor<7x3x4x5xi8>) permutation = [2, 0, 3, 1]
  %2 = linalg.transpose ins(%z : tensor<64x128xf16>) outs(%g : tensor<128x64xf16>) permutation = [1, 0]
  return %0, %1, %2 : tensor<130x67xf32>, tensor<7x3x4x5xi8>, tensor<128x64xf16>
}

// NUMPY: np.pad(x, ((0, 3), (0, 1)), constant_values=p).reshape(2, 8, 5, 2).transpose(2, 0, 3, 1)
func.func @pack(%x: tensor<13x9xf32>, %p: f32) -> tensor<5x2x2x8xf32> {
  %e = tensor.empty() : tensor<5x2x2x8xf32>
  %r = linalg.pack %x padding_value(%p : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, 8] into %e : tensor<13x9xf32> -> tensor<5x2x2x8xf32>
  return %r : tensor<5x2x2x8xf32>
}

// INPUT: x = rand(13, 9); n = 8
// NUMPY: np.pad(x, ((0, 3), (0, 1)), constant_values=p).reshape(2, 8, 5, 2).transpose(2, 0, 3, 1), x
func.func @run_time_tiles(%x: tensor<13x9xf32>, %p: f32, %n: index) -> (tensor<5x?x2x?xf32>, tensor<13x9xf32>) {
  %tiles = affine.apply affine_map<()[n] -> (13 ceildiv n)>()[%n]
  %e = tensor.empty(%tiles, %n) : tensor<5x?x2x?xf32>
  %r = linalg.pack %x padding_value(%p : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, %n] into %e : tensor<13x9xf32> -> tensor<5x?x2x?xf32>
  %f = tensor.empty() : tensor<13x9xf32>
  %back = linalg.unpack %r outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, %n] into %f : tensor<5x?x2x?xf32> -> tensor<13x9xf32>
  return %r, %back : tensor<5x?x2x?xf32>, tensor<13x9xf32>
}

// NUMPY: x.transpose(1, 3, 0, 2).reshape(16, 10)[:13, :9]
func.func @unpack(%x: tensor<5x2x2x8xi32>) -> tensor<13x9xi32> {
  %e = tensor.empty() : tensor<13x9xi32>
  %r = linalg.unpack %x outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, 8] into %e : tensor<5x2x2x8xi32> -> tensor<13x9xi32>
  return %r : tensor<13x9xi32>
}

// NUMPY: np.pad(x, ((1, 2), (3, 0)), constant_values=p)
func.func @pad(%x: tensor<5x7xf16>, %p: f16) -> tensor<8x10xf16> {
  %r = tensor.pad %x low[1, 3] high[2, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %p : f16
  } : tensor<5x7xf16> to tensor<8x10xf16>
  return %r : tensor<8x10xf16>
}

// NUMPY: put(np.arange(9), slice(2, 7), x)
func.func @pad_by_index(%x: tensor<5xi32>) -> tensor<9xi32> {
  %r = tensor.pad %x low[2] high[2] {
  ^bb0(%i: index):
    %v = arith.index_cast %i : index to i32
    tensor.yield %v : i32
  } : tensor<5xi32> to tensor<9xi32>
  return %r : tensor<9xi32>
}

// NUMPY: np.concatenate([x, y * y, x], 1)
func.func @concat(%x: tensor<4x3xi16>, %y: tensor<4x5xi16>) -> tensor<4x11xi16> {
  %s = arith.muli %y, %y : tensor<4x5xi16>
  %r = tensor.concat dim(1) %x, %s, %x : (tensor<4x3xi16>, tensor<4x5xi16>, tensor<4x3xi16>) -> tensor<4x11xi16>
  return %r : tensor<4x11xi16>
}

// NUMPY: put(x, np.s_[4:8, 0:9:3], -x[1:8:2, 2:5]), x[1:8:2, 2:5].ravel(), x
func.func @slices(%x: tensor<8x9xf32>) -> (tensor<8x9xf32>, tensor<12xf32>, tensor<8x9xf32>) {
  %s = tensor.extract_slice %x[1, 2] [4, 3] [2, 1] : tensor<8x9xf32> to tensor<4x3xf32>
  %n = arith.negf %s : tensor<4x3xf32>
  %r = tensor.insert_slice %n into %x[4, 0] [4, 3] [1, 3] : tensor<4x3xf32> into tensor<8x9xf32>
  %flat = tensor.collapse_shape %s [[0, 1]] : tensor<4x3xf32> into tensor<12xf32>
  return %r, %flat, %x : tensor<8x9xf32>, tensor<12xf32>, tensor<8x9xf32>
}

// NUMPY: x[2, 1:]
func.func @only_a_slice(%x: tensor<8x9xf32>) -> tensor<8xf32> {
  %s = tensor.extract_slice %x[2, 1] [1, 8] [1, 1] : tensor<8x9xf32> to tensor<8xf32>
  return %s : tensor<8xf32>
}

// NUMPY: -x.reshape(9, 4)
func.func @reshape(%x: tensor<6x6xf32>) -> tensor<9x4xf32> {
  %shape = arith.constant dense<[9, 4]> : tensor<2xi64>
  %s = tensor.reshape %x(%shape) : (tensor<6x6xf32>, tensor<2xi64>) -> tensor<9x4xf32>
  %r = arith.negf %s : tensor<9x4xf32>
  return %r : tensor<9x4xf32>
}

// The elements that an op doesn't write keep their values.
// NUMPY: -put(o, np.s_[::2], x), put(square, (range(8), range(8)), x)
func.func @partial_outputs(%x: tensor<8xi32>, %o: tensor<15xi32>, %square: tensor<8x8xi32>) -> (tensor<15xi32>, tensor<8x8xi32>) {
  %r:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<8xi32>) outs(%o, %square : tensor<15xi32>, tensor<8x8xi32>) {
  ^bb0(%a: i32, %b: i32, %c: i32):
    linalg.yield %a, %a : i32, i32
  } -> (tensor<15xi32>, tensor<8x8xi32>)
  %zeros = arith.constant dense<0> : tensor<15xi32>
  %n = arith.subi %zeros, %r#0 : tensor<15xi32>
  return %n, %r#1 : tensor<15xi32>, tensor<8x8xi32>
}
