"""A peer's right result passes the check, and one wrong element fails it."""

import numpy as np
from gpu_peer import is_correct, operands
from gpu_records import TYPES, Product

for name, (_, result_type) in TYPES.items():
    product = Product(name, 33, 65, 129, batch=3)
    a, b = operands(product, exact=True)
    result = (a @ b).astype({"f16": np.float16, "f32": np.float32, "i32": np.int32}[result_type])
    assert is_correct(product, result), name
    result[2, 32, 64] += 1
    assert not is_correct(product, result), name
    if result_type != "i32":
        result[2, 32, 64] = np.nan
        assert not is_correct(product, result), name
