"""Sets up a lit suite to run its tests with Kiln. It needs only the standard library."""

import importlib
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

# What chooses the device, finds its driver or holds the caches. lit would drop them.
_VARIABLE_PREFIXES = ("KILN_", "VK_", "XDG_", "HOME")


def _find_tools() -> Path:
    here = Path(__file__).resolve().parent
    # Beside share/kiln, in a checkout, in the wheel's environment, or on the path.
    beside = [here.parent.parent / "bin", here.parent / "build/bin", sysconfig.get_path("scripts")]
    found = shutil.which("kiln-run", path=os.pathsep.join(map(str, [*beside, *os.get_exec_path()])))
    if not found:
        raise FileNotFoundError("kiln-run is not on the PATH")
    return Path(found).parent


def configure(config: Any, tools: str | os.PathLike[str] | None = None) -> None:
    """Puts Kiln's tools and FileCheck on the PATH, and adds the device's REQUIRES features.

    Unless the suite has chosen otherwise, its tests are the .mlir files with RUN lines.
    """
    folder = Path(tools) if tools else _find_tools()
    config.test_format = config.test_format or importlib.import_module("lit.formats").ShTest()
    config.suffixes = config.suffixes or [".mlir"]
    environment = config.environment
    for name, value in os.environ.items():
        if name.startswith(_VARIABLE_PREFIXES):
            environment.setdefault(name, value)
    # A test must not pass or fail by what its user has tuned.
    environment.setdefault("KILN_DB", "none")
    llvm_tools = sorted(Path("/usr/lib").glob("llvm-*/bin/FileCheck"), reverse=True)
    environment["PATH"] = os.pathsep.join(
        [str(folder), environment.get("PATH", ""), *(str(tool.parent) for tool in llvm_tools)]
    )
    listed = subprocess.run(
        [folder / "kiln-run", "--list-features"], env=environment, capture_output=True, text=True
    )
    # With no device, the tests that need one are skipped and the CPU's still run.
    if listed.returncode:
        print(listed.stderr, end="", file=sys.stderr)
    config.available_features.update(["kiln", *listed.stdout.split()])
