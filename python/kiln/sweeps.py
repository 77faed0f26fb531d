"""Runs a grid of experiments, here or on any executor."""

import contextlib
import itertools
import json
import os
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Executor, as_completed
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from tqdm.auto import tqdm

Row: TypeAlias = dict[str, Any]
Experiment: TypeAlias = Callable[..., Mapping[str, Any]]
Grid: TypeAlias = Mapping[str, Any] | Iterable[Mapping[str, Any]]


def _points(grid: Grid) -> list[Row]:
    if not isinstance(grid, Mapping):
        return [dict(point) for point in grid]
    axes = (
        values
        if isinstance(values, Iterable) and not isinstance(values, str | Mapping)
        else [values]
        for values in grid.values()
    )
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]


def _to_json(value: object) -> str:
    def simplify(other: object) -> object:
        return other.tolist() if isinstance(other, np.generic | np.ndarray) else str(other)

    return json.dumps(value, default=simplify)


def _key(point: Row) -> str:
    return _to_json(sorted(point.items()))


def _failure(error: BaseException) -> Row:
    return {"error": f"{type(error).__name__}: {error}"}


def _attempt(experiment: Experiment, point: Row) -> Row:
    try:
        return {"error": None, **experiment(**point)}
    except Exception as error:
        return _failure(error)


def _read_journal(path: Path) -> dict[str, Row]:
    """A line that an interrupted run left unfinished is skipped."""
    outcomes = {}
    for line in path.read_text().splitlines() if path.exists() else []:
        with contextlib.suppress(json.JSONDecodeError):
            entry = json.loads(line)
            outcomes[_key(entry["point"])] = entry["outcome"]
    return outcomes


def _append_to_journal(path: Path, point: Row, outcome: Row) -> None:
    with path.open("ab+") as file:
        file.seek(max(file.tell() - 1, 0))
        opening = "" if file.read(1) in (b"", b"\n") else "\n"
        file.write(f"{opening}{_to_json({'point': point, 'outcome': outcome})}\n".encode())


def _run(
    experiment: Experiment, points: Iterable[Row], executor: Executor | None
) -> Generator[tuple[Row, Row, bool], None, None]:
    """Gives each point, its outcome, and False if it was the executor that failed."""
    if executor is None:
        yield from ((point, _attempt(experiment, point), True) for point in points)
        return
    futures = {executor.submit(_attempt, experiment, point): point for point in points}
    try:
        for future in as_completed(futures):
            error = future.exception()
            yield futures[future], _failure(error) if error else future.result(), not error
    finally:
        for future in futures:
            future.cancel()


def sweep(
    experiment: Experiment,
    grid: Grid,
    *,
    executor: Executor | None = None,
    journal: str | os.PathLike[str] | None = None,
    retry_failures: bool = False,
    progress: bool = True,
) -> list[Row]:
    """Calls `experiment(**point)` for each point, and gives a row for each, in the grid's order.

    `grid` maps names to their values, or lists the points. A row holds the point, what the
    experiment returned, and "error", which is None unless it raised. Outcomes are added to the
    `journal` file as they come, and points that are already there aren't run again.
    """
    points = _points(grid)
    outcomes = _read_journal(Path(journal)) if journal else {}
    if retry_failures:
        outcomes = {key: outcome for key, outcome in outcomes.items() if not outcome["error"]}
    pending = {_key(point): point for point in points if _key(point) not in outcomes}
    with (
        tqdm(total=len(points), initial=len(points) - len(pending), disable=not progress) as bar,
        contextlib.closing(_run(experiment, pending.values(), executor)) as finished,
    ):
        for point, outcome, has_run in finished:
            outcomes[_key(point)] = outcome
            if journal and has_run:
                _append_to_journal(Path(journal), point, outcome)
            bar.update()
    return [{**point, **outcomes[_key(point)]} for point in points]
