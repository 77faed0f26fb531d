// A thousand launches of a tiny kernel. Each function returns the count that it reached.

func.func private @increment(%counter: memref<1xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1.0 : f32
    %old = memref.load %counter[%tx] : memref<1xf32>
    %new = arith.addf %old, %one : f32
    memref.store %new, %counter[%tx] : memref<1xf32>
    gpu.terminator
  }
  return
}

// The host reads and writes the counter between launches.
func.func @synchronous() -> f32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %counter = memref.alloc() : memref<1xf32>
  %count = affine.for %i = 0 to 1000 iter_args(%seen = %zero) -> f32 {
    memref.store %seen, %counter[%c0] : memref<1xf32>
    func.call @increment(%counter) : (memref<1xf32>) -> ()
    %next = memref.load %counter[%c0] : memref<1xf32>
    affine.yield %next : f32
  }
  memref.dealloc %counter : memref<1xf32>
  return %count : f32
}

func.func @queued() -> f32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %counter = gpu.alloc() : memref<1xf32>
  %host = memref.alloca() : memref<1xf32>
  gpu.memset %counter, %zero : memref<1xf32>, f32
  affine.for %i = 0 to 1000 {
    func.call @increment(%counter) : (memref<1xf32>) -> ()
  }
  gpu.memcpy %host, %counter : memref<1xf32>, memref<1xf32>
  gpu.dealloc %counter : memref<1xf32>
  %count = memref.load %host[%c0] : memref<1xf32>
  return %count : f32
}
