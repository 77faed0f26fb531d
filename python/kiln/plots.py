"""Plots of a sweep's rows. They need matplotlib."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from kiln.sweeps import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _new_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def plot_tiles(
    rows: Sequence[Row],
    x: str = "tile_n",
    y: str = "tile_m",
    value: str = "gops",
    *,
    axes: Axes | None = None,
) -> Axes:
    """A heat map of the largest `value` at each x and y. A cell with only failures stays blank."""
    axes = axes or _new_axes()
    xs, ys = (sorted({row[name] for row in rows}) for name in (x, y))
    cells = np.full((len(ys), len(xs)), np.nan)
    for row in rows:
        if not row.get("error"):
            at = ys.index(row[y]), xs.index(row[x])
            cells[at] = np.fmax(cells[at], row[value])
    image = axes.imshow(cells, origin="lower", cmap="Blues", aspect="auto")
    for (i, j), cell in np.ndenumerate(cells):
        is_dark = not np.isnan(cell) and cell > 0.4 * np.nanmin(cells) + 0.6 * np.nanmax(cells)
        label = "-" if np.isnan(cell) else f"{cell:.0f}" if cell >= 100 else f"{cell:.3g}"
        axes.text(j, i, label, ha="center", va="center", color="white" if is_dark else "black")
    axes.set_xticks(range(len(xs)), map(str, xs))
    axes.set_yticks(range(len(ys)), map(str, ys))
    axes.set(xlabel=x, ylabel=y)
    axes.figure.colorbar(image, ax=axes, label=value)
    return axes


def plot_roofline(
    rows: Sequence[Row], *, peak_gops: float, bandwidth_gbs: float, axes: Axes | None = None
) -> Axes:
    """Each row's "gops" against its "operations" over "bytes", under the device's two limits."""
    axes = axes or _new_axes()
    rows = [row for row in rows if not row.get("error") and row["operations"]]
    intensities = [row["operations"] / row["bytes"] for row in rows]
    ridge = peak_gops / bandwidth_gbs
    corners = np.array([min([ridge, *intensities]) / 2, ridge, max([ridge, *intensities]) * 2])
    axes.loglog(corners, np.minimum(corners * bandwidth_gbs, peak_gops), color="gray", base=2)
    axes.scatter(intensities, [row["gops"] for row in rows], zorder=3)
    axes.set(xlabel="operations a byte", ylabel="GOP/s")
    return axes
