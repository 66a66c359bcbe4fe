"""What the models say of a collection, as the front end shows it. A work is its row in the dataset."""

import logging
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from scmfa.attribution import staleness
from scmfa.attribution.apply import predict_rows
from scmfa.attribution.audit import doubtful, duplicates, misdated
from scmfa.attribution.classifier import Predictions
from scmfa.attribution.dating import head_of
from scmfa.attribution.evaluate import Evaluation, stored_evaluation
from scmfa.attribution.model import Model
from scmfa.attribution.ruled_out import note_dates
from scmfa.attribution.scores import precision_of
from scmfa.attribution.suggest import unlabelled_works
from scmfa.attribution.tasks import trained_models
from scmfa.attribution.verdicts import verdicts, warning
from scmfa.dataset.collection import Collection
from scmfa.embedding.dataset import Dataset
from scmfa.influence.similar import similar_works
from scmfa.maps.embeddings import Embeddings
from scmfa.maps.view import influence_view
from scmfa.storage.provenance import is_current
from scmfa.storage.workspace import Workspace
from scmfa.web.thumbnails import Thumbnails

log = logging.getLogger("scmfa")
Data = dict[str, Any]
_SIMILAR = 8
_CANDIDATES = 3
_ROWS_AT_ONCE = 4096  # since each has several numbers for every class
_ELSEWHERE = "One that is not in this report"
_DOUBT_KEYS = ("task", "label", "label_probability", "suggested", "probability")  # a work's key may be a path
_SPLITS = {
    "painting91": "official test works",
    "given": "your test works",
    "cv": "works left out in turn",
    "by-artist": "painters left out in turn",
}


def analysis_data(
    workspace: Workspace, embeddings: Embeddings, whole: Dataset | None = None, alongside: Callable[[], Data] = dict
) -> Data:
    """The `answers` of each model, the `audit`, the `evaluations`, `similar` works, `influence` and `styles`.

    If the works are only part of a `whole`, nothing names the others or their labels, so there are no evaluations.
    `alongside` gives further data. Each of these parts keeps one core busy, so they run side by side.
    """
    dataset, labels = embeddings.dataset, embeddings.dataset.collection.labels
    dating = [model for model in trained_models(workspace, dates=True) if model.is_date and model.task in labels]
    models, groups = embeddings.models + dating, dataset.groups
    outdated = staleness.outdated_models(models, whole or dataset)
    stored = [] if whole else [(model, stored_evaluation(workspace, model.task)) for model in models]
    data = {"evaluations": [_evaluation(each, model, dataset) for model, each in stored if each]}
    is_new = [model.same_files(dataset.digests) < 0 for model in models]
    Thumbnails(dataset).prepare(profiled=np.flatnonzero(np.any(is_new, axis=0)))
    named = [_unnamed(model, dataset) for model in models] if whole else models
    parts: list[Callable[[], Data]] = [
        lambda: _answers_and_audit(dataset, named, outdated),
        alongside,
        lambda: influence_view(embeddings),
        lambda: {"similar": similar_works(embeddings.appearance, groups, _SIMILAR)},
    ]
    for part in workspace.runner.map(operator.call, parts, ""):
        data |= part
    return data


def _unnamed(model: Model, dataset: Dataset) -> Model:
    """With no name for the classes that none of these works has."""
    present = {model.class_number(label) for label in dataset.collection.labels[model.task] if label}
    classes = [name if number in present else _ELSEWHERE for number, name in enumerate(model.classes)]
    return model if model.is_date else replace(model, classes=classes)


def _answers_and_audit(dataset: Dataset, models: list[Model], outdated: dict[str, str]) -> Data:
    collection, rows, answers, doubts, suggestions = dataset.collection, np.arange(len(dataset)), [], [], []
    for model in models:
        unlabelled, answering, _ = unlabelled_works(model, dataset)
        stand_ins = rows.copy()
        stand_ins[unlabelled] = answering
        found = predict_rows(model, dataset, stand_ins)
        answers.append(_answers(model, found, dataset) | {"outdated": outdated.get(model.task)})
        if not model.is_date:
            doubts += doubtful(dataset, model, rows, found.probabilities)
            suggestions.append((answers[-1], unlabelled.tolist()))
    _warn_of_dates(collection, answers)
    number = {name: work for work, name in enumerate(collection.names)}
    audit = {
        "duplicates": [[number[name] for name in names] for names in duplicates(dataset)],
        "doubtful": [{"work": number[doubt["file"]]} | {key: doubt[key] for key in _DOUBT_KEYS} for doubt in doubts],
        "misdated": [
            {"work": number[each["file"]], "task": each["task"], "label": each["date"], "reason": each["reason"]}
            for each in misdated(dataset, models)
        ],
        "suggestions": [each for own, works in suggestions for each in _suggestions(dataset, own, works)],
    }
    return {"answers": answers, "audit": audit}


def _answers(model: Model, found: Predictions, dataset: Dataset) -> Data:
    """Each work's likeliest labels, or its `years`: the estimate and interval. `warnings` are those of `predict`."""
    # A work that the model learned from is never foreign to it, so it needs no profile.
    profiles, new = np.zeros((len(dataset), len(model.outliers["whitening"])), np.float32), ~found.held_out
    if new.any():
        profiles[new] = dataset.profiles(np.flatnonzero(new))
    texts, likeliest = [], []
    for some in (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(dataset), _ROWS_AT_ONCE)):
        judged = verdicts(model, Predictions(*(field[some] for field in found)), profiles[some])
        texts += [warning(model.task, *each) for each in zip(*judged, strict=True)]
        likeliest.append(np.argsort(-found.probabilities[some], axis=1, kind="stable")[:, :_CANDIDATES].copy())
    shared = {
        "task": model.task,
        "held_out": found.held_out.astype(int).tolist(),
        "warnings": {work: [text] for work, text in enumerate(texts) if text},
    }
    if model.is_date:
        return shared | {"years": head_of(model).dates(found.probabilities).tolist()}
    spelling = {model.class_number(label): label for label in dataset.collection.labels[model.task] if label}
    candidates = np.concatenate(likeliest)
    return shared | {
        "classes": [spelling.get(number, name) for number, name in enumerate(model.classes)],
        "candidates": candidates.tolist(),
        "percents": np.rint(100 * np.take_along_axis(found.probabilities, candidates, axis=1)).astype(int).tolist(),
    }


def _warn_of_dates(collection: Collection, answers: list[Data]) -> None:
    """Add a warning where a work's date, or the estimate of it, rules out the painter whom it is closest to."""
    painters = next((own for own in answers if own["task"] == "artist"), None)
    if painters is None or not any(record.years for record in collection.records):
        return
    files, results = [str(path) for path in collection.paths], []
    for file, numbers in zip(files, painters["candidates"], strict=True):
        labels = [painters["classes"][number] for number in numbers]
        results.append({"file": file, "task": "artist", "label": labels[0], "candidates": [], "plausible": labels})
    for own in (own for own in answers if "years" in own):
        for file, (year, *interval) in zip(files, own["years"], strict=True):
            results.append({"file": file, "task": own["task"], "estimate": year, "interval": interval})
    for work, result in enumerate(note_dates(collection, results)[: len(files)]):
        if result["date_warning"]:
            painters["warnings"].setdefault(work, []).append(result["date_warning"])


def _suggestions(dataset: Dataset, answers: Data, unlabelled: list[int]) -> list[Data]:
    """The surest come first, and those with a warning last."""
    task = answers["task"]
    unlabelled = sorted(unlabelled, key=lambda work: (work in answers["warnings"], -answers["percents"][work][0]))
    labels = (answers["classes"][answers["candidates"][work][0]] for work in unlabelled)
    return [
        {"work": work, "task": task, "suggested": label}
        for work, label in zip(unlabelled, labels, strict=True)
        if not dataset.collection.is_dismissed(dataset.collection.names[work], "suggestion", task, label)
    ]


def _evaluation(stored: Evaluation, model: Model, dataset: Dataset) -> Data:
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
    return {
        "task": stored.task,
        "split": f"{_SPLITS[scores['split']]}, {scores['preset']}",
        "scores": _date_figures(scores) if model.is_date else _label_figures(scores, len(stored.classes)),
        "classes": stored.classes,
        "works": found,
        "truth": stored.truth,
        "predicted": stored.predicted,
    }


def _label_figures(scores: Data, classes: int) -> list[tuple[float, str]]:
    figures = [(scores["accuracy"], f"correct, {precision_of(scores)}")]
    if classes > 5:
        figures.append((scores["top5"], "among the first five"))
    for key, meaning in (("without_duplicates", "without duplicates"), ("unseen_painters", "on unseen painters")):
        if key in scores:
            figures.append((scores[key]["accuracy"], meaning))
    return figures


def _date_figures(scores: Data) -> list[tuple[float | str, str]]:
    """A share is a number, as for labels, and an error is text."""
    errors = [
        (scores["mean_error"], f"out on average, over {scores['n_test']:,} works"),
        (scores["guess_error"], "out with one guess for all"),
    ]
    if "unseen_painters" in scores:
        errors.append((scores["unseen_painters"]["mean_error"], "out on unseen painters"))
    covered = scores["coverage"], f"within the interval, which is typically {scores['interval_width']:.0f} years long"
    return [*((f"{years:.0f} years", meaning) for years, meaning in errors), covered]
