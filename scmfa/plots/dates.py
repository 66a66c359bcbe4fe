"""Estimated years against catalogued ones."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from scmfa.plots.figures import MUTED, RULE, TEXT, new_figure


def dates_figure(truth: Sequence[int], predicted: Sequence[int], title: str) -> Figure:
    """A dot for each work. A right estimate lies on the diagonal."""
    figure = new_figure(6, 6)
    axes = figure.add_axes((0.13, 0.1, 0.82, 0.82))
    ends = min(*truth, *predicted) - 1, max(*truth, *predicted) + 1
    axes.plot(ends, ends, color=RULE, zorder=0)
    many = len(truth) > 200
    axes.scatter(truth, predicted, s=10 if many else 24, alpha=0.4 if many else 0.8, color="#3d6f95", linewidths=0)
    axes.spines[:].set_color(RULE)
    axes.tick_params(length=0, colors=MUTED)
    for axis, name in ((axes.xaxis, "Catalogued year"), (axes.yaxis, "Estimated year")):
        axis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=True))
        axis.set_major_formatter("{x:.0f}")
        axis.set_label_text(name, color=MUTED)
    axes.set_title(title, size=11, **TEXT)
    return figure
