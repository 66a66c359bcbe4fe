"""Suggestions for the works of a collection that have no label."""

import numpy as np

from scmfa.attribution.answers import Result, describe
from scmfa.attribution.apply import predict_rows
from scmfa.attribution.claims import Claim, resolve_claim, weigh_date
from scmfa.attribution.classifier import Predictions
from scmfa.attribution.known_works import catalogue_entry
from scmfa.attribution.model import Model
from scmfa.attribution.ruled_out import note_dates
from scmfa.attribution.scanning import scan_for
from scmfa.attribution.staleness import outdated_models
from scmfa.attribution.tasks import trained_models
from scmfa.dataset.collection import Collection
from scmfa.dataset.date_columns import spans_of
from scmfa.dataset.filters import Filter, selected
from scmfa.dataset.splits import merge_groups
from scmfa.embedding.dataset import Dataset
from scmfa.errors import UserError
from scmfa.storage.workspace import Workspace

_DESCRIBED_AT_ONCE = 256


def predict_unlabelled(
    workspace: Workspace,
    collection: Collection,
    tasks: list[str] | None = None,
    *,
    top: int = 5,
    claim: str | None = None,
    where: Filter | None = None,
    where_not: Filter | None = None,
) -> list[Result]:
    """Suggest a label for every work that has none, such as a painter for an anonymous or qualified work.

    Parameters
    ----------
    workspace : Workspace
        Where the models are.
    collection : Collection
        A work with several images is judged by its first.
    tasks : list of str, optional
        By default the painter or, if that is not trained, every trained task.
    top : int
        How many candidates to list.
    claim : str, optional
        A label that is tested for each of them.
    where, where_not : dict, optional
        Only the works that pass these filters, as for `audit`.

    Returns
    -------
    results : list of dict
        As from `attribute`, each with the work's `key`, `caption` and `attribution` as the catalogue writes it.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, predict_unlabelled, train
    >>> workspace, collection = Workspace(), Collection.load("paintings/paintings.csv")
    >>> _ = train(workspace, collection, ["artist"])
    >>> collection.labels["artist"][20] = None
    >>> [result["label"] for result in predict_unlabelled(workspace, collection)]
    ['Tiler A']
    """
    with workspace.writing():
        collection = workspace.named(collection)
        models = [model for model in trained_models(workspace, tasks, dates=True) if model.task in collection.labels]
        models = [model for model in models if tasks or model.task == "artist"] or models
        if not models:
            raise UserError(f"{workspace.path} has no model of this collection's labels. Run: scmfa train")
        claimed = None if claim is None else resolve_claim(models, claim)
        dataset = scan_for(workspace, collection, models)
        outdated_models(models, dataset)
        wanted = selected(dataset.collection, where, where_not)
        results = [result for model in models for result in _suggestions(model, dataset, wanted, top, claimed)]
        return list(map(weigh_date, note_dates(dataset.collection, results)))


def unlabelled_works(model: Model, dataset: Dataset) -> tuple[np.ndarray, np.ndarray, dict[int, int]]:
    """The first row (m,) of each work with no label, the row (m,) that answers for it, and a labelled row by group."""
    collection, task = dataset.collection, model.task
    cells = spans_of(collection, task) if model.is_date else collection.labels[task]
    labelled = np.flatnonzero([cell is not None for cell in cells])
    works = merge_groups(np.arange(len(dataset)), collection.same_work)
    firsts = np.unique(works, return_index=True)[1]
    rows = firsts[~np.isin(works[firsts], works[labelled])]
    # An unlabelled image may show a labelled work. If the model learned from that, its held-out answer stands in.
    learned = labelled[model.same_files([dataset.digests[row] for row in labelled]) >= 0]
    twins, views = (dict(zip(dataset.groups[own], own, strict=True)) for own in (labelled, learned))
    return rows, np.array([views.get(dataset.groups[row], row) for row in rows], np.intp), twins


def _suggestions(model: Model, dataset: Dataset, wanted: np.ndarray, top: int, claim: Claim | None) -> list[Result]:
    collection, task = dataset.collection, model.task
    rows, answering, twins = unlabelled_works(model, dataset)
    rows, answering = rows[wanted[rows]], answering[wanted[rows]]
    if not len(rows):
        return []
    found, profiles, results = predict_rows(model, dataset, answering), dataset.profiles(rows), []
    for start in range(0, len(rows), _DESCRIBED_AT_ONCE):
        some = slice(start, start + _DESCRIBED_AT_ONCE)
        described = describe(model, Predictions(*(field[some] for field in found)), profiles[some], top, claim)
        for row, result in zip(rows[some], described, strict=True):
            twin = twins.get(dataset.groups[row])
            same = None if twin is None else catalogue_entry(collection, twin, task)
            own = {"crop": dataset.sources[row].corners, "same_work": same} | collection.records[row].summary()
            results.append({"file": str(collection.paths[row])} | result | own)
    return results
