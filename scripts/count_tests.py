"""Prints the closing line of `./dev test` from lit's JSON report."""

import json
import sys
from pathlib import Path

codes = [test["code"] for test in json.loads(Path(sys.argv[1]).read_text())["tests"]]
passed = codes.count("PASS")
skipped = codes.count("UNSUPPORTED")
failed = len(codes) - passed - skipped
print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
