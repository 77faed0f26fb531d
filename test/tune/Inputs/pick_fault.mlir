// The last option has the wrong type, and so doesn't compile.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op {transform.readonly}) {
    %fault = transform.tune.knob<"fault"> options = [0 : index, 1 : index, 2 : index, 3 : index,
        4 : index, 5 : index, 6 : index, 7 : index, 8 : index, 9 : index, 10 : index, 11 : index,
        12 : i32] -> !transform.any_param
    %constant = transform.structured.match attributes {fault} in %module
        : (!transform.any_op) -> !transform.any_op
    transform.annotate %constant "value" = %fault : !transform.any_op, !transform.any_param
    transform.yield
  }
}
