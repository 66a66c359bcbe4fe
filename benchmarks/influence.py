"""Influence on Painting-91: against documented influence, in small collections, and the paper's graph.

    python benchmarks/influence.py DOCUMENTED DEFAULT [OTHER...]

DOCUMENTED is a folder with pairs.csv (influencer, influenced) and lifetimes.csv. The others are workspaces that hold a
model of Painting-91, the first under the `default` preset. Writes results/influence.md and the plots beside it.
"""

import argparse
import csv
import shutil
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
from harness import RESULTS, publish, table

from scmfa import Collection, Workspace, analyze_influence, write_influence
from scmfa.embedding.embedders import NetworkEmbedder
from scmfa.embedding.vectors import Vectors
from scmfa.encoders.fusion import unit_rows
from scmfa.influence.correlation import ClassMeans
from scmfa.influence.graph import Resemblance
from scmfa.influence.metric import resemblances, scatter
from scmfa.influence.sources import ranked
from scmfa.maps.embeddings import PRIOR_CLASSES, Embeddings, compute_embeddings
from scmfa.maps.likeness import likeness
from scmfa.maps.result import Influence

THRESHOLDS = (0.5, 0.6, 0.8, 0.7)  # The paper's comes last, so that the workspace is left with it.
TOPS = (5, 10)
GROUPS, GROUP_SIZE, DRAWS, WORKS = 50, 8, 12, 10  # of painters left out of the prior; and of draws from each group
CLEAR_LEAD = 0.1


def recall(hits: np.ndarray, pairs: np.ndarray) -> str:
    """The mean of `hits`, with a 95% interval from resampling the influenced painters."""
    _, painters = np.unique(pairs[:, 1], return_inverse=True)
    found, counts = np.bincount(painters, hits), np.bincount(painters)
    draws = np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))
    low, high = np.quantile(found[draws].sum(axis=1) / counts[draws].sum(axis=1), [0.025, 0.975])
    return f"{hits.mean():.2f} ({low:.2f} to {high:.2f})"


def recalls(lists: list[list[int]], pairs: np.ndarray) -> list[str]:
    return [recall(np.array([source in lists[painter][:top] for source, painter in pairs]), pairs) for top in TOPS]


def alternatives(embeddings: Embeddings, found: Influence) -> dict[str, np.ndarray]:
    """Scores (follower, source) that leave out a part of the method, or add one."""
    classes, time = found.resemblance, found.relations.chronology
    alike, possible, weights = likeness(embeddings, classes), time.possible(), time.weights()
    hubness = np.sort(alike, axis=1)[:, -11:-1].mean(axis=1)
    shares = np.maximum(alike * weights, 0) ** 2
    followed = (shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)).sum(axis=0)
    works = [unit_rows(embeddings.appearance[classes.codes == label]) for label in range(len(alike))]
    nearest = np.array([[np.sort(own @ other.T)[:, -3:].mean() for other in works] for own in works])
    scores = {
        "The graph's correlation alone": (1 + classes.correlations) * possible,
        "Resemblance alone": alike * possible,
        "The graph's correlation, with time": classes.correlations * weights,
        "Each work's three nearest, with time": nearest * weights,
        "The method, with hubs held back": (alike - (hubness - hubness.mean()) / 2) * weights,
        "The method, favouring the much followed": alike * weights * (followed + 0.5) ** 0.25,
    }
    for block, embedder in enumerate(embeddings.pipeline.embedders):
        if isinstance(embedder, NetworkEmbedder) and not embedder.layers:
            rows = np.arange(len(classes.codes))
            pooled = Vectors(embeddings.dataset, embeddings.pipeline).blocks(rows).read(block, rows)(slice(None), 1)
            own = ClassMeans(unit_rows(pooled), classes.codes, embeddings.dataset.groups, PRIOR_CLASSES)
            scores["The method, on the network's pooled vector"] = alike_under(own) * weights
    return scores


def alike_under(classes: ClassMeans, prior=None) -> np.ndarray:
    return resemblances(classes.means, scatter(classes.deviations(), classes.means, prior))


def documented(analyses: dict[str, tuple[Embeddings, Influence]], path: Path) -> list[str]:
    first = next(iter(analyses.values()))[1]
    number, time = first.resemblance.names.index, first.relations.chronology
    with path.open(encoding="utf-8") as file:
        pairs = np.array([[number(row["influencer"]), number(row["influenced"])] for row in csv.DictReader(file)])
    possible, gaps = time.possible(), abs(time.established[:, None] - time.established)
    chances = (
        possible[pairs[:, 1], pairs[:, 0]] * np.minimum(top / possible[pairs[:, 1]].sum(axis=1), 1) for top in TOPS
    )
    rows = [
        ("Chance, among the earlier and contemporary", *(recall(hits, pairs) for hits in chances)),
        ("Dates alone: the nearest in year of birth", *recalls(ranked(possible / (1 + gaps), 10), pairs)),
        ("Dates alone: the method's weight of time", *recalls(ranked(time.weights(), 10), pairs)),
    ]
    compared: dict[str, dict[str, str]] = defaultdict(dict)
    for preset, (embeddings, found) in analyses.items():
        lists = [[number(source["name"]) for source in sources] for sources in found.influences.values()]
        rows.append((f"**`scmfa influence`, `{preset}`**", *recalls(lists, pairs)))
        for name, scores in alternatives(embeddings, found).items():
            compared[name][preset] = " / ".join(each.split()[0] for each in recalls(ranked(scores, 10), pairs))
    return [
        "## Documented influence",
        f"The share of {len(pairs)} documented influences, on {len(set(pairs[:, 1]))} painters, that are among the "
        "painter's likeliest sources, with 95% intervals. The pairs and most lifetimes are from PainterPalette by "
        "Mihály Hanics. The method was chosen with these pairs in view, so expect less on others.",
        table(("Ranked by", *(f"Recall at {top}" for top in TOPS)), rows),
        "What else was compared, as recall at 5 / 10 among the earlier and contemporary:",
        table(
            ("", *(f"`{name}`" for name in analyses)),
            ((n, *(own.get(p, "") for p in analyses)) for n, own in compared.items()),
        ),
        "![The painters in time](influence-timeline.png)",
    ]


def small_collections(embeddings: Embeddings, found: Influence) -> list[str]:
    """How often a few works find the pair that all of Painting-91 does."""
    classes, random, outcomes = found.resemblance, np.random.default_rng(0), defaultdict(list)
    codes, alike = classes.codes, likeness(embeddings, classes)

    def among(rows: np.ndarray) -> Resemblance:
        labels = [f"{code:03}" for code in codes[rows]]
        return Resemblance(embeddings.appearance[rows], labels, embeddings.dataset.groups[rows], prior=PRIOR_CLASSES)

    for _ in range(GROUPS):
        group = random.choice(len(classes.names), GROUP_SIZE, replace=False)
        others = among(np.flatnonzero(~np.isin(codes, group))).classes
        prior = scatter(others.deviations(), others.means)
        for _ in range(DRAWS):
            painters = np.sort(random.choice(group, random.integers(4, 7), replace=False))
            few = among(np.concatenate([random.choice(np.flatnonzero(codes == p), WORKS, False) for p in painters]))
            a, b = np.triu_indices(len(painters), 1)
            is_linked = classes.correlations[painters[a], painters[b]].max() >= THRESHOLDS[-1]
            for name, small, whole in (
                ("Resemblance, as in `nearest` and the sources", likeness(embeddings, few), alike),
                ("The same, with a prior fitted without the painters drawn", alike_under(few.classes, prior), alike),
                ("Correlation, as in the graph and `strongest`", few.correlations, classes.correlations),
            ):
                truth = whole[painters[a], painters[b]]
                is_clear = np.diff(np.sort(truth)[-2:])[0] >= CLEAR_LEAD
                outcomes[name].append((small[a, b].argmax() == truth.argmax(), True, is_clear, is_linked))
    rows = [
        (name, *(f"{hits[kind].mean():.0%} of {kind.sum():,}" for kind in kinds))
        for name, (hits, *kinds) in ((name, np.transpose(own)) for name, own in outcomes.items())
    ]
    return [
        "## Small collections",
        f"Draws of four to six painters with {WORKS} works each, under `default`: how often the pair that is closest "
        "in all of Painting-91 comes first. "
        "The shipped prior has seen these painters, so the second row is the fair one.",
        table(("By", "All draws", f"That pair leads by {CLEAR_LEAD}", "The graph links a pair of them"), rows),
    ]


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
        "## The paper's graph, under `default`",
        table(header, measures),
        f"### Painters at {THRESHOLDS[-1]}",
        table(("Cluster", "Painters", "Their style labels"), clusters),
        "![The graph](influence-graph.png)",
        "### Styles",
        "\n".join(f"{number}. {', '.join(names)}" for number, names in enumerate(found.styles.clusters, 1)),
        "![The styles](influence-styles.png)",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documented", type=Path)
    parser.add_argument("workspaces", type=Workspace, nargs="+")
    given, analyses = parser.parse_args(), {}
    for workspace in given.workspaces:
        collection = workspace.collection()
        found = analyze_influence(workspace, collection, lifetimes=given.documented / "lifetimes.csv")
        embeddings = compute_embeddings(workspace, collection)
        analyses[embeddings.models[0].config.name] = embeddings, found
    workspace, collection = given.workspaces[0], given.workspaces[0].collection()
    graphs = {threshold: analyze_influence(workspace, collection, threshold=threshold) for threshold in THRESHOLDS}
    folder = write_influence(workspace, graphs[THRESHOLDS[-1]])
    for plot in ("timeline.png", "graph.png", "styles.png"):
        shutil.copy(folder / plot, RESULTS / f"influence-{plot}")
    with workspace.runner.blas(1):
        sections = documented(analyses, given.documented / "pairs.csv") + small_collections(*analyses["default"])
    sections += describe(graphs, painters_styles(collection))
    publish("influence", "Influence on Painting-91", "influence.py DOCUMENTED DEFAULT DEEP", *sections)


if __name__ == "__main__":
    main()
