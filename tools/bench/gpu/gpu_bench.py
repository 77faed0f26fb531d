"""Times Kiln's Vulkan matmul beside ggml-vulkan, cuBLAS and IREE, and checks every result."""

import argparse
import random
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import gpu_cases as cases
from gpu_records import KILN, Measurement, Product, Results
from gpu_runners import PEERS, is_software, note, run_kiln, run_peer
from gpu_table import table
from gpu_targets import targets

GROUPS = list(cases.groups(0))


def find_above(*names: str) -> Path:
    """The nearest of `names` in a folder above this file, be that a checkout or a bundle."""
    paths = [folder / name for folder in Path(__file__).resolve().parents for name in names]
    return next((path for path in paths if path.exists()), Path(names[-1]))


def list_of(choices: Iterable[str]) -> Callable[[str], list[str]]:
    known = {choice.lower(): choice for choice in choices}

    def parse(text: str) -> list[str]:
        try:
            return [known[word] for word in text.lower().split(",") if word]
        except KeyError as word:
            raise argparse.ArgumentTypeError(f"{word} is not one of {', '.join(known)}") from None

    return parse


def regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "--cases",
        type=list_of(GROUPS),
        help=f"some of {','.join(GROUPS)}; by default `small` on a software device, else the rest",
    )
    add("--filter", type=regex, default="", help="keep the cases whose name matches this regex")
    add(
        "--peers",
        type=list_of(PEERS),
        default=list(PEERS),
        help=f"some of {','.join(PEERS)}, or empty for none; by default all",
    )
    add("--seed", type=int, default=random.randrange(10**6), help="of the fresh shapes")
    add("--list", action="store_true", help="print the cases' names and stop")
    add("--output", type=argparse.FileType("w"), help="write each measurement as a JSON line")
    add(
        "--kiln",
        type=Path,
        default=find_above("build/bin/kiln-matmul", "bin/kiln-matmul"),
        help="the kiln-matmul to run",
    )
    add(
        "--peers-dir",
        type=Path,
        default=find_above(".deps"),
        help="the folder with ggml/lib and, unless the system has a Vulkan loader, vulkan/lib",
    )
    return parser.parse_args()


def choose_products(options: argparse.Namespace, device: str) -> list[Product]:
    names = options.cases
    if names is None:
        names = [name for name in GROUPS if (name == "small") == is_software(device)]
    groups = cases.groups(options.seed)
    products = dict.fromkeys(product for name in names for product in groups[name])
    return [product for product in products if options.filter.search(product.name)]


def measure(
    options: argparse.Namespace, products: list[Product], device: str
) -> Iterator[Measurement]:
    note(f"timing {len(products)} cases on {device} with --seed={options.seed}")
    for product in products:
        yield run_kiln(options.kiln.absolute(), product)
    for peer in options.peers:
        note(f"timing {peer}")
        yield from run_peer(peer, products, options.peers_dir.absolute(), device)


def main() -> int:
    options = parse_options()
    if options.list:
        print("\n".join(product.name for product in choose_products(options, "")))
        return 0
    probe = run_kiln(options.kiln.absolute(), Product("f32f32f32", 8, 8, 8))
    if not probe.device:
        note(f"cannot run {options.kiln}: {probe.error}")
        return 1
    products = choose_products(options, probe.device)
    if not products:
        note("no case matches --cases and --filter; --list shows them")
        return 2

    measurements = []
    for measurement in measure(options, products, probe.device):
        measurements.append(measurement)
        if measurement.error:
            note(f"{measurement.runner} failed {measurement.product.name}: {measurement.error}")
        if options.output:
            print(measurement.to_json(), file=options.output, flush=True)

    results = Results(measurements)
    for runner, device in dict.fromkeys((m.runner, m.device) for m in measurements if m.device):
        print(f"{runner}: {device}")
    print(f"\n{table(results)}\n\nTargets, for an H100 or H200 (--seed={options.seed}):")
    print("\n".join(target.report() for target in targets(results, options.seed)))
    return int(any(m.error for m in measurements if m.runner == KILN))


if __name__ == "__main__":
    sys.exit(main())
