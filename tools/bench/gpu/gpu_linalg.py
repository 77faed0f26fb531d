"""A product as a function on tensors."""

from gpu_records import TYPES, Product


def linalg_text(product: Product, name: str = "product") -> str:
    operand, result = TYPES[product.type]
    batch, op = (f"{product.batch}x", "batch_matmul") if product.batch > 1 else ("", "matmul")
    a = f"tensor<{batch}{product.M}x{product.K}x{operand}>"
    b = f"tensor<{batch}{product.K}x{product.N}x{operand}>"
    c = f"tensor<{batch}{product.M}x{product.N}x{result}>"
    maps = ""
    if product.transpose_b:
        b = f"tensor<{batch}{product.N}x{product.K}x{operand}>"
        outer = "b, " if batch else ""
        uses = [f"affine_map<({outer}m, n, k) -> ({outer}{x})>" for x in ("m, k", "n, k", "m, n")]
        maps = f"indexing_maps = [{', '.join(uses)}]"
    return f"""
      func.func @{name}(%a: {a}, %b: {b}) -> {c} {{
        %zero = arith.constant {"0" if result == "i32" else "0.0"} : {result}
        %empty = tensor.empty() : {c}
        %zeros = linalg.fill ins(%zero : {result}) outs(%empty : {c}) -> {c}
        %c = linalg.{op} {maps} ins(%a, %b : {a}, {b}) outs(%zeros : {c}) -> {c}
        return %c : {c}
      }}"""
