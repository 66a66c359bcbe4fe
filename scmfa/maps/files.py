"""What `scmfa influence` writes: plots, GraphML and CSV."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import networkx as nx

from scmfa.dataset.spreadsheet import write_table
from scmfa.influence.graph import Resemblance
from scmfa.influence.styles import StylePlane
from scmfa.maps.result import NO_PROOF, Influence, Relations
from scmfa.plots.figures import save_figure
from scmfa.plots.influence import graph_figure, styles_figure
from scmfa.plots.timeline import Career, timeline_figure
from scmfa.storage.outputs import Outputs
from scmfa.storage.workspace import Workspace

_EDGE_COLUMNS = ("correlation", "stability", "dated", "source_work", "target_work")
_NODE_COLUMNS = ("cluster", "works", "year")


def write_influence(workspace: Workspace, found: Influence) -> Path:
    """Write the plots, GraphML and CSV files of an influence analysis, unless they are current.

    Parameters
    ----------
    workspace : Workspace
        Where they go.
    found : Influence
        From `analyze_influence`.

    Returns
    -------
    folder : Path
        The workspace's `influence` folder.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, analyze_influence, write_influence
    >>> workspace = Workspace()
    >>> influence = analyze_influence(workspace, Collection.load("paintings/paintings.csv"))
    >>> (write_influence(workspace, influence) / "edges.csv").is_file()
    True
    """

    def write(folder: Path, _: Outputs) -> None:
        if found.relations:
            _write_graph(folder, found, found.relations.resemblance)
            _write_ranking(folder / "nearest.csv", found.nearest, "nearest", ["work", "nearest_work"])
        if found.relations and found.dated:
            _write_ranking(folder / "influences.csv", found.influences, "source", ["source_work", "work"])
            _write_timeline(folder, found.relations)
        if found.styles:
            _write_styles(folder, found.styles)

    return workspace.write_result("influence", found.provenance, write)


def _write_ranking(path: Path, ranking: dict[str, list[dict[str, Any]]], other: str, works: list[str]) -> None:
    rows = (
        [name, rank, each["name"], each["score"], *next(iter(each["works"]), ["", ""])]
        for name, own in ranking.items()
        for rank, each in enumerate(own, 1)
    )
    _write_csv(path, ["name", "rank", other, "score", *works], rows)


def _write_timeline(folder: Path, found: Relations) -> None:
    (order, sources), names, time = found.timeline(), found.resemblance.names, found.chronology
    careers = [Career(names[n], time.dates[n] or "", time.first[n], time.last[n]) for n in order]
    arrows = {order.index(label): (order.index(source.other), source.score) for label, source in sources.items()}
    caption = (
        f"A bar is the working years. An arrow comes from the likeliest earlier source, dashed if faint. {NO_PROOF}"
    )
    title = "Who may have influenced whom"
    if len(order) < len(names):
        which = "with dates" if len(order) == time.dated.sum() else "with most works"
        title += f": the {len(order)} of {len(names):,} {which}"
    save_figure(timeline_figure(careers, arrows, title, caption), folder / "timeline.png")


def _write_graph(folder: Path, found: Influence, classes: Resemblance) -> None:
    graph = found.graph
    title = f"Resemblance by {found.column}, at a correlation of {graph.graph['threshold']:g} or more"
    caption = (
        f"{sum(map(len, found.clusters))} of {len(graph)} are linked. A wider line is a higher correlation. "
        "A dashed one holds in under half of the bootstrap samples."
        + " Arrows run from earlier to later."
        * graph.is_directed()
    )
    save_figure(graph_figure(graph, title, caption if found.edges else found.headline()), folder / "graph.png")
    nx.write_graphml(graph, folder / "graph.graphml", named_key_ids=True)

    edges = ([a, b, *(edge[key] for key in _EDGE_COLUMNS)] for a, b, edge in found.edges)
    _write_csv(folder / "edges.csv", ["source", "target", *_EDGE_COLUMNS], edges)
    nodes = ([name, *map(node.get, _NODE_COLUMNS)] for name, node in graph.nodes(data=True))
    _write_csv(folder / "nodes.csv", ["name", *_NODE_COLUMNS], nodes)
    matrix = ([name, *row.tolist()] for name, row in zip(classes.names, classes.correlations, strict=True))
    _write_csv(folder / "correlations.csv", ["name", *classes.names], matrix)


def _write_styles(folder: Path, plane: StylePlane) -> None:
    save_figure(styles_figure(plane), folder / "styles.png")
    rows = zip(plane.names, (plane.cluster + 1).tolist(), *plane.points.T.tolist(), strict=True)
    _write_csv(folder / "styles.csv", ["style", "cluster", "component_1", "component_2"], rows)


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    write_table(path, header, ([round(cell, 4) if isinstance(cell, float) else cell for cell in row] for row in rows))
