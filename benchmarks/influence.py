"""Painting-91's influence graph, measured against its style labels and set beside the paper's clusters.

    python benchmarks/influence.py WORKSPACE

WORKSPACE holds a model trained on Painting-91. Writes results/influence.md and the two plots beside it.
"""

import argparse
import shutil
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

from scmfa.collection.collection import Collection
from scmfa.report.influence_files import write_influence
from scmfa.workflow.influence import Influence, analyze_influence
from scmfa.workflow.tasks import trained_models
from scmfa.workflow.workspace import Workspace

RESULTS = Path(__file__).parents[1] / "results"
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


def describe(graphs: dict[float, Influence], styles: dict[str, str], preset: str) -> list[str]:
    lines = [
        f"# Influence on Painting-91, `{preset}` preset",
        "",
        "Written by `python benchmarks/influence.py WORKSPACE`.",
        "",
        "| Threshold | Edges | Clusters of three or more | Largest | Edges between labelled painters of one style |",
        "|---|---|---|---|---|",
    ]
    for threshold, found in sorted(graphs.items()):
        sizes = [len(cluster) for cluster in found.clusters]
        lines.append(
            f"| {threshold} | {len(found.edges)} | {sum(size >= 3 for size in sizes)} "
            f"| {max(sizes, default=0)} of {len(found.graph)} | {agreement(list(found.graph.edges), styles)} |"
        )
    lines += [f"| Every pair (chance) | | | | {agreement(list(combinations(styles, 2)), styles)} |", ""]

    found = graphs[THRESHOLDS[-1]]
    lines += [f"## Painters at {THRESHOLDS[-1]}", "", "| Cluster | Painters | Their style labels |", "|---|---|---|"]
    for number, names in enumerate(found.clusters, 1):
        labels = Counter(styles.get(name, "none") for name in names).most_common()
        lines.append(f"| {number} | {', '.join(names)} | {', '.join(f'{style} ({n})' for style, n in labels)} |")
    lines += ["", "![The graph](influence-graph.png)", "", "## Styles", ""]
    lines += [f"{number}. {', '.join(names)}" for number, names in enumerate(found.summary()["styles"]["clusters"], 1)]
    return [*lines, "", "![The styles](influence-styles.png)", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    workspace = Workspace(parser.parse_args().workspace)
    (model,), collection = trained_models(workspace, ["artist"]), workspace.collection()
    graphs = {threshold: analyze_influence(workspace, collection, threshold=threshold) for threshold in THRESHOLDS}
    folder = write_influence(workspace, graphs[THRESHOLDS[-1]])
    RESULTS.mkdir(exist_ok=True)
    for plot in ("graph.png", "styles.png"):
        shutil.copy(folder / plot, RESULTS / f"influence-{plot}")
    text = "\n".join(describe(graphs, painters_styles(collection), model.config.name))
    (RESULTS / "influence.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
