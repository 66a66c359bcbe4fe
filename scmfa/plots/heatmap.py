"""The picture that `predict --explain` writes: the work, the regions that support its label, and its nearest works."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from scmfa.dataset.text import printable

_DOUBTS = {"novel": ", but probably none of the known labels", "foreign": ", but not like the collection at all"}


def heatmap_figure(
    pixels: np.ndarray, heat: np.ndarray, result: dict[str, Any], nearest: list[np.ndarray | None]
) -> Figure:
    figure = Figure(figsize=(11, 7.6), dpi=110, layout="constrained")
    top, bottom = figure.subfigures(2, 1, height_ratios=(2, 1), squeeze=False).flat
    note = ", with this training work held out" if result["held_out"] else _DOUBTS.get(result["verdict"], "")
    figure.suptitle(_text(f"{result['label']} ({result['probability']:.0%}{note})", 90), size=15, parse_math=False)
    work, regions = top.subplots(1, 2)
    work.imshow(pixels)
    work.set_title(_text(Path(result["file"]).name, 60), size=10, parse_math=False)
    extent = (0, pixels.shape[1], pixels.shape[0], 0)
    regions.imshow(pixels.mean(axis=2), cmap="gray", vmin=0, vmax=255, extent=extent)
    reach = max(np.abs(heat).max(), 1e-9)
    regions.imshow(heat, cmap="RdBu_r", vmin=-reach, vmax=reach, alpha=0.6, extent=extent, interpolation="bicubic")
    regions.set_title("Red regions support this label, and blue ones speak against it", size=10)
    bottom.suptitle("The nearest known works", size=11)
    places = bottom.subplots(1, max(len(nearest), 1), squeeze=False)[0]
    for axes, near, picture in zip(places, result["nearest"], nearest, strict=False):
        if picture is not None:
            axes.imshow(picture)
        axes.set_title(f"{_text(near['label'], 28)}\n{_text(Path(near['file']).name, 28)}", size=8, parse_math=False)
    for axes in figure.get_axes():
        axes.set_axis_off()
    return figure


def _text(text: str, width: int) -> str:
    return "\n".join(textwrap.wrap(printable(text), width, max_lines=2, placeholder="..."))
