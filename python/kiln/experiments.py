"""Ready-made experiments for `kiln.sweep`."""

import dataclasses
import time
from typing import Any

from kiln.problems import Matmul
from kiln.programs import Options, compile


def measure_matmul(*, budget: float = 0.3, **point: Any) -> dict[str, Any]:
    """Compiles, checks and times a matmul.

    Each keyword is a field of `Matmul`, an option of `compile`, or else a knob.
    """
    fields = [field.name for field in dataclasses.fields(Matmul)]
    problem = Matmul(**{name: point.pop(name) for name in fields if name in point})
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
