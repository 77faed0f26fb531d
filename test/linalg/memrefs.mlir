// RUN: %python -m against_numpy %s
// RUN: %python -m against_numpy %s -- --target=cpu

// An input that overlaps the output is read as it was before the op.
// NUMPY: x.T
func.func @transpose_in_place(%x: memref<40x40xf32>) {
  linalg.transpose ins(%x : memref<40x40xf32>) outs(%x : memref<40x40xf32>) permutation = [1, 0]
  return
}

// NUMPY: put(x, slice(1, None), x[:-1])
func.func @shift(%x: memref<1000xi32>) {
  %low = memref.subview %x[0] [999] [1] : memref<1000xi32> to memref<999xi32, strided<[1]>>
  %high = memref.subview %x[1] [999] [1] : memref<1000xi32> to memref<999xi32, strided<[1], offset: 1>>
  linalg.copy ins(%low : memref<999xi32, strided<[1]>>) outs(%high : memref<999xi32, strided<[1], offset: 1>>)
  return
}

// NUMPY: x + x @ x
func.func @square_in_place(%x: memref<48x48xi32>) {
  linalg.matmul ins(%x, %x : memref<48x48xi32>, memref<48x48xi32>) outs(%x : memref<48x48xi32>)
  return
}

// NUMPY: put(x, np.s_[17:33, 19:35], x[1:17, 3:11] @ x[20:28, 0:16])
func.func @blocks_of_one_buffer(%x: memref<35x37xf32>) {
  %zero = arith.constant 0.0 : f32
  %a = memref.subview %x[1, 3] [16, 8] [1, 1] : memref<35x37xf32> to memref<16x8xf32, strided<[37, 1], offset: 40>>
  %b = memref.subview %x[20, 0] [8, 16] [1, 1] : memref<35x37xf32> to memref<8x16xf32, strided<[37, 1], offset: 740>>
  %c = memref.subview %x[17, 19] [16, 16] [1, 1] : memref<35x37xf32> to memref<16x16xf32, strided<[37, 1], offset: 648>>
  linalg.fill ins(%zero : f32) outs(%c : memref<16x16xf32, strided<[37, 1], offset: 648>>)
  linalg.matmul ins(%a, %b : memref<16x8xf32, strided<[37, 1], offset: 40>>, memref<8x16xf32, strided<[37, 1], offset: 740>>) outs(%c : memref<16x16xf32, strided<[37, 1], offset: 648>>)
  return
}

// Rows of an odd number of bytes start at every alignment.
// NUMPY: np.cumsum(x, 0)
func.func @row_by_row(%x: memref<6x7xi8>) {
  affine.for %i = 1 to 6 {
    %h = affine.apply affine_map<(i) -> (i - 1)>(%i)
    %above = memref.subview %x[%h, 0] [1, 7] [1, 1] : memref<6x7xi8> to memref<7xi8, strided<[1], offset: ?>>
    %row = memref.subview %x[%i, 0] [1, 7] [1, 1] : memref<6x7xi8> to memref<7xi8, strided<[1], offset: ?>>
    linalg.add ins(%above, %row : memref<7xi8, strided<[1], offset: ?>>, memref<7xi8, strided<[1], offset: ?>>) outs(%row : memref<7xi8, strided<[1], offset: ?>>)
  }
  return
}

// NUMPY: 2 * put(2 * x, 3, 2 * x[0])
func.func @host_between_kernels(%x: memref<8xf32>) {
  linalg.add ins(%x, %x : memref<8xf32>, memref<8xf32>) outs(%x : memref<8xf32>)
  %v = affine.load %x[0] : memref<8xf32>
  affine.store %v, %x[3] : memref<8xf32>
  %stack = memref.alloca() : memref<8xf32>
  linalg.copy ins(%x : memref<8xf32>) outs(%stack : memref<8xf32>)
  linalg.add ins(%x, %stack : memref<8xf32>, memref<8xf32>) outs(%x : memref<8xf32>)
  return
}

// NUMPY: softmax(x, 0), softmax(softmax(x, 1), 0)
func.func @softmax(%x: memref<5x40xf32>, %o: memref<5x40xf32>) {
  linalg.softmax dimension(1) ins(%x : memref<5x40xf32>) outs(%o : memref<5x40xf32>)
  linalg.softmax dimension(0) ins(%x : memref<5x40xf32>) outs(%x : memref<5x40xf32>)
  linalg.softmax dimension(0) ins(%o : memref<5x40xf32>) outs(%o : memref<5x40xf32>)
  return
}

// NUMPY: 2 * x
func.func @call_in_the_body(%x: memref<9xf32>) {
  linalg.map ins(%x : memref<9xf32>) outs(%x : memref<9xf32>) (%a: f32, %o: f32) {
    %v = func.call @twice(%a) : (f32) -> f32
    linalg.yield %v : f32
  }
  return
}

func.func private @twice(%x: f32) -> f32 {
  %r = arith.addf %x, %x : f32
  return %r : f32
}

// NUMPY: np.cumsum(x)
func.func @running(%x: memref<500xi32>) {
  %c0 = arith.constant 0 : index
  %acc = memref.alloc() : memref<i32>
  %z = arith.constant 0 : i32
  memref.store %z, %acc[] : memref<i32>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]} outs(%x, %acc : memref<500xi32>, memref<i32>) {
  ^bb0(%a: i32, %c: i32):
    %s = arith.addi %a, %c : i32
    linalg.yield %s, %s : i32, i32
  }
  return
}

// INPUT: x = rng.integers(0, 8, 500); o = np.zeros(8)
// NUMPY: np.bincount(x)
func.func @histogram(%x: memref<500xindex>, %o: memref<8xi32>) {
  %one = arith.constant 1 : i32
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["reduction"]} ins(%x : memref<500xindex>) {
  ^bb0(%a: index):
    %c = memref.load %o[%a] : memref<8xi32>
    %s = arith.addi %one, %c : i32
    memref.store %s, %o[%a] : memref<8xi32>
    linalg.yield
  }
  return
}
