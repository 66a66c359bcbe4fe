"""Training: from a labelled collection to a stored model."""

import logging
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from scmfa.dataset.collection import Collection
from scmfa.dataset.splits import members, number_labels
from scmfa.errors import UserError
from scmfa.learning.novelty import fit_novelty
from scmfa.workflow import provenance, store
from scmfa.workflow.config import Config
from scmfa.workflow.folder_tasks import folder_task, name_folders
from scmfa.workflow.learner import Learner
from scmfa.workflow.model import Model
from scmfa.workflow.reading import kept_with, origin, portable, unlabelled_in
from scmfa.workflow.scores import rate
from scmfa.workflow.space import Space
from scmfa.workflow.tasks import choose_tasks
from scmfa.workflow.works import Works, scan
from scmfa.workflow.workspace import Workspace

log = logging.getLogger("scmfa")


@dataclass(frozen=True)
class Training:
    works: Works
    models: list[Model]

    def summary(self) -> dict[str, Any]:
        """What `scmfa train --json` prints."""
        tasks = {
            model.task: {
                "images": len(model.known["labels"]),
                "unlabelled": len(self.works.training) - len(model.known["labels"]),
                "classes": len(model.classes),
                "held_out_accuracy": model.about["cross_validation"]["accuracy"],
                "cross_validation": model.about["cross_validation"],
            }
            for model in self.models
        }
        images = max(facts["images"] for facts in tasks.values())
        others = np.setdiff1d(np.arange(len(self.works)), self.works.training)
        tests = len(np.intersect1d(others, self.works.part("test")))
        left_out = {"test": tests, "neither_part": len(others) - tests}
        return {"images": images, "left_out": left_out, "skipped": self.works.skipped(), "tasks": tasks}


def train(
    workspace: Workspace,
    collection: Collection,
    tasks: list[str] | None = None,
    config: Config | None = None,
    *,
    replace: bool = False,
) -> Training:
    """Fit a model for each task on the collection's training part, and store it in the workspace.

    With no `config`, a task keeps the one that it was last trained with, or else takes the `default` preset.
    """
    with workspace.writing():
        collection, tasks = choose_tasks(workspace, collection, tasks, rename=replace)
        if (words := unlabelled_in(config)) is not None:
            collection = collection.without_labels(words)
        configs = [config or _former_config(workspace, task) for task in tasks]
        works = scan(workspace, collection, configs[0].size)
        for task in tasks:
            classes_of(works, task, works.labelled(task, works.training))
            if not replace:
                _check_replaceable(workspace, works, task)
            _warn_of_changed_reading(workspace, collection, task)
        models = [keep(workspace, works, fit_model(workspace, works, *job)) for job in zip(tasks, configs, strict=True)]
        workspace.use(collection)
        return Training(works, models)


def fit_model(workspace: Workspace, works: Works, task: str, config: Config) -> Model:
    rows = works.labelled(task, works.training)
    _warn_of_shared_pictures(works, task, rows)
    pictures, place = distinct_pictures(works, task, rows)
    classes, y = classes_of(works, task, pictures)
    lone = [name for name, count in zip(classes, np.bincount(y), strict=True) if count == 1]
    if lone:
        examples = ", ".join(lone[:3]) + ", ..." * (len(lone) > 3)
        log.warning("%d %s labels have one work only (%s), so they cannot be checked.", len(lone), task, examples)
    space = Space.fit(workspace, works, config, rows)
    fit, projection, weights = Learner(workspace, works, space, pictures, config.learning, config.seed).fit(y)
    appearance = space.appearance(workspace, works, rows).astype(np.float32)
    with workspace.runner.blas(1):
        familiarity, similarity = fit_novelty(appearance[np.searchsorted(rows, pictures)], y, works.groups[pictures])
    known = {
        "labels": y.astype(np.int32)[place],
        "groups": works.groups[rows].astype(np.int32),
        "fingerprints": works.fingerprints[rows],
        "embedding": fit.held_out.astype(np.float32)[place],
        "probabilities": fit.held_out_probabilities.astype(np.float32)[place],
        "similarity": similarity[place],
        "appearance": appearance,
    }
    about = {
        "id": store.key_of(task, classes, space.id, projection, fit.head.arrays),
        "config": config.model_dump(mode="json"),
        "cross_validation": rate(fit.held_out_probabilities.argmax(axis=1) == y),
        "weights": weights.tolist(),
        "origin": origin(works.collection.path),
        "provenance": provenance.for_new_model(works, task),
        "reading": portable(works.collection.options),
        "names": [works.collection.names[row] for row in rows],
        "digests": [works.digests[row] for row in rows],
    }
    return Model(task, classes, space, projection, fit.head, known, about, familiarity)


def keep(workspace: Workspace, works: Works, model: Model) -> Model:
    """Store the model in the workspace."""
    path = workspace.model_path(model.task)
    if (header := store.peek(path, "model")) and header["task"] != model.task:
        raise UserError(f"{path} is your copy of a {header['task']} model, and the new model needs its name. Move it.")
    model.save(path)
    workspace.keep_shelves(path, workspace.cache.used)
    workspace.note(works.collection)
    if works.collection.kind == "folders":
        former = folder_task(workspace, works.collection)
        name_folders(workspace, works.collection, model.task)
        former_path = workspace.model_path(former or model.task)
        renamed = former_path != path and former_path.is_file()
        if renamed and Model.load(former_path).about["origin"] == model.about["origin"]:
            former_path.unlink()
    return model


def classes_of(works: Works, task: str, rows: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The sorted labels of these labelled rows, and each row's number among them."""
    labels = [str(works.collection.labels[task][row]) for row in rows]
    counts = Counter(labels)
    if len(counts) < 2:
        found = f"only {labels[0]!r}" if labels else "none"
        raise UserError(f"Telling {task} labels apart takes at least two, and the works have {found}. Add another.")
    if max(counts.values()) < 2:
        raise UserError(f"No two works share a {task} label, so there is nothing to learn. Choose another --task.")
    return number_labels(labels)


def distinct_pictures(works: Works, task: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One of the sorted, labelled `rows` for each picture, and the place among those of every row's picture.

    A picture that is filed under several labels counts for the one with the most files, or else the shortest name.
    """
    labels = [str(works.collection.labels[task][row]) for row in rows]
    counts = Counter(labels)
    order = np.array(sorted(range(len(rows)), key=lambda i: (-counts[labels[i]], len(labels[i]), labels[i])), np.intp)
    _, first, picture = np.unique(works.copies[rows[order]], return_index=True, return_inverse=True)
    return np.unique(rows[order[first[picture[np.argsort(order)]]]], return_inverse=True)


def is_fitted_on(model: Model, works: Works, config: Config) -> bool:
    """Whether training on these works with this config would only repeat the model."""
    now = provenance.of_training(works, model.task)
    return provenance.is_current(provenance.recorded_in(model), now) and model.config == config


def _warn_of_shared_pictures(works: Works, task: str, rows: np.ndarray) -> None:
    classes, y = classes_of(works, task, rows)
    labels = (np.unique(y[same]).tolist() for same in members(works.copies[rows]) if len(same) > 1)
    pairs = Counter(pair for own in labels for pair in combinations(own, 2))
    if pairs:
        listed = "; ".join(f"{classes[a]} and {classes[b]} share {n:,}" for (a, b), n in pairs.most_common(3))
        more = "; ..." * (len(pairs) > 3)
        remedy = "Each counts once, for the label with more files. To list them, run: scmfa audit"
        log.warning("Different labels hold the same pictures (%s%s). %s", listed, more, remedy)


def _warn_of_changed_reading(workspace: Workspace, collection: Collection, task: str) -> None:
    header = store.peek(workspace.model_path(task), "model")
    for name, before in (kept_with(header) if header else {}).items():
        if store.key_of(before) != store.key_of(now := collection.options.get(name)):
            log.warning("The %s model was trained with %s = %r, and now has %r.", task, name, before, now)


def _former_config(workspace: Workspace, task: str) -> Config:
    with suppress(UserError):  # there is no model, or a damaged one
        config = Model.load(workspace.model_path(task)).config
        if config.name != "default":
            log.info("Training %s with %s, as before. --preset chooses another.", task, config.name)
        return config
    return Config.preset()


def _check_replaceable(workspace: Workspace, works: Works, task: str) -> None:
    path = workspace.model_path(task)
    if path.is_file() and not provenance.is_from(Model.load(path), works):
        raise UserError(
            f"The {task} model in {workspace.path} was trained on another collection. "
            "Add --replace to overwrite it, or choose another --workspace."
        )
