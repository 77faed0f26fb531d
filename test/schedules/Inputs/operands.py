"""Saves random operands for product.mlir: operands.py PREFIX."""

import sys

import numpy as np

rng = np.random.default_rng(1)
for name, shape, kind in ("a", (64, 48), "f2"), ("b", (48, 32), "f2"), ("c", (64, 32), "f4"):
    np.save(f"{sys.argv[1]}.{name}.npy", rng.standard_normal(shape).astype(kind))
