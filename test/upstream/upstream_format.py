"""Makes each file a test given straight to kiln-run, and another by its Vulkan RUN lines."""

import subprocess

import lit.formats
import lit.Test


class Test(lit.Test.Test):
    def getSourcePath(self):
        return self.file_path


class Format(lit.formats.ShTest):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def getTestsInDirectory(self, suite, path, lit_config, local_config):
        for file in sorted(self.folder.glob("*/*.mlir")):
            ways = ["straight"]
            if file.parent.name == "vulkan" or "mlir-vulkan-runner " in file.read_text():
                ways.append("run-lines")
            if file.parent.name == "linalg":
                ways.append("cpu")
            for way in ways:
                name = (*path, way, file.parent.name, file.name)
                yield Test(suite, name, local_config, str(file))

    def execute(self, test, lit_config):
        if "run-lines" in test.path_in_suite:
            return super().execute(test, lit_config)
        flags = "--launch-times" if test.path_in_suite[-1] == "time.mlir" else ""
        if "cpu" in test.path_in_suite:
            flags = "--target=cpu"
        script = f'kiln-run "$0" {flags} | FileCheck "$0"'
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", script, test.file_path],
            env=test.config.environment,
            capture_output=True,
            text=True,
        )
        return lit.Test.Result(lit.Test.FAIL if done.returncode else lit.Test.PASS, done.stderr)
