"""Devices, and arrays that stay on them."""

import os
import threading
import weakref
from ctypes import byref, c_char_p, c_void_p
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from kiln import _arrays
from kiln import _library as c
from kiln._arrays import Array


class Session:
    """An MLIR context and a Vulkan device, given by its index or by part of its name.

    The device is opened when first needed. Threads that share a session take turns.
    """

    def __init__(self, device: int | str | None = None) -> None:
        self._handle: int = c.session_create(None if device is None else str(device).encode())
        self._lock = threading.RLock()
        _on_collection(self, c.session_destroy, self._handle)

    @property
    def device_name(self) -> str:
        name = c_char_p()
        with self._lock:
            c.session_get_device_name(self._handle, byref(name))
        return (name.value or b"").decode()

    @property
    def features(self) -> frozenset[str]:
        """What the device has, such as "vulkan-f16"."""
        lines = c_void_p()
        with self._lock:
            c.session_list_features(self._handle, byref(lines))
        return frozenset(c.take_text(lines).split())

    def wait(self) -> None:
        """Waits for the calls that took only device arrays."""
        with self._lock:
            c.session_wait(self._handle)


def _on_collection(owner: object, action: Any, *arguments: object) -> None:
    """Runs `action` when `owner` goes, but not in a forked child, which has no device threads."""
    process = os.getpid()
    weakref.finalize(owner, lambda: os.getpid() == process and action(*arguments))


_defaults: dict[tuple[int, int | str | None], Session] = {}
_defaults_lock = threading.Lock()


def default_session(device: int | str | None = None) -> Session:
    """This process's shared session for a device."""
    key = os.getpid(), device
    with _defaults_lock:
        if key not in _defaults:
            _defaults[key] = Session(device)
        return _defaults[key]


def _release(session: Session, description: bytes, _host: Array) -> None:
    with session._lock:
        c.session_release(session._handle, description)


class DeviceArray:
    """A row-major array that stays on the device between calls."""

    def __init__(self, value: object, session: Session | None = None) -> None:
        self.session = session or default_session()
        self._host = _arrays.plain_copy(_arrays.as_numpy(value))
        self._description = _arrays.describe(self._host)
        _on_collection(self, _release, self.session, self._description, self._host)
        with self.session._lock:
            c.session_keep(self.session._handle, self._description)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._host.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._host.dtype

    def numpy(self) -> Array:
        """Waits for the calls that write the array, and copies it to the host."""
        with self.session._lock:
            c.session_fetch(self.session._handle, self._description)
            return self._host.copy()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a device array cannot be read without a copy")
        return np.asarray(self.numpy(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a device array cannot be copied or pickled; use its numpy()")

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype})"


def to_device(value: object, session: Session | None = None) -> DeviceArray:
    """Copies an array to the session's device."""
    return DeviceArray(value, session)
