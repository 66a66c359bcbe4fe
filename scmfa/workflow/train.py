"""Training: from a labelled collection to a stored model."""

import logging
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from scmfa.collection.collection import Collection
from scmfa.collection.splits import number_labels
from scmfa.errors import UserError
from scmfa.workflow import store
from scmfa.workflow.config import Config
from scmfa.workflow.folder_tasks import folder_task, name_folders
from scmfa.workflow.learner import Learner
from scmfa.workflow.model import Model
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
                "held_out_accuracy": float(np.mean(model.known["probabilities"].argmax(1) == model.known["labels"])),
            }
            for model in self.models
        }
        images = max(facts["images"] for facts in tasks.values())
        return {"images": images, "skipped": self.works.skipped(), "tasks": tasks}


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
        configs = [config or _former_config(workspace, task) for task in tasks]
        works = scan(workspace, collection, configs[0].size)
        for task in tasks:
            classes_of(works, task, works.labelled(task, works.training))
            if not replace:
                _check_replaceable(workspace, works, task)
        models = [keep(workspace, works, fit_model(workspace, works, *job)) for job in zip(tasks, configs, strict=True)]
        return Training(works, models)


def fit_model(workspace: Workspace, works: Works, task: str, config: Config) -> Model:
    rows = works.labelled(task, works.training)
    classes, y = classes_of(works, task, rows)
    lone = [name for name, count in zip(classes, np.bincount(y), strict=True) if count == 1]
    if lone:
        examples = ", ".join(lone[:3]) + ", ..." * (len(lone) > 3)
        log.warning("%d %s labels have one work only (%s), so they will seldom be chosen.", len(lone), task, examples)
    space = Space.fit(workspace, works, config, rows)
    fit, projection, weights = Learner(workspace, works, space, rows, config.learning, config.seed).fit(y)
    known = {
        "labels": y.astype(np.int32),
        "groups": works.groups[rows].astype(np.int32),
        "fingerprints": works.fingerprints[rows],
        "embedding": fit.held_out.astype(np.float32),
        "probabilities": fit.held_out_probabilities.astype(np.float32),
        "appearance": space.appearance(workspace, works, rows).astype(np.float32),
    }
    about = {
        "id": store.key_of(task, classes, space.id, projection, fit.head.arrays),
        "config": config.model_dump(mode="json"),
        "weights": weights.tolist(),
        "origin": _origin(works),
        "lesson": lesson(works, task),
        "names": [works.collection.names[row] for row in rows],
        "digests": [works.digests[row] for row in rows],
    }
    return Model(task, classes, space, projection, fit.head, known, about)


def keep(workspace: Workspace, works: Works, model: Model) -> Model:
    """Store the model, and make its collection the workspace's."""
    path = workspace.model_path(model.task)
    model.save(path)
    workspace.keep_shelves(path, workspace.cache.used)
    workspace.use(works.collection)
    if works.collection.kind == "folders":
        former = folder_task(workspace, works.collection)
        name_folders(workspace, works.collection, model.task)
        former_path = workspace.model_path(former or model.task)
        if former_path != path and former_path.is_file() and Model.load(former_path).about["origin"] == _origin(works):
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


def lesson(works: Works, task: str) -> str:
    """A key for the pictures and labels that a model of this task would be fitted on."""
    labels = works.collection.labels[task]
    return store.key_of(sorted((works.digests[row], labels[row]) for row in works.labelled(task, works.training)))


def is_from(model: Model, works: Works) -> bool:
    """Whether the model was trained on this collection, which may since have moved or been edited."""
    share = np.mean(np.isin(model.about["digests"], works.digests))
    return bool(share > 0.5 or (share > 0 and model.about["origin"] == _origin(works)))


def _former_config(workspace: Workspace, task: str) -> Config:
    with suppress(UserError):  # there is no model, or a damaged one
        config = Model.load(workspace.model_path(task)).config
        if config.name != "default":
            log.info("Training %s with %s, as before. --preset chooses another.", task, config.name)
        return config
    return Config.preset()


def _origin(works: Works) -> str:
    # A key and not the path itself, since models are sent to other people.
    return store.key_of(str(works.collection.path.resolve()))


def _check_replaceable(workspace: Workspace, works: Works, task: str) -> None:
    path = workspace.model_path(task)
    if path.is_file() and not is_from(Model.load(path), works):
        raise UserError(
            f"The {task} model in {workspace.path} was trained on another collection. "
            "Add --replace to overwrite it, or choose another --workspace."
        )
