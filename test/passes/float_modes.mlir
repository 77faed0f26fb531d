// A kernel asks for each float mode at the widths where the device has it.
// RUN: printf 'Card\n features: preserve_denormals denormals16 round_to_even round_to_even32\n' > %t.txt
// RUN: kiln-opt %s --device=@%t.txt --emit=spvasm | FileCheck %s --implicit-check-not=OpExecutionMode
// CHECK: OpExecutionMode {{.*}} LocalSize
// CHECK: OpExecutionMode {{.*}} DenormPreserve 16
// CHECK: OpExecutionMode {{.*}} RoundingModeRTE 32

// A quotient is corrected, unless a flag allows the driver's.
// CHECK: Fma
// RUN: sed 's/divisor : /divisor fastmath<arcp> : /' %s | kiln-opt - --device=@%t.txt --emit=spvasm > %t.fast
// RUN: not grep Fma %t.fast
func.func @main(%x: tensor<8xf32>, %divisor: tensor<8xf32>) -> tensor<8xf32> {
  %q = arith.divf %x, %divisor : tensor<8xf32>
  return %q : tensor<8xf32>
}
