// RUN: %python -m against_numpy %s
// RUN: kiln-run %s -e ordered --emit=spvasm | FileCheck %s

// A read-only buffer must not share its type with a written one, or NVIDIA's driver sums wrongly.
// CHECK-COUNT-2: OpTypeStruct %_runtimearr_uint

#id = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

// NUMPY: r + x.sum(1), c + x.sum(0), t + x.sum()
func.func @sums(%x: tensor<131x517xi32>, %r: tensor<131xi32>, %c: tensor<517xi32>, %t: tensor<i32>) -> (tensor<131xi32>, tensor<517xi32>, tensor<i32>) {
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<131x517xi32>) outs(%r : tensor<131xi32>) dimensions = [1]
  %1 = linalg.reduce { arith.addi } ins(%x : tensor<131x517xi32>) outs(%c : tensor<517xi32>) dimensions = [0]
  %2 = linalg.reduce { arith.addi } ins(%x : tensor<131x517xi32>) outs(%t : tensor<i32>) dimensions = [0, 1]
  return %0, %1, %2 : tensor<131xi32>, tensor<517xi32>, tensor<i32>
}

// Summed in f16, this would stop growing at 2048.
// INPUT: x = np.full(100003, 0.5)
// NUMPY: t + x.sum()
func.func @long_f16_sum(%x: tensor<100003xf16>, %t: tensor<f16>) -> tensor<f16> {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<100003xf16>) outs(%t : tensor<f16>) dimensions = [0]
  return %0 : tensor<f16>
}

// INPUT: x = put(rand(5, 7, 300), (2, 3, 170), np.nan)
// NUMPY: np.maximum(m, x.max((0, 2))), np.fmin(m, np.nanmin(x, (0, 2)))
func.func @extremes_with_nan(%x: tensor<5x7x300xf32>, %m: tensor<7xf32>) -> (tensor<7xf32>, tensor<7xf32>) {
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<5x7x300xf32>) outs(%m : tensor<7xf32>) dimensions = [0, 2]
  %1 = linalg.reduce { arith.minnumf } ins(%x : tensor<5x7x300xf32>) outs(%m : tensor<7xf32>) dimensions = [0, 2]
  return %0, %1 : tensor<7xf32>, tensor<7xf32>
}

// INPUT: flags = rand(6, 90) > 1.97; x = rng.integers(-128, 128, (6, 90)) | 1; f = np.zeros(6)
// NUMPY: flags.any(1), o * x.prod(1), np.minimum(unsigned(o), unsigned(x).min(1))
func.func @narrow_integers(%flags: tensor<6x90xi1>, %f: tensor<6xi1>, %x: tensor<6x90xi8>, %o: tensor<6xi8>) -> (tensor<6xi1>, tensor<6xi8>, tensor<6xi8>) {
  %0 = linalg.reduce { arith.ori } ins(%flags : tensor<6x90xi1>) outs(%f : tensor<6xi1>) dimensions = [1]
  %1 = linalg.reduce { arith.muli } ins(%x : tensor<6x90xi8>) outs(%o : tensor<6xi8>) dimensions = [1]
  %2 = linalg.reduce { arith.minui } ins(%x : tensor<6x90xi8>) outs(%o : tensor<6xi8>) dimensions = [1]
  return %0, %1, %2 : tensor<6xi1>, tensor<6xi8>, tensor<6xi8>
}

// INPUT: best = np.full(9, -np.inf); x = np.round(rand(9, 200))
// NUMPY: x.max(1), x.argmax(1)
func.func @argmax(%x: tensor<9x200xf32>, %best: tensor<9xf32>, %at: tensor<9xi64>) -> (tensor<9xf32>, tensor<9xi64>) {
  %r:2 = linalg.generic {indexing_maps = [#id, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<9x200xf32>) outs(%best, %at : tensor<9xf32>, tensor<9xi64>) {
  ^bb0(%a: f32, %b: f32, %p: i64):
    %j = linalg.index 1 : index
    %k = arith.index_cast %j : index to i64
    %m = arith.maximumf %a, %b : f32
    %better = arith.cmpf ogt, %a, %b : f32
    %q = arith.select %better, %k, %p : i64
    linalg.yield %m, %q : f32, i64
  } -> (tensor<9xf32>, tensor<9xi64>)
  return %r#0, %r#1 : tensor<9xf32>, tensor<9xi64>
}

// Horner's rule is right only in order.
// NUMPY: o * 3**12 + x @ 3 ** np.arange(11, -1, -1)
func.func @ordered(%x: tensor<4x12xi32>, %o: tensor<4xi32>) -> tensor<4xi32> {
  %three = arith.constant 3 : i32
  %r = linalg.reduce ins(%x : tensor<4x12xi32>) outs(%o : tensor<4xi32>) dimensions = [1] (%a: i32, %b: i32) {
    %s = arith.muli %b, %three : i32
    %t = arith.addi %s, %a : i32
    linalg.yield %t : i32
  }
  return %r : tensor<4xi32>
}

// NUMPY: softmax(x, 2), softmax(x, 1)
func.func @softmax(%x: tensor<3x17x130xf32>) -> (tensor<3x17x130xf32>, tensor<3x17x130xf32>) {
  %e = tensor.empty() : tensor<3x17x130xf32>
  %0 = linalg.softmax dimension(2) ins(%x : tensor<3x17x130xf32>) outs(%e : tensor<3x17x130xf32>) -> tensor<3x17x130xf32>
  %1 = linalg.softmax dimension(1) ins(%x : tensor<3x17x130xf32>) outs(%e : tensor<3x17x130xf32>) -> tensor<3x17x130xf32>
  return %0, %1 : tensor<3x17x130xf32>, tensor<3x17x130xf32>
}

// NUMPY: x / np.sqrt((x * x).sum(1, keepdims=True))
func.func @normalize(%x: tensor<8x96xf64>) -> tensor<8x96xf64> {
  %zero = arith.constant dense<0.0> : tensor<8xf64>
  %squares = arith.mulf %x, %x : tensor<8x96xf64>
  %sum = linalg.reduce { arith.addf } ins(%squares : tensor<8x96xf64>) outs(%zero : tensor<8xf64>) dimensions = [1]
  %norm = math.sqrt %sum : tensor<8xf64>
  %wide = linalg.broadcast ins(%norm : tensor<8xf64>) outs(%x : tensor<8x96xf64>) dimensions = [1]
  %r = arith.divf %x, %wide : tensor<8x96xf64>
  return %r : tensor<8x96xf64>
}

// NUMPY: np.full(4, 49)
func.func @over_nothing(%x: tensor<4x0xf32>) -> tensor<4xf32> {
  %seven = arith.constant 7.0 : f32
  %e = tensor.empty() : tensor<4xf32>
  %o = linalg.fill ins(%seven : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %r = linalg.reduce { arith.addf } ins(%x : tensor<4x0xf32>) outs(%o : tensor<4xf32>) dimensions = [1]
  %s = arith.mulf %r, %r : tensor<4xf32>
  return %s : tensor<4xf32>
}

// The producer updates its output, which must happen once however often the result is read.
// NUMPY: o + np.maximum((acc + x)[:, None], y).sum(1)
func.func @fused_update(%x: tensor<5xi32>, %acc: tensor<5xi32>, %y: tensor<5x7xi32>, %o: tensor<5xi32>) -> tensor<5xi32> {
  %sum = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<5xi32>) outs(%acc : tensor<5xi32>) {
  ^bb0(%a: i32, %b: i32):
    %s = arith.addi %a, %b : i32
    linalg.yield %s : i32
  } -> tensor<5xi32>
  %r = linalg.generic {indexing_maps = [#row, #id, #row], iterator_types = ["parallel", "reduction"]}
      ins(%sum, %y : tensor<5xi32>, tensor<5x7xi32>) outs(%o : tensor<5xi32>) {
  ^bb0(%a: i32, %b: i32, %c: i32):
    %m = arith.maxsi %a, %b : i32
    %s = arith.addi %c, %m : i32
    linalg.yield %s : i32
  } -> tensor<5xi32>
  return %r : tensor<5xi32>
}

// INPUT: x = rand(3, 40000); sums = np.ones(3); lows = np.zeros(3) - [1, 2, 3]
// NUMPY: 1 + (x * x).sum(1), np.minimum(x.min(1), lows)
func.func @two_outputs(%x: tensor<3x40000xf32>, %sums: tensor<3xf32>, %lows: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %r:2 = linalg.generic {indexing_maps = [#id, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x40000xf32>) outs(%sums, %lows : tensor<3xf32>, tensor<3xf32>) {
  ^bb0(%a: f32, %sum: f32, %low: f32):
    %square = arith.mulf %a, %a : f32
    %s = arith.addf %sum, %square : f32
    %l = arith.minimumf %a, %low : f32
    linalg.yield %s, %l : f32, f32
  } -> (tensor<3xf32>, tensor<3xf32>)
  return %r#0, %r#1 : tensor<3xf32>, tensor<3xf32>
}

// INPUT: x = rand(300, 400); x[123, 45] = x[200, 1] = 5; best = -np.inf
// NUMPY: 5, 123 + 45
func.func @argmax_of_all(%x: tensor<?x?xf32>, %best: tensor<f32>, %at: tensor<index>) -> (tensor<f32>, tensor<index>) {
  %r:2 = linalg.generic {indexing_maps = [#id, affine_map<(i, j) -> ()>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%best, %at : tensor<f32>, tensor<index>) {
  ^bb0(%a: f32, %b: f32, %p: index):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = arith.addi %i, %j : index
    %better = arith.cmpf ogt, %a, %b : f32
    %m = arith.select %better, %a, %b : f32
    %q = arith.select %better, %k, %p : index
    linalg.yield %m, %q : f32, index
  } -> (tensor<f32>, tensor<index>)
  return %r#0, %r#1 : tensor<f32>, tensor<index>
}
