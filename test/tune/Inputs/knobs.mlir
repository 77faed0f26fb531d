// A matmul's tile, and whether its threads get rows or columns.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %rows = transform.tune.knob<"rows"> = 16 from options = [8, 16] -> !transform.param<i64>
    %product = transform.structured.match ops {["linalg.matmul"]} in %module : (!op) -> !op
    %tile, %grid = transform.structured.tile_using_forall %product tile_sizes [%rows, 8]
        (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op, !transform.param<i64>) -> (!op, !op)
    transform.tune.alternatives<"threads"> {
      transform.structured.tile_using_forall %tile num_threads [8]
          (mapping = [#gpu.thread<x>]) : (!op) -> (!op, !op)
    }, {
      transform.structured.tile_using_forall %tile num_threads [0, 8]
          (mapping = [#gpu.thread<x>]) : (!op) -> (!op, !op)
    }
    %function = transform.structured.match ops {["func.func"]} in %module : (!op) -> !op
    %launch = transform.gpu.map_forall_to_blocks %function generate_gpu_launch : (!op) -> !op
    transform.gpu.map_nested_forall_to_threads %launch block_dims = [8, 1, 1] : (!op) -> !op
    transform.yield
  }
}
