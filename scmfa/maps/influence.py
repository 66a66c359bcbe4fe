"""Influence analysis of a collection: who may have influenced whom, and which painters and styles look alike."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from scmfa.attribution.tasks import choose_tasks
from scmfa.dataset.collection import Collection
from scmfa.dataset.filters import Filter, selected
from scmfa.dataset.lifetimes import Life, read_lifetimes
from scmfa.dataset.words import Words
from scmfa.embedding.dataset import Dataset
from scmfa.errors import UserError
from scmfa.influence.chronology import Chronology
from scmfa.influence.graph import Link, Resemblance
from scmfa.influence.sources import Relation, relations
from scmfa.influence.styles import style_plane
from scmfa.maps.choices import last_choices, remember_choices
from scmfa.maps.embeddings import Embeddings, compute_embeddings, graph_column
from scmfa.maps.likeness import likeness
from scmfa.maps.result import LIKELIEST, Influence, Relations
from scmfa.storage import files
from scmfa.storage.workspace import Workspace

log = logging.getLogger("scmfa")
THRESHOLD = 0.7
CLUSTERS = 3
_SOURCES = 10
_METHOD = 3  # raise it when the same inputs give other results, to renew what is cached and written


def analyze_influence(
    workspace: Workspace,
    collection: Collection,
    *,
    threshold: float = THRESHOLD,
    clusters: int = CLUSTERS,
    task: str | None = None,
    lifetimes: str | os.PathLike[str] | None = None,
    where: Filter | None = None,
    where_not: Filter | None = None,
) -> Influence:
    """Rank each painter's likeliest sources, link those that correlate at `threshold`, and cluster the styles.

    Parameters
    ----------
    workspace, collection
        As for `train`. No model is needed.
    threshold : float
        The least correlation that links two painters in the graph.
    clusters : int
        How many clusters the styles form.
    task : str, optional
        The label column to take in place of the painters'.
    lifetimes : path, optional
        A CSV or xlsx table of the painters' years, which go before their works' dates. By default the one last given
        for this collection; "none" forgets that.
    where, where_not : mapping, optional
        The works to take and to leave out, such as ``{"date": "<1700"}``.

    Returns
    -------
    influence : Influence
        It has each painter's `influences` and `nearest`, `painter(name)` for one of them, the networkx `graph` with
        its `edges` and `clusters`, and the `styles`. `summary()` is what `scmfa influence --json` prints.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, analyze_influence
    >>> influence = analyze_influence(Workspace(), Collection.load("paintings/paintings.csv"))
    >>> influence.painter("tiler b")["nearest"][0]["name"]
    'Tiler A'
    """
    if not -1 <= threshold <= 1:
        raise UserError(f"A correlation lies between -1 and 1, and the threshold is {threshold}. Try {THRESHOLD}.")
    if clusters < 1:
        raise UserError(f"Styles cannot form {clusters} clusters. Give --clusters 1 or more.")
    with workspace.writing():
        collection = workspace.named(collection)
        if task or not collection.labels:
            collection, (task,) = choose_tasks(workspace, collection, [task] if task else None)
        # Mistakes are named before any picture is encoded.
        selected(collection, where, where_not)
        if lifetimes is not None:
            table = None if lifetimes == "none" else os.path.abspath(os.path.expanduser(lifetimes))  # noqa: PTH100, PTH111
        elif table := last_choices(workspace, collection).get("lifetimes"):
            log.info("Lifetimes: %s (the table last given)", table)
        lives = lifetimes_of(collection, task, table, required=lifetimes is not None)
        embeddings = compute_embeddings(workspace, collection)
        among = selected(embeddings.dataset.collection, where, where_not)
        found = influence_of(embeddings, lives, among, threshold, clusters, task)
        if found.resemblance is None and (task or found.styles is None):
            remedy = "Add works with another" if among.all() else "Widen --where"
            raise UserError(f"Comparing takes at least two {task or 'different'} labels. {remedy}.")
        filters = {
            kind: {name: [own] if isinstance(own, str) else list(own) for name, own in (each or {}).items()}
            for kind, each in (("where", where), ("where_not", where_not))
        }
        choices = {"threshold": threshold, "clusters": clusters, "task": task, "lifetimes": table}
        remember_choices(workspace, collection, choices | filters)
    if found.resemblance and len(found.graph) <= 3:
        log.warning("Resemblance is relative to the collection, so among only %d it says little.", len(found.graph))
    if found.styles and len(found.styles.clusters) < clusters:
        log.warning("The styles form %d clusters, as there are too few for %d.", len(found.styles.clusters), clusters)
    return found


def influence_of(
    embeddings: Embeddings,
    lives: dict[str, Life],
    among: np.ndarray,
    threshold: float = THRESHOLD,
    clusters: int = CLUSTERS,
    task: str | None = None,
) -> Influence:
    """The analysis of the works `among` (bool (n,)), which the command, the report and the app share."""
    dataset, collection = embeddings.dataset, embeddings.dataset.collection
    column = task if task in collection.labels else graph_column(collection, [m.task for m in embeddings.models])
    with dataset.workspace.runner.blas(1):
        classes, styles = embeddings.resemblance(column, among), embeddings.resemblance("style", among)
        plane = style_plane(styles.names, styles.classes.means, clusters) if styles else None
        request = files.key_of(_METHOD, embeddings.appearance, among, lives, threshold, column)
        found = _relations(embeddings, classes, lives, threshold, request) if classes else None
    graph = classes.graph(threshold, found.links, collection.names) if classes and found else nx.Graph()
    inputs = dataset.provenance() | {"request": files.key_of(request, clusters)}
    return Influence(column, graph, found, plane, collection, dataset.skipped(), inputs)


def lifetimes_of(collection: Collection, task: str | None, table: str | None, *, required: bool) -> dict[str, Life]:
    """The painters' lives in `table`. One that is not `required` and cannot be read costs only a warning."""
    if table is None:
        return {}
    column = task if task in collection.labels else graph_column(collection, [])
    painters = sorted(set(filter(None, collection.labels.get(column or "", ()))))
    try:
        return read_lifetimes(Path(table), painters, Words(collection.options.get("words")))
    except UserError as error:
        if required:
            raise
        log.warning("%s Going on without it. To forget it: scmfa influence --lifetimes none", error)
        return {}


def cached(dataset: Dataset, name: str, key: str, compute: Callable[[], Any]) -> Any:
    """`compute()` as JSON gives it back. The cache keeps the last of each name."""
    namespace = dataset.workspace.cache.namespace("influence")
    kept = namespace.get_arrays(name)
    if not kept or files.from_text_array(kept["key"]) != key:
        kept = {"key": files.text_array(key), "value": files.text_array(compute())}
        namespace.put(name, files.pack(kept))
    return files.from_text_array(kept["value"])


def _relations(
    embeddings: Embeddings, classes: Resemblance, lives: dict[str, Life], threshold: float, request: str
) -> Relations:
    dataset = embeddings.dataset
    spans = [record.years for record in dataset.collection.records]
    chronology = Chronology(
        classes.codes, spans, {n: lives[name] for n, name in enumerate(classes.names) if name in lives}
    )

    def compute() -> tuple[list[Link], list[list[Relation]], list[list[Relation]]]:
        alike = likeness(embeddings, classes)
        sources = relations(classes.classes, alike * chronology.weights(), _SOURCES, chronology)
        return classes.links(threshold), sources, relations(classes.classes, alike, LIKELIEST)

    key = files.key_of(request, classes.codes, dataset.groups, spans, classes.names)
    links, *lists = cached(dataset, "relations", key, compute)
    sources, nearest = ([[Relation(*each) for each in own] for own in kind] for kind in lists)
    return Relations(classes, chronology, [Link(*each) for each in links], sources, nearest)
