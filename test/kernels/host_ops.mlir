// RUN: kiln-run %s | FileCheck %s

memref.global "private" @counts : memref<4xi32> = dense<[1, 2, 3, 4]>

func.func @double_on(%m: memref<?xi32>, %after: !gpu.async.token) -> !gpu.async.token {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %m, %c0 : memref<?xi32>
  %done = gpu.launch async [%after] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                                    threads(%t, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %a = memref.load %m[%t] : memref<?xi32>
    %b = arith.addi %a, %a : i32
    memref.store %b, %m[%t] : memref<?xi32>
    gpu.terminator
  }
  return %done : !gpu.async.token
}

func.func @print(%m: memref<?xi32>) {
  %any = memref.cast %m : memref<?xi32> to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %five = arith.constant 5 : i32
  %host = memref.alloc(%c3) : memref<?xi32>
  %registered = memref.cast %host : memref<?xi32> to memref<*xi32>
  gpu.host_register %registered : memref<*xi32>

  // Tokens pass through a loop, a call and a branch.
  %start = gpu.wait async
  %device, %made = gpu.alloc async [%start] (%c3) : memref<?xi32>
  %set = gpu.memset async [%made] %device, %five : memref<?xi32>, i32
  %doubled = scf.for %i = %c0 to %c3 step %c1 iter_args(%token = %set) -> !gpu.async.token {
    %next = func.call @double_on(%device, %token) : (memref<?xi32>, !gpu.async.token) -> !gpu.async.token
    scf.yield %next : !gpu.async.token
  }
  cf.br ^copy(%doubled : !gpu.async.token)
^copy(%ready: !gpu.async.token):
  %copied = gpu.memcpy async [%ready] %host, %device : memref<?xi32>, memref<?xi32>
  %freed = gpu.dealloc async [%copied] %device : memref<?xi32>
  gpu.wait [%freed]
  // CHECK: [40, 40, 40]
  call @print(%host) : (memref<?xi32>) -> ()

  // A global keeps what each side wrote, and the same kernel runs with another workgroup size.
  %global = memref.get_global @counts : memref<4xi32>
  %counts = memref.cast %global : memref<4xi32> to memref<?xi32>
  %once = call @double_on(%counts, %freed) : (memref<?xi32>, !gpu.async.token) -> !gpu.async.token
  gpu.wait [%once]
  memref.store %five, %counts[%c1] : memref<?xi32>
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c4, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %inside = memref.get_global @counts : memref<4xi32>
    %a = memref.load %inside[%b] : memref<4xi32>
    %s = arith.addi %a, %five : i32
    memref.store %s, %inside[%b] : memref<4xi32>
    gpu.terminator
  }
  // CHECK: [7, 10, 11, 13]
  call @print(%counts) : (memref<?xi32>) -> ()

  // Memory that both sides share, and a copy into a part of it.
  %shared = gpu.alloc host_shared (%c4) : memref<?xi32>
  gpu.memcpy %shared, %counts : memref<?xi32>, memref<?xi32>
  %tail = memref.subview %shared[1] [%c3] [1] : memref<?xi32> to memref<?xi32, strided<[1], offset: 1>>
  gpu.memcpy %tail, %host : memref<?xi32, strided<[1], offset: 1>>, memref<?xi32>
  // CHECK: [7, 40, 40, 40]
  call @print(%shared) : (memref<?xi32>) -> ()
  gpu.dealloc %shared : memref<?xi32>
  gpu.host_unregister %registered : memref<*xi32>
  return
}

func.func private @printMemrefI32(memref<*xi32>)
