"""Ready-made experiments for `kiln.sweep`."""

import dataclasses
import tempfile
import time
from pathlib import Path
from typing import Any

from kiln.problems import Matmul
from kiln.programs import Options, compile
from kiln.tuning import tune
from kiln.tuning_database import tuning_records


def _take_problem(point: dict[str, Any]) -> Matmul:
    fields = [field.name for field in dataclasses.fields(Matmul)]
    return Matmul(**{name: point.pop(name) for name in fields if name in point})


def tune_matmul(**point: Any) -> dict[str, Any]:
    """Tunes a matmul, and gives what it would store as "records", for `merge_tunings`.

    Each keyword is a field of `Matmul`, or an option of `tune`.
    """
    problem = _take_problem(point)
    with tempfile.TemporaryDirectory(prefix="kiln-") as folder:
        db = Path(folder, "tuning.db")
        (tuning,) = tune(problem, progress=False, db=db, **point)
        records = tuning_records(db)
    return {
        "full_config": tuning.config,
        "seconds": tuning.seconds,
        "default_seconds": tuning.default_seconds,
        "records": records,
    }


def measure_matmul(*, budget: float = 0.3, **point: Any) -> dict[str, Any]:
    """Compiles, checks and times a matmul.

    Each keyword is a field of `Matmul`, an option of `compile`, or else a knob.
    """
    problem = _take_problem(point)
    options = {name: point.pop(name) for name in Options.__annotations__ if name in point}
    config = options.get("config", "")
    if isinstance(config, str):
        config = dict(pair.partition("=")[::2] for pair in config.split(",") if pair)
    options["config"] = {**config, **point}
    start = time.perf_counter()
    program = compile(problem, **options)
    compile_seconds = time.perf_counter() - start
    program.check()
    seconds = program.time(budget=budget)
    return {
        "device_name": program.device_name,
        "full_config": program.config,
        "seconds": seconds,
        "gops": 1e-9 * problem.operations / seconds if seconds else 0.0,
        "operations": problem.operations,
        "bytes": problem.bytes,
        "compile_seconds": compile_seconds,
    }
