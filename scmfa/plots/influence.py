"""The artist graph and the style plane (the paper's Figure 3), laid out so that no two names overlap.

Both work in typographic points, where the size of a name is known before it is placed.
"""

import math
from collections.abc import Iterator
from itertools import count, cycle

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from scmfa.influence.graph import clusters_of
from scmfa.influence.styles import StylePlane
from scmfa.plots.figures import INK, MUTED, RULE, TEXT, new_figure, quiet_glyphs, short

COLORS = ("#2f6690", "#b5482f", "#4d7c45", "#8a5a9e", "#b07d12", "#237f80", "#a8456f", "#6b5d4f")
_SIZE = 9
_LINE = 15
_MARGIN = 26
_MOST_PIXELS = 5000
_MOST_ARROWS = 400


def graph_figure(graph: nx.Graph, title: str, caption: str) -> Figure:
    """Each cluster in its colour. A line widens with its correlation, and is dashed below a stability of a half."""
    figure = new_figure(1, 1)
    clusters = clusters_of(graph)
    sizes = [name_sizes(figure, names) for names in clusters]
    layouts = [_cluster_layout(graph, names, size) for names, size in zip(clusters, sizes, strict=True)]
    extents = [(centres + size / 2).max(axis=0) + _MARGIN for centres, size in zip(layouts, sizes, strict=True)]
    corners, width, height = _shelve(extents)
    axes = page(figure, width, height, title, caption)

    threshold = graph.graph["threshold"]
    for names, centres, size, corner, color in zip(clusters, layouts, sizes, corners, cycle(COLORS), strict=False):
        place, half = dict(zip(names, centres + corner, strict=True)), dict(zip(names, size / 2, strict=True))
        lines, widths, dashes = [], [], []
        for a, b, edge in graph.edges(names, data=True):
            step = place[b] - place[a]
            with np.errstate(divide="ignore"):
                start, end = place[a] + step * min(half[a] / abs(step)), place[b] - step * min(half[b] / abs(step))
            lines.append((start, end))
            widths.append(0.7 + 2.3 * (edge["correlation"] - threshold) / max(1 - threshold, 1e-9))
            dashes.append("solid" if edge["stability"] >= 0.5 else "dashed")
            if edge["dated"] and graph.number_of_edges() <= _MOST_ARROWS:
                along = step / np.hypot(*step)
                across = 3 * along[::-1] * (1, -1)
                axes.fill(*np.transpose([end, end - 8 * along + across, end - 8 * along - across]), color=color, lw=0)
        axes.add_collection(LineCollection(lines, linewidths=widths, linestyles=dashes, colors=color, alpha=0.6))
        # A line that only passes behind a name shows through it, and so does not seem to end there.
        box = {"boxstyle": "round,pad=0.25", "facecolor": "#ffffff90", "edgecolor": color, "linewidth": 0.7}
        for name in names:
            axes.text(
                place[name][0], place[name][1], short(name), size=_SIZE, ha="center", va="center", bbox=box, **TEXT
            )
    return figure


def styles_figure(plane: StylePlane) -> Figure:
    """The styles on their first two principal components, at one scale, coloured by cluster."""
    figure = new_figure(1, 1)
    sizes = name_sizes(figure, plane.names)
    points = plane.points * max(440, 70 * math.sqrt(len(sizes))) / max(np.ptp(plane.points, axis=0).max(), 1e-12)
    centres = _place_apart(points, sizes, taken=(points, np.full_like(points, 9)))
    low, high = (centres - sizes / 2).min(axis=0) - _MARGIN, (centres + sizes / 2).max(axis=0) + _MARGIN
    low = np.minimum(low, points.min(axis=0) - _MARGIN)
    caption = (
        "Across: first principal component ({:.0%} of the variance). Up: second ({:.0%}). Colour: k-means cluster."
    )
    width, height = np.maximum(high, points.max(axis=0) + _MARGIN) - low
    axes = page(figure, width, height, "Styles, by their mean look", caption.format(*plane.explained))
    shift = np.array([(axes.get_xlim()[1] - 2 * _MARGIN - width) / 2, 0])
    axes.set(xlim=np.add(axes.get_xlim(), low[0] - shift[0]), ylim=np.add(axes.get_ylim(), low[1]))

    axes.add_collection(LineCollection([[(low[0], 0), (high[0], 0)], [(0, low[1]), (0, high[1])]], colors=RULE, lw=0.6))
    moved = (np.abs(centres - points) - sizes / 2).max(axis=1) > 8
    axes.add_collection(LineCollection(list(np.stack([points, centres], axis=1)[moved]), colors=MUTED, lw=0.4))
    colors = [COLORS[cluster % len(COLORS)] for cluster in plane.cluster]
    axes.scatter(points[:, 0], points[:, 1], s=42, c=colors, linewidths=0, zorder=2)
    box = {"facecolor": "white", "linewidth": 0, "pad": 1}
    for name, (x, y), color in zip(plane.names, centres, colors, strict=True):
        axes.text(x, y, short(name), size=_SIZE, ha="center", va="center", bbox=box, **TEXT).set_color(color)
    return figure


def page(figure: Figure, width: float, height: float, title: str, caption: str) -> Axes:
    """Size the figure for a drawing that spans (0, 0) to (width, height) points, with a heading above it."""
    width = max(width, 0.58 * 8 * len(caption), 0.6 * 13 * len(title)) + 2 * _MARGIN
    height += 3 * _MARGIN
    figure.set_size_inches(width / 72, height / 72)
    figure.set_dpi(min(figure.dpi, 72 * _MOST_PIXELS / max(width, height)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-_MARGIN, width - _MARGIN), ylim=(-_MARGIN / 2, height - _MARGIN / 2))
    axes.set_axis_off()
    figure.text(_MARGIN / width, 1 - 30 / height, title, size=13, parse_math=False, color=INK)
    figure.text(_MARGIN / width, 1 - 46 / height, caption, size=8, parse_math=False, color=MUTED)
    return axes


def name_sizes(figure: Figure, names: list[str]) -> np.ndarray:
    """The width and height (m, 2) that each name needs."""
    measure = figure.canvas.get_renderer().get_text_width_height_descent  # type: ignore[attr-defined]
    with quiet_glyphs():
        widths = [measure(short(name), FontProperties(size=_SIZE), False)[0] * 72 / figure.dpi for name in names]
    return np.column_stack([np.add(widths, 7), np.full(len(names), _LINE)])


def _cluster_layout(graph: nx.Graph, names: list[str], sizes: np.ndarray) -> np.ndarray:
    """Centres (m, 2) for the names of one cluster, whose boxes start at (0, 0)."""
    cluster = nx.Graph()
    cluster.add_nodes_from(names)
    cluster.add_edges_from(graph.edges(names))
    layout = nx.kamada_kawai_layout(cluster) if len(names) <= 150 else nx.spring_layout(cluster, seed=0)
    points = np.array([layout[name] for name in names])
    length = np.median([np.hypot(*(layout[a] - layout[b])) for a, b in cluster.edges])
    points = (points - points.mean(axis=0)) / max(length, 1 / math.sqrt(len(names)) / 2)
    # Names are wide and low, so a cluster is most compact with its long axis upright.
    points = points @ np.linalg.eigh(points.T @ points)[1]
    spread = max(1.0, math.sqrt(cluster.number_of_edges() / len(names) / 1.5))
    centres = _place_apart(points * (125, 62) * min(spread, 2.5), sizes + np.array([14, 12]))
    return centres - (centres - sizes / 2).min(axis=0)


def _place_apart(
    wanted: np.ndarray, sizes: np.ndarray, taken: tuple[np.ndarray, np.ndarray] | None = None
) -> np.ndarray:
    """Centres (m, 2) for boxes of `sizes`, each at the free spot nearest to where it is wanted.

    `taken` holds the centres and sizes of boxes that are there already.
    """
    centres, extents = taken or (np.empty((0, 2)), np.empty((0, 2)))
    for spot, size in zip(wanted, sizes, strict=True):
        for ring in _rings():
            spots = spot + ring * (size + 9) / 2
            free = (np.abs(spots[:, None] - centres) >= (size + extents) / 2).any(axis=2).all(axis=1)
            if free.any():
                centres, extents = np.vstack([centres, spots[free.argmax()]]), np.vstack([extents, size])
                break
    return centres[-len(wanted) :]


def _rings() -> Iterator[np.ndarray]:
    """Ever larger squares of offsets, the middles of their sides first."""
    angles = np.radians([start + quarter for start in (0, 20, -20, 45) for quarter in (0, 180, 90, 270)])
    circle = np.column_stack([np.sin(angles), np.cos(angles)])
    square = circle / np.abs(circle).max(axis=1, keepdims=True)
    return (step * (0.27 + step / 40) * square for step in count())


def _shelve(extents: list[np.ndarray]) -> tuple[list[np.ndarray], float, float]:
    """Pack boxes from the top left, each as high as it fits: their lower left corners, and the width and height."""
    width = max([math.sqrt(2 * sum(w * h for w, h in extents)), *(w for w, _ in extents)])
    depth = np.zeros(math.ceil(width) + 1)
    corners = []
    for w, h in extents:
        tops = np.lib.stride_tricks.sliding_window_view(depth, math.ceil(w)).max(axis=1)
        left = int(tops.argmin())
        depth[left : left + math.ceil(w)] = tops[left] + h
        corners.append(np.array([left, -tops[left] - h]))
    height = float(depth.max())
    return [corner + np.array([0, height]) for corner in corners], float(np.count_nonzero(depth)) - _MARGIN, height
