// Only tiles, and leaves the launch to Kiln.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %product = transform.structured.match ops {["linalg.matmul"]} in %module : (!op) -> !op
    %tile, %grid = transform.structured.tile_using_forall %product tile_sizes [16, 16]
        (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %part, %threads = transform.structured.tile_using_forall %tile tile_sizes [2, 4]
        (mapping = [#gpu.thread<y>, #gpu.thread<x>]) : (!op) -> (!op, !op)
    transform.yield
  }
}
