// RUN: %python -m against_numpy %s

module attributes {gpu.container_module} {
gpu.module @kernels {
  // INPUT: x = rng.integers(1, 999, 32); y = rng.integers(0, 60, 32)
  // LAUNCH: 1,1,1 of 32,1,1
  // NUMPY: np.gcd(x, y), np.gcd(x, y)
  gpu.func @euclid(%x: memref<32xi32>, %y: memref<32xi32>) kernel {
    %t = gpu.thread_id x
    %zero = arith.constant 0 : i32
    %a = memref.load %x[%t] : memref<32xi32>
    %b = memref.load %y[%t] : memref<32xi32>
    %r:2 = scf.while (%p = %a, %q = %b) : (i32, i32) -> (i32, i32) {
      %more = arith.cmpi ne, %q, %zero : i32
      scf.condition(%more) %p, %q : i32, i32
    } do {
    ^bb0(%p: i32, %q: i32):
      %rest = arith.remui %p, %q : i32
      scf.yield %q, %rest : i32, i32
    }
    %s = func.call @with_branches(%a, %b) : (i32, i32) -> i32
    memref.store %r#0, %x[%t] : memref<32xi32>
    memref.store %s, %y[%t] : memref<32xi32>
    gpu.return
  }

  func.func @with_branches(%a: i32, %b: i32) -> i32 {
    %zero = arith.constant 0 : i32
    cf.br ^test(%a, %b : i32, i32)
  ^test(%p: i32, %q: i32):
    %done = arith.cmpi eq, %q, %zero : i32
    cf.cond_br %done, ^end, ^step
  ^step:
    %rest = arith.remui %p, %q : i32
    cf.br ^test(%q, %rest : i32, i32)
  ^end:
    return %p : i32
  }

  // INPUT: x = np.arange(8) % 4 - 1
  // LAUNCH: 1,1,1 of 16,1,1
  // NUMPY: np.choose(x + 1, [10, 20, -1, 2]), np.choose(x + 1, [-1, 10, 1, 20])
  gpu.func @switches_and_early_return(%x: memref<8xi32>, %o: memref<8xi32>) kernel {
    %t = gpu.thread_id x
    %c8 = arith.constant 8 : index
    %ten = arith.constant 10 : i32
    %twenty = arith.constant 20 : i32
    %inside = arith.cmpi ult, %t, %c8 : index
    cf.cond_br %inside, ^work, ^leave
  ^leave:
    gpu.return
  ^work:
    %a = memref.load %x[%t] : memref<8xi32>
    %i = arith.index_cast %a : i32 to index
    %r = scf.index_switch %i -> i32
    case 0 { scf.yield %ten : i32 }
    case 2 { scf.yield %twenty : i32 }
    default { scf.yield %a : i32 }
    memref.store %r, %o[%t] : memref<8xi32>
    %minus = arith.constant -1 : i32
    cf.switch %a : i32, [default: ^store(%a : i32), -1: ^store(%ten : i32), 0: ^store(%twenty : i32), 1: ^store(%minus : i32)]
  ^store(%v: i32):
    memref.store %v, %x[%t] : memref<8xi32>
    gpu.return
  }

  // INPUT: x = np.arange(8) - 1
  // LAUNCH: 1,1,1 of 8,1,1
  // NUMPY: np.where(x == 2, 7, np.where(x == 5, -x, x))
  gpu.func @index_switch(%x: memref<8xindex>) kernel {
    %t = gpu.thread_id x
    %i = memref.load %x[%t] : memref<8xindex>
    %r = scf.index_switch %i -> index
    case 2 {
      %seven = arith.constant 7 : index
      scf.yield %seven : index
    }
    case 5 {
      %n = scf.execute_region -> index {
        %m = affine.apply affine_map<()[i] -> (-i)>()[%i]
        scf.yield %m : index
      }
      scf.yield %n : index
    }
    default { scf.yield %i : index }
    memref.store %r, %x[%t] : memref<8xindex>
    gpu.return
  }

  // The first thread's loop runs zero times, and the carried values trade places.
  // LAUNCH: 1,1,1 of 10,1,1
  // NUMPY: [0, 1, 1, 2, 3, 5, 8, 13, 21, 34]
  gpu.func @fibonacci(%o: memref<10xi16>) kernel {
    %t = gpu.thread_id x
    %n = arith.index_cast %t : index to i16
    %zero = arith.constant 0 : i16
    %one = arith.constant 1 : i16
    %r:2 = scf.for %i = %zero to %n step %one iter_args(%a = %zero, %b = %one) -> (i16, i16) : i16 {
      %c = arith.addi %a, %b : i16
      scf.yield %b, %c : i16, i16
    }
    memref.store %r#0, %o[%t] : memref<10xi16>
    gpu.return
  }

  // INPUT: low = 2**31 - 2; high = 2**31 + 3
  // LAUNCH: 1,1,1 of 1,1,1
  // NUMPY: o + 5
  gpu.func @unsigned_bounds(%low: i32, %high: i32, %o: memref<i32>) kernel {
    %one = arith.constant 1 : i32
    %start = memref.load %o[] : memref<i32>
    %r = scf.for unsigned %i = %low to %high step %one iter_args(%n = %start) -> i32 : i32 {
      %m = arith.addi %n, %one : i32
      scf.yield %m : i32
    }
    memref.store %r, %o[] : memref<i32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 4,1,1
  // NUMPY: 2 * x, x.sum((1, 2)), np.bitwise_or.reduce(x, (1, 2))
  gpu.func @parallel_loops(%x: memref<4x3x5xi32>, %sums: memref<4xi32>, %bits: memref<4xi32>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c5 = arith.constant 5 : index
    %zero = arith.constant 0 : i32
    %sum = scf.parallel (%i, %j) = (%c0, %c0) to (%c3, %c5) step (%c1, %c1) init(%zero) -> i32 {
      %a = memref.load %x[%t, %i, %j] : memref<4x3x5xi32>
      scf.reduce(%a : i32) {
      ^bb0(%l: i32, %r: i32):
        %s = arith.addi %l, %r : i32
        scf.reduce.return %s : i32
      }
    }
    %any = affine.parallel (%i, %j) = (0, 0) to (3, 5) reduce ("ori") -> i32 {
      %a = memref.load %x[%t, %i, %j] : memref<4x3x5xi32>
      affine.yield %a : i32
    }
    scf.forall (%i, %j) in (3, 5) {
      %a = memref.load %x[%t, %i, %j] : memref<4x3x5xi32>
      %s = arith.addi %a, %a : i32
      memref.store %s, %x[%t, %i, %j] : memref<4x3x5xi32>
    }
    memref.store %sum, %sums[%t] : memref<4xi32>
    memref.store %any, %bits[%t] : memref<4xi32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 32,1,1
  // NUMPY: np.stack([x // 7, -(-x // 7), x % 7, np.minimum(x, 3), np.maximum(x, -3), x >= 10,
  // NUMPY:           *np.divmod(np.arange(32), 5)], 1)
  gpu.func @affine_arithmetic(%x: memref<32xindex>, %o: memref<32x8xindex>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %a = memref.load %x[%t] : memref<32xindex>
    %0 = affine.apply affine_map<(a) -> (a floordiv 7)>(%a)
    %1 = affine.apply affine_map<(a) -> (a ceildiv 7)>(%a)
    %2 = affine.apply affine_map<(a) -> (a mod 7)>(%a)
    %3 = affine.min affine_map<(a) -> (a, 3)>(%a)
    %4 = affine.max affine_map<(a) -> (a, -3)>(%a)
    %5 = affine.if affine_set<(a) : (a - 10 >= 0)>(%a) -> index {
      affine.yield %c1 : index
    } else {
      affine.yield %c0 : index
    }
    %6:2 = affine.delinearize_index %t into (7, 5) : index, index
    %v = vector.from_elements %0, %1, %2, %3, %4, %5, %6#0, %6#1 : vector<8xindex>
    affine.vector_store %v, %o[%t, 0] : memref<32x8xindex>, vector<8xindex>
    gpu.return
  }
}
}
