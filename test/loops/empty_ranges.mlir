// RUN: %python -m against_numpy %s
// RUN: %python -m against_numpy %s -- --map-loops
// RUN: %python -m against_numpy %s -- --pass-pipeline=convert-loops-to-gpu

// %j takes no value, so upstream finds each term of the last min redundant, and drops both.
// NUMPY: put(x, 1, 7)
func.func @bound_by_an_empty_loop(%x: memref<5xi32>) {
  %seven = arith.constant 7 : i32
  affine.for %i = 1 to 2 {
    affine.store %seven, %x[%i] : memref<5xi32>
    affine.for %j = 1 to min affine_map<(d0) -> (d0, 6)>(%i) {
      affine.for %k = -2 to min affine_map<(d0) -> (d0, 1)>(%j) {
        affine.store %seven, %x[%k + 2] : memref<5xi32>
      }
    }
  }
  return
}
