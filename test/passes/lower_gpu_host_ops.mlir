// RUN: kiln-opt %s --kiln-lower-gpu-host-ops | FileCheck %s

// CHECK: func.func @f(%[[HOST:.*]]: memref<4xf32>, %{{.*}}: i1)
// CHECK: %[[M:.*]] = memref.alloc()
// CHECK: memref.copy %[[HOST]], %[[M]]
// CHECK: call @kiln_context_wait
// CHECK-NOT: gpu.
func.func @f(%host: memref<4xf32>, %start: !gpu.async.token) {
  %m, %made = gpu.alloc async [%start] () : memref<4xf32>
  %copied = gpu.memcpy async [%made] %m, %host : memref<4xf32>, memref<4xf32>
  gpu.wait [%copied]
  return
}
