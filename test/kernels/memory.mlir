// RUN: %python -m against_numpy %s
// RUN: env KILN_DEVICE_MASK=max_push_bytes=16,push_descriptors,binding_alignment=256 \
// RUN:   %python -m against_numpy %s scalars dynamic_rank_five

#shared = #gpu.address_space<workgroup>
!strided = memref<?xi32, strided<[?], offset: ?>>

module attributes {gpu.container_module} {
gpu.module @kernels {
  memref.global "private" @tile : memref<8xf32, 3>
  memref.global "private" constant @table : memref<4xi32> = dense<[5, -7, 11, 13]>

  // INPUT: wide = -(2**40) - 3; at = 2**33 + 1; flag = True
  // LAUNCH: 1,1,1 of 1,1,1
  // NUMPY: [1, byte, short, word, wide, at, half, brain, single, double]
  gpu.func @scalars(%flag: i1, %byte: i8, %short: i16, %word: i32, %wide: i64, %at: index, %half: f16, %brain: bf16, %single: f32, %double: f64, %o: memref<10xf64>) kernel {
    %c0 = arith.constant 0 : index
    %long = arith.index_cast %at : index to i64
    %0 = arith.uitofp %flag : i1 to f64
    %1 = arith.sitofp %byte : i8 to f64
    %2 = arith.sitofp %short : i16 to f64
    %3 = arith.sitofp %word : i32 to f64
    %4 = arith.sitofp %wide : i64 to f64
    %5 = arith.sitofp %long : i64 to f64
    %6 = arith.extf %half : f16 to f64
    %7 = arith.extf %brain : bf16 to f64
    %8 = arith.extf %single : f32 to f64
    %v = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %double : vector<10xf64>
    vector.store %v, %o[%c0] : memref<10xf64>, vector<10xf64>
    gpu.return
  }

  // INPUT: o = rand(6)
  // LAUNCH: 1,1,1 of 1,1,1
  // NUMPY: (x * 2).ravel()
  gpu.func @chosen_by_flag(%x: memref<2x3xf32>, %o: memref<6xf32>) kernel {
    %c0 = arith.constant 0 : index
    %both = memref.collapse_shape %x [[0, 1]] : memref<2x3xf32> into memref<6xf32>
    %t = gpu.thread_id x
    %is_first = arith.cmpi eq, %t, %c0 : index
    %from = arith.select %is_first, %both, %o : memref<6xf32>
    %to = arith.select %is_first, %o, %both : memref<6xf32>
    %v = vector.load %from[%c0] : memref<6xf32>, vector<6xf32>
    %w = arith.addf %v, %v : vector<6xf32>
    vector.store %w, %to[%c0] : memref<6xf32>, vector<6xf32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 2,1,1
  // NUMPY: y + [0, 0, 0, 0, 1], [x[3] + 3, y[4] + 2]
  gpu.func @chosen_views(%x: memref<8xi32>, %y: memref<5xi32>, %o: memref<2xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %t = gpu.thread_id x
    %is_first = arith.cmpi eq, %t, %c0 : index
    %view = scf.if %is_first -> !strided {
      %odd = memref.subview %x[1] [3] [2] : memref<8xi32> to memref<3xi32, strided<[2], offset: 1>>
      %any = memref.cast %odd : memref<3xi32, strided<[2], offset: 1>> to !strided
      scf.yield %any : !strided
    } else {
      %end = memref.subview %y[3] [2] [1] : memref<5xi32> to memref<2xi32, strided<[1], offset: 3>>
      %any = memref.cast %end : memref<2xi32, strided<[1], offset: 3>> to !strided
      scf.yield %any : !strided
    }
    %second = memref.subview %view[1] [1] [1] : !strided to memref<1xi32, strided<[?], offset: ?>>
    %step = arith.index_cast %t : index to i32
    %old = memref.atomic_rmw addi %step, %second[%c0] : (i32, memref<1xi32, strided<[?], offset: ?>>) -> i32
    %size = memref.dim %view, %c0 : !strided
    %count = arith.index_cast %size : index to i32
    %sum = arith.addi %old, %count : i32
    memref.store %sum, %o[%t] : memref<2xi32>
    gpu.return
  }

  // A scan that swaps its two buffers in each turn.
  // LAUNCH: 1,1,1 of 8,1,1
  // NUMPY: x.cumsum()
  gpu.func @swapped_buffers(%x: memref<8xi32>) workgroup(%a: memref<8xi32, 3>, %b: memref<8xi32, 3>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %zero = arith.constant 0 : i32
    %t = gpu.thread_id x
    %own = memref.load %x[%t] : memref<8xi32>
    memref.store %own, %a[%t] : memref<8xi32, 3>
    gpu.barrier
    %last:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%from = %a, %to = %b) -> (memref<8xi32, 3>, memref<8xi32, 3>) {
      %distance = arith.shli %c1, %i : index
      %has_left = arith.cmpi uge, %t, %distance : index
      %left = scf.if %has_left -> i32 {
        %at = arith.subi %t, %distance : index
        %value = memref.load %from[%at] : memref<8xi32, 3>
        scf.yield %value : i32
      } else {
        scf.yield %zero : i32
      }
      %here = memref.load %from[%t] : memref<8xi32, 3>
      %sum = arith.addi %left, %here : i32
      memref.store %sum, %to[%t] : memref<8xi32, 3>
      gpu.barrier
      scf.yield %to, %from : memref<8xi32, 3>, memref<8xi32, 3>
    }
    %total = memref.load %last#0[%t] : memref<8xi32, 3>
    memref.store %total, %x[%t] : memref<8xi32>
    gpu.return
  }

  // INPUT: x = rand(2, 3, 4, 5, 3); o = rand(3, 5, 4, 3, 2)
  // LAUNCH: 2,3,4 of 5,1,1
  // NUMPY: x.T
  gpu.func @dynamic_rank_five(%x: memref<?x?x?x?x?xf32>, %o: memref<?x?x?x?x?xf32>) kernel {
    %c4 = arith.constant 4 : index
    %i = gpu.block_id x
    %j = gpu.block_id y
    %k = gpu.block_id z
    %l = gpu.thread_id x
    %n = memref.dim %x, %c4 : memref<?x?x?x?x?xf32>
    affine.for %m = 0 to %n {
      %a = memref.load %x[%i, %j, %k, %l, %m] : memref<?x?x?x?x?xf32>
      memref.store %a, %o[%m, %l, %k, %j, %i] : memref<?x?x?x?x?xf32>
    }
    gpu.return
  }

  // LAUNCH: 1,1,1 of 4,1,1
  // NUMPY: put(o, np.s_[1::2, 1:4], x.reshape(3, 8).T[2:6])
  gpu.func @views(%x: memref<6x4xi16>, %o: memref<8x5xi16>) kernel {
    %t = gpu.thread_id x
    %flat = memref.collapse_shape %x [[0, 1]] : memref<6x4xi16> into memref<24xi16>
    %wide = memref.expand_shape %flat [[0, 1]] output_shape [3, 8] : memref<24xi16> into memref<3x8xi16>
    %turned = memref.transpose %wide (i, j) -> (j, i) : memref<3x8xi16> to memref<8x3xi16, strided<[1, 8]>>
    %i = affine.apply affine_map<(t) -> (t + 2)>(%t)
    %j = affine.apply affine_map<(t) -> (2 * t + 1)>(%t)
    %from = memref.subview %turned[%i, 0] [1, 3] [1, 1] : memref<8x3xi16, strided<[1, 8]>> to memref<3xi16, strided<[8], offset: ?>>
    %to = memref.subview %o[%j, 1] [1, 3] [1, 1] : memref<8x5xi16> to memref<3xi16, strided<[1], offset: ?>>
    memref.copy %from, %to : memref<3xi16, strided<[8], offset: ?>> to memref<3xi16, strided<[1], offset: ?>>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 4,1,1
  // NUMPY: x[8:].view(np.int32)
  gpu.func @bytes_as_words(%x: memref<24xi8>, %o: memref<4xi32>) kernel {
    %t = gpu.thread_id x
    %c8 = arith.constant 8 : index
    %words = memref.view %x[%c8][] : memref<24xi8> to memref<4xi32>
    %a = memref.load %words[%t] : memref<4xi32>
    memref.store %a, %o[%t] : memref<4xi32>
    gpu.return
  }

  // LAUNCH: 2,3,1 of 8,8,1
  // NUMPY: x.T
  gpu.func @tiles(%x: memref<16x24xf16>, %o: memref<24x16xf16>) workgroup(%tile: memref<8x9xf16, #shared>) kernel {
    %i = gpu.thread_id x
    %j = gpu.thread_id y
    %bi = gpu.block_id x
    %bj = gpu.block_id y
    %a = affine.load %x[%bi * 8 + %i, %bj * 8 + %j] : memref<16x24xf16>
    memref.store %a, %tile[%i, %j] : memref<8x9xf16, #shared>
    gpu.barrier
    %b = memref.load %tile[%j, %i] : memref<8x9xf16, #shared>
    affine.store %b, %o[%bj * 8 + %i, %bi * 8 + %j] : memref<24x16xf16>
    gpu.return
  }

  // This is what `promote` makes: bytes of workgroup memory and a view for each type.
  // LAUNCH: 1,1,1 of 16,1,1
  // NUMPY: x[::-1], y[::-1]
  gpu.func @promoted(%x: memref<16xf32>, %y: memref<16xf16>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %bytes = memref.alloc() : memref<96xi8, #shared>
    %singles = memref.view %bytes[%c0][] : memref<96xi8, #shared> to memref<16xf32, #shared>
    %halves = memref.view %bytes[%c64][] : memref<96xi8, #shared> to memref<16xf16, #shared>
    %a = memref.load %x[%t] : memref<16xf32>
    %b = memref.load %y[%t] : memref<16xf16>
    affine.store %a, %singles[15 - %t] : memref<16xf32, #shared>
    affine.store %b, %halves[15 - %t] : memref<16xf16, #shared>
    gpu.barrier
    %c = memref.load %singles[%t] : memref<16xf32, #shared>
    %d = memref.load %halves[%t] : memref<16xf16, #shared>
    memref.store %c, %x[%t] : memref<16xf32>
    memref.store %d, %y[%t] : memref<16xf16>
    memref.dealloc %bytes : memref<96xi8, #shared>
    gpu.return
  }

  // INPUT: x = rng.integers(0, 4, (8, 10)); o = np.zeros(8)
  // LAUNCH: 1,1,1 of 8,1,1
  // NUMPY: np.array([5, -7, 11, 13])[x].sum(1)
  gpu.func @private_and_global(%x: memref<8x10xindex>, %o: memref<8xi32>) private(%counts: memref<4xi32, #gpu.address_space<private>>) kernel {
    %t = gpu.thread_id x
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %table = memref.get_global @table : memref<4xi32>
    %sum = memref.alloca() : memref<i32>
    memref.store %zero, %sum[] : memref<i32>
    linalg.fill ins(%zero : i32) outs(%counts : memref<4xi32, #gpu.address_space<private>>)
    affine.for %i = 0 to 10 {
      %bin = memref.load %x[%t, %i] : memref<8x10xindex>
      %old = memref.atomic_rmw addi %one, %counts[%bin] : (i32, memref<4xi32, #gpu.address_space<private>>) -> i32
    }
    linalg.dot ins(%counts, %table : memref<4xi32, #gpu.address_space<private>>, memref<4xi32>) outs(%sum : memref<i32>)
    %total = memref.load %sum[] : memref<i32>
    memref.store %total, %o[%t] : memref<8xi32>
    gpu.return
  }

  // A barrier orders a workgroup's buffer accesses too.
  // LAUNCH: 1,1,1 of 128,1,1
  // NUMPY: np.cumsum(x)
  gpu.func @scan_in_a_buffer(%x: memref<128xi32>) kernel {
    %t = gpu.thread_id x
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    affine.for %round = 0 to 7 {
      %distance = arith.shli %c1, %round : index
      %has = arith.cmpi uge, %t, %distance : index
      %other = scf.if %has -> i32 {
        %i = arith.subi %t, %distance : index
        %a = memref.load %x[%i] : memref<128xi32>
        scf.yield %a : i32
      } else {
        scf.yield %zero : i32
      }
      gpu.barrier
      %own = memref.load %x[%t] : memref<128xi32>
      %sum = arith.addi %own, %other : i32
      memref.store %sum, %x[%t] : memref<128xi32>
      gpu.barrier
    }
    gpu.return
  }

  // LAUNCH: 1,1,1 of 8,1,1
  // NUMPY: x[::-1]
  gpu.func @shared_global(%x: memref<8xf32>) kernel {
    %t = gpu.thread_id x
    %g = memref.get_global @tile : memref<8xf32, 3>
    %a = memref.load %x[%t] : memref<8xf32>
    affine.store %a, %g[7 - %t] : memref<8xf32, 3>
    gpu.barrier
    %h = memref.get_global @tile : memref<8xf32, 3>
    %b = memref.load %h[%t] : memref<8xf32, 3>
    memref.store %b, %x[%t] : memref<8xf32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 4,1,1
  // NUMPY: 4 * x
  gpu.func @scratch_in_a_scope(%x: memref<4x3xf32>) kernel {
    %t = gpu.thread_id x
    %v = memref.subview %x[%t, 0] [1, 3] [1, 1] : memref<4x3xf32> to memref<3xf32, strided<[1], offset: ?>>
    memref.prefetch %x[%t, %t], read, locality<3>, data : memref<4x3xf32>
    memref.alloca_scope {
      %tmp = memref.alloca() : memref<3xf32>
      linalg.add ins(%v, %v : memref<3xf32, strided<[1], offset: ?>>, memref<3xf32, strided<[1], offset: ?>>) outs(%tmp : memref<3xf32>)
      linalg.add ins(%tmp, %tmp : memref<3xf32>, memref<3xf32>) outs(%v : memref<3xf32, strided<[1], offset: ?>>)
    }
    gpu.return
  }
}
}
