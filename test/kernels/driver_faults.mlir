// What NVIDIA's driver gets wrong unless Kiln steers round it.
// RUN: %python -m against_numpy %s

// No OpPhi takes another directly. Only this shows on lavapipe.
// RUN: kiln-opt %s -e swapped_booleans --emit=spvasm | FileCheck %s
// CHECK: OpPhi %bool [[NEXT:%[0-9]+]]
// CHECK: [[NEXT]] = OpLogicalAnd

#each = affine_map<(i) -> (i)>

// The operands have every length, and lie at and beside exact multiples.
// INPUT: bits = lambda: rng.integers(0, 2**64, 30000, "u8") >> rng.integers(0, 64, 30000, "u8")
// INPUT: d = np.maximum(bits(), 1); n = np.where(bits() % 2, bits() // d * d + bits() % 3 - 1, bits())
// INPUT: n[:3], d[:3] = 2**64 - 1, (1, 2**64 - 1, 2**63); n, d = n.view("i8"), d.view("i8")
// NUMPY: (n.view("u8") // d.view("u8")).view("i8"), np.fmod(n, d)
func.func @by_variables(%n: tensor<?xi64>, %d: tensor<?xi64>) -> (tensor<?xi64>, tensor<?xi64>) {
  %r:2 = linalg.generic {indexing_maps = [#each, #each, #each, #each], iterator_types = ["parallel"]}
      ins(%n, %d : tensor<?xi64>, tensor<?xi64>) outs(%n, %d : tensor<?xi64>, tensor<?xi64>) {
  ^bb0(%x: i64, %y: i64, %unused0: i64, %unused1: i64):
    %quotient = arith.divui %x, %y : i64
    %remainder = arith.remsi %x, %y : i64
    linalg.yield %quotient, %remainder : i64, i64
  } -> (tensor<?xi64>, tensor<?xi64>)
  return %r#0, %r#1 : tensor<?xi64>, tensor<?xi64>
}

// INPUT: n = rng.integers(-(2**63), 2**63, 30000) >> rng.integers(0, 64, 30000); n[:3] = -1, -(2**63), 2**63 - 1
// NUMPY: (n.view("u8") // 7).view("i8"), (n.view("u8") % (2**64 - 3)).view("i8"), np.fmod(n // -1000003, 8)
func.func @by_constants(%n: tensor<?xi64>) -> (tensor<?xi64>, tensor<?xi64>, tensor<?xi64>) {
  %r:3 = linalg.generic {indexing_maps = [#each, #each, #each, #each], iterator_types = ["parallel"]}
      ins(%n : tensor<?xi64>) outs(%n, %n, %n : tensor<?xi64>, tensor<?xi64>, tensor<?xi64>) {
  ^bb0(%x: i64, %unused0: i64, %unused1: i64, %unused2: i64):
    %seven = arith.constant 7 : i64
    %eight = arith.constant 8 : i64
    %huge = arith.constant -3 : i64
    %negative = arith.constant -1000003 : i64
    %0 = arith.divui %x, %seven : i64
    %1 = arith.remui %x, %huge : i64
    %floor = arith.floordivsi %x, %negative : i64
    %2 = arith.remsi %floor, %eight : i64
    linalg.yield %0, %1, %2 : i64, i64, i64
  } -> (tensor<?xi64>, tensor<?xi64>, tensor<?xi64>)
  return %r#0, %r#1, %r#2 : tensor<?xi64>, tensor<?xi64>, tensor<?xi64>
}

// INPUT: n = np.arange(256) + 2**40
// NUMPY: n % 2 * 77, np.trunc((-n).astype("i1") / 7), np.bitwise_count((n.astype("i1") >> 1).view("u1"))
func.func @bits(%n: tensor<256xi64>) -> (tensor<256xi64>, tensor<256xi8>, tensor<256xi8>) {
  %bytes = tensor.empty() : tensor<256xi8>
  %r:3 = linalg.generic {indexing_maps = [#each, #each, #each, #each], iterator_types = ["parallel"]}
      ins(%n : tensor<256xi64>) outs(%n, %bytes, %bytes : tensor<256xi64>, tensor<256xi8>, tensor<256xi8>) {
  ^bb0(%x: i64, %unused0: i64, %unused1: i8, %unused2: i8):
    %two = arith.constant 2 : i64
    %scale = arith.constant 77 : i64
    %zero = arith.constant 0 : i8
    %one = arith.constant 1 : i8
    %seven = arith.constant 7 : i8
    %is_odd = arith.remui %x, %two : i64
    %0 = arith.muli %is_odd, %scale : i64
    %byte = arith.trunci %x : i64 to i8
    %negated = arith.subi %zero, %byte : i8
    %1 = arith.divsi %negated, %seven : i8
    %half = arith.shrsi %byte, %one : i8
    %2 = math.ctpop %half : i8
    linalg.yield %0, %1, %2 : i64, i8, i8
  } -> (tensor<256xi64>, tensor<256xi8>, tensor<256xi8>)
  return %r#0, %r#1, %r#2 : tensor<256xi64>, tensor<256xi8>, tensor<256xi8>
}

// NUMPY: b, a
func.func @swapped_booleans(%a: tensor<64xi1>, %b: tensor<64xi1>) -> (tensor<64xi1>, tensor<64xi1>) {
  %r:2 = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      outs(%a, %b : tensor<64xi1>, tensor<64xi1>) {
  ^bb0(%x: i1, %y: i1):
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c5 = arith.constant 5 : index
    %last:2 = scf.for %turn = %c0 to %c5 step %c1 iter_args(%p = %x, %q = %y) -> (i1, i1) {
      scf.yield %q, %p : i1, i1
    }
    linalg.yield %last#0, %last#1 : i1, i1
  } -> (tensor<64xi1>, tensor<64xi1>)
  return %r#0, %r#1 : tensor<64xi1>, tensor<64xi1>
}
