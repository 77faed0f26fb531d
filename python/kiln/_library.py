"""libkiln through ctypes, which releases the GIL for every call."""

import ctypes
import importlib.metadata
import os
from collections.abc import Callable
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

MAX_RANK = 16
ELEMENT_COUNT = 13
SCALAR, TENSOR, MEMREF = range(3)
Extents = c_int64 * MAX_RANK


class KilnError(Exception):
    """Bad input, or a failed run or check. Its text holds MLIR's diagnostics."""


class KilnArray(ctypes.Structure):
    _fields_ = [
        ("element", c_int),
        ("rank", c_int),
        ("sizes", Extents),
        ("strides", Extents),
        ("data", c_void_p),
        ("allocation", c_void_p),
    ]


class KilnElementInfo(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("bytes", c_int), ("is_unsigned", c_bool), ("precision", c_int)]


class KilnParameter(ctypes.Structure):
    _fields_ = [
        ("kind", c_int),
        ("element", c_int),
        ("rank", c_int),
        ("offset", c_int64),
        ("sizes", Extents),
        ("strides", Extents),
    ]


class KilnSignature(ctypes.Structure):
    _fields_ = [
        ("argument_count", c_int),
        ("result_count", c_int),
        ("arguments", POINTER(KilnParameter)),
        ("results", POINTER(KilnParameter)),
    ]


class KilnMatmul(ctypes.Structure):
    _fields_ = [
        ("type", c_int),
        *((name, c_int64) for name in ("batch", "m", "n", "k")),
        *((f"transpose_{name}", c_bool) for name in "abc"),
        *((name, c_bool) for name in ("accumulate", "bias_relu", "dynamic")),
    ]


class KilnMatmulData(ctypes.Structure):
    _fields_ = [
        ("matmul", KilnMatmul),
        ("arrays", KilnArray * 4),
        ("array_count", c_int),
        ("reference", c_void_p),
    ]


class KilnCpuOptions(ctypes.Structure):
    _fields_ = [
        ("features", c_char_p),
        ("threads", c_int),
        ("l1_bytes", c_int64),
        ("l2_bytes", c_int64),
    ]


class KilnTuningKey(ctypes.Structure):
    _fields_ = [(name, c_char_p) for name in ("problem", "device", "driver", "generator")]


RECORD_TEXTS = ("config", "outcome", "message", "measured_at")
RECORD_NUMBERS = ("seconds", "error", "compile_seconds", "estimated_seconds", "default_seconds")


class KilnTuningRecord(ctypes.Structure):
    _fields_ = [
        ("key", KilnTuningKey),
        *((name, c_char_p) for name in RECORD_TEXTS),
        *((name, c_double) for name in RECORD_NUMBERS),
    ]


class KilnTuneEvent(ctypes.Structure):
    _fields_ = [
        ("kind", c_int),
        ("record", KilnTuningRecord),
        *((name, c_int64) for name in ("space_size", "evaluated", "planned")),
        ("best_seconds", c_double),
    ]


TuneReport = ctypes.CFUNCTYPE(c_bool, c_void_p, POINTER(KilnTuneEvent))
RecordVisitor = ctypes.CFUNCTYPE(c_void_p, c_void_p, POINTER(KilnTuningRecord))


class KilnTuneOptions(ctypes.Structure):
    _fields_ = [
        ("matmul", POINTER(KilnMatmul)),
        ("source", c_char_p),
        ("source_size", c_size_t),
        *((name, c_char_p) for name in ("source_name", "entry")),
        *((name, POINTER(c_char_p)) for name in ("inputs", "shared_libraries")),
        *((name, c_char_p) for name in ("schedule", "device")),
        ("on_cpu", c_bool),
        ("cpu_features", c_char_p),
        ("threads", c_int64),
        *((name, c_char_p) for name in ("knobs", "strategy", "database")),
        ("fresh", c_bool),
        *((name, c_double) for name in ("budget_seconds", "timeout_seconds")),
        *((name, c_int64) for name in ("evaluations", "workers", "seed")),
        ("report", TuneReport),
        ("user", c_void_p),
    ]


def _find_library() -> Path:
    """The one that KILN_LIBRARY names, or the checkout's, or the wheel's."""
    if named := os.environ.get("KILN_LIBRARY"):
        return Path(named)
    built = Path(__file__).resolve().parents[2] / "build/lib/libkiln.so"
    if built.exists():
        return built
    for distribution in importlib.metadata.distributions(name="kiln-mlir"):
        for file in distribution.files or []:
            if file.name == "libkiln.so":
                return Path(str(file.locate())).resolve()
    raise ImportError("libkiln.so was not found: run ./dev build, or set KILN_LIBRARY")


_dll = ctypes.CDLL(str(_find_library()))


def _bind(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    function = _dll[name]
    function.restype, function.argtypes = result, arguments
    return function


def _bind_checked(name: str, *arguments: Any) -> Callable[..., None]:
    """Binds a function that returns a KilnStatus."""
    function = _bind(name, c_void_p, *arguments)

    def checked(*values: Any) -> None:
        if status := function(*values):
            message = _status_message(status).decode(errors="replace")
            _status_destroy(status)
            raise KilnError(message)

    return checked


_p = c_void_p
_status_message = _bind("kiln_status_message", c_char_p, _p)
_status_destroy = _bind("kiln_status_destroy", None, _p)
_struct_size = _bind("kiln_struct_size", c_size_t, c_char_p)
free = _bind("free", None, _p)
array_destroy = _bind("kiln_array_destroy", None, POINTER(KilnArray))
element_info = _bind("kiln_element_info", POINTER(KilnElementInfo), c_int)
options_create = _bind_checked(
    "kiln_options_create", c_char_p, c_char_p, c_char_p, _p, _p, c_bool, _p
)
options_set_database = _bind("kiln_options_set_database", None, _p, c_char_p)
cpu_create = _bind_checked("kiln_cpu_create", _p, _p)
cpu_destroy = _bind("kiln_cpu_destroy", None, _p)
matmul_type_parse = _bind_checked("kiln_matmul_type_parse", c_char_p, _p)
matmul_shape = _bind("kiln_matmul_shape", c_int, _p, c_int, _p)
matmul_element = _bind("kiln_matmul_element", c_int, _p, c_int)
matmul_data_create = _bind_checked("kiln_matmul_data_create", _p, c_uint64, _p)
matmul_data_destroy = _bind("kiln_matmul_data_destroy", None, _p)
session_create = _bind("kiln_session_create", _p, c_char_p)
session_destroy = _bind("kiln_session_destroy", None, _p)
session_get_device_name = _bind_checked("kiln_session_get_device_name", _p, _p)
session_list_features = _bind_checked("kiln_session_list_features", _p, _p)
session_wait = _bind_checked("kiln_session_wait", _p)
session_keep = _bind_checked("kiln_session_keep", _p, _p)
session_fetch = _bind_checked("kiln_session_fetch", _p, _p)
session_release = _bind("kiln_session_release", None, _p, _p)
module_load = _bind_checked("kiln_module_load", _p, c_char_p, c_size_t, c_char_p, _p, _p)
module_create_matmul = _bind_checked("kiln_module_create_matmul", _p, _p, _p, _p)
module_destroy = _bind("kiln_module_destroy", None, _p)
module_run_passes = _bind_checked("kiln_module_run_passes", _p, c_char_p)
module_emit = _bind_checked("kiln_module_emit", _p, c_char_p, _p, _p)
program_create = _bind_checked("kiln_program_create", _p, _p)
program_destroy = _bind("kiln_program_destroy", None, _p)
program_get_signature = _bind("kiln_program_get_signature", POINTER(KilnSignature), _p)
program_print_config = _bind("kiln_program_print_config", _p, _p)
program_is_tuned = _bind("kiln_program_is_tuned", c_bool, _p)
program_call = _bind_checked("kiln_program_call", _p, c_char_p, c_int, _p)
program_enqueue = _bind_checked("kiln_program_enqueue", _p, c_char_p, c_int)
program_check_matmul = _bind_checked("kiln_program_check_matmul", _p, _p, c_bool)
program_time_kernels = _bind_checked("kiln_program_time_kernels", _p, c_char_p, c_int, c_double, _p)
tune = _bind_checked("kiln_tune", _p)
database_path = _bind("kiln_database_path", _p, c_char_p)
database_open = _bind_checked("kiln_database_open", _p, c_bool, _p)
database_close = _bind("kiln_database_close", None, _p)
database_visit = _bind_checked("kiln_database_visit", _p, c_bool, KilnTuningKey, RecordVisitor, _p)
database_merge = _bind_checked("kiln_database_merge", _p, _p)
database_merge_records = _bind_checked(
    "kiln_database_merge_records", _p, _p, c_size_t, _p, c_size_t
)

for _struct in (
    KilnArray,
    KilnElementInfo,
    KilnParameter,
    KilnSignature,
    KilnMatmul,
    KilnMatmulData,
    KilnCpuOptions,
    KilnTuningRecord,
    KilnTuneEvent,
    KilnTuneOptions,
):
    if ctypes.sizeof(_struct) != _struct_size(_struct.__name__.encode()):
        raise ImportError(f"{_dll._name} and this package disagree about {_struct.__name__}")


def take_text(pointer: int | c_void_p) -> str:
    """Copies and frees a string that the library created."""
    text = ctypes.string_at(pointer).decode(errors="replace")
    free(pointer)
    return text
