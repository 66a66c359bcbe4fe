"""Scoring a date model: its error in years, and how often its interval holds the date."""

import logging
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from scmfa.attribution import staleness
from scmfa.attribution.apply import predict_rows
from scmfa.attribution.dating import date_scores, head_of
from scmfa.attribution.fit import distinct_pictures
from scmfa.attribution.fit_dates import dated, fit_date_model
from scmfa.attribution.model import Model
from scmfa.attribution.splits import training_views
from scmfa.attribution.train import is_fitted_on
from scmfa.config import Config
from scmfa.dataset.text import label_key
from scmfa.embedding.dataset import Dataset
from scmfa.errors import UserError
from scmfa.learning.dates import judged

log = logging.getLogger("scmfa")


class DatesScored(NamedTuple):
    rows: np.ndarray
    truth: np.ndarray  # (n,) the middle year of each work's span
    predicted: np.ndarray
    scores: dict[str, Any]
    model_id: str


def score_dates(dataset: Dataset, model: Model, config: Config, split: str) -> DatesScored:
    """`model` may be one that an earlier release learned as labels. A new one is then scored in its place."""
    return (_on_given if split in ("given", "painting91") else _on_folds)(dataset, model, config, split)


def _on_given(dataset: Dataset, model: Model, config: Config, split: str) -> DatesScored:
    task = model.task
    rows, spans = dated(dataset, task, dataset.part("test"))
    if not len(rows):
        raise UserError(f"No test work has a {task}. Mark some as test, or use --split cv.")
    trained = np.setdiff1d(dated(dataset, task, dataset.training)[0], rows)
    if not len(trained) and (model.config != config or not model.is_date):
        raise UserError(f"The table has no training works to fit a new {task} model on. Run scmfa train on some.")
    if len(trained) and not is_fitted_on(model, dataset, config):
        log.info("The stored %s model had other works or another config. Scoring a new one, which is not kept.", task)
        model = fit_date_model(dataset, task, config)
    rows, spans = rows[kept := judged(spans)], spans[kept]
    answers = predict_rows(model, dataset, training_views(dataset, rows, trained))
    dates, guess = head_of(model).dates(answers.probabilities), model.about["guess"]
    scores = date_scores(dates, spans, guess)
    doubled = answers.held_out | np.isin(dataset.groups[rows], dataset.groups[trained])
    if doubled.all():
        log.warning("Every %s test work is a copy or a view of a training work, so the score is no test.", task)
    elif doubled.any():
        scores["without_duplicates"] = date_scores(dates[~doubled], spans[~doubled], guess)

    # Test works by painters that training never saw or, if those are few, training works with their painter left out.
    painters = np.array([label_key(record.painter or "") for record in dataset.collection.records])
    unseen = ~np.isin(painters[rows], ["", *painters[trained]]) & ~doubled
    if len(trained) and 2 * unseen.sum() >= len(rows):
        scores["unseen_painters"] = date_scores(dates[unseen], spans[unseen], guess)
    elif own := model.about["cross_validation"].get("unseen_painters"):
        scores["unseen_painters"] = own
    return DatesScored(rows, spans.sum(axis=1) // 2, dates[:, 0], scores, model.id)


def _on_folds(dataset: Dataset, model: Model, config: Config, split: str) -> DatesScored:
    """A model's answers for its own works are cross-validated, and are what `train` reports too."""
    task, whole = model.task, replace(dataset, collection=replace(dataset.collection, split=None))
    if not staleness.is_from(model, dataset):
        log.info("Cross-validating this collection by itself. To score the stored model on it, mark its works as test.")
    staleness.outdated_models([model], dataset)
    model_id = model.id if is_fitted_on(model, dataset, config) else ""
    model = model if is_fitted_on(model, whole, config) else fit_date_model(whole, task, config)
    scores, rows = model.about["cross_validation"], dated(whole, task, whole.training)[0]
    rows, spans = dated(whole, task, distinct_pictures(whole, task, rows)[0])
    kept, dates = judged(spans), model.known["dates"]
    if split == "by-artist":
        if "unseen_painters" not in scores:
            raise UserError("Cross-validation needs more than one painter. Add some.")
        scores, dates = scores["unseen_painters"], model.known["unseen_dates"]
        kept &= np.array([dataset.collection.records[row].painter is not None for row in rows])
    estimates = dates[model.same_files([dataset.digests[row] for row in rows[kept]]), 0]
    return DatesScored(rows[kept], spans[kept].sum(axis=1) // 2, estimates, scores, model_id)
