"""The picture that `predict --explain` writes: the work, the regions that support its label, and its nearest works."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from scmfa.dataset.text import printable
from scmfa.plots.regions import with_heat


def heatmap_figure(
    pixels: np.ndarray,
    heat: np.ndarray,
    result: dict[str, Any],
    title: list[str],
    nearest: list[tuple[str, np.ndarray | None]],
) -> Figure:
    """`nearest` has a caption and a picture for each of the result's nearest works."""
    figure = Figure(figsize=(11, 7.6), dpi=110, layout="constrained")
    top, bottom = figure.subfigures(2, 1, height_ratios=(2, 1), squeeze=False).flat
    figure.suptitle("\n".join(_text(line, 100) for line in title), size=14, parse_math=False)
    work, regions = top.subplots(1, 2)
    work.imshow(pixels)
    work.set_title(_text(Path(result["file"]).name + ", cropped" * bool(result["crop"]), 60), size=10, parse_math=False)
    regions.imshow(with_heat(pixels, heat))
    regions.set_title("Red regions support this label, and blue ones speak against it", size=10)
    bottom.suptitle("The nearest known works", size=11)
    places = bottom.subplots(1, max(len(nearest), 1), squeeze=False)[0]
    for axes, near, (caption, picture) in zip(places, result["nearest"], nearest, strict=False):
        if picture is not None:
            axes.imshow(picture)
        name = Path(caption).name if caption == near["file"] else caption.removeprefix(f"{near['label']}, ")
        axes.set_title(f"{_text(near['label'], 28)}\n{_text(name, 28)}", size=8, parse_math=False)
    for axes in figure.get_axes():
        axes.set_axis_off()
    return figure


def _text(text: str, width: int) -> str:
    return "\n".join(textwrap.wrap(printable(text), width, max_lines=2, placeholder="..."))
