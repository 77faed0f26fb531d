"""Runs a command after each kind of damage to its cached pipeline, which it must then replace."""

import os
import subprocess
import sys
from pathlib import Path


def hits_cache():
    environment = {**os.environ, "FAULT_REPORTS_CACHE": "1"}
    return b"cache hit" in subprocess.check_output(sys.argv[1:], env=environment)


assert not hits_cache()
assert hits_cache()
(cached,) = Path(os.environ["XDG_CACHE_HOME"], "kiln", "pipelines").iterdir()
whole = cached.read_bytes()
for damaged in (b"", whole[:-9], whole[:-1] + b"!"):
    cached.write_bytes(damaged)
    assert not hits_cache()
    assert cached.read_bytes() == whole
