"""Evaluating a search: how often a work's neighbours share its labels, when the search was not taught those."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scmfa.dataset.collection import Collection
from scmfa.dataset.splits import assign_folds, merge_groups
from scmfa.errors import UserError
from scmfa.retrieval.precision import ranking_scores, relevance
from scmfa.workflow.catalogue import coded
from scmfa.workflow.config import Config
from scmfa.workflow.evaluate import FOLDS, choose_split, tasks_besides_artist
from scmfa.workflow.image_index import index_path, search_options
from scmfa.workflow.indexing import fit_method, working_size
from scmfa.workflow.model import Model
from scmfa.workflow.scores import rate
from scmfa.workflow.search_methods import stacked
from scmfa.workflow.tasks import choose_tasks
from scmfa.workflow.train import fit_model, is_fitted_on, keep
from scmfa.workflow.works import Works, scan
from scmfa.workflow.workspace import Workspace

MOST_QUERIES = 2000  # each takes a whole ranking, so past this a sample keeps the time in step with the collection


@dataclass(frozen=True)
class RetrievalEvaluation:
    """`scores[gallery][criterion]`, where the galleries are "test" and "training", or else "all"."""

    setting: dict[str, Any]
    scores: dict[str, dict[str, dict[str, Any]]]
    skipped: list[dict[str, str]]

    def summary(self) -> dict[str, Any]:
        """What `scmfa evaluate --retrieval --json` prints: the first gallery's scores, with the other's inside."""
        result: dict[str, Any] = {}
        for gallery, criteria in self.scores.items():
            for name, scores in criteria.items():
                if name in result:
                    result[name][f"among_{gallery}"] = scores
                else:
                    result[name] = scores | self.setting | {"among": gallery}
        return result


def evaluate_retrieval(
    workspace: Workspace,
    collection: Collection,
    tasks: list[str] | None = None,
    config: Config | None = None,
    *,
    split: str | None = None,
    by: str = "embedding",
    color_weight: float | None = None,
) -> RetrievalEvaluation:
    """Score a search by each task's labels. Keypoints are scored without colour unless asked, as in their paper."""
    index_path(workspace, by)
    split = choose_split(collection, split)
    given = split in ("given", "painting91")
    options = {"color_weight": 0.0 if color_weight is None and by == "keypoints" else color_weight}
    with workspace.writing():
        collection, chosen = choose_tasks(workspace, collection, tasks)
        if split == "by-artist":
            chosen = tasks_besides_artist(collection, chosen, named=bool(tasks))
        paths = {task: workspace.model_path(task) for task in chosen if by == "embedding"}
        stored = {task: Model.load(path) for task, path in paths.items() if path.is_file()}
        own = {task: model.config for task, model in stored.items() if config is None}
        config = config or next((model.config for model in stored.values()), Config.preset())
        works = scan(workspace, collection if given else replace(collection, split=None), working_size(config, by))
        codes = coded({task: works.collection.labels[task] for task in chosen}, len(works))[1]
        everything, labelled = np.arange(len(works)), (codes >= 0).any(axis=1)
        taught = by == "embedding" or (by == "keypoints" and config.keypoints.per_class)

        groups = merge_groups(works.groups, works.collection.labels["artist"]) if split == "by-artist" else works.groups
        if given:
            galleries = {"test": works.part("test"), "training": np.setdiff1d(works.training, works.part("test"))}
            seen = np.isin(groups, groups[works.training]) & taught
            folds = np.where(np.isin(everything, galleries["test"]) & ~seen, 0, -1)
        else:
            galleries = {"all": everything}
            folds = assign_folds(codes[:, 0], groups, FOLDS, config.seed) if taught else np.zeros(len(works), int)
        queries = works.sample(np.flatnonzero(labelled & (folds >= 0)), MOST_QUERIES)

        found: dict[str, dict[str, list[dict[str, float]]]] = {gallery: defaultdict(list) for gallery in galleries}
        for fold in np.unique(folds[queries]):
            shown = works if given else _without_labels(works, folds == fold)
            models = [_model(workspace, shown, task, own.get(task, config), stored.get(task), given) for task in paths]
            method = fit_method(workspace, shown, by, chosen, config, models)
            settings = search_options(method, options)
            rows = stacked(list(method.runs(workspace, shown, everything)))
            table, asked = method.table(rows), queries[folds[queries] == fold]
            for done, query in enumerate(asked, 1):
                row = rows[[query]] if isinstance(rows, np.ndarray) else rows[[query]].toarray()
                ranked = table.search(row, np.ones(1, np.float32), groups != groups[query], len(works), **settings)[0]
                for gallery, members in galleries.items():
                    criteria = relevance(codes[query], codes[ranked[np.isin(ranked, members)]], chosen)
                    for name, relevant in criteria.items():
                        found[gallery][name].append(ranking_scores(relevant))
                workspace.runner.progress("Searching", done, len(asked))
        if not any(found.values()):
            raise UserError("No labelled work is left to search for among others. Add works, or use --split cv.")
        workspace.note(collection)

    order = [*chosen, "both", "either"]
    scores = {g: {name: _mean(each[name]) for name in order if name in each} for g, each in found.items() if each}
    setting = {"by": by, "split": split, "preset": config.name} | (options if by == "keypoints" else {})
    return RetrievalEvaluation(setting, scores, works.skipped())


def _model(
    workspace: Workspace, works: Works, task: str, config: Config, stored: Model | None, keepable: bool
) -> Model:
    """A model fitted on just the labels that `works` shows."""
    if stored and is_fitted_on(stored, works, config):
        return stored
    model = fit_model(workspace, works, task, config)
    return keep(workspace, works, model) if keepable and stored is None else model


def _without_labels(works: Works, hidden: np.ndarray) -> Works:
    labels = {
        column: [None if hide else cell for cell, hide in zip(cells, hidden, strict=True)]
        for column, cells in works.collection.labels.items()
    }
    return replace(works, collection=replace(works.collection, labels=labels))


def _mean(queries: list[dict[str, float]]) -> dict[str, Any]:
    means = {name: float(np.mean([scores[name] for scores in queries])) for name in queries[0]}
    return rate(np.array([scores["precision_at_1"] for scores in queries])) | means
