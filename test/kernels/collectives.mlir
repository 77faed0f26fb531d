// RUN: %python -m against_numpy %s

// The subgroup tests hold for any subgroup size from 8 to 64.
module attributes {gpu.container_module} {
gpu.module @kernels {
  // LAUNCH: 3,1,1 of 7,5,2
  // NUMPY: np.stack([f.reduce(x, 1) for f in (np.add, np.multiply, np.minimum, np.maximum,
  // NUMPY:   np.bitwise_and, np.bitwise_or, np.bitwise_xor)] + [unsigned(x).max(1)], 1)[:, None].repeat(70, 1)
  gpu.func @all_reduce_integers(%x: memref<3x70xi32>, %o: memref<3x70x8xi32>) kernel {
    %c0 = arith.constant 0 : index
    %b = gpu.block_id x
    %tx = gpu.thread_id x
    %ty = gpu.thread_id y
    %tz = gpu.thread_id z
    %t = affine.linearize_index [%tz, %ty, %tx] by (2, 5, 7) : index
    %a = memref.load %x[%b, %t] : memref<3x70xi32>
    %0 = gpu.all_reduce add %a uniform {} : (i32) -> i32
    %1 = gpu.all_reduce mul %a {} : (i32) -> i32
    %2 = gpu.all_reduce minsi %a {} : (i32) -> i32
    %3 = gpu.all_reduce maxsi %a {} : (i32) -> i32
    %4 = gpu.all_reduce and %a {} : (i32) -> i32
    %5 = gpu.all_reduce or %a {} : (i32) -> i32
    %6 = gpu.all_reduce %a {
    ^bb0(%l: i32, %r: i32):
      %s = arith.xori %l, %r : i32
      gpu.yield %s : i32
    } : (i32) -> i32
    %7 = gpu.all_reduce maxui %a {} : (i32) -> i32
    %v = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %7 : vector<8xi32>
    vector.store %v, %o[%b, %t, %c0] : memref<3x70x8xi32>, vector<8xi32>
    gpu.return
  }

  // INPUT: x = put(rand(2, 33), (1, 20), np.nan)
  // LAUNCH: 2,1,1 of 33,1,1
  // NUMPY: x.max(1), np.nanmin(x, 1), y.sum(1), (y > 0).all(1)
  gpu.func @all_reduce_floats(%x: memref<2x33xbf16>, %y: memref<2x33xf64>, %most: memref<2xbf16>, %least: memref<2xbf16>, %sum: memref<2xf64>, %all: memref<2xi1>) kernel {
    %b = gpu.block_id x
    %t = gpu.thread_id x
    %zero = arith.constant 0.0 : f64
    %a = memref.load %x[%b, %t] : memref<2x33xbf16>
    %d = memref.load %y[%b, %t] : memref<2x33xf64>
    %positive = arith.cmpf ogt, %d, %zero : f64
    %0 = gpu.all_reduce maximumf %a {} : (bf16) -> bf16
    %1 = gpu.all_reduce minnumf %a {} : (bf16) -> bf16
    %2 = gpu.all_reduce add %d {} : (f64) -> f64
    %3 = gpu.all_reduce and %positive {} : (i1) -> i1
    memref.store %0, %most[%b] : memref<2xbf16>
    memref.store %1, %least[%b] : memref<2xbf16>
    memref.store %2, %sum[%b] : memref<2xf64>
    memref.store %3, %all[%b] : memref<2xi1>
    gpu.return
  }

  // Each subgroup's first lane adds its subgroup's sum to the total.
  // INPUT: total = 0; lanes = 0; x = rng.integers(-9, 9, 128)
  // LAUNCH: 1,1,1 of 128,1,1
  // NUMPY: 4 * x.sum(), 128
  gpu.func @subgroup_sums(%x: memref<128xi64>, %total: memref<i64>, %lanes: memref<index>) kernel {
    %c0 = arith.constant 0 : index
    %size = gpu.subgroup_size : index
    %group = gpu.subgroup_id : index
    %groups = gpu.num_subgroups : index
    %lane = gpu.lane_id
    %t = affine.apply affine_map<(g, l)[s] -> (g * s + l)>(%group, %lane)[%size]
    %a = memref.load %x[%t] : memref<128xi64>
    %short = arith.trunci %a : i64 to i16
    %half = arith.sitofp %a : i64 to f16
    %pair = vector.broadcast %a : i64 to vector<2xi64>
    %0 = gpu.subgroup_reduce add %short : (i16) -> i16
    %1 = gpu.subgroup_reduce add %half uniform : (f16) -> f16
    %2 = gpu.subgroup_reduce add %pair : (vector<2xi64>) -> vector<2xi64>
    %first = arith.cmpi eq, %lane, %c0 : index
    scf.if %first {
      %3 = arith.extsi %0 : i16 to i64
      %4 = arith.fptosi %1 : f16 to i64
      %5 = vector.reduction <add>, %2, %3 : vector<2xi64> into i64
      %6 = arith.addi %4, %5 : i64
      %old = memref.atomic_rmw addi %6, %total[] : (i64, memref<i64>) -> i64
    }
    %all = arith.muli %size, %groups : index
    memref.store %all, %lanes[] : memref<index>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 64,1,1
  // NUMPY: x.reshape(16, 4).max(1).repeat(4), x.reshape(8, 4, 2).sum(1, keepdims=True).repeat(4, 1).ravel()
  gpu.func @clusters(%x: memref<64xf32>, %near: memref<64xf32>, %far: memref<64xf32>) kernel {
    %t = gpu.thread_id x
    %a = memref.load %x[%t] : memref<64xf32>
    %0 = gpu.subgroup_reduce maximumf %a cluster(size = 4) : (f32) -> f32
    %1 = gpu.subgroup_reduce add %a cluster(size = 4, stride = 2) : (f32) -> f32
    memref.store %0, %near[%t] : memref<64xf32>
    memref.store %1, %far[%t] : memref<64xf32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 8,1,1
  // NUMPY: np.stack([x[np.arange(8) ^ 3], np.r_[0, 0, 0, x[:5]], np.r_[x[3:], 0, 0, 0], [x[3]] * 8,
  // NUMPY:           np.roll(x, -3), [x[0]] * 8, [x[3]] * 8], 1)
  gpu.func @shuffles(%x: memref<8xf16>, %o: memref<8x7xf16>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f16
    %three = arith.constant 3 : i32
    %width = arith.constant 8 : i32
    %a = memref.load %x[%t] : memref<8xf16>
    %0, %valid0 = gpu.shuffle xor %a, %three, %width : f16
    %up, %valid1 = gpu.shuffle up %a, %three, %width : f16
    %down, %valid2 = gpu.shuffle down %a, %three, %width : f16
    %3, %valid3 = gpu.shuffle idx %a, %three, %width : f16
    %4, %valid4 = gpu.rotate %a, 3, 8 : f16
    %5 = gpu.subgroup_broadcast %a, first_active_lane : f16
    %6 = gpu.subgroup_broadcast %a, specific_lane %three : f16
    %1 = arith.select %valid1, %up, %zero : f16
    %2 = arith.select %valid2, %down, %zero : f16
    %v = vector.from_elements %0, %1, %2, %3, %4, %5, %6 : vector<7xf16>
    vector.store %v, %o[%t, %c0] : memref<8x7xf16>, vector<7xf16>
    gpu.return
  }
}
}
