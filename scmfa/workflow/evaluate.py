"""Evaluation: scoring a task on works whose labels its model was not fitted on."""

import json
import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.collection.collection import Collection
from scmfa.collection.painting91 import is_official
from scmfa.collection.splits import assign_folds, merge_groups
from scmfa.errors import UserError
from scmfa.workflow import store
from scmfa.workflow.config import Config
from scmfa.workflow.learner import Learner
from scmfa.workflow.model import Model
from scmfa.workflow.scores import rate, score
from scmfa.workflow.space import Space
from scmfa.workflow.tasks import choose_tasks
from scmfa.workflow.train import classes_of, fit_model, keep, lesson
from scmfa.workflow.works import Works, scan
from scmfa.workflow.workspace import Workspace

log = logging.getLogger("scmfa")
SPLITS = ("painting91", "given", "cv", "by-artist")
FOLDS = 5


@dataclass(frozen=True)
class Evaluation:
    """One task's scores, and each scored work's name, digest, true class and predicted class."""

    task: str
    scores: dict[str, Any]
    classes: list[str]
    names: list[str]
    digests: list[str]
    truth: list[int]
    predicted: list[int]
    skipped: list[dict[str, str]]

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
        evaluations, scanned = [], {}
        for task in chosen:
            path = workspace.model_path(task)
            model = Model.load(path) if path.is_file() else None
            preset = config or (model.config if model else Config.preset())
            if preset.size not in scanned:
                scanned[preset.size] = scan(workspace, collection, preset.size)
            works = scanned[preset.size]
            if model is None:
                log.info("No %s model is trained yet. Training it.", task)
                model = keep(workspace, works, fit_model(workspace, works, task, preset))
            evaluation = _evaluate(workspace, works, model, preset, split)
            store.write_atomically(evaluation_path(workspace, task), json.dumps(asdict(evaluation)).encode())
            evaluations.append(evaluation)
        return evaluations


def _evaluate(workspace: Workspace, works: Works, model: Model, config: Config, split: str) -> Evaluation:
    task, labels = model.task, works.collection.labels[model.task]
    given = split in ("given", "painting91")
    rows = works.labelled(task, works.part("test") if given else np.arange(len(works)))
    if given:
        classes, probabilities, rows, extra = _on_given(workspace, works, model, config, rows)
    else:
        classes, y = classes_of(works, task, rows)
        extra = {}
    truth = np.array([classes.index(str(labels[row])) for row in rows]) if given else y

    painters = works.collection.labels.get("artist") if task != "artist" else None
    if not given or painters:
        pool = works.labelled(task, np.union1d(works.training, rows))
        space = Space.fit(workspace, works, config, pool)
        learner = Learner(workspace, works, space, pool, config.learning, config.seed)
        if not given:
            probabilities = _cross_validate(learner, y, by_artist=split == "by-artist")
        if painters and split != "by-artist":
            extra |= _on_unseen_painters(learner, task, given)

    scores = score(probabilities, truth, classes) | extra | {"split": split, "preset": config.name}
    names, digests = ([column[row] for row in rows] for column in (works.collection.names, works.digests))
    predicted = probabilities.argmax(axis=1).tolist()
    return Evaluation(task, scores, classes, names, digests, truth.tolist(), predicted, works.skipped())


def _on_given(
    workspace: Workspace, works: Works, model: Model, config: Config, rows: np.ndarray
) -> tuple[list[str], np.ndarray, np.ndarray, dict[str, Any]]:
    """The classes, the probabilities of the test rows, those rows, and the scores that only a given split has."""
    task, labels = model.task, works.collection.labels[model.task]
    if not len(rows):
        raise UserError(f"No test work has a {task} label. Mark some as test, or use --split cv.")
    has_training_part = len(works.part("test")) < len(works)
    if has_training_part and (model.about["lesson"] != lesson(works, task) or model.config != config):
        log.info("The stored %s model had other works or another config. Scoring a new one, which is not kept.", task)
        model = fit_model(workspace, works, task, config)
    answers = model.answers(workspace, works, rows)
    classes = model.classes + sorted({str(labels[row]) for row in rows} - set(model.classes))
    truth = np.array([classes.index(str(labels[row])) for row in rows])
    unseen_classes = ((0, 0), (0, len(classes) - len(model.classes)))
    plausible = np.pad(model.head.plausible(answers.probabilities), unseen_classes)
    extra: dict[str, Any] = {
        "coverage": float(plausible[np.arange(len(rows)), truth].mean()),
        "plausible_size": float(plausible.sum(axis=1).mean()),
    }
    trained = works.labelled(task, works.training) if has_training_part else rows[:0]
    doubled = answers.held_out | np.isin(works.groups[rows], works.groups[trained])
    if doubled.any() and not doubled.all():
        extra["without_duplicates"] = rate((answers.probabilities.argmax(axis=1) == truth)[~doubled])
    return classes, np.pad(answers.probabilities, unseen_classes), rows, extra


def _cross_validate(learner: Learner, y: np.ndarray, by_artist: bool) -> np.ndarray:
    """Every row's probabilities, from the fold that leaves it out."""
    folds = _folds(learner, y, by_artist)
    if len(np.unique(folds)) < 2:
        raise UserError(f"Cross-validation needs more than one {'painter' if by_artist else 'picture'}. Add some.")
    parts = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
    probabilities = np.zeros((len(y), y.max() + 1))
    for (_, test), result in zip(parts, learner.cross_predict(parts, y), strict=True):
        probabilities[test] = result
    return probabilities


def _on_unseen_painters(learner: Learner, task: str, given: bool) -> dict[str, Any]:
    """The score with each painter left out of training. On a given split, the two parts keep their roles."""
    works, rows = learner.works, learner.rows
    y = classes_of(works, task, rows)[1]
    folds = _folds(learner, y, by_artist=True)
    trains = np.isin(rows, works.training) | (not given)
    tests = (np.isin(rows, works.part("test")) | (not given)) & np.isin(rows, works.labelled("artist", rows))
    parts = [(np.flatnonzero(trains & (folds != f)), np.flatnonzero(tests & (folds == f))) for f in np.unique(folds)]
    parts = [(train, test) for train, test in parts if len(train) and len(test)]
    results = zip(parts, learner.cross_predict(parts, y), strict=True)
    correct = [probabilities.argmax(axis=1) == y[test] for (_, test), probabilities in results]
    return {"unseen_painters": rate(np.concatenate(correct))} if correct else {}


def _folds(learner: Learner, y: np.ndarray, by_artist: bool) -> np.ndarray:
    works = learner.works
    groups = merge_groups(works.groups, works.collection.labels["artist"]) if by_artist else works.groups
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
