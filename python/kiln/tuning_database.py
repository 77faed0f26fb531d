"""Reads and merges tuning databases."""

import contextlib
import ctypes
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from ctypes import byref, c_void_p
from typing import Any

from kiln import _library as c
from kiln._modules import Text
from kiln.sweeps import Row

_KEY = ("problem", "device", "driver", "generator")


def _to_row(record: c.KilnTuningRecord) -> Row:
    texts = {name: getattr(record.key, name) for name in _KEY}
    texts |= {name: getattr(record, name) for name in c.RECORD_TEXTS}
    numbers = {name: getattr(record, name) for name in c.RECORD_NUMBERS}
    return {
        **{name: (text or b"").decode(errors="replace") for name, text in texts.items()},
        **{name: None if math.isnan(number) else number for name, number in numbers.items()},
    }


def _to_records(rows: list[Mapping[str, Any]]) -> "ctypes.Array[c.KilnTuningRecord]":
    records = (
        c.KilnTuningRecord(
            c.KilnTuningKey(*(row[name].encode() for name in _KEY)),
            *(row[name].encode() for name in c.RECORD_TEXTS),
            *(math.nan if row[name] is None else row[name] for name in c.RECORD_NUMBERS),
        )
        for row in rows
    )
    return (c.KilnTuningRecord * len(rows))(*records)


@contextlib.contextmanager
def _open(db: Text | None, *, to_write: bool) -> Iterator[c_void_p]:
    path, database = c.database_path(None if db is None else os.fsencode(db)), c_void_p()
    if not path:
        raise c.KilnError("there is no tuning database; name one with db=")
    try:
        # The user's own database is made when first needed.
        is_new = db is None and not os.path.exists(ctypes.string_at(path))
        c.database_open(path, to_write or is_new, byref(database))
        yield database
    finally:
        c.database_close(database)
        c.free(path)


def tuning_records(db: Text | None = None) -> list[Row]:
    """Every stored result, and then every winner. The column "winner" tells them apart."""
    results: list[Row] = []
    winners: list[Row] = []
    with _open(db, to_write=False) as database:
        for rows in results, winners:
            add = c.RecordVisitor(lambda _, record, rows=rows: rows.append(_to_row(record[0])))
            c.database_visit(database, rows is winners, c.KilnTuningKey(), add, None)
    return [{**row, "winner": rows is winners} for rows in (results, winners) for row in rows]


def merge_tunings(source: Text | Iterable[Mapping[str, Any]], db: Text | None = None) -> None:
    """Adds another database, or rows from `tuning_records`, as `kiln-tune --merge` does."""
    with _open(db, to_write=True) as database:
        if isinstance(source, str | os.PathLike):
            with _open(source, to_write=False) as other:
                c.database_merge(database, other)
            return
        rows = list(source)
        results = _to_records([row for row in rows if not row["winner"]])
        winners = _to_records([row for row in rows if row["winner"]])
        c.database_merge_records(database, results, len(results), winners, len(winners))
