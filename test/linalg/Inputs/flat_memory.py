"""Compares each function's peak memory after few turns and after many."""

import os
import subprocess
import sys

ALLOWANCE_MIB = 64


def peak_mib(function, turns):
    command = ["kiln-run", sys.argv[1], "-e", function, f"--input=i64={turns}"]
    process = subprocess.Popen([*command, f"--expected-output=i32={turns}"])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"@{function} failed"
    return usage.ru_maxrss / 1024


for name in ("fresh_tensors", "round_trips"):
    few, many = peak_mib(name, 500), peak_mib(name, 10000)
    print(f"@{name}: {few:.0f} MiB, then {many:.0f} MiB")
    assert many - few < ALLOWANCE_MIB
