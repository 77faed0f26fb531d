// 16x16 tiles a workgroup, and 2x4 a thread.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %product = transform.structured.match ops {["linalg.matmul"]} in %module : (!op) -> !op
    %tile, %grid = transform.structured.tile_using_forall %product tile_sizes [16, 16]
        (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %part, %threads = transform.structured.tile_using_forall %tile tile_sizes [2, 4]
        (mapping = [#gpu.thread<y>, #gpu.thread<x>]) : (!op) -> (!op, !op)
    %function = transform.structured.match ops {["func.func"]} in %module : (!op) -> !op
    %launch = transform.gpu.map_forall_to_blocks %function generate_gpu_launch : (!op) -> !op
    transform.gpu.map_nested_forall_to_threads %launch block_dims = [4, 8, 1] : (!op) -> !op
    transform.yield
  }
}
