"""Influence analysis of a collection: which painters, and which styles, look alike."""

import logging
from collections import Counter
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from scmfa.attribution.apply import appearance_of
from scmfa.attribution.model import Model
from scmfa.attribution.tasks import USUAL_TASKS, choose_tasks, trained_models
from scmfa.config import Config
from scmfa.dataset.collection import Collection
from scmfa.embedding.dataset import Dataset, scan
from scmfa.embedding.fitting import fit_pipeline
from scmfa.encoders.fusion import unit_rows
from scmfa.errors import UserError
from scmfa.influence.graph import Resemblance, clusters_of
from scmfa.influence.styles import StylePlane, style_plane
from scmfa.storage.files import key_of
from scmfa.storage.workspace import Workspace

log = logging.getLogger("scmfa")
THRESHOLD = 0.7
CLUSTERS = 3
_PRIOR_CLASSES = 2  # the weight, in the origin, of the average painting that the vocabulary was fitted on
MOST_CLASSES = 5000  # every pair of them is compared


@dataclass(frozen=True)
class Embeddings:
    """Every work of a collection with its unit appearance vector (n, d), and the models that know its label columns."""

    dataset: Dataset
    appearance: np.ndarray
    models: list[Model]

    def resemblance(self, column: str | None) -> Resemblance | None:
        """How alike the classes of a label column are, if it has two or more."""
        labels = self.dataset.collection.labels
        if column not in labels or len(set(labels[column]) - {None}) < 2:
            return None
        if len(set(labels[column])) > MOST_CLASSES:
            raise UserError(f"The column {column!r} has over {MOST_CLASSES:,} labels. Choose another with --task.")
        years = [record.years[0] if record.years else None for record in self.dataset.collection.records]
        return Resemblance(self.appearance, labels[column], self.dataset.groups, years, _PRIOR_CLASSES)

    def graph_column(self) -> str | None:
        """The painters' column, or else the likeliest other one. Styles have an analysis of their own."""
        labels = self.dataset.collection.labels
        candidates = ["artist", *(model.task for model in self.models), *USUAL_TASKS, *self.dataset.collection.tasks]
        present = (name for name in candidates if name in labels and name != "style")
        for name in present:
            sizes = Counter(filter(None, labels[name]))
            # A column of titles or numbers names single works, and is no grouping of them.
            if 1 < len(sizes) < MOST_CLASSES and (name == "artist" or sizes.total() >= 2 * len(sizes)):
                return name
        return None


def compute_embeddings(workspace: Workspace, collection: Collection) -> Embeddings:
    """Under the pipeline of the artist model, or of another, or with none trained of the default preset."""
    models, config = sorted(trained_models(workspace), key=lambda model: model.task != "artist"), Config.preset()
    reading = models[0].pipeline if models else config
    dataset = scan(workspace, collection, reading.size, reading.crop)
    rows = np.arange(len(dataset))
    appearance = appearance_of(models[0], dataset, rows) if models else fit_pipeline(dataset, config).appearance(rows)
    workspace.note(collection)
    # The works that the basis was fitted on come out longer than the rest, and would weigh more in a mean.
    return Embeddings(dataset, unit_rows(appearance), [model for model in models if model.task in collection.labels])


@dataclass(frozen=True)
class Influence:
    """`graph` links the classes of `column`, usually painters. It is empty where a collection has styles alone."""

    column: str | None
    graph: nx.Graph
    resemblance: Resemblance | None
    styles: StylePlane | None
    skipped: list[dict[str, str]]
    provenance: dict[str, str]

    @property
    def clusters(self) -> list[list[str]]:
        return clusters_of(self.graph)

    @property
    def edges(self) -> list[tuple[str, str, dict[str, Any]]]:
        """The graph's edges, the strongest first."""
        return sorted(self.graph.edges(data=True), key=lambda edge: -edge[2]["correlation"])

    @property
    def strongest(self) -> tuple[str, str, float] | None:
        """The most alike pair and its correlation, whether or not it passes the threshold."""
        if self.resemblance is None:
            return None
        pairs, strengths = self.resemblance.ranked_pairs()
        return self.resemblance.names[pairs[0, 0]], self.resemblance.names[pairs[0, 1]], float(strengths[0])

    def headline(self) -> str:
        """The graph in a sentence."""
        threshold, strongest = self.graph.graph.get("threshold"), self.strongest
        if strongest is None:
            return "The collection has styles alone, so there is no graph of painters."
        if not self.edges:
            first, second, best = strongest
            return f"No pair reaches {threshold:g}. The strongest correlation is {best:.3f}: {first} and {second}."
        labels = "labels" if self.column == "label" else f"{self.column} labels"
        linked = f"{sum(map(len, self.clusters))} of {len(self.graph)} {labels} are linked"
        return f"At a correlation of {threshold:g}, {linked}, in these clusters:"

    def summary(self) -> dict[str, Any]:
        """What `scmfa influence --json` prints."""
        artists = {
            "column": self.column,
            "edges": [[a, b, edge["correlation"]] for a, b, edge in self.edges],
            "evidence": [{"source": a, "target": b} | edge for a, b, edge in self.edges],
            "clusters": self.clusters,
            "strongest": self.strongest,
        }
        styles = {"clusters": self.styles.clusters if self.styles else []}
        return {"artists": artists, "styles": styles, "skipped": self.skipped}


def analyze_influence(
    workspace: Workspace,
    collection: Collection,
    *,
    threshold: float = THRESHOLD,
    clusters: int = CLUSTERS,
    task: str | None = None,
) -> Influence:
    """Link the classes of `task` (by default the painters) that correlate at `threshold`, and cluster the styles.

    Parameters
    ----------
    workspace, collection
        As for `train`. No model is needed.
    threshold : float
        The least correlation that links two classes.
    clusters : int
        How many clusters the styles form.
    task : str, optional
        The label column to draw the graph of.

    Returns
    -------
    influence : Influence
        It has the networkx `graph`, its `edges` and `clusters`, and the `styles`. `summary()` is what
        `scmfa influence --json` prints.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, analyze_influence
    >>> collection = Collection.load("paintings/paintings.csv")
    >>> influence = analyze_influence(Workspace(), collection, threshold=0.3)
    >>> set(influence.graph) == set(collection.labels["artist"])
    True
    """
    if not -1 <= threshold <= 1:
        raise UserError(f"A correlation lies between -1 and 1, and the threshold is {threshold}. Try {THRESHOLD}.")
    if clusters < 1:
        raise UserError(f"Styles cannot form {clusters} clusters. Give --clusters 1 or more.")
    with workspace.writing():
        collection = workspace.named(collection)
        if task or not collection.labels:
            collection, (task,) = choose_tasks(workspace, collection, [task] if task else None)
        embeddings = compute_embeddings(workspace, collection)
        with workspace.runner.blas(1):
            column = task or embeddings.graph_column()
            classes, styles = embeddings.resemblance(column), embeddings.resemblance("style")
            if classes is None and (task or styles is None):
                raise UserError(f"Comparing takes at least two {task or 'different'} labels. Add works with another.")
            graph = classes.graph(threshold, embeddings.dataset.collection.names) if classes else nx.Graph()
            plane = style_plane(styles.names, styles.classes.means, clusters) if styles else None
        if workspace.last_collection() == collection.path:
            workspace.remember(influence={"threshold": threshold, "clusters": clusters, "task": task})
    if classes and len(classes.names) <= 3:
        log.warning("Resemblance is relative to the collection, so among only %d it says little.", len(classes.names))
    if plane and len(plane.clusters) < clusters:
        log.warning("The styles form %d clusters, as there are too few for %d.", len(plane.clusters), clusters)
    inputs = embeddings.dataset.provenance() | {"request": key_of(embeddings.appearance, threshold, clusters, column)}
    return Influence(column, graph, classes, plane, embeddings.dataset.skipped(), inputs)
