import os
import signal
import threading
from pathlib import Path

import kiln
import numpy as np
import pandas
import pytest
from distributed import Client, LocalCluster

MODEL = Path(__file__).with_name("model.mlir")


def test_a_winner_is_used(tmp_path):
    problem, db = kiln.Matmul(16, 16, 16), tmp_path / "db"
    (tuning,) = kiln.tune(problem, db=db, evaluations=2)
    assert len(pandas.DataFrame(tuning.candidates).seconds.dropna()) == 2
    assert tuning.seconds <= tuning.default_seconds
    program = kiln.compile(problem, db=db)
    program.check()
    assert program.tuned and program.config == tuning.config
    assert not kiln.compile(problem, db="none").tuned


def test_inputs_and_restricted_knobs():
    arrays = [np.zeros(shape, np.float32) for shape in [(5, 70), (70, 9), (5, 9)]]
    knobs = {"block_m": 12, "block_n": "64", "block_k": [16, 32]}
    (tuning,) = kiln.tune(MODEL, entry="any_size", inputs=arrays, target="cpu", config=knobs)
    assert tuning.problem == "f32f32f32 5x9x70 accumulate"
    assert tuning.config in ("block_m=12,block_n=64,block_k=16", "block_m=12,block_n=64,block_k=32")


def test_errors_are_exceptions():
    with pytest.raises(kiln.KilnError, match="<string>:1:1: error"):
        kiln.tune("no mlir")
    with pytest.raises(TypeError, match="budjet"):
        kiln.tune(kiln.Matmul(), budjet=1)


def test_an_interrupt_stops_the_search():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    timer = threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    knobs = {"block_m": range(1, 200), "block_k": range(1, 50)}
    with pytest.raises(KeyboardInterrupt):
        kiln.tune(kiln.Matmul(), target="cpu", config=knobs, strategy="exhaustive", budget=30)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_results_merge_from_dask_workers(tmp_path):
    grid = {"m": [8, 24], "n": 16, "k": 16, "evaluations": 2, "workers": 1}
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        rows = kiln.sweep(kiln.tune_matmul, grid, executor=client.get_executor())
    for row in rows:
        kiln.merge_tunings(row["records"], tmp_path / "db")
    kiln.merge_tunings(tmp_path / "db", tmp_path / "copy")
    records = kiln.tuning_records(tmp_path / "copy")
    assert sorted(map(repr, records)) == sorted(repr(r) for row in rows for r in row["records"])
    for row in rows:
        program = kiln.compile(kiln.Matmul(row["m"], 16, 16), db=tmp_path / "copy")
        assert program.tuned and program.config == row["full_config"]
