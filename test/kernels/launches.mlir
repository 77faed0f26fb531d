// RUN: %python -m against_numpy %s
// RUN: env KILN_DEVICE_MASK=max_grid=2,vulkan_minor=1,i64 %python -m against_numpy %s run_time_sizes

#shared = #gpu.address_space<workgroup>

// INPUT: sizes = [5, 3, 4, 2, 3, 2]
// NUMPY: np.arange(720).reshape(8, 9, 10), [5 * 2 * 3 * 3 * 4 * 2]
func.func @run_time_sizes(%sizes: memref<6xi32>, %o: memref<8x9x10xi32>, %threads: memref<1xi32>) {
  %words = affine.vector_load %sizes[0] : memref<6xi32>, vector<6xi32>
  %all = arith.index_cast %words : vector<6xi32> to vector<6xindex>
  %n:6 = vector.to_elements %all : vector<6xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n#0, %gy = %n#1, %gz = %n#2) threads(%tx, %ty, %tz) in (%sx = %n#3, %sy = %n#4, %sz = %n#5) {
    %x = gpu.global_id x
    %y = gpu.global_id y
    %z = gpu.global_id z
    %at = affine.linearize_index [%z, %y, %x] by (8, 9, 10) : index
    %value = arith.index_cast %at : index to i32
    memref.store %value, %o[%z, %y, %x] : memref<8x9x10xi32>
    %one = arith.constant 1 : i32
    %block = gpu.all_reduce add %one {} : (i32) -> i32
    %grid = vector.from_elements %gx, %gy, %gz : vector<3xindex>
    %blocks = vector.reduction <mul>, %grid : vector<3xindex> into index
    %count = arith.index_cast %blocks : index to i32
    %total = arith.muli %block, %count : i32
    affine.store %total, %threads[0] : memref<1xi32>
    gpu.terminator
  }
  return
}

// INPUT: none = 0
// NUMPY: o
func.func @empty_grid(%none: index, %o: memref<4xindex>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %none, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %c1, %o[%bx] : memref<4xindex>
    gpu.terminator
  }
  return
}

// Two views of one buffer interleave, and one of them runs backwards.
// NUMPY: put(x, slice(2, 14, 2), x[13:2:-2])
func.func @interleaved_views(%x: memref<15xi8>) {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %even = memref.subview %x[2] [6] [2] : memref<15xi8> to memref<6xi8, strided<[2], offset: 2>>
  %odd = memref.reinterpret_cast %x to offset: [13], sizes: [6], strides: [-2] : memref<15xi8> to memref<6xi8, strided<[-2], offset: 13>>
  %any = memref.cast %odd : memref<6xi8, strided<[-2], offset: 13>> to memref<?xi8, strided<[?], offset: ?>>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c6, %sy = %c1, %sz = %c1) {
    %a = memref.load %any[%t] : memref<?xi8, strided<[?], offset: ?>>
    memref.store %a, %even[%t] : memref<6xi8, strided<[2], offset: 2>>
    gpu.terminator
  }
  return
}

// NUMPY: x[::-1], flags[::-1]
func.func @dynamic_shared_memory(%x: memref<8xf32>, %flags: memref<8xi1>) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %bytes = arith.constant 64 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1)
      dynamic_shared_memory_size %bytes workgroup(%bits: memref<8xi1, #shared>) {
    %all = gpu.dynamic_shared_memory : memref<?xi8, #shared>
    %c32 = arith.constant 32 : index
    %tile = memref.view %all[%c32][] : memref<?xi8, #shared> to memref<8xf32, #shared>
    %u = affine.apply affine_map<(t) -> (7 - t)>(%t)
    %a = memref.load %x[%t] : memref<8xf32>
    %f = memref.load %flags[%t] : memref<8xi1>
    memref.store %a, %tile[%u] : memref<8xf32, #shared>
    memref.store %f, %bits[%u] : memref<8xi1, #shared>
    gpu.barrier
    %b = memref.load %tile[%t] : memref<8xf32, #shared>
    %g = memref.load %bits[%t] : memref<8xi1, #shared>
    memref.store %b, %x[%t] : memref<8xf32>
    memref.store %g, %flags[%t] : memref<8xi1>
    gpu.terminator
  }
  return
}

// A launch calls a function of the host's module.
// NUMPY: x * by
func.func @calls(%x: memref<3x4xf32>, %by: f32) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%b, %y, %z) in (%gx = %c3, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    func.call @scale_row(%x, %b, %by) : (memref<3x4xf32>, index, f32) -> ()
    gpu.terminator
  }
  return
}

func.func private @scale_row(%x: memref<3x4xf32>, %i: index, %by: f32) {
  affine.for %j = 0 to 4 {
    %a = memref.load %x[%i, %j] : memref<3x4xf32>
    %scaled = arith.mulf %a, %by : f32
    memref.store %scaled, %x[%i, %j] : memref<3x4xf32>
  }
  return
}

// Reads past a user's buffer give some value, and writes past it touch nothing else.
// INPUT: far = 1 << 20
// NUMPY: y
func.func @out_of_bounds(%far: index, %x: memref<4xi32>, %y: memref<4xi32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %a = memref.load %y[%far] : memref<4xi32>
    memref.store %a, %x[%far] : memref<4xi32>
    gpu.terminator
  }
  return
}
