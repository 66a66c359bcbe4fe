"""Building a workspace's index, and keeping it in step with its collection."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.attribution.model import Model
from scmfa.attribution.staleness import is_from, outdated_models
from scmfa.attribution.tasks import choose_tasks, trained_models
from scmfa.canvas.finder import FINDER_VERSION
from scmfa.config import Config
from scmfa.dataset.collection import Collection
from scmfa.embedding.dataset import Dataset, scan
from scmfa.embedding.embedders import VERSION
from scmfa.embedding.fitting import APPEARANCE_WORKS
from scmfa.errors import UserError
from scmfa.search.catalogue import Catalogue, coded, records_of
from scmfa.search.fitting import default_config, fit_method, reading_for
from scmfa.search.index import Index
from scmfa.search.methods import stacked_runs
from scmfa.search.stored import StoredIndex, index_path
from scmfa.storage import files, provenance
from scmfa.storage.workspace import Workspace

log = logging.getLogger("scmfa")


@dataclass(frozen=True)
class Indexing:
    index: Index
    dataset: Dataset
    changes: dict[str, int]  # how many files were added, updated and dropped, and how many rows were computed

    def summary(self) -> dict[str, Any]:
        """What `scmfa index --json` prints."""
        facts = {"images": len(self.index), "skipped": self.dataset.skipped()}
        return facts | {"by": self.index.method.by, "tasks": self.index.about["tasks"]} | self.changes


def update_index(
    workspace: Workspace,
    collection: Collection,
    by: str = "embedding",
    tasks: list[str] | None = None,
    config: Config | None = None,
    *,
    replace: bool = False,
    use: bool = True,
) -> Indexing:
    """Index every work. Only new pictures are encoded, unless a model, the config or most of the collection changed.

    With `use`, the collection becomes the workspace's.
    """
    path = index_path(workspace, by)
    with workspace.writing():
        stored = _previous(workspace, path)
        before, about = (stored.catalogue, stored.header["about"]) if stored else (None, {})
        remembered = [task for task in about.get("named") or [] if task in collection.labels]
        named = tasks = tasks or [
            task for task in remembered if by != "embedding" or workspace.model_path(task).exists()
        ]
        models = trained_models(workspace, tasks) if by == "embedding" else []
        if config:
            models = _of_preset(models, config, named=bool(tasks))
        else:
            config = Config.from_table(about["config"], f"The config of {path}") if about else default_config(by)
        if by == "keypoints":
            collection, tasks = _classes(workspace, collection, tasks, config)
        elif by != "embedding" and tasks:
            raise UserError(f"A search by {by} uses no labels. Leave out --task.")

        def scanned() -> Dataset:
            reading = (models[0].pipeline.size, models[0].pipeline.crop) if models else reading_for(config, by)
            return scan(workspace, collection, *reading)

        dataset = scanned()
        if before and not replace and not _is_of(before, about, dataset):
            raise UserError(
                f"The {by} index in {workspace.path} is of another collection. "
                "Add --replace to overwrite it, or choose another --workspace."
            )
        models = [model for model in models if tasks or is_from(model, dataset)]
        outdated_models(models, dataset)
        if not models and (dataset.sources[0].size, dataset.crop) != reading_for(config, by)[:2]:
            dataset = scanned()
        tasks = [model.task for model in models] or tasks or []
        finder = [FINDER_VERSION] if dataset.crop == "auto" else []  # rows are kept by file, and must fit its crop
        recipe = files.key_of(VERSION, *finder, tasks, [model.id for model in models] or _settings(config, by))

        listed = dataset.listed
        inputs = provenance.of_source(listed.path, listed.options, listed.times) | provenance.of_listing(listed)
        inputs |= dataset.provenance() | {"recipe": files.key_of(recipe, named, config.portable())}
        inputs |= provenance.of_models(workspace.model_headers(), dates=False) if by == "embedding" else {}
        if stored and provenance.is_current(about.get("provenance", {}), inputs):
            index, computed = Index(stored.method(workspace), stored.catalogue, stored.table, about), 0
        else:
            fit = partial(fit_method, dataset, by, tasks, config, models)
            method, table, learned_on, computed = _rows(dataset, stored, recipe, fit)
            about = {"recipe": recipe, "tasks": tasks, "named": named, "learned_on": learned_on, "crop": dataset.crop}
            about |= {"config": config.portable(), "collection": str(collection.path), "provenance": inputs}
            index = Index(method, _catalogue(dataset, before), table, about)
            index.save(path)
            workspace.keep_namespaces(path, workspace.cache.used | {f"vectors-{each.id}" for each in method.embedders})
        workspace.note(collection, use=use)
        return Indexing(index, dataset, _changes(before, index.catalogue) | {"computed": computed})


def _rows(
    dataset: Dataset, stored: StoredIndex | None, recipe: str, fit: Callable[[], Any]
) -> tuple[Any, Any, int, int]:
    """The method, its table, how many works it was learned on, and how many rows the stored index could not give."""
    before, about = (stored.catalogue, stored.header["about"]) if stored else (None, {})
    places = {digest: row for row, digest in enumerate(before.digests)} if before else {}
    old_rows = np.array([places.get(digest, -1) for digest in dataset.digests])
    # Words and axes that were learned on under half of what there is now to learn from are learned again.
    enough = 2 * min(about.get("learned_on", 0), np.sum(old_rows >= 0)) >= min(len(dataset), APPEARANCE_WORKS)
    if stored and about["recipe"] == recipe and (stored.header["method"].get("models") or enough):
        method, runs, learned_on = stored.method(dataset.workspace), [stored.table.rows()], about["learned_on"]
    else:
        method = fit()
        runs, learned_on, old_rows = [], len(dataset), np.full(len(dataset), -1)
    computed = len(new := np.flatnonzero(old_rows < 0))
    old_rows[new] = sum(run.shape[0] for run in runs) + np.arange(computed)
    runs += method.runs(dataset, new) if computed else []
    return method, method.table(stacked_runs(runs)[old_rows]), learned_on, computed


def _previous(workspace: Workspace, path: Path) -> StoredIndex | None:
    try:
        return workspace.opened(path, StoredIndex.read) if path.is_file() else None
    except files.DamagedFile:
        log.warning("%s is damaged. Building it again.", path)
        return None


def _is_of(catalogue: Catalogue, about: dict[str, Any], dataset: Dataset) -> bool:
    """Whether an index is of this collection, which may since have moved or been edited."""
    collection = dataset.collection
    if "collection" in about:
        same_place = Path(about["collection"]).resolve() == collection.path.resolve()
    else:  # release 1.0.0 kept only each work's name and path
        listed = zip(collection.names, map(str, collection.paths), strict=True)
        same_place = not set(zip(catalogue.names, catalogue.paths, strict=True)).isdisjoint(listed)
    return same_place or bool(np.mean(np.isin(catalogue.digests, dataset.digests)) > 0.5)


def _settings(config: Config, by: str) -> dict[str, Any]:
    """The part of a config that an index with no model depends on."""
    keys = {"blocks", "engine", "vocabulary"} if by in ("embedding", "text") else {by}
    return {key: value for key, value in config.portable().items() if key in {*keys, "size", "seed"}}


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


def _catalogue(dataset: Dataset, before: Catalogue | None) -> Catalogue:
    """A file keeps its id for as long as it keeps its name."""
    names = dataset.collection.names
    known = dict(zip(before.names, before.ids.tolist(), strict=True)) if before else {}
    ids, next_id = np.array([known.get(name, -1) for name in names]), before.next_id if before else 0
    new = np.flatnonzero(ids < 0)
    ids[new] = next_id + np.arange(len(new))
    paths, labels = [str(path) for path in dataset.collection.paths], coded(dataset.collection.labels, len(dataset))
    return Catalogue(
        ids,
        names,
        paths,
        dataset.digests,
        dataset.hashes,
        dataset.groups,
        *labels,
        next_id + len(new),
        records_of(dataset.collection),
    )


def _changes(before: Catalogue | None, after: Catalogue) -> dict[str, int]:
    old, new = (dict(zip(each.names, each.digests, strict=True)) if each else {} for each in (before, after))
    updated = sum(old[name] != new[name] for name in old.keys() & new.keys())
    return {"added": len(new.keys() - old.keys()), "updated": updated, "dropped": len(old.keys() - new.keys())}
