// Cooperative matrices of SIDE x SIDE, with DEPTH for the 8-bit types' K.
!a = !gpu.mma_matrix<SIDExSIDExf16, "AOp">
!b = !gpu.mma_matrix<SIDExSIDExf16, "BOp">
!c = !gpu.mma_matrix<SIDExSIDExf32, "COp">

module attributes {gpu.container_module} {
gpu.module @kernels {
  // LAUNCH: 1,1,1 of LANES,1,1
  // NUMPY: put(o, np.s_[:SIDE, :SIDE], (0.5 + x[:SIDE] @ y[:SIDE].T - o[:SIDE, :SIDE]).T)
  gpu.func @halves(%x: memref<16x64xf16>, %y: memref<16x64xf16>, %o: memref<16x16xf32>) kernel {
    %c0 = arith.constant 0 : index
    %half = arith.constant 0.5 : f32
    %start = gpu.subgroup_mma_constant_matrix %half : !c
    %sum = affine.for %k = 0 to 64 step SIDE iter_args(%c = %start) -> !c {
      %a = gpu.subgroup_mma_load_matrix %x[%c0, %k] {leadDimension = 64 : index} : memref<16x64xf16> -> !a
      %b = gpu.subgroup_mma_load_matrix %y[%c0, %k] {leadDimension = 64 : index, transpose} : memref<16x64xf16> -> !b
      %d = gpu.subgroup_mma_compute %a, %b, %c : !a, !b -> !c
      affine.yield %d : !c
    }
    %old = gpu.subgroup_mma_load_matrix %o[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf32> -> !c
    %new = gpu.subgroup_mma_elementwise subf %sum, %old : (!c, !c) -> !c
    gpu.subgroup_mma_store_matrix %new, %o[%c0, %c0] {leadDimension = 16 : index, transpose} : !c, memref<16x16xf32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of LANES,1,1
  // NUMPY: np.maximum(o, 0)
  gpu.func @relu(%o: memref<SIDExSIDExf32>) kernel {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    %zeros = gpu.subgroup_mma_constant_matrix %zero : !c
    %old = gpu.subgroup_mma_load_matrix %o[%c0, %c0] {leadDimension = SIDE : index} : memref<SIDExSIDExf32> -> !c
    %new = gpu.subgroup_mma_elementwise maxf %old, %zeros : (!c, !c) -> !c
    gpu.subgroup_mma_store_matrix %new, %o[%c0, %c0] {leadDimension = SIDE : index} : !c, memref<SIDExSIDExf32>
    gpu.return
  }

  // LAUNCH: 1,1,1 of LANES,1,1
  // NUMPY: s + x.astype(int) @ y, u + unsigned(x).astype(int) @ unsigned(y)
  gpu.func @bytes(%x: memref<SIDExDEPTHxi8>, %y: memref<DEPTHxSIDExi8>, %s: memref<SIDExSIDExi32>, %u: memref<SIDExSIDExi32>) kernel {
    %c0 = arith.constant 0 : index
    %sa = gpu.subgroup_mma_load_matrix %x[%c0, %c0] {leadDimension = DEPTH : index} : memref<SIDExDEPTHxi8> -> !gpu.mma_matrix<SIDExDEPTHxsi8, "AOp">
    %sb = gpu.subgroup_mma_load_matrix %y[%c0, %c0] {leadDimension = SIDE : index} : memref<DEPTHxSIDExi8> -> !gpu.mma_matrix<DEPTHxSIDExsi8, "BOp">
    %sc = gpu.subgroup_mma_load_matrix %s[%c0, %c0] {leadDimension = SIDE : index} : memref<SIDExSIDExi32> -> !gpu.mma_matrix<SIDExSIDExi32, "COp">
    %sd = gpu.subgroup_mma_compute %sa, %sb, %sc : !gpu.mma_matrix<SIDExDEPTHxsi8, "AOp">, !gpu.mma_matrix<DEPTHxSIDExsi8, "BOp"> -> !gpu.mma_matrix<SIDExSIDExi32, "COp">
    gpu.subgroup_mma_store_matrix %sd, %s[%c0, %c0] {leadDimension = SIDE : index} : !gpu.mma_matrix<SIDExSIDExi32, "COp">, memref<SIDExSIDExi32>
    %ua = gpu.subgroup_mma_load_matrix %x[%c0, %c0] {leadDimension = DEPTH : index} : memref<SIDExDEPTHxi8> -> !gpu.mma_matrix<SIDExDEPTHxui8, "AOp">
    %ub = gpu.subgroup_mma_load_matrix %y[%c0, %c0] {leadDimension = SIDE : index} : memref<DEPTHxSIDExi8> -> !gpu.mma_matrix<DEPTHxSIDExui8, "BOp">
    %uc = gpu.subgroup_mma_load_matrix %u[%c0, %c0] {leadDimension = SIDE : index} : memref<SIDExSIDExi32> -> !gpu.mma_matrix<SIDExSIDExi32, "COp">
    %ud = gpu.subgroup_mma_compute %ua, %ub, %uc : !gpu.mma_matrix<SIDExDEPTHxui8, "AOp">, !gpu.mma_matrix<DEPTHxSIDExui8, "BOp"> -> !gpu.mma_matrix<SIDExSIDExi32, "COp">
    gpu.subgroup_mma_store_matrix %ud, %u[%c0, %c0] {leadDimension = SIDE : index} : !gpu.mma_matrix<SIDExSIDExi32, "COp">, memref<SIDExSIDExi32>
    gpu.return
  }
}
}
