!t = tensor<64xi32>

func.func @twice(%x: !t) -> !t {
  %r = arith.addi %x, %x : !t
  return %r : !t
}

func.func @twice_any(%x: tensor<?xi8>) -> tensor<?xi8> {
  %r = arith.addi %x, %x : tensor<?xi8>
  return %r : tensor<?xi8>
}

func.func @allocate(%bytes: index) -> memref<?xi8> {
  %m = memref.alloc(%bytes) : memref<?xi8>
  return %m : memref<?xi8>
}

func.func @forever() {
  %mark = arith.constant 41 : i32
  vector.print %mark : i32
  cf.br ^again
^again:
  cf.br ^again
}

func.func @read(%m: memref<4xi32>, %i: index) -> i32 {
  %x = memref.load %m[%i] : memref<4xi32>
  return %x : i32
}

// Each buffer is larger than the last, and is freed before the next is made.
func.func @growing(%turns: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %step = arith.constant 50000 : index
  %zero = arith.constant 0 : i32
  %total = scf.for %turn = %c0 to %turns step %c1 iter_args(%sum = %zero) -> i32 {
    %next = arith.addi %turn, %c1 : index
    %size = arith.muli %next, %step : index
    %m = memref.alloc(%size) : memref<?xi32>
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
      %one = arith.constant 1 : i32
      memref.store %one, %m[%t] : memref<?xi32>
      gpu.terminator
    }
    %x = memref.load %m[%c0] : memref<?xi32>
    memref.dealloc %m : memref<?xi32>
    %new = arith.addi %sum, %x : i32
    scf.yield %new : i32
  }
  return %total : i32
}

// A kernel that waits for a flag that nothing sets.
func.func @spin(%flag: memref<1xi32>, %blocks: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0 : i32
    scf.while : () -> () {
      %seen = memref.atomic_rmw addi %zero, %flag[%t] : (i32, memref<1xi32>) -> i32
      %waits = arith.cmpi eq, %seen, %zero : i32
      scf.condition(%waits)
    } do {
      scf.yield
    }
    gpu.terminator
  }
  return
}
