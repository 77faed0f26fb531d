"""Compiling, calling, checking and timing."""

import operator
from collections.abc import Sequence
from ctypes import byref, c_double, c_void_p
from typing import Any, Unpack

import numpy as np

from kiln import _arrays
from kiln import _library as c
from kiln._arrays import Array
from kiln._modules import Options as Options
from kiln._modules import Recipe, Source
from kiln.problems import Matmul
from kiln.sessions import DeviceArray, _on_collection


def _destroy(recipe: Recipe, handle: c_void_p) -> None:
    with recipe.session._lock:
        c.program_destroy(handle)


def _as_scalar(value: Any, dtype: np.dtype[Any]) -> Array:
    """A Python number takes the parameter's type, but a float is never cut to an integer."""
    if type(value) not in (bool, int, float):
        return _arrays.as_numpy(value)
    return np.array(operator.index(value) if dtype.kind in "iub" else value, dtype)


class Program:
    """A compiled function. `kiln.compile` makes one."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self.session, self._handle = recipe, recipe.session, c_void_p()
        with self.session._lock:
            c.program_create(recipe.create_module(), byref(self._handle))
        _on_collection(self, _destroy, recipe, self._handle)
        signature = c.program_get_signature(self._handle).contents
        self._parameters = [
            (parameter.kind, _arrays.DTYPES[parameter.element])
            for parameter in signature.arguments[: signature.argument_count]
        ]
        self._results = [result.kind for result in signature.results[: signature.result_count]]

    def _pack(self, arguments: Sequence[object]) -> tuple[bytes, list[tuple[Array, Array, int]]]:
        """The KilnArrays, and for each host argument itself, what is passed, and its kind."""
        if len(arguments) != len(self._parameters):
            raise TypeError(
                f"the function takes {len(self._parameters)} arguments, not {len(arguments)}"
            )
        descriptions, on_host = [], []
        for value, (kind, dtype) in zip(arguments, self._parameters, strict=False):
            if isinstance(value, DeviceArray):
                if value.session is not self.session or kind == c.SCALAR:
                    raise ValueError("a device array must be of this session, and not for a scalar")
                descriptions.append(value._description)
                continue
            array = _as_scalar(value, dtype) if kind == c.SCALAR else _arrays.as_numpy(value)
            in_place = _arrays.can_describe(array) and (kind != c.MEMREF or array.flags.writeable)
            passed = array if in_place else _arrays.plain_copy(array)
            descriptions.append(_arrays.describe(passed))
            on_host.append((array, passed, kind))
        return b"".join(descriptions), on_host

    def __call__(self, *arguments: object) -> Any:
        """Gives None, the one result, or a tuple of them. Memref arguments change in place.

        A call that has no results, and no arrays on the host, doesn't wait for the device.
        """
        packed, on_host = self._pack(arguments)
        results = (c.KilnArray * len(self._results))() if self._results else None
        with self.session._lock:
            if results is None:
                c.program_enqueue(self._handle, packed, len(arguments))
            else:
                c.program_call(self._handle, packed, len(arguments), results)
        values = [_arrays.view(result, owns=True) for result in results] if results else []
        for array, passed, kind in on_host:
            if passed is array or kind != c.MEMREF:
                continue
            if array.flags.writeable:
                array[...] = passed
            elif passed.tobytes() != _arrays.plain_copy(array).tobytes():
                raise ValueError("the function wrote to an array that is read-only")
        if not values:
            return None
        pairs = zip(values, self._results, strict=True)
        returned = tuple(value[()] if kind == c.SCALAR else value for value, kind in pairs)
        return returned if len(returned) > 1 else returned[0]

    def time(self, *arguments: object, budget: float = 0.3) -> float:
        """The median seconds of a call's kernels, measured for about `budget` seconds.

        It calls the function many times. A matmul needs no arguments.
        """
        if not arguments and isinstance(self._recipe.source, Matmul):
            arguments = tuple(self._recipe.source.operands())
        packed, _alive = self._pack(arguments)
        seconds = c_double()
        with self.session._lock:
            c.program_time_kernels(self._handle, packed, len(arguments), budget, byref(seconds))
        return seconds.value

    def check(self, *, seed: int = 1, every_element: bool = False) -> None:
        """Runs a matmul on random operands, and raises KilnError if its result is wrong."""
        if not isinstance(self._recipe.source, Matmul):
            raise TypeError("only the program of a kiln.Matmul can check itself")
        with self._recipe.source._data(seed) as data, self.session._lock:
            c.program_check_matmul(self._handle, byref(data), every_element)

    def ir(self, stage: str) -> str:
        """The text of a stage, such as "schedule", "vector" or "spvasm"."""
        return self._recipe.emit(stage).decode()

    @property
    def config(self) -> str | None:
        """The knobs of the last contraction compiled, as `config=` takes them."""
        with self.session._lock:
            return c.take_text(c.program_print_config(self._handle)) or None

    @property
    def tuned(self) -> bool:
        """Whether any of its configs came from the tuning database."""
        with self.session._lock:
            return bool(c.program_is_tuned(self._handle))

    @property
    def device_name(self) -> str:
        return "cpu" if self._recipe.cpu else self.session.device_name


def compile(source: Source, **options: Unpack[Options]) -> Program:
    """Compiles MLIR text or bytecode, a file of either, or a matmul."""
    return Program(Recipe(source, options))


def emit(source: Source, stage: str | None = None, **options: Unpack[Options]) -> str:
    """The text of a stage; with none, the module after `pipeline`."""
    return Recipe(source, options).emit(stage).decode()


def emit_spirv(source: Source, **options: Unpack[Options]) -> bytes:
    """The kernels' binaries, one after another."""
    return Recipe(source, options).emit("spv")
