// RUN: kiln-opt %s --kiln-prepare-host | FileCheck %s

// CHECK: func.func private @printMemrefF32({{.*}}llvm.emit_c_interface
// CHECK: func.func private @puts(!llvm.ptr){{$}}
// CHECK: scf.if
// CHECK: call @kiln_context_fail
// CHECK: assertion failed: too small
func.func private @printMemrefF32(memref<*xf32>)
func.func private @puts(!llvm.ptr)

func.func @f(%ok: i1) {
  cf.assert %ok, "too small"
  return
}
