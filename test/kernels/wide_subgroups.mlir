// RUN: %python -m against_numpy %s

// Kernels for subgroups of 32 or 64, which a device with narrower ones emulates. They would give
// other results on subgroups of 64.
module attributes {gpu.container_module} {
gpu.module @kernels {
  // Each warp sums its own, and the first warp sums those sums.
  // LAUNCH: 3,1,1 of 128,1,1
  // NUMPY: x.sum(1)
  gpu.func @block_sum(%x: memref<3x128xi32>, %o: memref<3xi32>)
      workgroup(%sums: memref<4xi32, #gpu.address_space<workgroup>>) kernel {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %c32 = arith.constant 32 : index
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %half = arith.constant 16 : i32
    %width = arith.constant 32 : i32
    %b = gpu.block_id x
    %t = gpu.thread_id x
    %lane = arith.remui %t, %c32 : index
    %warp = arith.divui %t, %c32 : index
    %a = memref.load %x[%b, %t] : memref<3x128xi32>
    %own:2 = scf.while (%sum = %a, %offset = %half) : (i32, i32) -> (i32, i32) {
      %more = arith.cmpi sgt, %offset, %zero : i32
      scf.condition(%more) %sum, %offset : i32, i32
    } do {
    ^bb0(%sum: i32, %offset: i32):
      %other, %valid = gpu.shuffle down %sum, %offset, %width : i32
      %next = arith.addi %sum, %other : i32
      %nearer = arith.shrui %offset, %one : i32
      scf.yield %next, %nearer : i32, i32
    }
    %leads = arith.cmpi eq, %lane, %c0 : index
    scf.if %leads {
      memref.store %own#0, %sums[%warp] : memref<4xi32, #gpu.address_space<workgroup>>
    }
    gpu.barrier
    %is_first = arith.cmpi eq, %warp, %c0 : index
    scf.if %is_first {
      %has_sum = arith.cmpi ult, %lane, %c4 : index
      %start = scf.if %has_sum -> i32 {
        %sum = memref.load %sums[%lane] : memref<4xi32, #gpu.address_space<workgroup>>
        scf.yield %sum : i32
      } else {
        scf.yield %zero : i32
      }
      %total = affine.for %step = 0 to 5 iter_args(%sum = %start) -> i32 {
        %shift = arith.index_cast %step : index to i32
        %offset = arith.shli %one, %shift : i32
        %other, %valid = gpu.shuffle xor %sum, %offset, %width : i32
        %next = arith.addi %sum, %other : i32
        affine.yield %next : i32
      }
      scf.if %leads {
        memref.store %total, %o[%b] : memref<3xi32>
      }
    }
    gpu.return
  }

  // Warp w goes round w times, and counts its turns in memory.
  // INPUT: turns = np.zeros(96)
  // LAUNCH: 1,1,1 of 96,1,1
  // NUMPY: np.concatenate([np.roll(x[32 * w : 32 * w + 32], -9 * w) for w in range(3)]), np.arange(96) // 32
  gpu.func @uneven_loops(%x: memref<96xbf16>, %o: memref<96xbf16>, %turns: memref<96xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %one = arith.constant 1 : i32
    %t = gpu.thread_id x
    %warp = gpu.subgroup_id : index
    %a = memref.load %x[%t] : memref<96xbf16>
    %r = scf.for %i = %c0 to %warp step %c1 iter_args(%value = %a) -> bf16 {
      %next, %valid = gpu.rotate %value, 9, 32 : bf16
      %old = memref.atomic_rmw addi %one, %turns[%t] : (i32, memref<96xi32>) -> i32
      scf.yield %next : bf16
    }
    memref.store %r, %o[%t] : memref<96xbf16>
    gpu.return
  }

  // Only the lanes on one side of the branch count. The last subgroup is short.
  // INPUT: t = np.arange(80); odd = t % 2 == 1; mine = t[:, None] // 32 == t // 32
  // LAUNCH: 1,1,1 of 20,2,2
  // NUMPY: np.where(odd, (mine & odd) @ x, np.where(mine & ~odd, x, -999).max(1)), x[t // 32 * 32 + 11]
  gpu.func @active_lanes(%x: memref<80xi64>, %o: memref<80xi64>, %chosen: memref<80xi64>) kernel {
    %c1 = arith.constant 1 : index
    %eleven = arith.constant 11 : i32
    %tx = gpu.thread_id x
    %ty = gpu.thread_id y
    %tz = gpu.thread_id z
    %t = affine.linearize_index [%tz, %ty, %tx] by (2, 2, 20) : index
    %a = memref.load %x[%t] : memref<80xi64>
    %lane = gpu.lane_id
    %parity = arith.andi %lane, %c1 : index
    %r = scf.index_switch %parity -> i64
    case 1 {
      %sum = gpu.subgroup_reduce add %a : (i64) -> i64
      scf.yield %sum : i64
    }
    default {
      %most = gpu.subgroup_reduce maxsi %a : (i64) -> i64
      scf.yield %most : i64
    }
    memref.store %r, %o[%t] : memref<80xi64>
    %shared = gpu.subgroup_broadcast %a, specific_lane %eleven : i64
    memref.store %shared, %chosen[%t] : memref<80xi64>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 128,1,1
  // NUMPY: x.reshape(2, 16, 4).sum(1, keepdims=True).repeat(16, 1).ravel(), [64, 2]
  gpu.func @wave_of_64(%x: memref<128xf32>, %o: memref<128xf32>, %sizes: memref<2xindex>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %t = gpu.thread_id x
    %a = memref.load %x[%t] : memref<128xf32>
    %r = gpu.subgroup_reduce add %a cluster(size = 16, stride = 4) : (f32) -> f32
    memref.store %r, %o[%t] : memref<128xf32>
    %size = gpu.subgroup_size : index
    %count = gpu.num_subgroups : index
    memref.store %size, %sizes[%c0] : memref<2xindex>
    memref.store %count, %sizes[%c1] : memref<2xindex>
    gpu.return
  }

  // LAUNCH: 1,1,1 of 21,1,1
  // NUMPY: np.r_[x[10:], [-1] * 10]
  gpu.func @width_of_the_workgroup(%x: memref<21xi8>, %o: memref<21xi8>) kernel {
    %none = arith.constant -1 : i8
    %ten = arith.constant 10 : i32
    %t = gpu.thread_id x
    %threads = gpu.block_dim x
    %width = arith.index_cast %threads : index to i32
    %a = memref.load %x[%t] : memref<21xi8>
    %other, %valid = gpu.shuffle down %a, %ten, %width : i8
    %r = arith.select %valid, %other, %none : i8
    memref.store %r, %o[%t] : memref<21xi8>
    gpu.return
  }

  // INPUT: width = 32
  // LAUNCH: 1,1,1 of 64,1,1
  // NUMPY: x[np.arange(64) ^ 31]
  gpu.func @width_as_argument(%width: i32, %x: memref<64xf64>, %o: memref<64xf64>) kernel {
    %mask = arith.constant 31 : i32
    %t = gpu.thread_id x
    %a = memref.load %x[%t] : memref<64xf64>
    %r, %valid = gpu.shuffle xor %a, %mask, %width : f64
    memref.store %r, %o[%t] : memref<64xf64>
    gpu.return
  }
}
}
