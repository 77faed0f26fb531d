// 32x16 tiles a workgroup, staged in shared memory 16 deep. Each of two subgroups of 8 multiplies
// a 16x16 part as 8x8x8 cooperative matrices.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %function = transform.structured.match ops {["func.func"]} in %module : (!op) -> !op
    %product = transform.structured.match ops {["linalg.matmul"]} in %function : (!op) -> !op
    %tile, %grid = transform.structured.tile_using_forall %product tile_sizes [32, 16]
        (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %slice, %depth = transform.structured.tile_using_for %tile tile_sizes [0, 0, 16]
        : (!op) -> (!op, !op)
    %staged = transform.structured.promote %slice {operands_to_promote = [0, 1],
        use_full_tiles_by_default, memory_space = #gpu.address_space<workgroup>} : (!op) -> !op
    transform.apply_patterns to %function {
      transform.apply_patterns.canonicalization
    } : !op

    %copies = transform.structured.match ops {["linalg.copy"]} in %function : (!op) -> !op
    %rows, %copiers = transform.structured.tile_using_forall %copies num_threads [8, 2]
        (mapping = [#gpu.thread<linear_dim_1>, #gpu.thread<linear_dim_0>]) : (!op) -> (!op, !op)
    transform.structured.vectorize %rows : !op

    %part, %subgroups = transform.structured.tile_using_forall %staged tile_sizes [16, 16]
        (mapping = [#gpu.warp<linear_dim_1>, #gpu.warp<linear_dim_0>]) : (!op) -> (!op, !op)
    %matrix, %loops:3 = transform.structured.tile_using_for %part tile_sizes [8, 8, 8]
        : (!op) -> (!op, !op, !op, !op)
    transform.structured.vectorize %matrix {create_named_contraction} : !op
    transform.loop.unroll %loops#2 {factor = 2} : !op
    transform.loop.unroll %loops#1 {factor = 2} : !op
    transform.loop.unroll %loops#0 {factor = 2} : !op

    %launch = transform.gpu.map_forall_to_blocks %function generate_gpu_launch : (!op) -> !op
    transform.gpu.map_nested_forall_to_threads %launch block_dims = [16, 1, 1] warp_size = 8
        : (!op) -> !op
    transform.yield
  }
}
