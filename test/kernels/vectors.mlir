// RUN: %python -m against_numpy %s

module attributes {gpu.container_module} {
gpu.module @kernels {
  // LAUNCH: 1,1,1 of 4,1,1
  // NUMPY: x * x + x, put(y, slice(1, 33), y[1:33].reshape(4, 8)[:, ::-1].ravel())
  gpu.func @aligned_or_not(%x: memref<32xf16>, %y: memref<35xi8>) kernel {
    %t = gpu.thread_id x
    %a = affine.vector_load %x[%t * 8] : memref<32xf16>, vector<8xf16>
    %b = vector.fma %a, %a, %a : vector<8xf16>
    affine.vector_store %b, %x[%t * 8] : memref<32xf16>, vector<8xf16>
    %c = affine.vector_load %y[%t * 8 + 1] : memref<35xi8>, vector<8xi8>
    %d = vector.shuffle %c, %c [7, 6, 5, 4, 11, 10, 9, 8] : vector<8xi8>, vector<8xi8>
    affine.vector_store %d, %y[%t * 8 + 1] : memref<35xi8>, vector<8xi8>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 3,1,1
  // NUMPY: np.r_[np.round(x[:9]), 9, 9, 9], put(x, slice(0, 9), 0)
  gpu.func @masks(%o: memref<12xf32>, %x: memref<10xf32>) kernel {
    %t = gpu.thread_id x
    %i = affine.apply affine_map<(t) -> (4 * t)>(%t)
    %left = affine.apply affine_map<(t) -> (9 - 4 * t)>(%t)
    %nines = arith.constant dense<9.0> : vector<4xf32>
    %zeros = arith.constant dense<0.0> : vector<4xf32>
    %mask = vector.create_mask %left : vector<4xi1>
    %a = vector.maskedload %x[%i], %mask, %nines : memref<10xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    %r = math.round %a : vector<4xf32>
    vector.store %r, %o[%i] : memref<12xf32>, vector<4xf32>
    vector.maskedstore %x[%i], %mask, %zeros : memref<10xf32>, vector<4xi1>, vector<4xf32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 1,1,1
  // NUMPY: put(o, np.s_[2:, 1:], np.pad(x[1:, 2:], ((0, 1), (0, 1)), constant_values=-1).T[:3, :2]),
  // NUMPY: x[2, :4][:, None].repeat(2, 1)
  gpu.func @transfers(%x: memref<3x5xi32>, %o: memref<5x3xi32>, %repeated: memref<4x2xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %pad = arith.constant -1 : i32
    %a = vector.transfer_read %x[%c1, %c2], %pad : memref<3x5xi32>, vector<3x4xi32>
    vector.transfer_write %a, %o[%c2, %c1] {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<3x4xi32>, memref<5x3xi32>
    %b = vector.transfer_read %x[%c2, %c0], %pad {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (j, 0)>} : memref<3x5xi32>, vector<4x2xi32>
    vector.store %b, %repeated[%c0, %c0] : memref<4x2xi32>, vector<4x2xi32>
    gpu.return
  }

  // This is what linalg's masked vectorization makes.
  // INPUT: x = rng.integers(-9, 9, (2, 3)); o = np.ones(2)
  // LAUNCH: 1,1,1 of 1,1,1
  // NUMPY: o + x.sum(1)
  gpu.func @masked_regions(%x: memref<?x?xi32>, %o: memref<?xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %pad = arith.constant 1000 : i32
    %m = memref.dim %x, %c0 : memref<?x?xi32>
    %n = memref.dim %x, %c1 : memref<?x?xi32>
    %both = vector.create_mask %m, %n : vector<4x4xi1>
    %rows = vector.create_mask %m : vector<4xi1>
    %a = vector.mask %both { vector.transfer_read %x[%c0, %c0], %pad {in_bounds = [true, true]} : memref<?x?xi32>, vector<4x4xi32> } : vector<4x4xi1> -> vector<4x4xi32>
    %b = vector.mask %rows { vector.transfer_read %o[%c0], %pad {in_bounds = [true]} : memref<?xi32>, vector<4xi32> } : vector<4xi1> -> vector<4xi32>
    %s = vector.mask %both { vector.multi_reduction <add>, %a, %b [1] : vector<4x4xi32> to vector<4xi32> } : vector<4x4xi1> -> vector<4xi32>
    vector.mask %rows { vector.transfer_write %s, %o[%c0] {in_bounds = [true]} : vector<4xi32>, memref<?xi32> } : vector<4xi1>
    gpu.return
  }

  // INPUT: at = [5, 0, 3, 6]
  // LAUNCH: 1,1,1 of 1,1,1
  // NUMPY: put(o, at[:3], x[1 + at[:3]])
  gpu.func @gather_and_scatter(%x: memref<8xf32>, %at: memref<4xi32>, %o: memref<8xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zeros = arith.constant dense<0.0> : vector<4xf32>
    %mask = vector.constant_mask [3] : vector<4xi1>
    %i = vector.load %at[%c0] : memref<4xi32>, vector<4xi32>
    %a = vector.gather %x[%c1][%i], %mask, %zeros : memref<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.scatter %o[%c0][%i], %mask, %a : memref<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
    gpu.return
  }

  // INPUT: keep = [0, 1, 0, 1]
  // LAUNCH: 1,1,1 of 1,1,1
  // NUMPY: put(x, slice(0, 2), y[keep]), put(y, keep, x[:2])
  gpu.func @expand_and_compress(%keep: memref<4xi1>, %x: memref<4xi32>, %y: memref<4xi32>) kernel {
    %c0 = arith.constant 0 : index
    %mask = vector.load %keep[%c0] : memref<4xi1>, vector<4xi1>
    %b = vector.load %y[%c0] : memref<4xi32>, vector<4xi32>
    %a = vector.expandload %x[%c0], %mask, %b : memref<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    vector.compressstore %x[%c0], %mask, %b : memref<4xi32>, vector<4xi1>, vector<4xi32>
    vector.store %a, %y[%c0] : memref<4xi32>, vector<4xi32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 1,1,1
  // NUMPY: o + x @ y.T + np.outer(x[:, 0], y[:, 1]), x.max()
  gpu.func @products(%x: memref<2x4xf16>, %y: memref<3x4xf16>, %o: memref<2x3xf32>, %most: memref<f16>) kernel {
    %c0 = arith.constant 0 : index
    %a = vector.load %x[%c0, %c0] : memref<2x4xf16>, vector<2x4xf16>
    %b = vector.load %y[%c0, %c0] : memref<3x4xf16>, vector<3x4xf16>
    %c = vector.load %o[%c0, %c0] : memref<2x3xf32>, vector<2x3xf32>
    %d = vector.contract {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
                          iterator_types = ["parallel", "parallel", "reduction"]} %a, %b, %c : vector<2x4xf16>, vector<3x4xf16> into vector<2x3xf32>
    %at = vector.transpose %a, [1, 0] : vector<2x4xf16> to vector<4x2xf16>
    %bt = vector.transpose %b, [1, 0] : vector<3x4xf16> to vector<4x3xf16>
    %u = vector.extract %at[0] : vector<2xf16> from vector<4x2xf16>
    %v = vector.extract %bt[1] : vector<3xf16> from vector<4x3xf16>
    %uw = arith.extf %u : vector<2xf16> to vector<2xf32>
    %vw = arith.extf %v : vector<3xf16> to vector<3xf32>
    %e = vector.outerproduct %uw, %vw, %d : vector<2xf32>, vector<3xf32>
    vector.store %e, %o[%c0, %c0] : memref<2x3xf32>, vector<2x3xf32>
    %flat = vector.shape_cast %a : vector<2x4xf16> to vector<8xf16>
    %m = vector.reduction <maximumf>, %flat : vector<8xf16> into f16
    %boxed = vector.broadcast %m : f16 to vector<f16>
    vector.transfer_write %boxed, %most[] : vector<f16>, memref<f16>
    gpu.return
  }

  // INPUT: i = 5
  // LAUNCH: 1,1,1 of 1,1,1
  // NUMPY: [x.reshape(4, 2)[:, ::-1].ravel(), put(x, slice(4, 7), x[1:4]), put(x, 4, x[5]), np.cumsum(x),
  // NUMPY:  unsigned(x).view(np.uint64).byteswap().view(np.int16)]
  gpu.func @rearrangements(%x: memref<8xi16>, %i: index, %o: memref<5x8xi16>) kernel {
    %a = affine.vector_load %x[0] : memref<8xi16>, vector<8xi16>
    %even, %odd = vector.deinterleave %a : vector<8xi16> -> vector<4xi16>
    %0 = vector.interleave %odd, %even : vector<4xi16> -> vector<8xi16>
    %part = vector.extract_strided_slice %a {offsets = [1], sizes = [3], strides = [1]} : vector<8xi16> to vector<3xi16>
    %1 = vector.insert_strided_slice %part, %a {offsets = [4], strides = [1]} : vector<3xi16> into vector<8xi16>
    %one = vector.extract %a[%i] : i16 from vector<8xi16>
    %j = affine.apply affine_map<(i) -> (i - 1)>(%i)
    %2 = vector.insert %one, %a[%j] : i16 into vector<8xi16>
    %zero = arith.constant dense<0> : vector<i16>
    %3, %last = vector.scan <add>, %a, %zero {inclusive = true, reduction_dim = 0 : i64} : vector<8xi16>, vector<i16>
    %bytes = vector.bitcast %a : vector<8xi16> to vector<16xi8>
    %swapped = vector.shuffle %bytes, %bytes [7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8] : vector<16xi8>, vector<16xi8>
    %longs = vector.bitcast %swapped : vector<16xi8> to vector<2xi64>
    %same = arith.andi %longs, %longs : vector<2xi64>
    %4 = vector.bitcast %same : vector<2xi64> to vector<8xi16>
    affine.vector_store %0, %o[0, 0] : memref<5x8xi16>, vector<8xi16>
    affine.vector_store %1, %o[1, 0] : memref<5x8xi16>, vector<8xi16>
    affine.vector_store %2, %o[2, 0] : memref<5x8xi16>, vector<8xi16>
    affine.vector_store %3, %o[3, 0] : memref<5x8xi16>, vector<8xi16>
    affine.vector_store %4, %o[4, 0] : memref<5x8xi16>, vector<8xi16>
    gpu.return
  }

  // Weights packed two to a byte.
  // LAUNCH: 1,1,1 of 1,1,1
  // NUMPY: np.stack([x << 4 >> 4, x >> 4], 1).ravel()
  gpu.func @nibbles(%x: memref<4xi8>, %o: memref<8xi8>) kernel {
    %a = affine.vector_load %x[0] : memref<4xi8>, vector<4xi8>
    %b = vector.bitcast %a : vector<4xi8> to vector<8xi4>
    %c = arith.extsi %b : vector<8xi4> to vector<8xi8>
    affine.vector_store %c, %o[0] : memref<8xi8>, vector<8xi8>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 1,1,1
  // NUMPY: x.sum(0)
  gpu.func @carried_and_stored(%x: memref<6x5xf32>, %o: memref<5xf32>) kernel {
    %zeros = arith.constant dense<0.0> : vector<5xf32>
    %rows = memref.alloca() : memref<6xvector<5xf32>>
    affine.for %i = 0 to 6 {
      %a = affine.vector_load %x[%i, 0] : memref<6x5xf32>, vector<5xf32>
      affine.store %a, %rows[5 - %i] : memref<6xvector<5xf32>>
    }
    %sum = affine.for %i = 0 to 6 iter_args(%s = %zeros) -> vector<5xf32> {
      %a = affine.load %rows[%i] : memref<6xvector<5xf32>>
      %n = arith.addf %s, %a : vector<5xf32>
      affine.yield %n : vector<5xf32>
    }
    affine.vector_store %sum, %o[0] : memref<5xf32>, vector<5xf32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 4,1,1
  // NUMPY: np.round(x)
  gpu.func @one_element(%x: memref<4xf32>) kernel {
    %t = gpu.thread_id x
    %a = vector.load %x[%t] : memref<4xf32>, vector<1xf32>
    %b = math.round %a : vector<1xf32>
    vector.store %b, %x[%t] : memref<4xf32>, vector<1xf32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 4,1,1
  // NUMPY: np.cumsum(x, 1)
  gpu.func @carried_by_a_while(%x: memref<4x4xi32>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %v = vector.load %x[%t, %c0] : memref<4x4xi32>, vector<4xi32>
    %r:2 = scf.while (%i = %c1, %w = %v) : (index, vector<4xi32>) -> (index, vector<4xi32>) {
      %go = arith.cmpi ult, %i, %c4 : index
      scf.condition(%go) %i, %w : index, vector<4xi32>
    } do {
    ^bb0(%i: index, %w: vector<4xi32>):
      %h = arith.subi %i, %c1 : index
      %a = vector.extract %w[%h] : i32 from vector<4xi32>
      %b = vector.extract %w[%i] : i32 from vector<4xi32>
      %s = arith.addi %a, %b : i32
      %n = vector.insert %s, %w[%i] : i32 into vector<4xi32>
      %j = arith.addi %i, %c1 : index
      scf.yield %j, %n : index, vector<4xi32>
    }
    vector.store %r#1, %x[%t, %c0] : memref<4x4xi32>, vector<4xi32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 4,1,1
  // NUMPY: x * x - y * y
  gpu.func @complex_numbers(%y: memref<4xf32>, %x: memref<4xf32>) kernel {
    %t = gpu.thread_id x
    %a = memref.load %x[%t] : memref<4xf32>
    %b = memref.load %y[%t] : memref<4xf32>
    %c = complex.create %a, %b : complex<f32>
    %d = complex.mul %c, %c : complex<f32>
    %e = complex.re %d : complex<f32>
    memref.store %e, %x[%t] : memref<4xf32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 1,1,1
  // NUMPY: ((x.astype(np.int64) & 15).reshape(2, 8) << 4 * np.arange(8)).sum(1)
  gpu.func @join_nibbles(%x: memref<16xi8>, %o: memref<2xi32>) kernel {
    %c0 = arith.constant 0 : index
    %v = vector.load %x[%c0] : memref<16xi8>, vector<16xi8>
    %nibbles = arith.trunci %v : vector<16xi8> to vector<16xi4>
    %words = vector.bitcast %nibbles : vector<16xi4> to vector<2xi32>
    vector.store %words, %o[%c0] : memref<2xi32>, vector<2xi32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 4,1,1
  // NUMPY: x + x * x[0] * (np.arange(3) < np.arange(4)[:, None]), np.arange(4) > 0
  gpu.func @masked_outer_product(%x: memref<3xi32>, %o: memref<4x3xi32>, %any: memref<4xi1>) kernel {
    %c0 = arith.constant 0 : index
    %t = gpu.thread_id x
    %v = vector.load %x[%c0] : memref<3xi32>, vector<3xi32>
    %first = memref.load %x[%c0] : memref<3xi32>
    %mask = vector.create_mask %t : vector<3xi1>
    %r = vector.mask %mask { vector.outerproduct %v, %first, %v : vector<3xi32>, i32 } : vector<3xi1> -> vector<3xi32>
    vector.store %r, %o[%t, %c0] : memref<4x3xi32>, vector<3xi32>
    %single = vector.create_mask %t : vector<i1>
    %flag = vector.extract %single[] : i1 from vector<i1>
    memref.store %flag, %any[%t] : memref<4xi1>
    gpu.return
  }
}
}
