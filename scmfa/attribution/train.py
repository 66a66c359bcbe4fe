"""Training: from a labelled collection to a stored model."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from scmfa.attribution.model import Model
from scmfa.attribution.staleness import descriptors_key, is_from, of_named_training, of_training
from scmfa.attribution.tasks import choose_tasks, stored_model
from scmfa.config import Config
from scmfa.dataset.collection import Collection
from scmfa.dataset.date_columns import holds_dates
from scmfa.embedding.dataset import Dataset, scan
from scmfa.embedding.references import keep_references
from scmfa.errors import UserError
from scmfa.storage import files
from scmfa.storage.migrations import has_former_default
from scmfa.storage.provenance import is_current, origin
from scmfa.storage.reading import kept_with, portable
from scmfa.storage.workspace import Workspace

log = logging.getLogger("scmfa")


@dataclass(frozen=True)
class Training:
    dataset: Dataset
    models: list[Model]

    def summary(self) -> dict[str, Any]:
        """What `scmfa train --json` prints."""
        tasks: dict[str, Any] = {
            model.task: {
                "images": len(model.names),
                "unlabelled": len(self.dataset.training) - len(model.names),
                **_headline(model),
                "cross_validation": model.about["cross_validation"],
            }
            for model in self.models
        }
        images = max(facts["images"] for facts in tasks.values())
        others = np.setdiff1d(np.arange(len(self.dataset)), self.dataset.training)
        tests = len(np.intersect1d(others, self.dataset.part("test")))
        left_out = {"test": tests, "neither_part": len(others) - tests}
        return {"images": images, "left_out": left_out, "skipped": self.dataset.skipped(), "tasks": tasks}


def _headline(model: Model) -> dict[str, Any]:
    scores = model.about["cross_validation"]
    if model.is_date:
        spans = model.known["spans"]
        return {"years": [int(spans.min()), int(spans.max())], "held_out_error": scores["mean_error"]}
    return {"classes": len(model.classes), "held_out_accuracy": scores["accuracy"]}


def train(
    workspace: Workspace,
    collection: Collection,
    tasks: list[str] | None = None,
    config: Config | None = None,
    *,
    replace: bool = False,
) -> Training:
    """Fit a model for each task on the collection's training part, and store it in the workspace.

    A task whose works, labels and config have not changed keeps its model.

    Parameters
    ----------
    workspace : Workspace
        Holds the models and the cache.
    collection : Collection
        The works and their labels.
    tasks : list of str, optional
        Label columns. By default the trained ones or, with none, "artist", "style" and "genre" where present.
        A column of dates gives a model of years.
    config : Config, optional
        By default the one that each task was last trained with, or else the `default` preset.
    replace : bool
        Overwrite a model of another collection.

    Returns
    -------
    training : Training
        Its `models` has one for each task, and `summary()` is what `scmfa train --json` prints.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, train
    >>> training = train(Workspace(), Collection.load("paintings/paintings.csv"), ["artist"])
    >>> training.summary()["tasks"]["artist"]["held_out_accuracy"] > 0.5
    True
    """
    with workspace.writing():
        if config and config.words and collection.options.get("words") != config.words:
            whole = Collection.load(collection.path, exclude=[workspace.path], **collection.options | config.reading)
            collection = whole.subset(np.flatnonzero(np.isin(whole.names, collection.names)))
        collection, tasks = choose_tasks(workspace, collection, tasks, rename=replace, dates=True)
        if config and "unlabelled" in config.reading:
            collection = collection.without_labels(config.unlabelled)
        former = {task: _former_model(workspace, task, replace) for task in tasks}
        configs = {task: config or _former_config(model) for task, model in former.items()}
        dataset = scan(workspace, collection, configs[tasks[0]].size, configs[tasks[0]].crop)
        models = {
            task: model for task, model in former.items() if model and _is_as_trained(model, dataset, configs[task])
        }
        if due := [task for task in tasks if task not in models]:
            from scmfa.attribution.fit import classes_of  # the learner is slow to import
            from scmfa.attribution.fit_dates import training_dates

            for task in due:  # whatever can be refused is refused before the first long job
                if holds_dates(dataset.collection, task):
                    training_dates(dataset, task)
                else:
                    classes_of(dataset, task, dataset.labelled(task, dataset.training))
                _check_change(former[task], dataset, replace)
            models |= {task: save(dataset, fit_task(dataset, task, configs[task])) for task in due}
        keep_references(dataset)
        workspace.note(collection, use=True)
        return Training(dataset, [models[task] for task in tasks])


def fit_task(dataset: Dataset, task: str, config: Config) -> Model:
    """A date model for a column of dates, or else a classifier."""
    from scmfa.attribution.fit import fit_model  # the learner is slow to import
    from scmfa.attribution.fit_dates import fit_date_model

    return (fit_date_model if holds_dates(dataset.collection, task) else fit_model)(dataset, task, config)


def save(dataset: Dataset, model: Model) -> Model:
    """Store the model in the dataset's workspace."""
    workspace, collection = dataset.workspace, dataset.collection
    path = workspace.model_path(model.task)
    if (header := files.peek(path, "model")) and header["task"] != model.task:
        raise UserError(f"{path} is your copy of a {header['task']} model, and the new model needs its name. Move it.")
    model.save(path)
    workspace.keep_namespaces(path, workspace.cache.used | {f"vectors-{each.id}" for each in model.pipeline.embedders})
    workspace.note(collection)
    if collection.kind == "folders":
        former_path = workspace.model_path(workspace.folder_task(collection) or model.task)
        said = workspace.state().get("folder_tasks", {})
        workspace.remember(folder_tasks=said | {str(collection.path.resolve()): model.task})
        renamed = former_path != path and files.peek(former_path, "model")
        if renamed and renamed["about"]["origin"] == model.about["origin"]:
            former_path.unlink()
    return model


def is_fitted_on(model: Model, dataset: Dataset, config: Config) -> bool:
    """Whether the model was trained on these pictures and labels with this config."""
    same_works = is_current(model.about["provenance"], of_training(dataset, model.task))
    same_kind = model.is_date == holds_dates(dataset.collection, model.task)  # release 1.0.0 learned dates as labels
    same_code = model.about.get("descriptors") in (None, descriptors_key(row.descriptor for row in config.blocks))
    return same_works and same_kind and same_code and model.config.portable() == config.portable()


def _is_as_trained(model: Model, dataset: Dataset, config: Config) -> bool:
    """Whether training again would write the same model, with the same names, in today's format."""
    listed, about = dataset.listed, model.about
    same_reading = files.key_of(about.get("reading"), about["origin"]) == files.key_of(
        portable(listed.options), origin(listed.path)
    )
    same_names = is_current(about["provenance"], of_named_training(listed, model.task))
    return same_reading and same_names and model.pipeline.crop == config.crop and is_fitted_on(model, dataset, config)


def _former_model(workspace: Workspace, task: str, replace: bool) -> Model | None:
    try:
        return stored_model(workspace, task)
    except files.DamagedFile:
        if replace:
            return None
        raise


def _former_config(model: Model | None) -> Config:
    if model and has_former_default(model.config.portable()):
        return model.config.model_copy(update={"blocks": Config.preset().blocks})
    if model and model.config.name != "default":
        log.info("Training %s with %s, as before. --preset chooses another.", model.task, model.config.name)
    return model.config if model else Config.preset()


def _check_change(former: Model | None, dataset: Dataset, replace: bool) -> None:
    """Refuse to overwrite the model of another collection, and name each reading option that has changed."""
    if former is None:
        return
    if not (replace or is_from(former, dataset)):
        raise UserError(
            f"The {former.task} model in {dataset.workspace.path} was trained on another collection. "
            "Add --replace to overwrite it, or choose another --workspace."
        )
    for name, before in kept_with({"task": former.task, "about": former.about}).items():
        if files.key_of(before) != files.key_of(now := dataset.collection.options.get(name)):
            log.warning("The %s model was trained with %s = %r, and now has %r.", former.task, name, before, now)
