import os
from pathlib import Path

import lit.formats

source, build, mlir = Path(config.source_root), Path(config.build_root), Path(config.mlir_prefix)

config.name = "Kiln"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test", ".c"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), str(mlir / "bin"), config.environment["PATH"]]
)
config.environment["XDG_CACHE_HOME"] = str(build / "test" / "cache")
config.substitutions += [
    ("%unit", "./%basename_t.bin"),
    ("%python", config.python),
    ("%source_root", str(source)),
    ("%build_root", str(build)),
]
