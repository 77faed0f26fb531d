"""The tuning database, through the tools. The CPU target's candidates are the quickest to try."""

import csv
import io
import json
import math
import os
import pty
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

PROBLEM = ["--target=cpu", "--M=48", "--N=80", "--K=200"]


def run(*command, check=True):
    return subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, check=check
    )


def tune(db, *flags):
    done = run("kiln-tune", *PROBLEM, f"--db={db}", "--json", *flags)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def tried(rows):
    return [row["config"] for row in rows if row["kind"] == "candidate"]


def stored(db):
    return [json.loads(line) for line in export(db, "jsonl").splitlines()]


def export(db, form):
    return run("kiln-tune", f"--db={db}", f"--export={form}").stdout


def matmul(db):
    done = run("kiln-matmul", *PROBLEM, f"--db={db}", "--time=1", "--json")
    return json.loads(done.stdout), done.stderr


def change(db, script):
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(script)


@pytest.fixture(scope="module")
def tuned_bytes(tmp_path_factory):
    db = tmp_path_factory.mktemp("tuned") / "db"
    tune(db, "--evaluations=4")
    return db.read_bytes()


@pytest.fixture
def db(tuned_bytes, tmp_path):
    path = tmp_path / 'it\'s "a"?.db'
    path.write_bytes(tuned_bytes)
    return path


def test_a_second_run_resumes(db):
    before = {row["config"] for row in stored(db)}
    rows, _ = tune(db, "--evaluations=6")
    assert len(before) == 4 and len(tried(rows)) == 2 and not before & set(tried(rows))
    assert rows[-1]["seconds"] <= rows[-1]["default_seconds"]
    assert matmul(db)[0]["config"] == rows[-1]["config"]
    assert len(tried(tune(db, "--evaluations=2", "--fresh")[0])) == 2


def start(db, *flags, **options):
    command = ["kiln-tune", *PROBLEM, f"--db={db}", "--json", "--strategy=exhaustive", *flags]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().split(") ")[1][0] == "Z"
    except OSError:
        return True


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_loses_nothing(tmp_path, number):
    # A background job ignores SIGINT, and so would the tuner.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    knobs = "--config=block_m=" + "/".join(map(str, range(1, 99)))
    with start(tmp_path / "db", knobs, start_new_session=True) as tuner:
        lines = [tuner.stdout.readline() for _ in range(3)]
        workers = Path(f"/proc/{tuner.pid}/task/{tuner.pid}/children").read_text().split()
        os.killpg(tuner.pid, number)
        lines += tuner.stdout.readlines()
    assert tuner.returncode == -number and workers
    rows = stored(tmp_path / "db")
    assert set(tried(map(json.loads, lines))) <= {row["config"] for row in rows}
    assert all(row["outcome"] == "ok" for row in rows)
    while not all(map(has_ended, workers)):
        time.sleep(0.01)


def test_a_kill_in_the_middle_of_a_write(db, tmp_path):
    shim = tmp_path / "shim.so"
    run("gcc", "-shared", "-fPIC", Path(__file__).with_name("die_in_write.c"), "-o", shim)
    before, pages = stored(db), db.read_bytes()
    preload = " ".join([os.environ.get("LD_PRELOAD", ""), str(shim)])
    with start(db, env={**os.environ, "LD_PRELOAD": preload}) as tuner:
        assert tuner.wait() == -signal.SIGKILL
    assert Path(f"{db}-journal").exists() and db.read_bytes() != pages
    assert matmul(db)[0]["tuned"] and stored(db) == before
    assert len(tried(tune(db, "--evaluations=5")[0])) == 1


def test_tuners_share_a_file(tmp_path):
    tuners = [start(tmp_path / "db", f"--K={k}", "--evaluations=5") for k in (200, 201, 202)]
    assert all(tuner.communicate() and tuner.returncode == 0 for tuner in tuners)
    assert len(stored(tmp_path / "db")) == 15
    assert run("kiln-tune", f"--db={tmp_path}/db", "--list").stdout.count("--config") == 3


def overwrite_tables(db):
    db.write_bytes(db.read_bytes()[:4096] + b"\xff" * (db.stat().st_size - 4096))


DAMAGE = {
    "text": lambda db: db.write_text("not a database, but the user's own notes\n" * 9),
    "cut": lambda db: db.write_bytes(db.read_bytes()[:5000]),
    "pages": overwrite_tables,
    "newer": lambda db: change(db, "PRAGMA user_version = 99"),
    "foreign": lambda db: change(db, "PRAGMA application_id = 0"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_stops_nothing_and_is_kept(db, damage):
    DAMAGE[damage](db)
    before = db.read_bytes()
    result, said = matmul(db)
    assert result["correct"] and not result["tuned"] and "running untuned" in said
    rows, said = tune(db, "--evaluations=1")
    assert rows[-1]["kind"] == "winner" and "results are not stored" in said
    assert run("kiln-tune", f"--db={db}", "--list", check=False).returncode == 1
    assert db.read_bytes() == before


def test_a_read_only_file_is_used_but_not_written(db):
    # File modes don't bind root. SQLite won't write a file whose write version is above 2.
    before = db.read_bytes()[:18] + b"\x03" + db.read_bytes()[19:]
    db.write_bytes(before)
    db.chmod(0o444)
    assert matmul(db)[0]["tuned"]
    rows, said = tune(db, "--evaluations=5")
    assert len(tried(rows)) == 1 and "readonly" in said and db.read_bytes() == before


@pytest.mark.parametrize(
    "edit", ["config = 'no_such_knob=1'", "driver = 'older'", "generator = 'older'"]
)
def test_a_winner_that_does_not_apply_is_ignored(db, edit):
    change(db, f"UPDATE winners SET {edit}")
    assert not matmul(db)[0]["tuned"]


def test_merging_keeps_failures_and_the_faster_winner(db, tmp_path):
    other = tmp_path / "other.db"
    other.write_bytes(db.read_bytes())
    change(other, "UPDATE winners SET config = 'block_k=64', seconds = seconds / 2")
    run("kiln-tune", f"--db={tmp_path}/all.db", f"--merge={other}", f"--merge={db}")
    assert matmul(tmp_path / "all.db")[0]["config"] == "block_k=64"
    assert stored(tmp_path / "all.db") == stored(db)
    change(other, "UPDATE results SET config = 'block_k=64', outcome = 'wrong' WHERE rowid = 2")
    run("kiln-tune", f"--db={tmp_path}/all.db", f"--merge={other}", f"--merge={db}")
    assert matmul(tmp_path / "all.db")[0]["config"] == matmul(db)[0]["config"]


def test_exports_agree(db):
    message = 'a "quoted",\nsecond line'
    change(
        db,
        f"UPDATE results SET outcome = 'hang', seconds = NULL, message = '{message}' "
        "WHERE rowid = 3",
    )
    rows = stored(db)
    table = list(csv.DictReader(io.StringIO(export(db, "csv"))))
    assert [row["config"] for row in table] == [row["config"] for row in rows]
    assert table[2]["message"] == message and table[2]["seconds"] == ""
    assert float(table[1]["seconds"]) == rows[1]["seconds"]
    t4 = json.loads(export(db, "t4"))
    assert t4["schema_version"] == "1.0.0"
    assert [result["invalidity"] for result in t4["results"]] == ["correct"] * 2 + [
        "timeout",
        "correct",
    ]
    result = t4["results"][1]
    assert ",".join(f"{k}={v}" for k, v in result["configuration"].items()) == rows[1]["config"]
    assert result["times"]["runtimes"] == [pytest.approx(1e3 * rows[1]["seconds"])]


def test_guided_search_learns_a_space_that_random_search_does_not(db):
    """The times are a bowl whose lowest point is far from the default."""
    sizes = [2**power for power in range(9)]
    points = [(m, n, k) for m in sizes for n in sizes for k in sizes]
    bowl = [
        (f"m={m},n={n},k={k}", 1 + 0.05 * math.dist(list(map(math.log2, (m, n, k))), (6, 2, 7)))
        for m, n, k in points
    ]
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.executemany(
            "INSERT INTO results (problem, device, driver, generator, config, outcome, message, "
            "measured_at, seconds) VALUES ('bowl', '', '', '', ?, 'ok', '', '', ?)",
            bowl,
        )
    replay = json.loads(
        run("kiln-tune", f"--db={db}", "--replay", "--problem=bowl", "--json").stdout
    )
    assert replay["candidates"] == 729 and replay["good"] == 1
    assert 300 < replay["random_evaluations"] < 430 and replay["guided_evaluations"] <= 72
    assert replay["guided_seconds"] == replay["best_seconds"]


def test_a_terminal_gets_a_bar():
    ours, theirs = pty.openpty()
    command = ["kiln-tune", *PROBLEM, "--evaluations=2"]
    subprocess.run(command, stdout=theirs, stderr=theirs, check=True)
    shown = ""
    while "--config" not in shown:
        shown += os.read(ours, 65536).decode()
    assert "/2, 0 failed" in shown and "\ndefault: error" not in shown
