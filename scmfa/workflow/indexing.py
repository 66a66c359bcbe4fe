"""Building a workspace's index, and keeping it in step with its collection."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.dataset.collection import Collection
from scmfa.errors import UserError
from scmfa.workflow import provenance, store
from scmfa.workflow.catalogue import Catalogue, coded
from scmfa.workflow.config import Config
from scmfa.workflow.image_index import ImageIndex, index_path
from scmfa.workflow.model import Model
from scmfa.workflow.search_embedding import Embedding
from scmfa.workflow.search_methods import Keypoints, Layout, stacked
from scmfa.workflow.space import APPEARANCE_WORKS, Space
from scmfa.workflow.tasks import choose_tasks, trained_models
from scmfa.workflow.works import VERSION, Works, scan
from scmfa.workflow.workspace import Workspace

log = logging.getLogger("scmfa")
Fitted = Embedding | Keypoints | Layout


@dataclass(frozen=True)
class Indexing:
    index: ImageIndex
    works: Works
    changes: dict[str, int]  # how many files were added, updated and dropped, and how many rows were computed

    def summary(self) -> dict[str, Any]:
        """What `scmfa index --json` prints."""
        facts = {"images": len(self.index), "skipped": self.works.skipped()}
        return facts | {"by": self.index.method.by, "tasks": self.index.about["tasks"]} | self.changes


def update_index(
    workspace: Workspace,
    collection: Collection,
    by: str = "embedding",
    tasks: list[str] | None = None,
    config: Config | None = None,
    *,
    replace: bool = False,
) -> Indexing:
    """Index every work. Only new pictures are encoded, unless a model, the config or most of the collection changed."""
    path = index_path(workspace, by)
    with workspace.writing():
        header, arrays = _previous(workspace, by)
        before = Catalogue.from_stored(header["catalogue"], store.unnest("catalogue", arrays)) if header else None
        about = header.get("about", {})
        remembered = [task for task in about.get("named") or [] if task in collection.labels]
        named = tasks = tasks or [
            task for task in remembered if by != "embedding" or workspace.model_path(task).exists()
        ]
        models = trained_models(workspace, tasks) if by == "embedding" else []
        if config:
            models = _of_preset(models, config, named=bool(tasks))
        else:
            config = Config.from_table(about["config"], f"The config of {path}") if about else Config.preset()
        if by == "keypoints":
            collection, tasks = _classes(workspace, collection, tasks, config)
        elif by == "layout" and tasks:
            raise UserError("A search by layout uses no labels. Leave out --task.")

        size = working_size(config, by)
        works = scan(workspace, collection, models[0].space.features.size if models else size)
        if before and not replace and not _is_of(before, about, works):
            raise UserError(
                f"The {by} index in {workspace.path} is of another collection. "
                "Add --replace to overwrite it, or choose another --workspace."
            )
        models = [model for model in models if tasks or provenance.is_from(model, works)]
        provenance.outdated_models(models, works)
        if not models and works.sources[0].size != size:
            works = scan(workspace, collection, size)
        tasks = [model.task for model in models] or tasks or []
        recipe = store.key_of(VERSION, tasks, [model.id for model in models] or _settings(config, by))

        places = {digest: row for row, digest in enumerate(before.digests)} if before else {}
        old_rows = np.array([places.get(digest, -1) for digest in works.digests])
        # Words and axes that were learned on under half of what there is now to learn from are learned again.
        learned_on = min(about.get("learned_on", 0), np.count_nonzero(old_rows >= 0))
        current = about.get("recipe") == recipe and (models or 2 * learned_on >= min(len(works), APPEARANCE_WORKS))
        if current:
            method = _stored_method(workspace, header, arrays, models)
            runs, learned_on = [method.table_type(store.unnest("table", arrays)).rows()], about["learned_on"]
        else:
            method = fit_method(workspace, works, by, tasks, config, models)
            runs, learned_on, old_rows = [], len(works), np.full(len(works), -1)
        del arrays

        new = np.flatnonzero(old_rows < 0)
        old_rows[new] = sum(run.shape[0] for run in runs) + np.arange(len(new))
        runs += method.runs(workspace, works, new) if len(new) else []
        catalogue = _catalogue(works, before)
        about = {"recipe": recipe, "tasks": tasks, "named": named, "learned_on": learned_on}
        about["config"] = config.model_dump(mode="json")
        about |= {"collection": str(collection.path), "provenance": provenance.for_new_index(workspace, works, by)}
        index = ImageIndex.of(method, catalogue, method.table(stacked(runs)[old_rows]), about)
        index.save(path)
        features = method.space.features if isinstance(method, Embedding) else method.features
        workspace.keep_shelves(path, workspace.cache.used | set(features.shelf_names))
        workspace.use(collection)
        return Indexing(index, works, _changes(before, catalogue) | {"computed": len(new)})


def fit_method(
    workspace: Workspace, works: Works, by: str, tasks: list[str], config: Config, models: list[Model]
) -> Fitted:
    if by == "keypoints":
        return Keypoints.fit(workspace, works, config, tasks)
    if by == "layout":
        return Layout.fit(workspace, works, config)
    space = models[0].space if models else Space.fit(workspace, works, config, np.arange(len(works)))
    return Embedding(space, models, workspace.runner.device)


def working_size(config: Config, by: str) -> int:
    return config.layout.size if by == "layout" else config.size


def _previous(workspace: Workspace, by: str) -> tuple[dict[str, Any], store.Arrays]:
    path = index_path(workspace, by)
    try:
        return store.read(path, "index") if path.is_file() else ({}, {})
    except UserError as error:
        if error.args != store.damaged(path, "index").args:
            raise
        log.warning("%s is damaged. Building it again.", path)
        return {}, {}


def _is_of(catalogue: Catalogue, about: dict[str, Any], works: Works) -> bool:
    """Whether an index is of this collection, which may since have moved or been edited."""
    collection = works.collection
    if "collection" in about:
        same_place = Path(about["collection"]).resolve() == collection.path.resolve()
    else:  # release 1.0.0 kept only each work's name and path
        files = zip(collection.names, map(str, collection.paths), strict=True)
        same_place = not set(zip(catalogue.names, catalogue.paths, strict=True)).isdisjoint(files)
    return same_place or bool(np.mean(np.isin(catalogue.digests, works.digests)) > 0.5)


def _stored_method(workspace: Workspace, header: dict[str, Any], arrays: store.Arrays, models: list[Model]) -> Fitted:
    stored = header["method"], store.unnest("method", arrays)
    if header["by"] == "embedding":
        device = workspace.runner.device
        return Embedding(models[0].space, models, device) if models else Embedding.from_stored(*stored, workspace)
    return (Keypoints if header["by"] == "keypoints" else Layout).from_stored(*stored)


def _settings(config: Config, by: str) -> dict[str, Any]:
    """The part of a config that an index with no model depends on."""
    keys = {"blocks", "engine", "vocabulary"} if by == "embedding" else {by}
    return config.model_dump(mode="json", include=keys | {"size", "seed"})


def _of_preset(models: list[Model], config: Config, named: bool) -> list[Model]:
    """The models whose features are those of `config`."""
    others = [m.task for m in models if _settings(m.config, "embedding") != _settings(config, "embedding")]
    if others and named:
        raise UserError(f"The {others[0]} model was not trained with {config.name}. Train it so, or drop the preset.")
    if others:
        log.warning("Leaving out the models that were not trained with %s: %s.", config.name, ", ".join(others))
    return [model for model in models if model.task not in others]


def _classes(
    workspace: Workspace, collection: Collection, tasks: list[str] | None, config: Config
) -> tuple[Collection, list[str]]:
    """The columns whose labels divide the vocabulary: by default the paper's, style and genre."""
    if tasks:
        return choose_tasks(workspace, collection, tasks)
    columns = list(collection.labels) if config.keypoints.per_class else []
    usual = [column for column in columns if column in ("style", "genre")]
    return collection, usual or [column for column in columns if column == "artist" or len(columns) == 1]


def _catalogue(works: Works, before: Catalogue | None) -> Catalogue:
    """A file keeps its id for as long as it keeps its name."""
    names = works.collection.names
    known = dict(zip(before.names, before.ids.tolist(), strict=True)) if before else {}
    ids, next_id = np.array([known.get(name, -1) for name in names]), before.next_id if before else 0
    new = np.flatnonzero(ids < 0)
    ids[new] = next_id + np.arange(len(new))
    paths, labels = [str(path) for path in works.collection.paths], coded(works.collection.labels, len(works))
    return Catalogue(ids, names, paths, works.digests, works.fingerprints, works.groups, *labels, next_id + len(new))


def _changes(before: Catalogue | None, after: Catalogue) -> dict[str, int]:
    old, new = (dict(zip(each.names, each.digests, strict=True)) if each else {} for each in (before, after))
    updated = sum(old[name] != new[name] for name in old.keys() & new.keys())
    return {"added": len(new.keys() - old.keys()), "updated": updated, "dropped": len(old.keys() - new.keys())}
