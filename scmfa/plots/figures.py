"""The confusion-matrix plot, and the look that every plot shares."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure

INK = "#26221e"
MUTED = "#77706a"
RULE = "#d9d4cc"
TEXT: dict[str, Any] = {"parse_math": False, "color": INK}  # A label such as $x$ is a name, not a formula.

_SHADES = LinearSegmentedColormap.from_list("shades", ["#ffffff", "#9dbbd0", "#3d6f95", "#14304a"])
_LONGEST_NAME = 32
_MOST_NAMED = 120
_MOST_NUMBERED = 20


def new_figure(width: float, height: float) -> Figure:
    """A figure of that size in inches, which needs no display and touches no global state."""
    figure = Figure((width, height), dpi=130)
    FigureCanvasAgg(figure)
    return figure


@contextmanager
def quiet_glyphs() -> Iterator[None]:
    """A character that the font lacks, such as an emoji in a label, is drawn as a box without a warning."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def save_figure(figure: Figure, path: Path) -> None:
    """Write the figure in the format that the suffix names."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with quiet_glyphs():
        figure.savefig(path, dpi=figure.dpi)


def short(name: str) -> str:
    """The name on one line of bounded length."""
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def plot_confusion(confusion: np.ndarray, classes: Sequence[str], path: Path, title: str) -> None:
    """Draw counts (C, C), true classes in rows, each shaded by its share of its row.

    Past 120 classes the names would be too small to read, so the axes show class numbers.
    """
    count = len(classes)
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    names = [short(name) for name in classes] if count <= _MOST_NAMED else []
    side = float(np.clip(0.45 * count, 3.2, 6.5 if count <= 45 else 10))
    points = min(10.0, 0.8 * 72 * side / count)
    margin = 0.65 + 0.7 * points / 72 * max(map(len, names), default=0)
    width, height = margin + side + 1.1, margin + side + 0.6

    figure = new_figure(width, height)
    axes = figure.add_axes((margin / width, margin / height, side / width, side / height))
    # The square root keeps rare confusions visible beside the diagonal.
    image = axes.imshow(shares, cmap=_SHADES, norm=PowerNorm(0.5, 0, 1), interpolation="none")
    axes.spines[:].set_color(RULE)
    axes.tick_params(length=0, colors=MUTED)
    if names:
        # Plain text costs a fraction of what tick objects do.
        axes.set(xticks=[], yticks=[])
        gap = 0.06 * count / side
        for place, name in enumerate(names):
            axes.text(-0.5 - gap, place, name, size=points, ha="right", va="center", **TEXT)
            axes.text(place, count - 0.5 + gap, name, size=points, ha="center", va="top", rotation=90, **TEXT)
    if count <= _MOST_NUMBERED:
        for row, column in np.argwhere(confusion):
            color = "white" if shares[row, column] > 0.3 else INK
            axes.text(column, row, str(confusion[row, column]), size=9, ha="center", va="center", color=color)

    figure.text(0.5, 1 - 0.3 / height, title, size=min(12, 115 * width / max(len(title), 1)), ha="center", **TEXT)
    figure.text((margin + side / 2) / width, 0.12 / height, "Predicted", ha="center", color=MUTED)
    figure.text(0.12 / width, (margin + side / 2) / height, "True", va="center", rotation=90, color=MUTED)
    scale = figure.add_axes(((margin + side + 0.15) / width, margin / height, 0.12 / width, 3 / height))
    figure.colorbar(image, scale, ticks=[0, 0.05, 0.25, 0.5, 1], format="{x:.0%}")
    scale.set_ylabel("Share of the true class", size=8, color=MUTED)
    scale.tick_params(length=0, labelsize=8, colors=MUTED)
    scale.spines[:].set_color(RULE)
    save_figure(figure, path)
