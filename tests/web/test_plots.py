from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from PIL import Image

from scmfa.influence.styles import style_plane
from scmfa.plots.figures import plot_confusion, save_figure
from scmfa.plots.influence import graph_figure, styles_figure
from scmfa.plots.montage import SIDE, wrapped
from scmfa.plots.timeline import Career, timeline_figure

AWKWARD = ["$x$", r"$\broken{$", "<script>", "🎨 画家", "A name that goes on and on " * 9]


def names(count):
    return [*AWKWARD, *(f"Painter {'W' * (i % 12)} {i}" for i in range(count))][:count]


def assert_names_are_apart_and_inside(figure, count, path):
    save_figure(figure, path)
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) == count
    boxes += [text.get_window_extent() for text in figure.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize("count", [2, 13, 700])
def test_a_confusion_plot_has_a_bounded_size(count, tmp_path):
    plot_confusion(np.diag(np.arange(count)), names(count), tmp_path / "plot.png", r"$\title{$")
    assert max(Image.open(tmp_path / "plot.png").size) < 2000


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("parts", [[], [2], [25, 12, 3, 2, 2]])
def test_no_names_overlap_in_the_graph(parts, tmp_path):
    graph = nx.DiGraph(threshold=0.7)
    labels = iter(names(sum(parts)))
    for size in parts:
        graph.add_edges_from(
            combinations([next(labels) for _ in range(size)], 2), correlation=0.8, stability=1, dated=True
        )
    assert_names_are_apart_and_inside(graph_figure(graph, "Title", "Caption"), sum(parts), tmp_path / "plot.png")


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("count", [2, 40])
def test_no_names_overlap_among_crowded_styles(count, tmp_path):
    means = np.random.default_rng(0).normal(size=(count, 5))
    means[0] *= 100
    figure = styles_figure(style_plane(names(count), means, 3))
    assert_names_are_apart_and_inside(figure, count, tmp_path / "plot.png")


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize(("count", "years"), [(2, 0), (10, 30), (91, 600)])
def test_no_names_overlap_on_the_timeline_and_no_arrow_crosses_one(count, years, tmp_path):
    random = np.random.default_rng(0)
    firsts = np.sort(1400 + years * random.random(count))
    careers = [
        Career(name, "c. 1500", year, year + years / 20) for name, year in zip(names(count), firsts, strict=True)
    ]
    arrows = {n: (int(random.integers(max(n - 6, 0), n)), 0.5) for n in range(1, count)}
    figure = timeline_figure(careers, arrows, "Title", "Caption")
    (axes,) = figure.axes
    ticks = [text for text in axes.texts if text.get_text().isdigit()]
    assert_names_are_apart_and_inside(figure, 2 * count + len(ticks), tmp_path / "plot.png")
    boxes = [text.get_window_extent() for text in axes.texts if text not in ticks]
    lines = [path.transformed(axes.transData) for path in axes.collections[0].get_paths()]
    assert len(lines) == count - 1
    assert not any(line.intersects_bbox(box, filled=False) for line in lines for box in boxes)


@pytest.mark.parametrize("title", ["Haystacks", "A very long title " * 20])
def test_a_montage_caption_keeps_its_painter_date_and_number(title):
    lines = wrapped(f"1. Claude Monet, {title}, 1891 (1975.1.1)", 4, lambda text: 7 * len(text))
    assert lines[0].startswith(f"1. Claude Monet, {title[:9]}") and " ".join(lines).endswith("1891 (1975.1.1)")
    assert len(lines) <= 4 and all(7 * len(line) <= SIDE for line in lines)
