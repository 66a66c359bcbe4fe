"""Evaluation: scoring a task on works whose labels its model was not fitted on."""

import json
import logging
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scmfa.attribution import staleness
from scmfa.attribution.apply import predict_rows
from scmfa.attribution.evaluate_dates import score_dates
from scmfa.attribution.fit import classes_of, distinct_pictures, fit_model, learner_on, names_for, painters_of
from scmfa.attribution.model import Model
from scmfa.attribution.scores import rate, score
from scmfa.attribution.splits import FOLDS, choose_split, tasks_besides_artist, training_views
from scmfa.attribution.tasks import choose_tasks, stored_model
from scmfa.attribution.train import fit_task, is_fitted_on, save
from scmfa.attribution.unknown import unknown_label_rates
from scmfa.config import Config
from scmfa.dataset.collection import Collection
from scmfa.dataset.date_columns import holds_dates
from scmfa.dataset.splits import assign_folds
from scmfa.dataset.text import label_noun
from scmfa.embedding.dataset import Dataset, scan
from scmfa.embedding.fitting import fit_pipeline
from scmfa.embedding.vectors import Vectors
from scmfa.errors import UserError
from scmfa.storage import files
from scmfa.storage.outputs import Outputs
from scmfa.storage.provenance import is_current
from scmfa.storage.workspace import Workspace

log = logging.getLogger("scmfa")


@dataclass(frozen=True)
class Evaluation:
    """One task's scores, and each scored work's name, digest, true class and predicted class.

    A column of dates has no classes, and the true and predicted values are years.
    """

    task: str
    model: str  # the id of the model that the scores describe, or "" if none was fitted on these works and this config
    scores: dict[str, Any]
    classes: list[str]
    names: list[str]
    digests: list[str]
    truth: list[int]
    predicted: list[int]
    skipped: list[dict[str, str]]
    provenance: dict[str, str] = field(default_factory=dict)

    @property
    def confusion(self) -> np.ndarray:
        """(true, predicted) counts. Dates have none."""
        counts = np.zeros((len(self.classes), len(self.classes)), int)
        if self.classes:
            np.add.at(counts, (self.truth, self.predicted), 1)
        return counts


def evaluation_path(workspace: Workspace, task: str) -> Path:
    return workspace.path / "evaluations" / f"{files.file_stem(task)}.json"


def stored_evaluation(workspace: Workspace, task: str) -> Evaluation | None:
    with files.checking(path := evaluation_path(workspace, task), "evaluation"):
        return Evaluation(**json.loads(path.read_bytes())) if path.is_file() else None


def plot_evaluation(workspace: Workspace, evaluation: Evaluation) -> Path:
    """The confusion matrix or the plot of years beside a stored evaluation, drawn unless it is the newer of the two."""
    stored = evaluation_path(workspace, evaluation.task)
    path, outputs = stored.with_suffix(".png"), Outputs(workspace.path)
    if outputs.wrote(path) and path.stat().st_mtime_ns > stored.stat().st_mtime_ns:
        return path
    from scmfa.plots.dates import dates_figure  # matplotlib is slow to import
    from scmfa.plots.figures import plot_confusion, save_figure

    if not evaluation.classes:
        title = f"{evaluation.task}: out by {evaluation.scores['mean_error']:.0f} years on average"
        return outputs.write(
            path, lambda new: save_figure(dates_figure(evaluation.truth, evaluation.predicted, title), new)
        )
    title = f"{evaluation.task}: {evaluation.scores['accuracy']:.1%} of {len(evaluation.truth):,} works"
    return outputs.write(path, lambda new: plot_confusion(evaluation.confusion, evaluation.classes, new, title))


def evaluate(
    workspace: Workspace,
    collection: Collection,
    tasks: list[str] | None = None,
    config: Config | None = None,
    *,
    split: str | None = None,
) -> list[Evaluation]:
    """Score each task with `config`, or else with its model's, training the tasks that have no model yet.

    Parameters
    ----------
    workspace, collection, tasks, config
        As for `train`.
    split : str, optional
        "given", "painting91", "cv" or "by-artist". By default "given" if some works are marked test, or else "cv".

    Returns
    -------
    evaluations : list of Evaluation
        One for each `task`, with the `scores` that `scmfa evaluate --json` prints, the `classes`, their `confusion`
        matrix, and the scored works' `names`, `truth` and `predicted` class numbers. For dates those two are years.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, evaluate
    >>> (evaluation,) = evaluate(Workspace(), Collection.load("paintings/paintings.csv"), ["artist"])
    >>> evaluation.scores["split"], evaluation.scores["accuracy"] > 0.5
    ('given', True)
    """
    split = choose_split(collection, split)
    with workspace.writing():
        collection, chosen = choose_tasks(workspace, collection, tasks, dates=True)
        if split == "by-artist":
            chosen = tasks_besides_artist(collection, chosen, named=bool(tasks))
        models = {task: stored_model(workspace, task) for task in chosen}
        configs = {task: config or (model.config if model else Config.preset()) for task, model in models.items()}
        first = models[chosen[0]]
        reading = first.pipeline if first and not config else configs[chosen[0]]
        dataset, evaluations = scan(workspace, collection, reading.size, reading.crop), []
        for task, model in models.items():
            if model is None:
                log.info("No %s model is trained yet. Training it.", task)
                model = save(dataset, fit_task(dataset, task, configs[task]))
            evaluations.append(replace(_evaluated(dataset, model, configs[task], split), skipped=dataset.skipped()))
        workspace.note(collection)
        return evaluations


def _evaluated(dataset: Dataset, model: Model, config: Config, split: str) -> Evaluation:
    """The stored evaluation if it is of the same inputs, or else a new one, which replaces it."""
    task, path, stored = model.task, evaluation_path(dataset.workspace, model.task), None
    request = dataset.provenance() | {"request": files.key_of(model.id, config.portable(), split)}
    with suppress(files.DamagedFile):
        stored = stored_evaluation(dataset.workspace, task)
    if stored and stored.model == model.id and is_current(stored.provenance, request):
        return stored
    if holds_dates(dataset.collection, task):
        (rows, truth, predicted, scores, model_id), classes = score_dates(dataset, model, config, split), list[str]()
    elif model.is_date:
        raise UserError(f"The {task} model gives years, and the column has none. scmfa check shows how it is read.")
    else:
        scored = (_on_given if split in ("given", "painting91") else _on_folds)(dataset, model, config, split)
        rows, classes, truth, probabilities, extra, model_id = scored
        scores, predicted = score(probabilities, truth, classes) | extra, probabilities.argmax(axis=1)
    scores = scores | {"split": split, "preset": config.name}
    names, digests = ([column[row] for row in rows] for column in (dataset.collection.names, dataset.digests))
    inputs = request | staleness.of_evaluation(dataset, task, model_id)
    # No skipped row is stored: it is named as the table has it, which may be by a path on this machine.
    answers = truth.tolist(), predicted.tolist()
    evaluation = Evaluation(task, model_id, scores, classes, names, digests, *answers, [], inputs)
    files.write_atomically(path, json.dumps(asdict(evaluation)).encode())
    return evaluation


class _Scored(NamedTuple):
    rows: np.ndarray
    classes: list[str]
    truth: np.ndarray
    probabilities: np.ndarray
    extra: dict[str, Any]
    model_id: str


def _on_given(dataset: Dataset, model: Model, config: Config, split: str) -> _Scored:
    task, labels = model.task, dataset.collection.labels[model.task]
    rows = dataset.labelled(task, dataset.part("test"))
    if not len(rows):
        raise UserError(f"No test work has a {label_noun(task)}. Mark some as test, or use --split cv.")
    trained = np.setdiff1d(dataset.labelled(task, dataset.training), rows)
    if not len(trained) and model.config != config:
        raise UserError(f"The table has no training works to fit {config.name} on. Leave out --preset and --config.")
    if len(trained) and not is_fitted_on(model, dataset, config):
        log.info("The stored %s model had other works or another config. Scoring a new one, which is not kept.", task)
        model = fit_model(dataset, task, config)
    answers = predict_rows(model, dataset, training_views(dataset, rows, trained))
    written = [str(labels[row]) for row in rows]
    classes = model.classes + sorted({label for label in written if model.class_number(label) is None})
    truth = np.array([classes.index(label) if (n := model.class_number(label)) is None else n for label in written])
    unseen_classes = ((0, 0), (0, len(classes) - len(model.classes)))
    plausible = np.pad(model.head.plausible(answers.probabilities, answers.doubt), unseen_classes)
    extra: dict[str, Any] = {
        "coverage": float(plausible[np.arange(len(rows)), truth].mean()),
        "plausible_size": float(plausible.sum(axis=1).mean()),
    }
    doubled = answers.held_out | np.isin(dataset.groups[rows], dataset.groups[trained])
    if doubled.all():
        log.warning("Every %s test work is a copy or a view of a training work, so the score is no test.", task)
    elif doubled.any():
        extra["without_duplicates"] = rate((answers.probabilities.argmax(axis=1) == truth)[~doubled])
    extra |= unknown_label_rates(dataset, model, answers, truth)
    if config.names:
        plain = model.head.probabilities(model.head.learned(answers.embedding))
        extra["without_names"] = rate(plain.argmax(axis=1) == truth)
    if len(trained):
        extra |= _on_unseen_painters(Vectors(dataset, model.pipeline), task, config, trained, rows)
    return _Scored(rows, classes, truth, np.pad(answers.probabilities, unseen_classes), extra, model.id)


def _on_folds(dataset: Dataset, model: Model, config: Config, split: str) -> _Scored:
    task, rows = model.task, np.arange(len(dataset))
    if not staleness.is_from(model, dataset):
        log.info("Cross-validating this collection by itself. To score the stored model on it, mark its works as test.")
    staleness.outdated_models([model], dataset)
    model_id = model.id if is_fitted_on(model, dataset, config) else ""
    rows = dataset.labelled("artist", rows) if split == "by-artist" else rows
    rows = distinct_pictures(dataset, task, dataset.labelled(task, rows))[0]
    classes, y = classes_of(dataset, task, rows)
    if split == "by-artist":
        places, both = _without_painters(fit_pipeline(dataset, config), task, config, rows, rows)
        if not len(places):
            raise UserError("Cross-validation needs more than one painter. Add some.")
        return _Scored(rows[places], classes, y[places], both[0], _without_names(config, both, y[places]), model_id)
    # A model's answers for its own works are cross-validated, and are what `train` reports too.
    whole = replace(dataset, collection=replace(dataset.collection, split=None))
    model = model if is_fitted_on(model, whole, config) else fit_model(whole, task, config)
    answers, order = predict_rows(model, dataset, rows), np.array([model.classes.index(c) for c in classes])
    extra = _on_unseen_painters(Vectors(dataset, model.pipeline), task, config, rows, rows)
    extra |= unknown_label_rates(whole, model, answers, order[y])
    return _Scored(rows, classes, y, answers.probabilities[:, order], extra, model_id)


def _on_unseen_painters(
    vectors: Vectors, task: str, config: Config, train: np.ndarray, test: np.ndarray
) -> dict[str, Any]:
    if task == "artist" or not any(vectors.dataset.collection.labels.get("artist", ())):
        return {}
    places, both = _without_painters(vectors, task, config, train, test)
    if not len(places):
        return {}
    truth = classes_of(vectors.dataset, task, np.union1d(train, test))[1][places]
    return {"unseen_painters": rate(both[0].argmax(axis=1) == truth) | _without_names(config, both, truth)}


def _without_names(config: Config, both: np.ndarray, truth: np.ndarray) -> dict[str, Any]:
    return {"without_names": rate(both[1].argmax(axis=1) == truth)} if config.names else {}


def _without_painters(
    vectors: Vectors, task: str, config: Config, train: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Places among the rows of `train` and `test` together, and their `cross_predict` with their painter left out."""
    dataset, rows = vectors.dataset, np.union1d(train, test)
    classes, y = classes_of(dataset, task, rows)
    folds = assign_folds(y, painters_of(dataset)[rows], FOLDS, config.seed)
    trains, tests = np.isin(rows, train), np.isin(rows, dataset.labelled("artist", test))
    parts = [(np.flatnonzero(trains & (folds != f)), np.flatnonzero(tests & (folds == f))) for f in np.unique(folds)]
    if not (parts := [part for part in parts if all(map(len, part))]):
        return np.zeros(0, np.intp), np.zeros((2, 0, len(classes)))
    with dataset.workspace.runner.blas(1):
        learner = learner_on(vectors, rows, config, f"{task} without painters")
        names = names_for(vectors, config, task, classes)
        probabilities = learner.cross_predict(parts, y, names.scores(vectors.blocks(rows)) if names else None)
    places = np.concatenate([test for _, test in parts])
    return np.sort(places), np.concatenate(probabilities, axis=1)[:, np.argsort(places)]
