"""Compiles MLIR for Vulkan or the CPU, and runs it on arrays. See docs/python.md."""

from kiln._library import KilnError
from kiln.experiments import measure_matmul, tune_matmul
from kiln.plots import plot_roofline, plot_tiles
from kiln.problems import Matmul
from kiln.programs import Options, Program, compile, emit, emit_spirv
from kiln.sessions import DeviceArray, Session, default_session, to_device
from kiln.sweeps import Row, sweep
from kiln.tuning import TuneOptions, Tuning, tune
from kiln.tuning_database import merge_tunings, tuning_records

__all__ = [
    "DeviceArray",
    "KilnError",
    "Matmul",
    "Options",
    "Program",
    "Row",
    "Session",
    "TuneOptions",
    "Tuning",
    "compile",
    "default_session",
    "emit",
    "emit_spirv",
    "measure_matmul",
    "merge_tunings",
    "plot_roofline",
    "plot_tiles",
    "sweep",
    "to_device",
    "tune",
    "tune_matmul",
    "tuning_records",
]
