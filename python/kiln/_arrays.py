"""Between NumPy's arrays and the library's."""

import ctypes
import math
import weakref
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from kiln import _library as c

Array: TypeAlias = NDArray[Any]


def _dtype_of(element: int) -> np.dtype[Any]:
    info = c.element_info(element).contents
    special = {b"i1": np.bool_, b"bf16": ml_dtypes.bfloat16}
    dtype: np.dtype[Any] = np.dtype(special.get(info.name, f"{info.name.decode()[0]}{info.bytes}"))
    return dtype


DTYPES = [_dtype_of(element) for element in range(c.ELEMENT_COUNT)]


def as_numpy(value: object) -> Array:
    """Shares memory with a NumPy array, a buffer or a DLPack tensor on the host."""
    if not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    return np.asarray(value)


def can_describe(array: Array) -> bool:
    """Whether the library can address the elements where they are."""
    return (
        array.dtype.isnative
        and array.flags.aligned
        and not any(stride % max(array.itemsize, 1) for stride in array.strides)
    )


def plain_copy(array: Array) -> Array:
    return np.array(array, dtype=array.dtype.newbyteorder("="), order="C")


def describe(array: Array) -> bytes:
    """The bytes of a KilnArray that views `array`."""
    if array.dtype not in DTYPES:
        raise TypeError(f"Kiln has no arrays of {array.dtype}")
    if array.ndim > c.MAX_RANK:
        raise ValueError(f"an array has at most {c.MAX_RANK} dimensions, not {array.ndim}")
    strides = c.Extents(*(stride // array.itemsize for stride in array.strides))
    if not array.size:  # NumPy's strides are then arbitrary.
        strides = c.Extents(*(math.prod(array.shape[dim + 1 :]) for dim in range(array.ndim)))
    element = DTYPES.index(array.dtype)
    return bytes(
        c.KilnArray(element, array.ndim, c.Extents(*array.shape), strides, array.ctypes.data)
    )


def view(array: c.KilnArray, *, owns: bool = False) -> Array:
    """Views a row-major array of the library's. If it `owns` it, the last view frees it."""
    shape, dtype = tuple(array.sizes[: array.rank]), DTYPES[array.element]
    memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(array.data or 0)
    if owns:
        owner = c.KilnArray.from_buffer_copy(array)
        weakref.finalize(memory, c.array_destroy, owner).atexit = False
    return np.frombuffer(memory, dtype).reshape(shape)
