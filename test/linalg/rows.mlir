// RUN: %python -m against_numpy %s
// RUN: env KILN_DEVICE_MASK=max_threads=32,max_bindings=4 %python -m against_numpy %s
// RUN: kiln-run %s -e layer_norm --emit=gpu | grep gpu.launch_func | count 1
// RUN: kiln-run %s -e many_rows --emit=gpu | grep gpu.launch_func | count 1
// RUN: kiln-run %s -e long_and_short --emit=gpu | grep gpu.launch_func | count 2

#all = affine_map<(i, j, k) -> (i, j, k)>
#row = affine_map<(i, j, k) -> (i, j, 0)>
#column = affine_map<(i, j, k) -> (k)>
!x = tensor<3x7x770xf32>
!rows = tensor<3x7x1xf32>

// The mean is a result too.
// NUMPY: (x - x.mean(2, keepdims=True)) / np.sqrt(x.var(2, keepdims=True) + e) * g, x.mean(2, keepdims=True)
// INPUT: e = 0.25
func.func @layer_norm(%x: tensor<3x7x770xf32>, %g: tensor<770xf32>, %e: f32) -> (!x, !rows) {
  %zeros = arith.constant dense<0.0> : !rows
  %counts = arith.constant dense<770.0> : !rows
  %sum = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "parallel", "reduction"]} ins(%x : !x) outs(%zeros : !rows) {
  ^bb0(%a: f32, %s: f32):
    %t = arith.addf %a, %s : f32
    linalg.yield %t : f32
  } -> !rows
  %mean = arith.divf %sum, %counts : !rows
  %empty = tensor.empty() : !x
  %centred = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x, %mean : !x, !rows) outs(%empty : !x) {
  ^bb0(%a: f32, %m: f32, %unused: f32):
    %t = arith.subf %a, %m : f32
    linalg.yield %t : f32
  } -> !x
  %squares = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "parallel", "reduction"]} ins(%centred : !x) outs(%zeros : !rows) {
  ^bb0(%a: f32, %s: f32):
    %square = arith.mulf %a, %a : f32
    %t = arith.addf %square, %s : f32
    linalg.yield %t : f32
  } -> !rows
  %variance = arith.divf %squares, %counts : !rows
  %y = linalg.generic {indexing_maps = [#all, #row, #column, #all], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%centred, %variance, %g : !x, !rows, tensor<770xf32>) outs(%empty : !x) {
  ^bb0(%a: f32, %v: f32, %gain: f32, %unused: f32):
    %safe = arith.addf %v, %e : f32
    %scale = math.rsqrt %safe : f32
    %unit = arith.mulf %a, %scale : f32
    %t = arith.mulf %unit, %gain : f32
    linalg.yield %t : f32
  } -> !x
  return %y, %mean : !x, !rows
}

// NUMPY: softmax(x)
func.func @many_rows(%x: tensor<1001x96xf16>) -> tensor<1001x96xf16> {
  %r = linalg.softmax dimension(1) ins(%x : tensor<1001x96xf16>) outs(%x : tensor<1001x96xf16>) -> tensor<1001x96xf16>
  return %r : tensor<1001x96xf16>
}

// INPUT: x = rand(8191) * 5
// NUMPY: softmax(x) * 1000, softmax(y), softmax(z, 0)
func.func @other_shapes(%x: tensor<8191xf32>, %y: tensor<5x1x3xf64>, %z: tensor<40x40xf32>) -> (tensor<8191xf32>, tensor<5x1x3xf64>, tensor<40x40xf32>) {
  %thousands = arith.constant dense<1000.0> : tensor<8191xf32>
  %long = linalg.softmax dimension(0) ins(%x : tensor<8191xf32>) outs(%x : tensor<8191xf32>) -> tensor<8191xf32>
  %scaled = arith.mulf %long, %thousands : tensor<8191xf32>
  %short = linalg.softmax dimension(2) ins(%y : tensor<5x1x3xf64>) outs(%y : tensor<5x1x3xf64>) -> tensor<5x1x3xf64>
  %down = linalg.softmax dimension(0) ins(%z : tensor<40x40xf32>) outs(%z : tensor<40x40xf32>) -> tensor<40x40xf32>
  return %scaled, %short, %down : tensor<8191xf32>, tensor<5x1x3xf64>, tensor<40x40xf32>
}

// Each row needs the sums of all the others, so these two can't share a kernel.
// NUMPY: x + x.sum(1)
func.func @across_rows(%x: tensor<64x64xi32>) -> tensor<64x64xi32> {
  %zeros = arith.constant dense<0> : tensor<64xi32>
  %sums = linalg.reduce { arith.addi } ins(%x : tensor<64x64xi32>) outs(%zeros : tensor<64xi32>) dimensions = [1]
  %empty = tensor.empty() : tensor<64x64xi32>
  %wide = linalg.broadcast ins(%sums : tensor<64xi32>) outs(%empty : tensor<64x64xi32>) dimensions = [0]
  %r = arith.addi %x, %wide : tensor<64x64xi32>
  return %r : tensor<64x64xi32>
}

// NUMPY: softmax(x) * 9999, softmax(y)
func.func @long_and_short(%x: tensor<2x50257xf32>, %y: tensor<9001x10xf32>) -> (tensor<2x50257xf32>, tensor<9001x10xf32>) {
  %scale = arith.constant dense<9999.0> : tensor<2x50257xf32>
  %long = linalg.softmax dimension(1) ins(%x : tensor<2x50257xf32>) outs(%x : tensor<2x50257xf32>) -> tensor<2x50257xf32>
  %scaled = arith.mulf %long, %scale : tensor<2x50257xf32>
  %short = linalg.softmax dimension(1) ins(%y : tensor<9001x10xf32>) outs(%y : tensor<9001x10xf32>) -> tensor<9001x10xf32>
  return %scaled, %short : tensor<2x50257xf32>, tensor<9001x10xf32>
}
