// Ten thousand launches take no more memory than a few hundred. A leak would be 64 KiB a turn.
// AddressSanitizer holds on to freed memory.
// UNSUPPORTED: sanitized
// RUN: %python %S/Inputs/flat_memory.py %s

!t = tensor<128x128xi32>

// Each turn yields a fresh buffer, one of them from an inner loop.
func.func @fresh_tensors(%turns: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %ones = arith.constant dense<1> : !t
  %zeros = arith.constant dense<0> : !t
  %r = scf.for %i = %c0 to %turns step %c2 iter_args(%a = %zeros) -> !t {
    %inner = scf.for %j = %c0 to %c2 step %c1 iter_args(%b = %a) -> !t {
      %e = tensor.empty() : !t
      %t = linalg.transpose ins(%b : !t) outs(%e : !t) permutation = [1, 0]
      %s = arith.addi %t, %ones : !t
      scf.yield %s : !t
    }
    scf.yield %inner : !t
  }
  %v = tensor.extract %r[%c1, %c2] : !t
  return %v : i32
}

// Each turn allocates, uploads, launches, downloads and frees.
func.func @round_trips(%turns: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %r = scf.for %i = %c0 to %turns step %c1 iter_args(%n = %zero) -> i32 {
    %m = memref.alloc() : memref<16384xi32>
    memref.store %n, %m[%c0] : memref<16384xi32>
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
      %one = arith.constant 1 : i32
      %old = memref.atomic_rmw addi %one, %m[%t] : (i32, memref<16384xi32>) -> i32
      gpu.terminator
    }
    %next = memref.load %m[%c0] : memref<16384xi32>
    memref.dealloc %m : memref<16384xi32>
    scf.yield %next : i32
  }
  return %r : i32
}
