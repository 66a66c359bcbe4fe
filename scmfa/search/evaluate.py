"""Evaluating a search: how often a work's neighbours share its labels, when the search was not taught those."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scmfa.attribution.fit import fit_model, painters_of
from scmfa.attribution.model import Model
from scmfa.attribution.scores import rate
from scmfa.attribution.splits import FOLDS, choose_split, tasks_besides_artist
from scmfa.attribution.tasks import choose_tasks, stored_model
from scmfa.attribution.train import is_fitted_on, save
from scmfa.config import Config
from scmfa.dataset.collection import Collection
from scmfa.dataset.date_columns import holds_dates
from scmfa.dataset.splits import assign_folds
from scmfa.embedding.dataset import Dataset, scan
from scmfa.errors import UserError
from scmfa.retrieval.precision import ranking_scores, relevance
from scmfa.retrieval.ranking import best
from scmfa.retrieval.vectors import CosineIndex
from scmfa.search.catalogue import coded
from scmfa.search.fitting import default_config, fit_method, reading_for
from scmfa.search.index import search_options
from scmfa.search.methods import Table, stacked_runs
from scmfa.search.stored import index_path
from scmfa.storage.workspace import Workspace

MOST_QUERIES = 2000  # each takes a whole ranking, so past this a sample keeps the time in step with the collection
_QUERIES_AT_ONCE = 128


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
    """Score a search by each task's labels. Keypoints are scored without colour unless asked, as in their paper.

    Parameters
    ----------
    workspace, collection, tasks, config, split
        As for `evaluate`.
    by : str
        "embedding", "keypoints" or "layout".
    color_weight : float, optional
        For keypoints: from 0 (brushwork only) to 1 (colour only).

    Returns
    -------
    evaluation : RetrievalEvaluation
        It has `scores[gallery][task]`, where the galleries are "test" and "training", or else "all". `summary()` is
        what `scmfa evaluate --retrieval --json` prints.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, evaluate_retrieval
    >>> found = evaluate_retrieval(Workspace(), Collection.load("paintings/paintings.csv"), ["artist"])
    >>> found.scores["training"]["artist"]["precision_at_1"] > 0.5
    True
    """
    index_path(workspace, by)
    split = choose_split(collection, split)
    given = split in ("given", "painting91")
    options = {"color_weight": 0.0 if color_weight is None and by == "keypoints" else color_weight}
    with workspace.writing():
        collection, chosen = choose_tasks(workspace, collection, tasks)
        if split == "by-artist":
            chosen = tasks_besides_artist(collection, chosen, named=bool(tasks))
        modelled = chosen if by == "embedding" else []
        if dating := [task for task in modelled if holds_dates(collection, task)]:
            raise UserError(
                f"A {dating[0]} model gives years, and a search is scored by labels. Choose another --task."
            )
        stored = {task: model for task in modelled if (model := stored_model(workspace, task))}
        own = {task: model.config for task, model in stored.items() if config is None}
        config = config or next((model.config for model in stored.values()), default_config(by))
        size, crop, keypoints = reading_for(config, by)
        crop = next((stored[task].pipeline.crop for task in own), crop)
        dataset = scan(workspace, collection if given else replace(collection, split=None), size, crop, keypoints)
        codes = coded({task: dataset.collection.labels[task] for task in chosen}, len(dataset))[1]
        everything, labelled = np.arange(len(dataset)), (codes >= 0).any(axis=1)
        taught = by == "embedding" or (by == "keypoints" and config.keypoints.per_class)

        groups = painters_of(dataset) if split == "by-artist" else dataset.groups
        if given:
            tested = np.isin(everything, dataset.part("test"))
            galleries = {"test": tested, "training": np.isin(everything, dataset.training) & ~tested}
            seen = np.isin(groups, groups[dataset.training]) & taught
            folds = np.where(tested & ~seen, 0, -1)
        else:
            galleries = {"all": np.ones(len(dataset), bool)}
            folds = assign_folds(codes[:, 0], groups, FOLDS, config.seed) if taught else np.zeros(len(dataset), int)
        queries = dataset.sample(np.flatnonzero(labelled & (folds >= 0)), MOST_QUERIES)

        found: dict[str, dict[str, list[dict[str, float]]]] = {gallery: defaultdict(list) for gallery in galleries}
        for fold in np.unique(folds[queries]):
            shown = dataset if given else _without_labels(dataset, folds == fold)
            models = [_model(shown, task, own.get(task, config), stored.get(task), given) for task in modelled]
            method = fit_method(shown, by, chosen, config, models)
            settings = search_options(method, options)
            rows = stacked_runs(list(method.runs(shown, everything)))
            asked = queries[folds[queries] == fold]
            rankings = zip(asked, _rankings(method.table(rows), rows, asked, groups, settings), strict=True)
            for query, ranked in workspace.runner.counted(rankings, "Searching", len(asked)):
                for gallery, members in galleries.items():
                    criteria = relevance(codes[query], codes.take(ranked[members[ranked]], axis=0), chosen)
                    for name, relevant in criteria.items():
                        found[gallery][name].append(ranking_scores(relevant))
        if not any(found.values()):
            raise UserError("No labelled work is left to search for among others. Add works, or use --split cv.")
        workspace.note(collection)

    order = [*chosen, "both", "either"]
    scores = {g: {name: _mean(each[name]) for name in order if name in each} for g, each in found.items() if each}
    setting = {"by": by, "split": split, "preset": config.name} | (options if by == "keypoints" else {})
    return RetrievalEvaluation(setting, scores, dataset.skipped())


def _rankings(
    table: Table, rows: Any, queries: np.ndarray, groups: np.ndarray, settings: dict[str, Any]
) -> Iterator[np.ndarray]:
    """For each of the `queries` among the table's `rows`, all the rows of other groups, the best first."""
    for some in np.split(queries, range(_QUERIES_AT_ONCE, len(queries), _QUERIES_AT_ONCE)):
        asked = rows[some] if isinstance(rows, np.ndarray) else rows[some].toarray()
        others = groups != groups[some, None]
        if isinstance(table, CosineIndex):  # one product reads the vectors once for all these queries
            yield from (best(*own, len(groups))[0] for own in zip(asked @ rows.T, others, strict=True))
        else:
            for row, allowed in zip(asked, others, strict=True):
                yield table.search(row[None], np.ones(1, np.float32), allowed, len(groups), **settings)[0]


def _model(dataset: Dataset, task: str, config: Config, stored: Model | None, saveable: bool) -> Model:
    """A model fitted on just the labels that `works` shows."""
    if stored and is_fitted_on(stored, dataset, config):
        return stored
    model = fit_model(dataset, task, config)
    return save(dataset, model) if saveable and stored is None else model


def _without_labels(dataset: Dataset, hidden: np.ndarray) -> Dataset:
    labels = {
        column: [None if hide else cell for cell, hide in zip(cells, hidden, strict=True)]
        for column, cells in dataset.collection.labels.items()
    }
    return replace(dataset, collection=replace(dataset.collection, labels=labels))


def _mean(queries: list[dict[str, float]]) -> dict[str, Any]:
    means = {name: float(np.mean([scores[name] for scores in queries])) for name in queries[0]}
    return rate(np.array([scores["precision_at_1"] for scores in queries])) | means
