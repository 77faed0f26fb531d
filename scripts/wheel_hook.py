"""Builds the C library and the tools into the wheel, for hatchling."""

import hashlib
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).resolve().parents[1]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def vulkan_prefix() -> Path:
    """An installed Kiln falls back on the lavapipe here, so it must outlive pip's clone."""
    if named := os.environ.get("KILN_VULKAN_PREFIX"):
        return Path(named)
    specs = ROOT / "scripts/conda-vulkan.txt"
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    prefix = data / "kiln" / f"vulkan-{hashlib.sha256(specs.read_bytes()).hexdigest()[:12]}"
    if not (prefix / "installed").exists():
        run(sys.executable, ROOT / "scripts/conda_install.py", specs, prefix)
        (prefix / "installed").touch()
    return prefix


class WheelHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="kiln-wheel-")
        build, stage = ROOT / "build", Path(self.scratch.name, "kiln")
        if not (build / "build.ninja").exists():
            build = Path(self.scratch.name, "build")
            settings = [f"-DCMAKE_PREFIX_PATH={vulkan_prefix()}", "-DKILN_BUILD_TESTS=OFF"]
            run("cmake", "-S", ROOT, "-B", build, "-GNinja", *settings)
        run("cmake", "--build", build)
        run(ROOT / "scripts/stage.sh", build, stage)
        platform = sysconfig.get_platform().replace("-", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        # The libraries get a folder of their own, so that they shadow none of the environment's.
        private = [*stage.glob("lib/*.so*"), stage / "lib/kiln-tune-worker"]
        libraries = {str(path): f"lib/kiln/{path.name}" for path in private}
        build_data["shared_data"] = {**libraries, str(stage / "share/kiln"): "share/kiln"}
        build_data["shared_scripts"] = {str(path): path.name for path in stage.glob("bin/*")}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
