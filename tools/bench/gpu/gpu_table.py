"""The table of times and ratios."""

from dataclasses import replace

from gpu_cases import bare
from gpu_records import KILN, Measurement, Product, Results


def microseconds(measurement: Measurement) -> str:
    if measurement.seconds:
        return f"{1e6 * measurement.seconds:.1f}"
    return "failed" if measurement.error else ""


def ratio(value: float | None) -> str:
    return f"{value:.2f}x" if value else ""


def row(results: Results, product: Product) -> list[str]:
    ours = results.get(KILN, product)
    rate = f"{product.operations / ours.seconds / 1e12:.3g}" if ours.seconds else ""
    cells = [product.name, microseconds(ours), rate]
    for peer in results.peers:
        cells += [microseconds(results.get(peer, product)), ratio(results.speedup(product, peer))]
    for variant in (replace(product, dynamic=True), replace(product, bias_relu=True)):
        cost = ratio(results.speedup(product, KILN, variant))
        cells.append(cost or microseconds(results.get(KILN, variant)))
    return cells


def table(results: Results) -> str:
    """A peer's ratio is its time over Kiln's; a variant's is its time over the bare product's."""
    titles = ["batch*MxNxK", "Kiln us", "TOP/s"]
    titles += [title for peer in results.peers for title in (f"{peer} us", "Kiln is")]
    titles += ["dynamic", "bias+ReLU"]
    rows = [titles, *(row(results, p) for p in dict.fromkeys(map(bare, results.products)))]
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    padded = [
        [(cell.rjust if index else cell.ljust)(max(map(len, column))) for cell in column]
        for index, column in enumerate(columns)
    ]
    return "\n".join("  ".join(cells).rstrip() for cells in zip(*padded, strict=True))
