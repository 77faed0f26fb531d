// A value that is narrowed and widened again keeps the narrow type's rounding and range.
// RUN: kiln-run %s -e through_narrow --input="2xf32=1.0001 100000" --input="2xf64=1.00000000001 1e300" \
// RUN:   | FileCheck %s --match-full-lines

// CHECK: 2xf32=1 inf
// CHECK: 2xf64=1 inf
// CHECK: 2xf32=0 99839
#same = affine_map<(i) -> (i)>
func.func @through_narrow(%x: tensor<2xf32>, %y: tensor<2xf64>)
    -> (tensor<2xf32>, tensor<2xf64>, tensor<2xf32>) {
  %r:3 = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel"]}
      outs(%x, %y, %x : tensor<2xf32>, tensor<2xf64>, tensor<2xf32>) {
  ^bb0(%a: f32, %b: f64, %c: f32):
    %half = arith.truncf %a : f32 to f16
    %from_half = arith.extf %half : f16 to f32
    %single = arith.truncf %b : f64 to f32
    %from_single = arith.extf %single : f32 to f64
    %brain = arith.truncf %c : f32 to bf16
    %from_brain = arith.extf %brain : bf16 to f32
    %one = arith.constant 1.0 : f32
    %less = arith.subf %from_brain, %one : f32
    linalg.yield %from_half, %from_single, %less : f32, f64, f32
  } -> (tensor<2xf32>, tensor<2xf64>, tensor<2xf32>)
  return %r#0, %r#1, %r#2 : tensor<2xf32>, tensor<2xf64>, tensor<2xf32>
}

// So does an integer that passes through a float.
// RUN: kiln-run %s -e through_float --input="2xi32=16777217 2049" \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=INT
// INT: 2xi32=16777216 2049
// INT: 2xi32=1 2048
func.func @through_float(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %r:2 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      outs(%x, %x : tensor<2xi32>, tensor<2xi32>) {
  ^bb0(%a: i32, %b: i32):
    %single = arith.sitofp %a : i32 to f32
    %from_single = arith.fptosi %single : f32 to i32
    %short = arith.trunci %b : i32 to i16
    %half = arith.uitofp %short : i16 to f16
    %from_half = arith.fptoui %half : f16 to i32
    linalg.yield %from_single, %from_half : i32, i32
  } -> (tensor<2xi32>, tensor<2xi32>)
  return %r#0, %r#1 : tensor<2xi32>, tensor<2xi32>
}

// A function and its inverse keep the overflow or the NaN between them.
// RUN: kiln-run %s -e through_inverse --input="2xf32=200 -1" \
// RUN:   | FileCheck %s --match-full-lines --check-prefix=MATH
// MATH: 2xf32=inf {{.*}}
// MATH: 2xf32={{.*}} {{-?}}nan
func.func @through_inverse(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %power = math.exp %x : tensor<2xf32>
  %from_power = math.log %power : tensor<2xf32>
  %logarithm = math.log %x : tensor<2xf32>
  %from_logarithm = math.exp %logarithm : tensor<2xf32>
  return %from_power, %from_logarithm : tensor<2xf32>, tensor<2xf32>
}
