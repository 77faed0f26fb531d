// A nest that is too large for the device still runs.
// DEFINE: %{run} = kiln-run %s -e count --input=300x40xi32 --input=i32=1 --expected-output=300x40xi32=1
// RUN: env KILN_DEVICE_MASK=max_threads=16 %{run} --pass-pipeline=convert-loops-to-gpu --launch-times | FileCheck %s
// RUN: env KILN_DEVICE_MASK=max_threads=16 %{run} --map-loops --launch-times | FileCheck %s
// RUN: env KILN_DEVICE_MASK=max_buffer_bytes=4096 %{run} --map-loops --launch-times | count 0
// CHECK: Compute shader execution time
func.func @count(%a: memref<?x?xi32>, %step: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %a, %c0 : memref<?x?xi32>
  %columns = memref.dim %a, %c1 : memref<?x?xi32>
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to %columns {
      %old = affine.load %a[%i, %j] : memref<?x?xi32>
      %new = arith.addi %old, %step : i32
      affine.store %new, %a[%i, %j] : memref<?x?xi32>
    }
  }
  return
}
