// RUN: %python -m against_numpy %s
// RUN: env KILN_DEVICE_MASK=max_push_bytes=16 %python -m against_numpy %s

// NUMPY: x.astype(float) + y
func.func @two_vectors(%x: memref<2x3xf16>, %y: memref<3xi64>, %o: memref<2x3xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0.0 : f16
  %halves = vector.transfer_read %x[%c0, %c0], %pad : memref<2x3xf16>, vector<2x3xf16>
  %longs = vector.load %y[%c0] : memref<3xi64>, vector<3xi64>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %a = arith.extf %halves : vector<2x3xf16> to vector<2x3xf64>
    %row = arith.sitofp %longs : vector<3xi64> to vector<3xf64>
    %b = vector.broadcast %row : vector<3xf64> to vector<2x3xf64>
    %sum = arith.addf %a, %b : vector<2x3xf64>
    vector.store %sum, %o[%c0, %c0] : memref<2x3xf64>, vector<2x3xf64>
    gpu.terminator
  }
  return
}
