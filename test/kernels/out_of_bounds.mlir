// Lavapipe runs kernels in the tool's own process, so a stray access that got through would crash it
// or change %bystander.
// RUN: %python -m against_numpy %s
// RUN: env KILN_DEVICE_MASK=robust_access %python -m against_numpy %s

// Lavapipe confines some of these itself, so the clamps are checked too.
// RUN: kiln-run %s -e own_memory --emit=spvasm | FileCheck %s
// CHECK: OpVariable {{.*}} Private
// CHECK-COUNT-6: UMin
// CHECK: OpVariable {{.*}} Workgroup
// CHECK-COUNT-6: UMin

// An access that is provably inside costs nothing.
// RUN: env KILN_DEVICE_MASK=robust_access kiln-run %s -e inside --emit=spvasm > %t.inside
// RUN: not grep UMin %t.inside
// RUN: sed 's/ mod 8/ mod 9/' %s | env KILN_DEVICE_MASK=robust_access kiln-run - -e inside --emit=spvasm | grep UMin

#shared = #gpu.address_space<workgroup>

module attributes {gpu.container_module} {
gpu.module @kernels {
  // Stores, loads and updates on both sides of the memref, out to 2^32 elements away.
  func.func private @sweep(%m: memref<?xi32>, %thread: index) -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c29 = arith.constant 29 : index
    %c16 = arith.constant 16 : index
    %junk = arith.constant -1 : i32
    %row = vector.broadcast %junk : i32 to vector<4xi32>
    %r = scf.for %power = %c0 to %c29 step %c1 iter_args(%seen = %junk) -> i32 {
      %far = arith.shli %c16, %power : index
      %after = arith.addi %far, %thread : index
      %before = arith.subi %thread, %far : index
      memref.store %junk, %m[%after] : memref<?xi32>
      memref.store %junk, %m[%before] : memref<?xi32>
      vector.store %row, %m[%far] : memref<?xi32>, vector<4xi32>
      %a = memref.atomic_rmw ori %junk, %m[%after] : (i32, memref<?xi32>) -> i32
      %b = memref.atomic_rmw muli %junk, %m[%before] : (i32, memref<?xi32>) -> i32
      %c = memref.load %m[%after] : memref<?xi32>
      %ab = arith.ori %a, %b : i32
      %abc = arith.ori %ab, %c : i32
      %all = arith.xori %abc, %seen : i32
      scf.yield %all : i32
    }
    return %r : i32
  }

  // INPUT: m = np.zeros(16)
  // LAUNCH: 1,1,1 of 16,1,1
  // NUMPY: bystander
  gpu.func @buffer(%m: memref<?xi32>, %seen: memref<16xi32>, %bystander: memref<64xi32>) kernel {
    %t = gpu.thread_id x
    %r = func.call @sweep(%m, %t) : (memref<?xi32>, index) -> i32
    memref.store %r, %seen[%t] : memref<16xi32>
    %own = memref.load %bystander[%t] : memref<64xi32>
    memref.store %own, %bystander[%t] : memref<64xi32>
    gpu.return
  }

  // INPUT: m = np.zeros(16)
  // LAUNCH: 1,1,1 of 16,1,1
  // NUMPY: bystander
  gpu.func @private(%m: memref<?xi32>, %seen: memref<16xi32>, %bystander: memref<64xi32>) kernel {
    %t = gpu.thread_id x
    %own_memory = memref.alloca() : memref<16xi32>
    %any = memref.cast %own_memory : memref<16xi32> to memref<?xi32>
    %r = func.call @sweep(%any, %t) : (memref<?xi32>, index) -> i32
    memref.store %r, %seen[%t] : memref<16xi32>
    %own = memref.load %bystander[%t] : memref<64xi32>
    memref.store %own, %bystander[%t] : memref<64xi32>
    gpu.return
  }

  // INPUT: m = np.zeros(16)
  // LAUNCH: 1,1,1 of 16,1,1
  // NUMPY: bystander
  gpu.func @workgroup(%m: memref<?xi32>, %seen: memref<16xi32>, %bystander: memref<64xi32>) workgroup(%tile: memref<16xi32, #shared>) kernel {
    %t = gpu.thread_id x
    %any = memref.memory_space_cast %tile : memref<16xi32, #shared> to memref<16xi32>
    %all = memref.cast %any : memref<16xi32> to memref<?xi32>
    %r = func.call @sweep(%all, %t) : (memref<?xi32>, index) -> i32
    memref.store %r, %seen[%t] : memref<16xi32>
    %own = memref.load %bystander[%t] : memref<64xi32>
    memref.store %own, %bystander[%t] : memref<64xi32>
    gpu.return
  }
}

func.func @own_memory(%m: memref<?xi32>, %seen: memref<16xi32>, %o: memref<64xi32>, %n: index) {
  gpu.launch_func @kernels::@private blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<?xi32>, %seen : memref<16xi32>, %o : memref<64xi32>)
  gpu.launch_func @kernels::@workgroup blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<?xi32>, %seen : memref<16xi32>, %o : memref<64xi32>)
  return
}

func.func @inside(%m: memref<4x8xf32>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1)
      workgroup(%tile: memref<4x8xf32, #shared>) {
    %row = affine.apply affine_map<(t) -> (t floordiv 8)>(%t)
    %column = affine.apply affine_map<(t) -> (t mod 8)>(%t)
    %x = memref.load %m[%row, %column] : memref<4x8xf32>
    memref.store %x, %tile[%row, %column] : memref<4x8xf32, #shared>
    gpu.barrier
    affine.for %i = 0 to 4 {
      %y = memref.load %tile[%i, %column] : memref<4x8xf32, #shared>
      memref.store %y, %m[%row, %column] : memref<4x8xf32>
    }
    gpu.terminator
  }
  return
}
}
