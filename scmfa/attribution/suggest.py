"""Suggestions for the works of a collection that have no label."""

from typing import Any

import numpy as np

from scmfa.attribution.apply import predict_rows
from scmfa.attribution.classifier import Predictions
from scmfa.attribution.predict import describe
from scmfa.attribution.staleness import outdated_models
from scmfa.attribution.tasks import trained_models
from scmfa.dataset.collection import Collection
from scmfa.dataset.splits import merge_groups
from scmfa.embedding.dataset import scan
from scmfa.errors import UserError
from scmfa.storage.workspace import Workspace

_DESCRIBED_AT_ONCE = 256


def predict_unlabelled(
    workspace: Workspace, collection: Collection, tasks: list[str] | None = None, *, top: int = 5
) -> list[dict[str, Any]]:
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

    Returns
    -------
    results : list of dict
        As from `Model.predict`, each with the work's `key`, `caption` and `attribution` as the catalogue writes it.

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
        models = [model for model in trained_models(workspace, tasks) if model.task in collection.labels]
        models = [model for model in models if tasks or model.task == "artist"] or models
        if not models:
            raise UserError(f"{workspace.path} has no model of this collection's labels. Run: scmfa train")
        dataset, results = scan(workspace, collection, models[0].pipeline.size, models[0].pipeline.crop), []
        outdated_models(models, dataset)
        works = merge_groups(np.arange(len(dataset)), dataset.collection.same_work)
        for model in models:
            firsts = np.unique(works, return_index=True)[1]
            rows = firsts[~np.isin(works[firsts], works[dataset.labelled(model.task, np.arange(len(dataset)))])]
            if not len(rows):
                continue
            found, profiles = predict_rows(model, dataset, rows), dataset.profiles(rows)
            for start in range(0, len(rows), _DESCRIBED_AT_ONCE):
                some = slice(start, start + _DESCRIBED_AT_ONCE)
                described = describe(model, Predictions(*(field[some] for field in found)), profiles[some], top)
                for row, result in zip(rows[some], described, strict=True):
                    results.append(
                        {"file": str(dataset.collection.paths[row])}
                        | result
                        | dataset.collection.records[row].summary()
                    )
        return results
