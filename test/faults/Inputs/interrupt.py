"""interrupt.py waiting|writing COMMAND...: sends SIGINT once the command is doing that."""

import signal
import subprocess
import sys
import time
from pathlib import Path

# A background job's children start with the signal ignored.
signal.signal(signal.SIGINT, signal.SIG_DFL)
process = subprocess.Popen(sys.argv[2:], stderr=subprocess.PIPE, text=True)
assert process.stderr
if sys.argv[1] == "waiting":
    assert "fault in" in process.stderr.readline()
else:
    while not any(Path().glob(".*.tmp")):
        assert process.poll() is None
        time.sleep(0.001)
process.send_signal(signal.SIGINT)
assert process.stderr.read() == "kiln-run: error: interrupted\n"
assert process.wait() == -signal.SIGINT
