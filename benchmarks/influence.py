"""Painting-91's influence graph, measured against its style labels and set beside the paper's clusters.

    python benchmarks/influence.py WORKSPACE

WORKSPACE holds a model trained on Painting-91. Writes results/influence.md and the two plots beside it.
"""

import argparse
import shutil
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

from harness import RESULTS, publish, table

from scmfa.attribution.tasks import trained_models
from scmfa.dataset.collection import Collection
from scmfa.maps.files import write_influence
from scmfa.maps.influence import analyze_influence
from scmfa.maps.result import Influence
from scmfa.storage.workspace import Workspace

THRESHOLDS = (0.5, 0.6, 0.8, 0.7)  # The paper's comes last, so that the workspace is left with it.


def painters_styles(collection: Collection) -> dict[str, str]:
    """The commonest style of each painter who has one."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for artist, style in zip(collection.labels["artist"], collection.labels["style"], strict=True):
        if artist and style:
            counts[artist][style] += 1
    return {artist: styles.most_common(1)[0][0] for artist, styles in counts.items()}


def agreement(pairs: list[tuple[str, str]], styles: dict[str, str]) -> str:
    same = [styles[a] == styles[b] for a, b in pairs if a in styles and b in styles]
    return f"{sum(same)} of {len(same)} ({sum(same) / max(len(same), 1):.0%})"


def describe(graphs: dict[float, Influence], styles: dict[str, str]) -> list[str]:
    measures = [
        (
            str(threshold),
            len(found.edges),
            sum(len(cluster) >= 3 for cluster in found.clusters),
            f"{max(map(len, found.clusters), default=0)} of {len(found.graph)}",
            agreement(list(found.graph.edges), styles),
        )
        for threshold, found in sorted(graphs.items())
    ]
    measures.append(("Every pair (chance)", "", "", "", agreement(list(combinations(styles, 2)), styles)))
    header = "Threshold", "Edges", "Clusters of three or more", "Largest", "Edges of labelled painters within one style"
    found, clusters = graphs[THRESHOLDS[-1]], []
    for number, names in enumerate(found.clusters, 1):
        labels = Counter(styles.get(name, "none") for name in names).most_common()
        clusters.append((number, ", ".join(names), ", ".join(f"{style} ({n})" for style, n in labels)))
    return [
        table(header, measures),
        f"## Painters at {THRESHOLDS[-1]}",
        table(("Cluster", "Painters", "Their style labels"), clusters),
        "![The graph](influence-graph.png)",
        "## Styles",
        "\n".join(f"{number}. {', '.join(names)}" for number, names in enumerate(found.styles.clusters, 1)),
        "![The styles](influence-styles.png)",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    workspace = Workspace(parser.parse_args().workspace)
    (model,), collection = trained_models(workspace, ["artist"]), workspace.collection()
    graphs = {threshold: analyze_influence(workspace, collection, threshold=threshold) for threshold in THRESHOLDS}
    folder = write_influence(workspace, graphs[THRESHOLDS[-1]])
    for plot in ("graph.png", "styles.png"):
        shutil.copy(folder / plot, RESULTS / f"influence-{plot}")
    title = f"Influence on Painting-91, `{model.config.name}` preset"
    publish("influence", title, "influence.py WORKSPACE", *describe(graphs, painters_styles(collection)))


if __name__ == "__main__":
    main()
