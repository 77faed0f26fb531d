"""saved_files.py FILE COMMAND...: the output is the same for each way to save the FILE at {}."""

import subprocess
import sys
from pathlib import Path

sample, command = Path(sys.argv[1]), sys.argv[2:]
clean = sample.read_bytes()
comment = ("// " if sample.suffix == ".mlir" else "# ") + "Größe: 行列 ✓\n"
commented = comment.encode() + clean.rstrip()
ways = {
    "as Windows saves": b"\xef\xbb\xbf" + commented.replace(b"\n", b"\r\n"),
    "naïve 行列": commented,
    "latin-1": comment.encode("latin-1", "replace") + clean.replace(b"  ", b"\t"),
}
if sample.suffix == ".mlir":
    ways["carriage returns"] = commented.replace(b"\n", b"\r")


def output(path):
    return subprocess.check_output([word.replace("{}", str(path)) for word in command])


expected = output(sample)
assert expected
for name, data in ways.items():
    saved = Path(name + sample.suffix)
    saved.write_bytes(data)
    assert output(saved) == expected, name
