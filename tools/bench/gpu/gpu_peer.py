"""What every peer's process does: make operands, time the product, check it and report."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from math import prod, sqrt
from typing import Any, NoReturn, Protocol

import numpy as np
from gpu_records import TYPES, Measurement, Product
from gpu_runners import ABSENT

Array = np.ndarray[Any, Any]

# The error allowed, as a share of a typical value. TF32 fails the f32 one.
TOLERANCES = {"f16f16f16": 1e-2, "f32f32f32": 1e-4, "i8i8i32": 0.0}
DEFAULT_TOLERANCE = 3e-3
# Operands repeat a pool of this prime length, which is far quicker than drawing each element.
POOL_SIZE = 1_000_003


class Multiplier(Protocol):
    device: str

    def multiply(self, product: Product, a: Array, b: Array) -> tuple[Array, float]:
        """Takes batch x M x K and batch x K x N; gives the result and one product's seconds."""


@cache
def pool(element: str, seed: int) -> tuple[Array, Array]:
    """Random values as they are stored (bf16 as its bits), and the same values as doubles."""
    draw = np.random.default_rng(seed)
    if element == "i8":
        integers = draw.integers(-128, 128, POOL_SIZE, np.int8)
        return integers, integers.astype(np.float64)
    values = draw.uniform(-1, 1, POOL_SIZE).astype(np.float16 if element == "f16" else np.float32)
    if element != "bf16":
        return values, values.astype(np.float64)
    bits = values.view(np.int32) >> 16
    return bits.astype(np.int16), (bits << 16).view(np.float32).astype(np.float64)


def operands(product: Product, exact: bool = False) -> tuple[Array, Array]:
    shapes = [(product.batch, product.M, product.K), (product.batch, product.K, product.N)]
    element = TYPES[product.type][0]
    a, b = (np.resize(pool(element, seed)[exact], shape) for seed, shape in enumerate(shapes))
    return a, b


def result_shape(product: Product) -> tuple[int, int, int]:
    return product.batch, product.M, product.N


def is_correct(product: Product, result: Array) -> bool:
    """Checks every element in quadratic time: C x must be A (B x) for random signs x."""
    if result.size != prod(result_shape(product)):
        return False
    a, b = operands(product, exact=True)
    signs = np.random.default_rng().choice([-1.0, 1.0], (product.N, 4))
    actual = result.reshape(result_shape(product)).astype(np.float64) @ signs
    typical = sqrt(product.N * product.K) / 3
    allowed = TOLERANCES.get(product.type, DEFAULT_TOLERANCE) * typical
    return bool(np.all(np.abs(actual - a @ (b @ signs)) <= allowed))


def first_line(error: object) -> str:
    lines = str(error).strip().splitlines() or [repr(error)]
    return next((line for line in lines if "error:" in line), lines[0])[:200]


def measure(multiplier: Multiplier, request: Measurement) -> Measurement:
    try:
        result, seconds = multiplier.multiply(request.product, *operands(request.product))
    except Exception as error:
        return replace(request, error=first_line(error))
    if not is_correct(request.product, result):
        return replace(request, error="wrong result")
    return replace(request, seconds=seconds)


def serve(create: Callable[[], Multiplier]) -> NoReturn:
    """Answers each JSON line on stdin with one on stdout."""
    try:
        multiplier = create()
    except Exception as error:
        print(first_line(error), file=sys.stderr)
        sys.exit(ABSENT)
    for line in sys.stdin:
        request = replace(Measurement.from_json(line), device=multiplier.device)
        print(measure(multiplier, request).to_json(), flush=True)
    # Drivers can crash or hang while the interpreter unloads them.
    os._exit(0)
