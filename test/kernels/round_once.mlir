// An f64 just past a tie rounds away from it, though its nearest f32 is the tie itself.
// RUN: kiln-run %s | FileCheck %s
// RUN: kiln-run %s --target=cpu | FileCheck %s

// The first row is for f16 and the second for bf16. Each has a tie, then values just above it, just
// below its negation, just below a tie that would round up, past the range of f32, and tiny.
memref.global "private" constant @near_ties : memref<2x6xf64> = dense<[
  [1.00048828125, 1.00048828126, -1.00048828126, 1.00146484374, 1.0e300, 1.0e-300],
  [1.00390625, 1.00390625001, -1.00390625001, 1.01171874999, 1.0e300, 1.0e-300]]>

// CHECK: 6xi16=15360 15361 -17407 15361 31744 0
// CHECK: 6xi16=16256 16257 -16511 16257 32640 0
func.func @main() -> (memref<6xi16>, memref<6xi16>) {
  %x = memref.get_global @near_ties : memref<2x6xf64>
  %halves = memref.alloc() : memref<6xi16>
  %brains = memref.alloc() : memref<6xi16>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%halves, %brains : memref<6xi16>, memref<6xi16>) {
  ^bb0(%old_half: i16, %old_brain: i16):
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %i = linalg.index 0 : index
    %a = memref.load %x[%c0, %i] : memref<2x6xf64>
    %b = memref.load %x[%c1, %i] : memref<2x6xf64>
    %half = arith.truncf %a : f64 to f16
    %brain = arith.truncf %b : f64 to bf16
    %half_bits = arith.bitcast %half : f16 to i16
    %brain_bits = arith.bitcast %brain : bf16 to i16
    linalg.yield %half_bits, %brain_bits : i16, i16
  }
  return %halves, %brains : memref<6xi16>, memref<6xi16>
}
