import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import kiln
import numpy as np
import pandas
import pytest
from distributed import Client, LocalCluster

PROBLEM = {"m": 32, "n": 32, "k": 8, "budget": 0.01, "form": "simt"}


@pytest.fixture(scope="module")
def rows():
    return kiln.sweep(kiln.measure_matmul, {**PROBLEM, "tile_m": [16, 5000], "tile_n": [16, 32]})


def test_failures_are_rows(rows):
    table = pandas.DataFrame(rows)
    assert list(table.tile_n) == [16, 32, 16, 32]
    assert (table.gops[:2] > 0).all() and table.error[:2].isna().all()
    assert table.error[2:].str.contains("KilnError: .*tile_m").all()
    assert "tile_n=32" in table.full_config[1]


def test_plots(rows, tmp_path):
    tiles = kiln.plot_tiles(rows)
    cells = tiles.images[0].get_array()
    assert list(cells[0]) == [row["gops"] for row in rows[:2]] and cells.mask[1].all()
    roofline = kiln.plot_roofline(rows, peak_gops=100, bandwidth_gbs=10)
    assert list(roofline.collections[0].get_offsets()[0]) == [16384 / 6144, rows[0]["gops"]]
    assert list(roofline.lines[0].get_xydata()[1]) == [10, 100]
    for axes in tiles, roofline:
        axes.figure.savefig(tmp_path / "plot.png")


def test_resumes(tmp_path, capsys):
    journal, seen, grid = tmp_path / "journal.jsonl", [], {"x": np.arange(4)}

    def experiment(x):
        seen.append(x)
        if seen == [0, 1, 2]:
            raise KeyboardInterrupt
        return {"y": 6 // int(x)}

    with pytest.raises(KeyboardInterrupt):
        kiln.sweep(experiment, grid, journal=journal)
    with journal.open("a") as file:
        file.write('{"point": {"x"')
    rows = kiln.sweep(experiment, grid, journal=journal)
    assert seen == [0, 1, 2, 2, 3] and [row.get("y") for row in rows] == [None, 6, 3, 2]
    assert "4/4" in capsys.readouterr().err
    assert kiln.sweep(experiment, grid, journal=journal, retry_failures=True) == rows
    assert seen[5:] == [0]


def test_a_dead_worker_is_not_remembered(tmp_path):
    journal = tmp_path / "journal.jsonl"
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        rows = kiln.sweep(os._exit, [{"status": 1}], executor=pool, journal=journal)
    assert "BrokenProcessPool" in rows[0]["error"] and not journal.exists()


def test_dask(tmp_path):
    def experiment(**point):
        return {"process": os.getpid(), **kiln.measure_matmul(**point)}

    grid = {**PROBLEM, "tile_m": [8, 16, 32, 5000], "tile_n": 16}
    journal = tmp_path / "journal.jsonl"
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        rows = kiln.sweep(experiment, grid, executor=client.get_executor(), journal=journal)
        workers = set(client.run(os.getpid).values())
    assert {row["process"] for row in rows[:3]} <= workers - {os.getpid()}
    assert all(row["gops"] > 0 for row in rows[:3]) and "tile_m" in rows[3]["error"]
    assert kiln.sweep(experiment, grid, journal=journal) == rows
