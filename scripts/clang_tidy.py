"""Runs clang-tidy on each C file whose object was rebuilt since the file last passed."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
DATABASE = "compile_commands.json"


def check(entry: dict[str, str]) -> bool:
    words = shlex.split(entry["command"])
    built = Path(entry["directory"], words[words.index("-o") + 1])
    stamp = built.with_suffix(".tidy")
    changed = max(built.stat().st_mtime, (ROOT / ".clang-tidy").stat().st_mtime)
    if stamp.exists() and stamp.stat().st_mtime >= changed:
        return True
    command = ["clang-tidy-22", "--quiet", "-p", entry["directory"], entry["file"]]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        print(result.stdout or result.stderr, file=sys.stderr)
        return False
    stamp.touch()
    return True


def main() -> int:
    databases = [BUILD / DATABASE, *BUILD.glob(f"test/unit/*/*/{DATABASE}")]
    entries = [entry for database in databases for entry in json.loads(database.read_text())]
    sources = {e["file"]: e for e in entries if not Path(e["file"]).is_relative_to(BUILD)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(check, sources.values()))) else 1


if __name__ == "__main__":
    sys.exit(main())
