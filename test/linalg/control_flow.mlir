// RUN: %python -m against_numpy %s

!t = tensor<6x6xi32>

// Each turn yields a fresh buffer, and the two carried values trade places.
// INPUT: turns = 3
// NUMPY: 3 * x.T + 2 * y, 2 * x + y.T, x
func.func @carried(%x: tensor<6x6xi32>, %y: tensor<6x6xi32>, %turns: index) -> (!t, !t, !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %turns step %c1 iter_args(%a = %x, %b = %y) -> (!t, !t) {
    %e = tensor.empty() : !t
    %t = linalg.transpose ins(%a : !t) outs(%e : !t) permutation = [1, 0]
    %s = arith.addi %t, %b : !t
    scf.yield %s, %a : !t, !t
  }
  return %r#0, %r#1, %x : !t, !t, !t
}

// INPUT: x = np.ones((6, 6))
// NUMPY: np.full((6, 6), 128)
func.func @until_large(%x: tensor<6x6xi32>) -> !t {
  %c0 = arith.constant 0 : index
  %limit = arith.constant 100 : i32
  %r = scf.while (%a = %x) : (!t) -> !t {
    %v = tensor.extract %a[%c0, %c0] : !t
    %small = arith.cmpi slt, %v, %limit : i32
    scf.condition(%small) %a : !t
  } do {
  ^bb0(%a: !t):
    %e = tensor.empty() : !t
    %t = linalg.transpose ins(%a : !t) outs(%e : !t) permutation = [1, 0]
    %s = arith.addi %t, %a : !t
    scf.yield %s : !t
  }
  return %r : !t
}

// NUMPY: x + x * x + 2 * x
func.func @sometimes_fresh(%x: tensor<6x6xi32>) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x) -> !t {
    %first = arith.cmpi eq, %i, %c0 : index
    %term = scf.if %first -> !t {
      %s = arith.muli %x, %x : !t
      scf.yield %s : !t
    } else {
      scf.yield %x : !t
    }
    %s = arith.addi %a, %term : !t
    scf.yield %s : !t
  }
  return %r : !t
}

// NUMPY: x * x
func.func @tiled_by_the_user(%x: tensor<6x6xi32>) -> !t {
  %e = tensor.empty() : !t
  %r = scf.forall (%i) = (0) to (6) step (2) shared_outs(%o = %e) -> !t {
    %tile = tensor.extract_slice %x[%i, 0] [2, 6] [1, 1] : !t to tensor<2x6xi32>
    %s = arith.muli %tile, %tile : tensor<2x6xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i, 0] [2, 6] [1, 1] : tensor<2x6xi32> into !t
    }
  }
  return %r : !t
}

// NUMPY: x**4
func.func @calls(%x: tensor<6x6xi32>) -> !t {
  %0 = call @square(%x) : (!t) -> !t
  %1 = call @square(%0) : (!t) -> !t
  return %1 : !t
}

func.func @square(%x: !t) -> !t {
  %s = arith.muli %x, %x : !t
  return %s : !t
}
