"""Painters along a time axis, as a family tree of their likeliest sources.

Each painter has a row. The later a follower, the nearer its row is to its source's, so no arrow crosses a name.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from scmfa.plots.figures import MUTED, RULE, TEXT, new_figure, short
from scmfa.plots.influence import COLORS, name_sizes, page

_ROW = 16
_ROOMY_ROW = 26
_HEAD = 5
_LARGE_BRANCH = 8
_AXIS = 16
_FAINT = 0.2  # a score below which an arrow is dashed


class Career(NamedTuple):
    name: str
    dates: str
    first: float
    last: float


def timeline_figure(
    careers: Sequence[Career], arrows: Mapping[int, tuple[int, float]], title: str, caption: str
) -> Figure:
    """`careers` are in order of their first years. `arrows` gives some an earlier one, and a score from 0 to 1."""
    figure, rows = new_figure(1, 1), _rows(len(careers), arrows)
    step = float(np.clip(600 / len(careers), _ROW, _ROOMY_ROW))
    height, span = step * len(careers) + 2 * _AXIS, 520 if len(careers) <= 30 else 820
    years = np.array([(career.first, career.last) for career in careers])
    start = years.min() - 2
    scale = span / max(years.max() - start, 12)
    left, right = (years.T - start) * scale
    right, y = np.maximum(right, left + 5), height - _AXIS - step * (np.argsort(rows) + 0.5)
    names = name_sizes(figure, [career.name for career in careers])[:, 0]
    dates = name_sizes(figure, [career.dates for career in careers])[:, 0] * 7 / 9
    ends = right + 4 + names + dates
    axes = page(figure, ends.max(), height, title, caption)

    ticks = MaxNLocator(10, steps=[1, 2, 5, 10], integer=True).tick_values(start, start + span / scale)
    for year, x in zip(ticks, (ticks - start) * scale, strict=True):
        if -10 <= x <= ends.max():
            axes.plot([x, x], [_AXIS - 4, height - _AXIS + 4], color=RULE, lw=0.5, zorder=0)
            for level in 4, height - 6:
                axes.text(x, level, f"{year:.0f}", size=8, ha="center", va="center", color=MUTED)

    colors = _colors(rows, arrows)
    lines, widths = [], []
    for follower, (source, score) in arrows.items():
        way = np.sign(y[follower] - y[source])
        x, tip, bend = left[follower] + 1.5, y[follower] - 3 * way, y[source] + 7 * way
        out, base = min(x, right[source] - 1), tip - _HEAD * way  # past its bar, a line runs along the source's name
        lines.append([(out, y[source]), (out, bend), (x, bend), (x, base + way)])
        widths.append(0.5 + score)
        axes.fill([x, x - 2.6, x + 2.6], [tip, base, base], color=colors[source], lw=0)
    shades = [colors[source] for source, _ in arrows.values()]
    dashes = ["dashed" if score < _FAINT else "solid" for _, score in arrows.values()] or "solid"
    axes.add_collection(LineCollection(lines, linewidths=widths, linestyles=dashes, colors=shades, zorder=4))
    bars = [[(a, level), (b, level)] for a, b, level in zip(left, right, y, strict=True)]
    axes.add_collection(LineCollection(bars, linewidths=6, colors=colors, zorder=3))
    box = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
    for career, x, width, level in zip(careers, right + 4, names, y, strict=True):
        axes.text(x, level, short(career.name), size=9, va="center", bbox=box, **TEXT)
        axes.text(x + width - 3, level, career.dates, size=7, va="center", bbox=box, color=MUTED)
    return figure


def _rows(count: int, arrows: Mapping[int, tuple[int, float]]) -> list[int]:
    """The careers from top to bottom. Those that would hang far down, past a large branch, go above their source."""
    followers = defaultdict(list)
    for follower in sorted(arrows):
        followers[arrows[follower][0]].append(follower)

    def tree(source: int) -> list[int]:
        branches = [tree(follower) for follower in followers[source]]
        sizes = [len(branch) for branch in branches]
        above = sizes.index(max(sizes)) if max(sizes, default=0) > _LARGE_BRANCH else 0
        return [*chain(*branches[:above]), source, *chain(*reversed(branches[above:]))]

    return [row for root in range(count) if root not in arrows for row in tree(root)]


def _colors(rows: list[int], arrows: Mapping[int, tuple[int, float]]) -> list[str]:
    """Each source has a colour, which its arrows share. The others are grey."""
    sources = {source for source, _ in arrows.values()}
    numbers = {career: number for number, career in enumerate(row for row in rows if row in sources)}
    return [COLORS[numbers[row] % len(COLORS)] if row in numbers else "#b5aea4" for row in range(len(rows))]
