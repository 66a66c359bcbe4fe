"""How often a model's warning of an unknown label is right, and how often it is a false alarm."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from scmfa.attribution.apply import predict_rows
from scmfa.attribution.classifier import Predictions
from scmfa.attribution.fit import fit_model
from scmfa.attribution.model import Model
from scmfa.attribution.splits import FOLDS
from scmfa.attribution.verdicts import novel
from scmfa.embedding.dataset import Dataset

_SHIFT_WORKS = 50  # fewer scored works say little of the rate of false alarms


def unknown_label_rates(dataset: Dataset, model: Model, found: Predictions, truth: np.ndarray) -> dict[str, Any]:
    """Nothing, for a model that could leave no label out.

    False alarms are counted among those answered works whose class numbers `truth` (m,) are the model's.
    """
    if "threshold" not in model.novelty or not (known := truth < len(model.classes)).any():
        return {}
    alarms = novel(model, found)[0][known]
    if "strangers" in model.novelty:
        # New works, known or not, look a little more familiar than cross-fitted ones. Novelty is a rank, so the false
        # alarms that fail to come say by how much.
        shift = (model.novelty["false_alarms"] - alarms.mean()) * len(alarms) / (len(alarms) + _SHIFT_WORKS)
        caught = model.novelty["strangers"] > model.novelty["threshold"] + shift
    elif not len(caught := _caught_by_a_refit(dataset, model)):
        return {}
    rates = {"caught": float(caught.mean()), "false_alarms": float(alarms.mean())}
    return {"unknown_labels": rates | {"n_unknown": len(caught), "n_known": len(alarms)}}


def fit_without(dataset: Dataset, model: Model, left_out: Collection[str]) -> Model:
    """The model that `train` would give if the works with these labels had none."""
    labels = dataset.collection.labels
    column = [None if label in left_out else label for label in labels[model.task]]
    edited = replace(dataset, collection=replace(dataset.collection, labels=labels | {model.task: column}))
    return fit_model(edited, model.task, model.config)


def _caught_by_a_refit(dataset: Dataset, model: Model) -> np.ndarray:
    """Where the learner cannot leave each label out, another model is trained without every fifth one by size."""
    if not set(model.digests) <= {dataset.digests[row] for row in dataset.training}:
        return np.zeros(0, bool)
    left_out = {model.classes[number] for number in np.argsort(-np.bincount(model.known["labels"]))[1::FOLDS]}
    rows = np.flatnonzero([label in left_out for label in dataset.collection.labels[model.task]])
    other = fit_without(dataset, model, left_out)
    return novel(other, predict_rows(other, dataset, rows))[0]
