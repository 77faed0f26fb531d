// Kiln divides 64-bit integers itself. The operands have every length, and lie at and beside exact
// multiples.
// RUN: %python -m against_numpy %s

#each = affine_map<(i) -> (i)>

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
