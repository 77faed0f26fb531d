import os
from pathlib import Path

import lit.formats

source, build, mlir = Path(config.source_root), Path(config.build_root), Path(config.mlir_prefix)
vulkan = Path(config.vulkan_prefix)

config.name = "Kiln"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test", ".c"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), str(mlir / "bin"), str(vulkan / "bin"), config.environment["PATH"]]
)
config.environment["XDG_CACHE_HOME"] = str(build / "test" / "cache")
config.environment["KILN_DB"] = "none"
config.environment["PYTHONPATH"] = str(source / "test" / "Inputs")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

# Any message of the validation layer aborts the test's process.
config.environment["KILN_VALIDATE"] = "1"
config.environment["VK_ADD_LAYER_PATH"] = str(vulkan / "share/vulkan/explicit_layer.d")
config.environment["KILN_DEVICE"] = os.environ.get("KILN_DEVICE", "lavapipe")
if config.environment["KILN_DEVICE"] == "lavapipe":
    config.available_features.add("lavapipe")

config.substitutions += [
    ("%unit", "./%basename_t.bin"),
    ("%python", config.python),
    ("%source_root", str(source)),
    ("%build_root", str(build)),
]
