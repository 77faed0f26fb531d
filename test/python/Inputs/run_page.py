"""Runs a page's code: run_page.py PAGE FOLDER. An mlir block names its file in its first line."""

import os
import re
import subprocess
import sys
from pathlib import Path

page, folder = map(Path, sys.argv[1:])
blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S)
for language, text in blocks:
    if language == "mlir":
        (folder / text.split()[1]).write_text(text)
    elif language == "sh":
        subprocess.run(["bash", "-eu", "-o", "pipefail", "-c", text], cwd=folder, check=True)
# The validation layer can't load beside the libstdc++ that NumPy brings.
environment = {**os.environ, "KILN_VALIDATE": "0", "MPLBACKEND": "agg"}
script = "".join(text for language, text in blocks if language == "python")
subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment, check=True)
