"""The influence graph and the styles, as the front end draws them."""

from typing import Any

import numpy as np

from scmfa.influence.graph import Resemblance
from scmfa.influence.styles import style_plane
from scmfa.maps.embeddings import Embeddings, graph_column
from scmfa.maps.influence import CLUSTERS, THRESHOLD

_TYPICAL_WORKS = 3
_MOST_EDGES = 1000


def influence_view(
    embeddings: Embeddings,
    threshold: float = THRESHOLD,
    clusters: int = CLUSTERS,
    task: str | None = None,
) -> dict[str, Any]:
    """The graph and the styles, with the options that `influence` was last given."""
    collection, among = embeddings.dataset.collection, np.ones(len(embeddings.dataset), bool)
    column = task if task in collection.labels else graph_column(collection, [m.task for m in embeddings.models])
    data: dict[str, Any] = {}
    if classes := embeddings.resemblance(column, among):
        data["influence"] = _graph(classes, threshold) | {"column": column}
    if styles := embeddings.resemblance("style", among):
        plane, nodes = style_plane(styles.names, styles.classes.means, clusters), _nodes(styles)
        data["styles"] = [[nodes[styles.names.index(name)] for name in names] for names in plane.clusters]
    return data


def _graph(classes: Resemblance, threshold: float) -> dict[str, Any]:
    """Every edge that the slider can reach. Its steps are hundredths, and an edge has its stability at each."""
    strengths = classes.ranked_pairs()[1]
    highest = int(np.floor(100 * strengths[0]))
    crowded = int(np.ceil(100 * strengths[_MOST_EDGES])) if len(strengths) > _MOST_EDGES else 0
    lowest = min(max(crowded, 0), highest)
    edges = [
        {
            "source": link.source,
            "target": link.target,
            "dated": link.dated,
            "correlation": link.correlation,
            "works": link.works,
            "stability": [round(100 * (link.stability or 0))] * (101 - lowest),
        }
        for link in classes.links(min(lowest / 100, strengths[0]))[:_MOST_EDGES]
    ]
    if threshold > strengths[0]:  # The view never opens empty, but with a link for every other class.
        threshold = np.floor(100 * strengths[(len(classes.names) - 1) // 2]) / 100
    start = int(np.clip(round(100 * threshold), lowest, highest))
    return {"nodes": _nodes(classes), "order": classes.seriation(), "edges": edges, "lowest": lowest, "start": start}


def _nodes(classes: Resemblance) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "size": int(classes.sizes[label]),
            "year": round(year) if np.isfinite(year) else None,
            "works": classes.classes.typical_works(label, _TYPICAL_WORKS),
        }
        for label, (name, year) in enumerate(zip(classes.names, classes.years.tolist(), strict=True))
    ]
