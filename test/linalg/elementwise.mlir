// RUN: %python -m against_numpy %s
// RUN: kiln-run %s -e chain --emit=gpu | FileCheck %s

// A chain is one kernel.
// CHECK: gpu.launch_func
// CHECK-NOT: gpu.launch_func

#id = affine_map<(i, j) -> (i, j)>

// NUMPY: np.tanh(np.maximum((x + bias) * y, 0))
func.func @chain(%x: tensor<37x65xf32>, %y: tensor<37x65xf32>, %bias: tensor<65xf32>) -> tensor<37x65xf32> {
  %e = tensor.empty() : tensor<37x65xf32>
  %zero = arith.constant dense<0.0> : tensor<37x65xf32>
  %b = linalg.broadcast ins(%bias : tensor<65xf32>) outs(%e : tensor<37x65xf32>) dimensions = [0]
  %0 = linalg.add ins(%x, %b : tensor<37x65xf32>, tensor<37x65xf32>) outs(%e : tensor<37x65xf32>) -> tensor<37x65xf32>
  %1 = linalg.elementwise kind=#linalg.elementwise_kind<mul> ins(%0, %y : tensor<37x65xf32>, tensor<37x65xf32>) outs(%e : tensor<37x65xf32>) -> tensor<37x65xf32>
  %2 = arith.maximumf %1, %zero : tensor<37x65xf32>
  %3 = linalg.map { math.tanh } ins(%2 : tensor<37x65xf32>) outs(%e : tensor<37x65xf32>)
  return %3 : tensor<37x65xf32>
}

// NUMPY: x > y, np.where(pick, x, y), x + y
func.func @narrow_types(%x: tensor<3x7xi8>, %y: tensor<3x7xi8>, %pick: tensor<3x7xi1>) -> (tensor<3x7xi1>, tensor<3x7xi8>, tensor<3x7xi8>) {
  %0 = arith.cmpi sgt, %x, %y : tensor<3x7xi8>
  %1 = arith.select %pick, %x, %y : tensor<3x7xi1>, tensor<3x7xi8>
  %2 = arith.addi %x, %y : tensor<3x7xi8>
  return %0, %1, %2 : tensor<3x7xi1>, tensor<3x7xi8>, tensor<3x7xi8>
}

// NUMPY: x * scale, np.arange(5)[:, None] * 100 + np.arange(12)
func.func @two_results_and_indices(%x: tensor<5x12xbf16>, %scale: bf16) -> (tensor<5x12xbf16>, tensor<5x12xi64>) {
  %e = tensor.empty() : tensor<5x12xbf16>
  %f = tensor.empty() : tensor<5x12xi64>
  %r:2 = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<5x12xbf16>) outs(%e, %f : tensor<5x12xbf16>, tensor<5x12xi64>) {
  ^bb0(%a: bf16, %o: bf16, %p: i64):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %n = affine.apply affine_map<(i, j) -> (i * 100 + j)>(%i, %j)
    %k = arith.index_cast %n : index to i64
    %s = arith.mulf %a, %scale : bf16
    linalg.yield %s, %k : bf16, i64
  } -> (tensor<5x12xbf16>, tensor<5x12xi64>)
  return %r#0, %r#1 : tensor<5x12xbf16>, tensor<5x12xi64>
}

// NUMPY: x * x
func.func @rank_zero(%x: tensor<f64>) -> tensor<f64> {
  %0 = arith.mulf %x, %x : tensor<f64>
  return %0 : tensor<f64>
}

// INPUT: ids = rng.integers(0, 50, 9)
// NUMPY: table[ids]
func.func @embedding(%table: tensor<50x16xf16>, %ids: tensor<9xi64>) -> tensor<9x16xf16> {
  %e = tensor.empty() : tensor<9x16xf16>
  %c50 = arith.constant 50 : index
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<9xi64>) outs(%e : tensor<9x16xf16>) {
  ^bb0(%id: i64, %o: f16):
    %i = arith.index_cast %id : i64 to index
    %j = linalg.index 1 : index
    %ok = arith.cmpi slt, %i, %c50 : index
    cf.assert %ok, "index must be smaller than dim size"
    %v = tensor.extract %table[%i, %j] : tensor<50x16xf16>
    linalg.yield %v : f16
  } -> tensor<9x16xf16>
  return %r : tensor<9x16xf16>
}

// NUMPY: x[::-1, ::2]
func.func @reversed_and_strided_maps(%x: tensor<6x15xi16>) -> tensor<6x8xi16> {
  %e = tensor.empty() : tensor<6x8xi16>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (5 - i, 2 * j)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<6x15xi16>) outs(%e : tensor<6x8xi16>) {
  ^bb0(%a: i16, %o: i16):
    linalg.yield %a : i16
  } -> tensor<6x8xi16>
  return %r : tensor<6x8xi16>
}

// NUMPY: x.repeat(2, 0)[:, np.arange(8) % 3]
func.func @dividing_maps(%x: tensor<3x3xf32>) -> tensor<6x8xf32> {
  %e = tensor.empty() : tensor<6x8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i floordiv 2, j mod 3)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<3x3xf32>) outs(%e : tensor<6x8xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<6x8xf32>
  return %r : tensor<6x8xf32>
}

// NUMPY: x + np.arange(4)[:, None] - np.arange(6)
func.func @generate(%x: tensor<4x6xi32>) -> tensor<4x6xi32> {
  %g = tensor.generate {
  ^bb0(%i: index, %j: index):
    %d = arith.subi %i, %j : index
    %v = arith.index_cast %d : index to i32
    tensor.yield %v : i32
  } : tensor<4x6xi32>
  %r = arith.addi %x, %g : tensor<4x6xi32>
  return %r : tensor<4x6xi32>
}

// NUMPY: x * s + np.array([1, 2, 3])
func.func @splat_and_constant(%x: tensor<3xf32>, %s: f32) -> tensor<3xf32> {
  %t = tensor.splat %s : tensor<3xf32>
  %c = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %r = math.fma %x, %t, %c : tensor<3xf32>
  return %r : tensor<3xf32>
}

// NUMPY: np.where(x < 0, -x, 2 * x)
func.func @branch_in_the_body(%x: tensor<4x9xf32>) -> tensor<4x9xf32> {
  %zero = arith.constant 0.0 : f32
  %r = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel"]} outs(%x : tensor<4x9xf32>) {
  ^bb0(%a: f32):
    %negative = arith.cmpf olt, %a, %zero : f32
    %v = scf.if %negative -> f32 {
      %n = arith.negf %a : f32
      scf.yield %n : f32
    } else {
      %n = func.call @twice(%a) : (f32) -> f32
      scf.yield %n : f32
    }
    linalg.yield %v : f32
  } -> tensor<4x9xf32>
  return %r : tensor<4x9xf32>
}

func.func private @twice(%x: f32) -> f32 {
  %r = arith.addf %x, %x : f32
  return %r : f32
}

// NUMPY: x.astype(np.float32).view(np.int32)
func.func @bitcast(%x: tensor<5xf32>) -> tensor<5xi32> {
  %r = tensor.bitcast %x : tensor<5xf32> to tensor<5xi32>
  return %r : tensor<5xi32>
}

// NUMPY: x[::-1]
func.func @flip_of_its_own_output(%x: tensor<300x4xf32>) -> tensor<300x4xf32> {
  %m = arith.constant 299 : index
  %y = arith.negf %x : tensor<300x4xf32>
  %r = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel"]} outs(%y : tensor<300x4xf32>) {
  ^bb0(%o: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = arith.subi %m, %i : index
    %v = tensor.extract %y[%k, %j] : tensor<300x4xf32>
    %w = arith.negf %v : f32
    linalg.yield %w : f32
  } -> tensor<300x4xf32>
  return %r : tensor<300x4xf32>
}

// Lowerings from StableHLO and TOSA keep unsigned tensors, and cast inside the body.
// NUMPY: x // 3
func.func @unsigned_elements(%x: tensor<4x16xui8>) -> tensor<4x16xui8> {
  %three = arith.constant 3 : i8
  %r = linalg.map ins(%x : tensor<4x16xui8>) outs(%x : tensor<4x16xui8>) (%a: ui8, %o: ui8) {
    %bits = builtin.unrealized_conversion_cast %a : ui8 to i8
    %q = arith.divui %bits, %three : i8
    %u = builtin.unrealized_conversion_cast %q : i8 to ui8
    linalg.yield %u : ui8
  }
  return %r : tensor<4x16xui8>
}

// A driver may fold these to 0, unless it is told of each width that NaNs matter.
// INPUT: x = y = z = [1, np.inf, np.nan]
// NUMPY: x - x, y - y, z - z
func.func @differences(%x: tensor<3xf16>, %y: tensor<3xf32>, %z: tensor<3xf64>) -> (tensor<3xf16>, tensor<3xf32>, tensor<3xf64>) {
  %a = arith.subf %x, %x : tensor<3xf16>
  %b = arith.subf %y, %y : tensor<3xf32>
  %c = arith.subf %z, %z : tensor<3xf64>
  return %a, %b, %c : tensor<3xf16>, tensor<3xf32>, tensor<3xf64>
}
