// Each function works at the far end of an array whose size it is given.
func.func @on_host(%bytes: index) -> memref<?xi8> {
  %c1 = arith.constant 1 : index
  %mark = arith.constant 90 : i8
  %m = memref.alloc(%bytes) : memref<?xi8>
  %last = arith.subi %bytes, %c1 : index
  memref.store %mark, %m[%last] : memref<?xi8>
  return %m : memref<?xi8>
}

func.func @in_kernel(%bytes: index) -> i8 {
  %c1 = arith.constant 1 : index
  %m = memref.alloc(%bytes) : memref<?xi8>
  %last = arith.subi %bytes, %c1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %mark = arith.constant 90 : i8
    memref.store %mark, %m[%last] : memref<?xi8>
    gpu.terminator
  }
  %x = memref.load %m[%last] : memref<?xi8>
  return %x : i8
}

func.func @in_linalg(%count: index) -> f32 {
  %c1 = arith.constant 1 : index
  %mark = arith.constant 90.0 : f32
  %m = memref.alloc(%count) : memref<?xf32>
  linalg.fill ins(%mark : f32) outs(%m : memref<?xf32>)
  linalg.add ins(%m, %m : memref<?xf32>, memref<?xf32>) outs(%m : memref<?xf32>)
  %last = arith.subi %count, %c1 : index
  %x = memref.load %m[%last] : memref<?xf32>
  return %x : f32
}

// A small view at the far end of a large array.
func.func @in_view(%bytes: index) -> i8 {
  %size = arith.constant 64 : index
  %mark = arith.constant 45 : i8
  %m = memref.alloc(%bytes) : memref<?xi8>
  %first = arith.subi %bytes, %size : index
  %end = memref.subview %m[%first] [64] [1] : memref<?xi8> to memref<64xi8, strided<[1], offset: ?>>
  linalg.fill ins(%mark : i8) outs(%end : memref<64xi8, strided<[1], offset: ?>>)
  %x = memref.load %m[%first] : memref<?xi8>
  return %x : i8
}

func.func @last(%m: memref<?xi8>) -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bytes = memref.dim %m, %c0 : memref<?xi8>
  %last = arith.subi %bytes, %c1 : index
  %x = memref.load %m[%last] : memref<?xi8>
  return %x : i8
}
