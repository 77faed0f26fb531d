// RUN: kiln-opt %s --kiln-direct-roundings | FileCheck %s
// RUN: %python -m against_numpy %s
// RUN: %python -m against_numpy %s -- --target=cpu
// CHECK-NOT: {{toward_zero|downward|upward|to_nearest}}

// Between 2048 and 4096, f16 has the even numbers.
// INPUT: x = [2049, 2051, -2049, 2048.5, -2049.5, 2050, 1e9, -1e9, np.inf, np.nan, 1e-30, -1e-30]
// INPUT: most = 65504; least = 2.0**-24; inf = np.inf; nan = np.nan
// TOLERANCE: 1e-30
// NUMPY: [2048, 2052, -2048, 2048, -2050, 2050, inf, -inf, inf, nan, 0, 0],
// NUMPY: [2048, 2050, -2050, 2048, -2050, 2050, most, -inf, inf, nan, 0, -least],
// NUMPY: [2050, 2052, -2048, 2050, -2048, 2050, inf, -most, inf, nan, least, 0],
// NUMPY: [2048, 2050, -2048, 2048, -2048, 2050, most, -most, inf, nan, 0, 0],
// NUMPY: [2050, 2052, -2050, 2048, -2050, 2050, inf, -inf, inf, nan, 0, 0]
func.func @halves(%x: tensor<12xf32>) -> (tensor<12xf16>, tensor<12xf16>, tensor<12xf16>, tensor<12xf16>, tensor<12xf16>) {
  %0 = arith.truncf %x to_nearest_even : tensor<12xf32> to tensor<12xf16>
  %1 = arith.truncf %x downward : tensor<12xf32> to tensor<12xf16>
  %2 = arith.truncf %x upward : tensor<12xf32> to tensor<12xf16>
  %3 = arith.truncf %x toward_zero : tensor<12xf32> to tensor<12xf16>
  %4 = arith.truncf %x to_nearest_away : tensor<12xf32> to tensor<12xf16>
  return %0, %1, %2, %3, %4 : tensor<12xf16>, tensor<12xf16>, tensor<12xf16>, tensor<12xf16>, tensor<12xf16>
}

// INPUT: x = [259.5, -259.5, 1 + 2.0**-40]
// TOLERANCE: 1e-30
// NUMPY: [258, -258, 1], [259.5, -259.5, 1 + 2.0**-23]
func.func @from_f64(%x: tensor<3xf64>) -> (tensor<3xbf16>, tensor<3xf32>) {
  %0 = arith.truncf %x toward_zero : tensor<3xf64> to tensor<3xbf16>
  %1 = arith.truncf %x upward : tensor<3xf64> to tensor<3xf32>
  return %0, %1 : tensor<3xbf16>, tensor<3xf32>
}

// INPUT: x = [2051, -2051]
// TOLERANCE: 1e-30
// NUMPY: [2050, -2052]
func.func @host_vector(%x: memref<2xf32>, %o: memref<2xf16>) {
  %c0 = arith.constant 0 : index
  %v = vector.load %x[%c0] : memref<2xf32>, vector<2xf32>
  %r = arith.truncf %v downward : vector<2xf32> to vector<2xf16>
  vector.store %r, %o[%c0] : memref<2xf16>, vector<2xf16>
  return
}
