"""Matmul problems, as kiln-matmul has them."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from ctypes import byref, c_int, c_int64

from kiln import _arrays
from kiln import _library as c


@dataclasses.dataclass(frozen=True)
class Matmul:
    """C = A * B. Its program takes A, B and C, and then the bias if it has one."""

    m: int = 256
    n: int = 256
    k: int = 256
    type: str = "f32f32f32"
    batch: int = 0
    transpose_a: bool = False
    transpose_b: bool = False
    transpose_c: bool = False
    accumulate: bool = False
    bias_relu: bool = False
    dynamic: bool = False

    def _struct(self) -> c.KilnMatmul:
        number = c_int()
        c.matmul_type_parse(self.type.encode(), byref(number))
        return c.KilnMatmul(**{**dataclasses.asdict(self), "type": number.value})

    @contextlib.contextmanager
    def _data(self, seed: int) -> Iterator[c.KilnMatmulData]:
        data = c.KilnMatmulData()
        c.matmul_data_create(byref(self._struct()), seed, byref(data))
        try:
            yield data
        finally:
            c.matmul_data_destroy(byref(data))

    def operands(self, seed: int = 1) -> list[_arrays.Array]:
        """Random arguments for the program."""
        with self._data(seed) as data:
            return [_arrays.view(array).copy() for array in data.arrays[: data.array_count]]

    @property
    def operations(self) -> int:
        return 2 * max(self.batch, 1) * self.m * self.n * self.k

    @property
    def bytes(self) -> int:
        """The size of A, B and C together, which is the least that a product moves."""
        problem, sizes, total = byref(self._struct()), (c_int64 * 3)(), 0
        for array in range(3):
            rank = c.matmul_shape(problem, array, sizes)
            total += (
                math.prod(sizes[:rank]) * _arrays.DTYPES[c.matmul_element(problem, array)].itemsize
            )
        return total
