// RUN: %python -m against_numpy %s

module attributes {gpu.container_module} {
gpu.module @kernels {
  // INPUT: x = rng.integers(-999, 999, 256) * 4 + 1; o = [0, 1, 0, 0, 0, -1, -1, 0, 0]
  // LAUNCH: 4,1,1 of 64,1,1
  // NUMPY: [x.sum(), x.prod(), x.max(), x.min(), unsigned(x).max(), unsigned(x).min(),
  // NUMPY:  np.bitwise_and.reduce(x), np.bitwise_or.reduce(x), np.bitwise_xor.reduce(x)]
  gpu.func @integers(%x: memref<256xi32>, %o: memref<9xi32>) kernel {
    %t = gpu.global_id x
    %a = memref.load %x[%t] : memref<256xi32>
    %steps = vector.step : vector<9xindex>
    %at:9 = vector.to_elements %steps : vector<9xindex>
    %0 = memref.atomic_rmw addi %a, %o[%at#0] : (i32, memref<9xi32>) -> i32
    %1 = memref.atomic_rmw muli %a, %o[%at#1] : (i32, memref<9xi32>) -> i32
    %2 = memref.atomic_rmw maxs %a, %o[%at#2] : (i32, memref<9xi32>) -> i32
    %3 = memref.atomic_rmw mins %a, %o[%at#3] : (i32, memref<9xi32>) -> i32
    %4 = memref.atomic_rmw maxu %a, %o[%at#4] : (i32, memref<9xi32>) -> i32
    %5 = memref.atomic_rmw minu %a, %o[%at#5] : (i32, memref<9xi32>) -> i32
    %6 = memref.atomic_rmw andi %a, %o[%at#6] : (i32, memref<9xi32>) -> i32
    %7 = memref.atomic_rmw ori %a, %o[%at#7] : (i32, memref<9xi32>) -> i32
    %8 = memref.atomic_rmw xori %a, %o[%at#8] : (i32, memref<9xi32>) -> i32
    gpu.return
  }

  // INPUT: x = rng.integers(-50, 50, 256)
  // LAUNCH: 4,1,1 of 64,1,1
  // NUMPY: total + x.sum(), x.max(), x.min(), wide + (x * x).sum()
  gpu.func @floats(%x: memref<256xf32>, %total: memref<f32>, %most: memref<f32>, %least: memref<f32>, %wide: memref<f64>) kernel {
    %t = gpu.global_id x
    %a = memref.load %x[%t] : memref<256xf32>
    %0 = memref.atomic_rmw addf %a, %total[] : (f32, memref<f32>) -> f32
    %1 = memref.atomic_rmw maximumf %a, %most[] : (f32, memref<f32>) -> f32
    %2 = memref.atomic_rmw minnumf %a, %least[] : (f32, memref<f32>) -> f32
    %d = arith.extf %a : f32 to f64
    %3 = memref.generic_atomic_rmw %wide[] : memref<f64> {
    ^bb0(%old: f64):
      %new = math.fma %d, %d, %old : f64
      memref.atomic_yield %new : f64
    }
    gpu.return
  }

  // Every ticket is drawn once, and a swap gives back what was there.
  // INPUT: next = 0
  // LAUNCH: 4,1,1 of 64,1,1
  // NUMPY: 256, np.ones(256), x
  gpu.func @old_values(%next: memref<i32>, %x: memref<256xf32>, %before: memref<256xf32>) kernel {
    %one = arith.constant 1 : i32
    %mark = arith.constant 1.0 : f32
    %ticket = memref.atomic_rmw addi %one, %next[] : (i32, memref<i32>) -> i32
    %i = arith.index_cast %ticket : i32 to index
    %old = memref.atomic_rmw assign %mark, %x[%i] : (f32, memref<256xf32>) -> f32
    memref.store %old, %before[%i] : memref<256xf32>
    gpu.return
  }

  // INPUT: x = rng.integers(0, 16, 256); o = np.zeros(16)
  // LAUNCH: 16,1,1 of 16,1,1
  // NUMPY: np.bincount(x) / 2
  gpu.func @histogram(%x: memref<256xindex>, %o: memref<16xf32>)
      workgroup(%bins: memref<16xf32, #gpu.address_space<workgroup>>) kernel {
    %t = gpu.thread_id x
    %g = gpu.global_id x
    %zero = arith.constant 0.0 : f32
    %half = arith.constant 0.5 : f32
    memref.store %zero, %bins[%t] : memref<16xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %bin = memref.load %x[%g] : memref<256xindex>
    %0 = memref.atomic_rmw addf %half, %bins[%bin] : (f32, memref<16xf32, #gpu.address_space<workgroup>>) -> f32
    gpu.barrier
    %count = memref.load %bins[%t] : memref<16xf32, #gpu.address_space<workgroup>>
    %1 = memref.atomic_rmw addf %count, %o[%t] : (f32, memref<16xf32>) -> f32
    gpu.return
  }

  // Neighbours in one word are updated at once.
  // INPUT: halves = np.arange(3)
  // LAUNCH: 2,1,1 of 3,30,1
  // NUMPY: octets.astype(int) + 60 * 7, np.maximum(shorts, -9), halves + 30
  gpu.func @narrow(%octets: memref<3xi8>, %shorts: memref<3xi16>, %halves: memref<3xf16>) kernel {
    %t = gpu.thread_id x
    %seven = arith.constant 7 : i8
    %floor = arith.constant -9 : i16
    %half = arith.constant 0.5 : f16
    %0 = memref.atomic_rmw addi %seven, %octets[%t] : (i8, memref<3xi8>) -> i8
    %1 = memref.atomic_rmw maxs %floor, %shorts[%t] : (i16, memref<3xi16>) -> i16
    %2 = memref.atomic_rmw addf %half, %halves[%t] : (f16, memref<3xf16>) -> f16
    gpu.return
  }

  // LAUNCH: 1,1,1 of 16,1,1
  // NUMPY: [x.sum()]
  gpu.func @wide_and_shared(%x: memref<16xf64>, %o: memref<1xf64>) workgroup(%s: memref<1xf64, #gpu.address_space<workgroup>>) kernel {
    %t = gpu.thread_id x
    %c0 = arith.constant 0 : index
    %z = arith.constant 0.0 : f64
    memref.store %z, %s[%c0] : memref<1xf64, #gpu.address_space<workgroup>>
    gpu.barrier
    %a = memref.load %x[%t] : memref<16xf64>
    %b = memref.atomic_rmw addf %a, %s[%c0] : (f64, memref<1xf64, #gpu.address_space<workgroup>>) -> f64
    gpu.barrier
    %c = memref.load %s[%c0] : memref<1xf64, #gpu.address_space<workgroup>>
    memref.store %c, %o[%c0] : memref<1xf64>
    gpu.return
  }
}
}
