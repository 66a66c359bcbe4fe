"""What the models say of a collection, as the front end shows it. A work is its row in the dataset."""

import logging
from typing import Any

import numpy as np

from scmfa.attribution import staleness
from scmfa.attribution.apply import predict_rows
from scmfa.attribution.audit import doubtful, duplicates
from scmfa.attribution.classifier import Predictions
from scmfa.attribution.evaluate import Evaluation, stored_evaluation
from scmfa.attribution.model import Model
from scmfa.attribution.scores import precision_of
from scmfa.attribution.verdicts import verdicts, warning
from scmfa.embedding.dataset import Dataset
from scmfa.influence.similar import similar_works
from scmfa.maps.embeddings import Embeddings
from scmfa.storage.provenance import is_current
from scmfa.storage.workspace import Workspace
from scmfa.web.graph import influence_view

log = logging.getLogger("scmfa")
_SIMILAR = 8
_CANDIDATES = 3
_DOUBT_KEYS = ("task", "label", "label_probability", "suggested", "probability")  # a work's key may be a path
_SPLITS = {"painting91": "official split", "given": "given split", "cv": "cross-validated", "by-artist": "by artist"}


def analysis_data(workspace: Workspace, embeddings: Embeddings) -> dict[str, Any]:
    """The `answers` of each model, the `audit`, the `evaluations`, `similar` works, `influence` and `styles`."""
    dataset, models = embeddings.dataset, embeddings.models
    data = _answers_and_audit(embeddings, staleness.outdated_models(models, dataset))
    stored = ((model, stored_evaluation(workspace, model.task)) for model in models)
    data["evaluations"] = [_evaluation(each, model, dataset) for model, each in stored if each]
    with workspace.runner.blas(1):
        data["similar"] = similar_works(embeddings.appearance, dataset.groups, _SIMILAR)
        return data | influence_view(embeddings, **workspace.state().get("influence", {}))


def _answers_and_audit(embeddings: Embeddings, outdated: dict[str, str]) -> dict[str, Any]:
    dataset, rows, answers, doubts = embeddings.dataset, np.arange(len(embeddings.dataset)), [], []
    number = {name: work for work, name in enumerate(dataset.collection.names)}
    for model in embeddings.models:
        found = predict_rows(model, dataset, rows)
        warnings = {"warnings": _warnings(model, found, dataset.profiles(rows)), "outdated": outdated.get(model.task)}
        answers.append(_answers(model, found, dataset) | warnings)
        doubts += doubtful(dataset, model, rows, found.probabilities)
    audit = {
        "duplicates": [[number[name] for name in names] for names in duplicates(dataset)],
        "doubtful": [{"work": number[doubt["file"]]} | {key: doubt[key] for key in _DOUBT_KEYS} for doubt in doubts],
    }
    return {"answers": answers, "audit": audit}


def _answers(model: Model, found: Predictions, dataset: Dataset) -> dict[str, Any]:
    """The likeliest labels of each work, in the spelling that the collection now has."""
    spelling = {model.class_number(label): label for label in dataset.collection.labels[model.task] if label}
    probabilities = found.probabilities
    candidates = np.argsort(-probabilities, axis=1, kind="stable")[:, :_CANDIDATES]
    return {
        "task": model.task,
        "classes": [spelling.get(number, name) for number, name in enumerate(model.classes)],
        "candidates": candidates.tolist(),
        "percents": np.rint(100 * np.take_along_axis(probabilities, candidates, axis=1)).astype(int).tolist(),
        "held_out": found.held_out.astype(int).tolist(),
    }


def _warnings(model: Model, answers: Predictions, profiles: np.ndarray) -> dict[int, str]:
    """What `predict` would warn of, for the works that it would warn of."""
    texts = (warning(model.task, *each) for each in zip(*verdicts(model, answers, profiles), strict=True))
    return {work: text for work, text in enumerate(texts) if text}


def _evaluation(stored: Evaluation, model: Model, dataset: Dataset) -> dict[str, Any]:
    """The evaluation with its works found again, renamed or not. Of one that is not current, only a notice."""
    if not is_current(stored.provenance, staleness.of_evaluation(dataset, model.task, model.id)):
        retrain = staleness.is_outdated(model, dataset)
        notice = f"The last {model.task} scores are not of the stored model and these works and labels. Run: "
        log.warning(notice := notice + "scmfa train, then " * retrain + "scmfa evaluate")
        return {"task": model.task, "split": "out of date", "outdated": notice}
    by_digest = {digest: work for work, digest in enumerate(dataset.digests)}
    by_file = {file: work for work, file in enumerate(zip(dataset.collection.names, dataset.digests, strict=True))}
    found = [by_file.get(file, by_digest[file[1]]) for file in zip(stored.names, stored.digests, strict=True)]
    scores = stored.scores
    figures = [(scores["accuracy"], f"correct, {precision_of(scores)}")]
    if len(stored.classes) > 5:
        figures.append((scores["top5"], "among the first five"))
    for key, meaning in (("without_duplicates", "without duplicates"), ("unseen_painters", "on unseen painters")):
        if key in scores:
            figures.append((scores[key]["accuracy"], meaning))
    return {
        "task": stored.task,
        "split": f"{_SPLITS[scores['split']]}, {scores['preset']}",
        "scores": figures,
        "classes": stored.classes,
        "works": found,
        "truth": stored.truth,
        "predicted": stored.predicted,
    }
