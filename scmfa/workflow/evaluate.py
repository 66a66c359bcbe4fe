"""Evaluation: scoring a task on works whose labels its model was not fitted on."""

import json
import logging
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scmfa.dataset.collection import Collection
from scmfa.dataset.painting91 import is_official
from scmfa.dataset.splits import assign_folds, merge_groups
from scmfa.errors import UserError
from scmfa.workflow import provenance, store
from scmfa.workflow.config import Config
from scmfa.workflow.learner import Learner
from scmfa.workflow.model import Model
from scmfa.workflow.scores import rate, score
from scmfa.workflow.space import Space
from scmfa.workflow.tasks import choose_tasks
from scmfa.workflow.train import classes_of, distinct_pictures, fit_model, is_fitted_on, keep
from scmfa.workflow.works import Works, scan
from scmfa.workflow.workspace import Workspace

log = logging.getLogger("scmfa")
SPLITS = ("painting91", "given", "cv", "by-artist")
FOLDS = 5


@dataclass(frozen=True)
class Evaluation:
    """One task's scores, and each scored work's name, digest, true class and predicted class."""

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
        """(true, predicted) counts."""
        counts = np.zeros((len(self.classes), len(self.classes)), int)
        np.add.at(counts, (self.truth, self.predicted), 1)
        return counts


def evaluation_path(workspace: Workspace, task: str) -> Path:
    return workspace.path / "evaluations" / f"{store.file_stem(task)}.json"


def stored_evaluation(workspace: Workspace, task: str) -> Evaluation | None:
    path = evaluation_path(workspace, task)
    try:
        return Evaluation(**json.loads(path.read_bytes())) if path.is_file() else None
    except (TypeError, ValueError) as error:
        raise store.damaged(path, "evaluation") from error


def evaluate(
    workspace: Workspace,
    collection: Collection,
    tasks: list[str] | None = None,
    config: Config | None = None,
    *,
    split: str | None = None,
) -> list[Evaluation]:
    """Score each task with `config`, or else with its model's, training the tasks that have no model yet."""
    split = choose_split(collection, split)
    with workspace.writing():
        collection, chosen = choose_tasks(workspace, collection, tasks)
        if split == "by-artist":
            chosen = tasks_besides_artist(collection, chosen, named=bool(tasks))
        models = {task: Model.load(path) for task in chosen if (path := workspace.model_path(task)).is_file()}
        configs = [config or (models[task].config if task in models else Config.preset()) for task in chosen]
        works, evaluations = scan(workspace, collection, configs[0].size), []
        for task, own in zip(chosen, configs, strict=True):
            if task not in models:
                log.info("No %s model is trained yet. Training it.", task)
                models[task] = keep(workspace, works, fit_model(workspace, works, task, own))
            if split in ("given", "painting91"):
                scored = _on_given(workspace, works, models[task], own)
            else:
                scored = _on_folds(workspace, works, models[task], own, split == "by-artist")
            rows, classes, truth, probabilities, extra, model_id = scored
            scores = score(probabilities, truth, classes) | extra | {"split": split, "preset": own.name}
            names, digests = ([column[row] for row in rows] for column in (works.collection.names, works.digests))
            answers = truth.tolist(), probabilities.argmax(axis=1).tolist()
            inputs = provenance.of_evaluation(works, task, model_id)
            evaluations.append(
                Evaluation(task, model_id, scores, classes, names, digests, *answers, works.skipped(), inputs)
            )
            # A skipped row is named as the table has it, which may be by a path on this machine.
            stored: dict[str, Any] = asdict(evaluations[-1]) | {"skipped": []}
            store.write_atomically(evaluation_path(workspace, task), json.dumps(stored).encode())
        workspace.note(collection)
        return evaluations


class _Scored(NamedTuple):
    rows: np.ndarray
    classes: list[str]
    truth: np.ndarray
    probabilities: np.ndarray
    extra: dict[str, Any]
    model_id: str


def _on_given(workspace: Workspace, works: Works, model: Model, config: Config) -> _Scored:
    task, labels = model.task, works.collection.labels[model.task]
    rows = works.labelled(task, works.part("test"))
    if not len(rows):
        raise UserError(f"No test work has a {task} label. Mark some as test, or use --split cv.")
    trained = np.setdiff1d(works.labelled(task, works.training), rows)
    if not len(trained) and model.config != config:
        raise UserError(f"The table has no training works to fit {config.name} on. Leave out --preset and --config.")
    if len(trained) and not is_fitted_on(model, works, config):
        log.info("The stored %s model had other works or another config. Scoring a new one, which is not kept.", task)
        model = fit_model(workspace, works, task, config)
    answers = model.answers(workspace, works, _training_views(works, rows, trained))
    written = [str(labels[row]) for row in rows]
    classes = model.classes + sorted({label for label in written if model.class_number(label) is None})
    truth = np.array([classes.index(label) if (n := model.class_number(label)) is None else n for label in written])
    unseen_classes = ((0, 0), (0, len(classes) - len(model.classes)))
    plausible = np.pad(model.head.plausible(answers.probabilities), unseen_classes)
    extra: dict[str, Any] = {
        "coverage": float(plausible[np.arange(len(rows)), truth].mean()),
        "plausible_size": float(plausible.sum(axis=1).mean()),
    }
    doubled = answers.held_out | np.isin(works.groups[rows], works.groups[trained])
    if doubled.all():
        log.warning("Every %s test work is a copy or a view of a training work, so the score is no test.", task)
    elif doubled.any():
        extra["without_duplicates"] = rate((answers.probabilities.argmax(axis=1) == truth)[~doubled])
    if _has_painters(works, task) and len(trained):
        learner = Learner(workspace, works, model.space, np.union1d(trained, rows), config.learning, config.seed)
        model.space.features.ensure(workspace, works, learner.rows)
        extra |= _on_unseen_painters(learner, task, given=True)
    return _Scored(rows, classes, truth, np.pad(answers.probabilities, unseen_classes), extra, model.id)


def _training_views(works: Works, rows: np.ndarray, trained: np.ndarray) -> np.ndarray:
    """`rows`, with a training view of the same work in place of each that has one, so that its answer is held out."""
    views = dict(zip(works.groups[trained].tolist(), trained.tolist(), strict=True))
    others = [views.get(group, row) for group, row in zip(works.groups[rows].tolist(), rows.tolist(), strict=True)]
    return np.where(np.isin(works.copies[rows], works.copies[trained]), rows, others)  # a copy finds its own original


def _on_folds(workspace: Workspace, works: Works, model: Model, config: Config, by_artist: bool) -> _Scored:
    task = model.task
    if not provenance.is_from(model, works):
        log.info("Cross-validating this collection by itself. To score the stored model on it, mark its works as test.")
    else:
        provenance.outdated_models([model], works)
    model_id, rows = model.id if is_fitted_on(model, works, config) else "", np.arange(len(works))
    whole = replace(works, collection=replace(works.collection, split=None))
    rows = distinct_pictures(works, task, works.labelled(task, works.labelled("artist", rows) if by_artist else rows))[
        0
    ]
    classes, y = classes_of(works, task, rows)
    if by_artist:
        learner = Learner(
            workspace, works, Space.fit(workspace, works, config, rows), rows, config.learning, config.seed
        )
        return _Scored(rows, classes, y, _by_artist(learner, y), {}, model_id)
    # A model's answers for its own works are cross-validated, and are what `train` reports too.
    model = model if is_fitted_on(model, whole, config) else fit_model(workspace, whole, task, config)
    probabilities = model.answers(workspace, works, rows).probabilities[:, [model.classes.index(c) for c in classes]]
    extra = {}
    if _has_painters(works, task):
        model.space.features.ensure(workspace, works, rows)
        extra = _on_unseen_painters(
            Learner(workspace, works, model.space, rows, config.learning, config.seed), task, False
        )
    return _Scored(rows, classes, y, probabilities, extra, model_id)


def _by_artist(learner: Learner, y: np.ndarray) -> np.ndarray:
    """Every row's probabilities, from the fold that leaves its painter out."""
    folds = _folds(learner, y)
    if len(np.unique(folds)) < 2:
        raise UserError("Cross-validation needs more than one painter. Add some.")
    parts = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
    probabilities = np.zeros((len(y), y.max() + 1))
    for (_, test), result in zip(parts, learner.cross_predict(parts, y), strict=True):
        probabilities[test] = result
    return probabilities


def _on_unseen_painters(learner: Learner, task: str, given: bool) -> dict[str, Any]:
    """The score with each painter left out of training. On a given split, the two parts keep their roles."""
    works, rows = learner.works, learner.rows
    y = classes_of(works, task, rows)[1]
    folds = _folds(learner, y)
    trains = np.isin(rows, works.training) | (not given)
    tests = (np.isin(rows, works.part("test")) | (not given)) & np.isin(rows, works.labelled("artist", rows))
    parts = [(np.flatnonzero(trains & (folds != f)), np.flatnonzero(tests & (folds == f))) for f in np.unique(folds)]
    parts = [(train, test) for train, test in parts if len(train) and len(test)]
    results = zip(parts, learner.cross_predict(parts, y), strict=True)
    correct = [probabilities.argmax(axis=1) == y[test] for (_, test), probabilities in results]
    return {"unseen_painters": rate(np.concatenate(correct))} if correct else {}


def _has_painters(works: Works, task: str) -> bool:
    return task != "artist" and any(works.collection.labels.get("artist", ()))


def _folds(learner: Learner, y: np.ndarray) -> np.ndarray:
    works = learner.works
    groups = merge_groups(works.groups, works.collection.labels["artist"])
    return assign_folds(y, groups[learner.rows], FOLDS, learner.seed)


def choose_split(collection: Collection, split: str | None) -> str:
    has_test = "test" in (collection.split or [])
    if split is not None and split not in SPLITS:
        raise UserError(f"There is no split {split!r}. Choose one of: {', '.join(SPLITS)}.")
    if split == "given" and not has_test:
        raise UserError("The collection marks no work as test. Add a split column, or use --split cv.")
    if split == "painting91" and not is_official(collection):
        raise UserError(f"{collection.path} is not Painting-91 with its official split. Use --split given or cv.")
    return split or ("given" if has_test else "cv")


def tasks_besides_artist(collection: Collection, tasks: list[str], named: bool) -> list[str]:
    others = [task for task in tasks if task != "artist"]
    if "artist" not in collection.labels:
        raise UserError("--split by-artist needs each work's painter. Add an artist column, or give --artist-column.")
    if not others or (named and others != tasks):
        raise UserError("A painter who is left out of training cannot be named. Use by-artist with another --task.")
    return others
