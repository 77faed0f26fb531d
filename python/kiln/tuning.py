"""The autotuner."""

import ctypes
import dataclasses
import os
import signal
import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from tqdm.auto import tqdm

from kiln import _arrays
from kiln import _library as c
from kiln._modules import Source, Text, _encode, _is_cpu, _list, _read, _save_schedule
from kiln.problems import Matmul
from kiln.sweeps import Row
from kiln.tuning_database import _to_row

_PROBLEM, _CANDIDATE, _FINALIST, _WINNER, _NOTE = range(5)


class TuneOptions(TypedDict, total=False):
    """Each is the kiln-tune flag of the same name, but for `entry` (-e) and `inputs`."""

    entry: str
    inputs: Sequence[object]
    target: Literal["vulkan", "cpu"]
    device: int | str
    cpu_features: str
    threads: int
    shared_libs: Sequence[Text]
    schedule: Text
    config: str | Mapping[str, int | str | Iterable[int | str]]
    strategy: Literal["guided", "random", "exhaustive"]
    budget: float
    evaluations: int
    timeout: float
    workers: int
    seed: int
    db: Text
    fresh: bool


@dataclasses.dataclass(frozen=True)
class Tuning:
    """The winner of one problem, and a row for each candidate that this search evaluated."""

    problem: str
    config: str
    seconds: float
    default_seconds: float | None
    candidates: list[Row] = dataclasses.field(repr=False)


def _spell_knobs(config: str | Mapping[str, Any]) -> str:
    if isinstance(config, str):
        return config
    lists = {k: [v] if isinstance(v, int | str | np.integer) else v for k, v in config.items()}
    return ",".join(f"{knob}={'/'.join(map(str, values))}" for knob, values in lists.items())


def _spell_input(value: object) -> str:
    """The tuner draws its own elements, so an array gives only its shape."""
    if isinstance(value, str):
        return value
    array = _arrays.as_numpy(value)
    element = c.element_info(_arrays.DTYPES.index(array.dtype)).contents.name.decode()
    shape = "".join(f"{size}x" for size in array.shape) + str(element)
    return shape if array.ndim else f"{shape}={array.item() + 0}"


class _Search:
    """One call of the library's tuner. It owns all that this borrows."""

    def __init__(self, source: Source, options: TuneOptions, progress: bool) -> None:
        self.tunings: list[Tuning] = []
        self._candidates: list[Row] = []
        self._notes: list[str] = []
        self._interruption: BaseException | None = None
        self._bar = tqdm(disable=not progress, unit="candidate")
        self._options = c.KilnTuneOptions(
            entry=_encode(options.get("entry")),
            inputs=_list(map(_spell_input, options.get("inputs", ()))),
            shared_libraries=_list(options.get("shared_libs", ())),
            schedule=_save_schedule(self, options["schedule"]) if "schedule" in options else None,
            device=str(options["device"]).encode() if "device" in options else None,
            on_cpu=_is_cpu(options.get("target"), options.get("cpu_features")),
            cpu_features=_encode(options.get("cpu_features")),
            threads=options.get("threads", 0),
            knobs=_spell_knobs(options.get("config", "")).encode(),
            strategy=_encode(options.get("strategy")),
            database=os.fsencode(options["db"]) if "db" in options else None,
            fresh=options.get("fresh", False),
            budget_seconds=options.get("budget", 0),
            timeout_seconds=options.get("timeout", 0),
            evaluations=options.get("evaluations", 0),
            workers=options.get("workers", 0),
            seed=options.get("seed", 1),
        )
        if isinstance(source, Matmul):
            self._options.matmul = ctypes.pointer(source._struct())
        else:
            text, self._options.source_name = _read(source)
            self._options.source, self._options.source_size = text, len(text)

    def _hear(self, event: c.KilnTuneEvent) -> None:
        row = _to_row(event.record)
        if event.kind == _NOTE:
            self._notes.append(row["message"])
            return
        if event.kind == _PROBLEM:
            self._candidates = []
            self._bar.set_description(row["problem"], refresh=False)
            self._bar.reset(event.planned)
        elif event.kind == _CANDIDATE:
            self._candidates.append(row)
        elif event.kind == _WINNER:
            fields = (row[name] for name in ("problem", "config", "seconds", "default_seconds"))
            problem, config, seconds, default_seconds = fields
            self.tunings.append(Tuning(problem, config, seconds, default_seconds, self._candidates))
        self._bar.update(min(event.evaluated, event.planned) - self._bar.n)

    def _report(self, _user: object, event: Any) -> bool:
        try:
            self._hear(event[0])
        except BaseException as error:
            self._interruption = error
        return self._interruption is None

    def _interrupt(self, *_: object) -> None:
        self._interruption = KeyboardInterrupt()

    def run(self) -> None:
        # ctypes would swallow a KeyboardInterrupt that is raised as a callback begins.
        is_main = threading.current_thread() is threading.main_thread()
        defers = is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if defers:
            signal.signal(signal.SIGINT, self._interrupt)
        self._options.report = c.TuneReport(self._report)
        try:
            c.tune(ctypes.byref(self._options))
        except c.KilnError:
            if not self._interruption:
                raise
        finally:
            self._options.report = c.TuneReport()
            self._bar.close()
            if defers:
                signal.signal(signal.SIGINT, signal.default_int_handler)
        for note in self._notes:
            warnings.warn(note, stacklevel=3)
        if self._interruption:
            raise self._interruption


def tune(source: Source, *, progress: bool = True, **options: Unpack[TuneOptions]) -> list[Tuning]:
    """Tunes a matmul, a module's contractions or a schedule's knobs, and stores the winners."""
    if unknown := set(options) - set(TuneOptions.__annotations__):
        raise TypeError(f"there is no option {min(unknown)!r}")
    search = _Search(source, options, progress)
    search.run()
    return search.tunings
