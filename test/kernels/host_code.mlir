// RUN: %python -m against_numpy %s

// NUMPY: x**3, np.clip(x, -1, 1)
func.func @math(%x: f32) -> (f32, f32) {
  %three = arith.constant 3 : i64
  %low = arith.constant -1.0 : f32
  %high = arith.constant 1.0 : f32
  %power = math.fpowi %x, %three : f32, i64
  %clamped = math.clampf %x to [%low, %high] : f32
  return %power, %clamped : f32, f32
}

// NUMPY: x.cumsum()
func.func @scan(%x: memref<5xi32>, %o: memref<5xi32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant dense<0> : vector<i32>
  %v = vector.load %x[%c0] : memref<5xi32>, vector<5xi32>
  %sums, %total = vector.scan <add>, %v, %zero {inclusive = true, reduction_dim = 0} : vector<5xi32>, vector<i32>
  vector.store %sums, %o[%c0] : memref<5xi32>, vector<5xi32>
  return
}

func.func private @count(%mask: vector<1xi1>) -> vector<1xi32> {
  %r = arith.extui %mask : vector<1xi1> to vector<1xi32>
  return %r : vector<1xi32>
}

// INPUT: flag = True
// NUMPY: 1
func.func @mask_of_one(%flag: i1) -> i32 {
  %mask = vector.from_elements %flag : vector<1xi1>
  %counts = call @count(%mask) : (vector<1xi1>) -> vector<1xi32>
  %r = vector.extract %counts[0] : i32 from vector<1xi32>
  return %r : i32
}

func.func private @only_for_kernels() -> index {
  %t = gpu.thread_id x
  return %t : index
}

// NUMPY: np.arange(4)
func.func @calls_from_a_launch(%o: memref<4xindex>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %own = func.call @only_for_kernels() : () -> index
    memref.store %own, %o[%t] : memref<4xindex>
    gpu.terminator
  }
  return
}
