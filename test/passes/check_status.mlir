// RUN: kiln-opt %s --kiln-check-status | FileCheck %s

// A caller checks too.
// CHECK-LABEL: llvm.func @inner
// CHECK: llvm.call @kiln_context_wait
// CHECK: llvm.cond_br
// CHECK-LABEL: llvm.func @outer
// CHECK: llvm.call @inner
// CHECK: llvm.cond_br
// CHECK: llvm.mlir.zero : i32
llvm.func @kiln_context_wait(!llvm.ptr)

llvm.func @inner(%context: !llvm.ptr) {
  llvm.call @kiln_context_wait(%context) : (!llvm.ptr) -> ()
  llvm.return
}

llvm.func @outer(%context: !llvm.ptr, %result: i32) -> i32 {
  llvm.call @inner(%context) : (!llvm.ptr) -> ()
  llvm.return %result : i32
}
