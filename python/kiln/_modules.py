"""Loads a source with its options, as the library's modules."""

import ctypes
import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p, string_at
from pathlib import Path
from typing import Literal, TypeAlias, TypedDict

from kiln import _library as c
from kiln.problems import Matmul
from kiln.sessions import Session, _on_collection, default_session

Text: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Text | bytes | Matmul


class Options(TypedDict, total=False):
    """Each is the kiln-run flag of the same name, but for `entry` (-e) and `session`."""

    entry: str
    target: Literal["vulkan", "cpu"]
    device: int | str
    session: Session
    config: str | Mapping[str, int | str]
    schedule: Text
    pipeline: str
    map_loops: bool
    shared_libs: Sequence[Text]
    cpu_features: str
    threads: int
    db: Text


def _read(text: Text | bytes) -> tuple[bytes, bytes]:
    """The contents and the name of a path, or of text. A one-line "x.mlir" is a path."""
    if isinstance(text, bytes):
        return text, b"<bytes>"
    if isinstance(text, str) and ("\n" in text or not text.endswith((".mlir", ".mlirbc"))):
        return text.encode(), b"<string>"
    return Path(text).read_bytes(), os.fsencode(text)


def _encode(text: str | None) -> bytes | None:
    return None if text is None else text.encode()


def _list(texts: Iterable[Text]) -> "ctypes.Array[c_char_p]":
    """Ends with NULL."""
    encoded = [os.fsencode(text) for text in texts]
    return (c_char_p * (len(encoded) + 1))(*encoded)


def _is_cpu(target: str | None, features: str | None) -> bool:
    if target not in (None, "vulkan", "cpu"):
        raise ValueError(f"there is no target {target!r}; the targets are vulkan and cpu")
    return target == "cpu" if target else features is not None


def _save_schedule(owner: object, schedule: Text) -> bytes:
    """The path of a schedule, which is saved for as long as `owner` lives if it is text."""
    text, name = _read(schedule)
    if name != b"<string>":
        return os.path.abspath(name)
    descriptor, path = tempfile.mkstemp(".mlir", "schedule-")
    _on_collection(owner, os.unlink, path)
    with open(descriptor, "wb") as file:
        file.write(text)
    return os.fsencode(path)


class Recipe:
    """A source and its options. It owns all that the library borrows while their modules live."""

    def __init__(self, source: Source, options: Options) -> None:
        if unknown := set(options) - set(Options.__annotations__):
            raise TypeError(f"there is no option {min(unknown)!r}")
        if "session" in options and "device" in options:
            raise TypeError("give a session or a device, not both")
        self.session = options.get("session") or default_session(options.get("device"))
        self.source = source if isinstance(source, Matmul) else _read(source)
        self._pipeline = _encode(options.get("pipeline"))
        self._entry = _encode(options.get("entry"))
        self._schedule = (
            _save_schedule(self, options["schedule"]) if "schedule" in options else None
        )
        self._libraries = _list(options.get("shared_libs", ()))
        self._database = os.fsencode(options["db"]) if "db" in options else None
        config = options.get("config", "")
        if not isinstance(config, str):
            config = ",".join(f"{knob}={value}" for knob, value in config.items())
        self.cpu = self._create_cpu(options)
        self._options = c_void_p()
        c.options_create(
            self._entry,
            config.encode(),
            self._schedule,
            self._libraries,
            self.cpu,
            options.get("map_loops", False),
            byref(self._options),
        )
        _on_collection(self, c.free, self._options)
        c.options_set_database(self._options, self._database)

    def _create_cpu(self, options: Options) -> c_void_p:
        cpu, features = c_void_p(), options.get("cpu_features")
        if _is_cpu(options.get("target"), features):
            wanted = c.KilnCpuOptions(_encode(features), options.get("threads", 0))
            c.cpu_create(byref(wanted), byref(cpu))
            _on_collection(self, c.cpu_destroy, cpu)
        return cpu

    def create_module(self) -> c_void_p:
        """The caller holds the session's lock, and destroys the module."""
        module, session = c_void_p(), self.session._handle
        if isinstance(self.source, Matmul):
            c.module_create_matmul(
                session, byref(self.source._struct()), self._options, byref(module)
            )
        else:
            text, name = self.source
            c.module_load(session, text, len(text), name, self._options, byref(module))
        try:
            if self._pipeline:
                c.module_run_passes(module, self._pipeline)
        except BaseException:
            c.module_destroy(module)
            raise
        return module

    def emit(self, stage: str | None) -> bytes:
        data, size = c_void_p(), c_size_t()
        with self.session._lock:
            module = self.create_module()
            try:
                c.module_emit(module, _encode(stage), byref(data), byref(size))
            finally:
                c.module_destroy(module)
        emitted = string_at(data, size.value)
        c.free(data)
        return emitted
