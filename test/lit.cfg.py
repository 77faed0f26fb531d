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

# What a program that wasn't built with Kiln, such as Python, needs in order to load it. The driver
# and the layer want a newer libstdc++ than it would find.
preloaded = f"{vulkan}/lib/libstdc++.so.6"
config.host_environment = f"KILN_LIBRARY={build}/lib/libkiln.so"
if config.sanitizer_runtime:
    config.available_features.add("sanitized")
    # A finding aborts, so that a test that expects a failure cannot take it for one.
    options = "abort_on_error=1:allocator_may_return_null=1"
    config.environment |= {
        "ASAN_OPTIONS": options,
        "UBSAN_OPTIONS": "abort_on_error=1:print_stacktrace=1",
        "LSAN_OPTIONS": f"suppressions={source}/test/Inputs/leaks.txt:print_suppressions=0",
        # The sanitizers' dlopen ignores its caller's run path.
        "LD_LIBRARY_PATH": f"{vulkan}/lib",
        # An unloaded driver's globals would look like leaks, with no names.
        "VK_LOADER_DISABLE_DYNAMIC_LIBRARY_UNLOADING": "1",
    }
    preloaded = f"{config.sanitizer_runtime}:{preloaded}"
    config.host_environment += f" ASAN_OPTIONS={options}:detect_leaks=0"
config.host_environment += f" LD_PRELOAD={preloaded}"

config.substitutions += [
    (
        "%pytest",
        f"env {config.host_environment} MPLBACKEND=agg "
        f"{config.python} -m pytest -q -p no:cacheprovider",
    ),
    ("%unit", "./%basename_t.bin"),
    # For prlimit. A sanitizer reserves terabytes.
    ("%memory_cap", "" if config.sanitizer_runtime else "--data=4000000000"),
    ("%python", config.python),
    ("%source_root", str(source)),
    ("%build_root", str(build)),
]
