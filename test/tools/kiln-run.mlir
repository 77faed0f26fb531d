// DEFINE: %{scale} = kiln-run %s -e scale --input='2x2xf32=1 2 3 4' --input=f32=-2

// RUN: %{scale} | FileCheck %s --check-prefix=PRINTED
// PRINTED: 2x2xf32=[-2 -4][-6 -8]

// RUN: %{scale} --output=@%t.npy
// RUN: kiln-run - -e scale -input=@%t.npy -input f32=0.5 --expected-output='2x2xf32=-1 -2 -3 -4' < %s

// RUN: not %{scale} --expected-output='2x2xf32=-2 -4 -6.5 -8' 2>&1 | FileCheck %s --check-prefix=WRONG
// RUN: %{scale} --expected-output='2x2xf32=-2 -4 -6.5 -8' --atol=0.6
// RUN: %{scale} --expected-output='2x2xf32=-2 -4 -6.5 -8' --rtol=0.1
// WRONG: error: result 1: 1 of 4 elements

// The intermediate value stays on the device.
// RUN: kiln-run %s -e two_kernels --input=8x8xf32=1 --benchmark | FileCheck %s --check-prefix=TIMES
// TIMES: device time: {{[0-9.]+}} us on
// TIMES-COUNT-2: us in 1 launches, timed alone
// TIMES-NEXT: transfers: {{[0-9.]+}} us, 256 bytes up and 256 down
// TIMES-NEXT: whole call: {{[0-9.]+}} us
// RUN: %{scale} --benchmark --json | %python -c "import json, sys; \
// RUN:   report = json.load(sys.stdin); assert report['seconds'] > 0 and len(report['kernels']) == 1"

// RUN: kiln-run %s -O3 --entry-point-result=i32 | FileCheck %s --check-prefix=SCALAR
// SCALAR: {{^}}42{{$}}

// The JIT leaves no files behind.
// RUN: rm -rf %t.dumps && mkdir %t.dumps && env JITDUMPDIR=%t.dumps kiln-run %s && rmdir %t.dumps

// RUN: mlir-vulkan-runner %S/../cases/zero_trip_loop.mlir | FileCheck %s --check-prefix=LAUNCH
// LAUNCH: Compute shader execution time
// LAUNCH: Command buffer submit time
// LAUNCH: Wait idle time

// RUN: kiln-run --list-devices | FileCheck %s --check-prefix=DEVICES
// DEVICES: {{[0-9]}}: llvmpipe
// DEVICES-NEXT: kind: software
// DEVICES-NEXT: score: {{[0-9]+}}
// DEVICES-NEXT: driver: llvmpipe Mesa
// DEVICES: limits: {{.*}} max_shared_bytes=32768
// DEVICES: cooperative matrices: {{.*}}8x8x8:f16->f32
// RUN: %{scale} --device=0 | FileCheck %s --check-prefix=PRINTED
// RUN: env -u KILN_DEVICE %{scale} | FileCheck %s --check-prefix=PRINTED

// The script below would fail if it ran unasked.
// RUN: not %{scale} --schedule=%s 2>&1 | FileCheck %s --check-prefix=SCRIPT
// RUN: not %{scale} --pass-pipeline=transform-interpreter 2>&1 | FileCheck %s --check-prefix=SCRIPT
// SCRIPT: kiln-run.mlir:{{[0-9]+}}:{{[0-9]+}}: error: {{.*}}expected to contain 2 payload

func.func @scale(%x: tensor<2x2xf32>, %by: f32) -> tensor<2x2xf32> {
  %all = tensor.splat %by : tensor<2x2xf32>
  %r = arith.mulf %x, %all : tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

func.func @two_kernels(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %e = tensor.empty() : tensor<8x8xf32>
  %y = math.exp %x : tensor<8x8xf32>
  %zero = arith.constant 0.0 : f32
  %z = linalg.fill ins(%zero : f32) outs(%e : tensor<8x8xf32>) -> tensor<8x8xf32>
  %r = linalg.matmul ins(%y, %y : tensor<8x8xf32>, tensor<8x8xf32>) outs(%z : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

func.func @main() -> i32 {
  %answer = arith.constant 42 : i32
  return %answer : i32
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %a, %b = transform.split_handle %root : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
