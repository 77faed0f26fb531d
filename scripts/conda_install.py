"""Installs conda-forge packages into a folder: conda_install.py SPECS_FILE PREFIX [--no-deps]."""

import argparse
import asyncio
import os
from pathlib import Path

from rattler import MatchSpec, VirtualPackage, install, solve


async def create_prefix(specs: list[str], prefix: Path, with_dependencies: bool) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    if not with_dependencies:
        wanted = [MatchSpec(spec) for spec in specs]
        records = [record for record in records if any(spec.matches(record) for spec in wanted)]
    await install(records, target_prefix=prefix, show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", type=Path)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("--no-deps", action="store_true")
    options = parser.parse_args()
    specs = options.specs.read_text().splitlines()
    asyncio.run(create_prefix(specs, options.prefix.resolve(), not options.no_deps))
    # rattler's worker threads can crash the interpreter's shutdown after a finished install.
    os._exit(0)


if __name__ == "__main__":
    main()
