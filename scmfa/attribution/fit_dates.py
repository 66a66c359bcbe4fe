"""Fitting a date model on a dataset."""

from dataclasses import replace

import numpy as np

from scmfa.attribution.dating import date_scores
from scmfa.attribution.fit import assembled, distinct_pictures, learner_on
from scmfa.attribution.model import Model
from scmfa.config import Config
from scmfa.dataset.date_columns import spans_of
from scmfa.dataset.dates import span_in_words
from scmfa.dataset.splits import merge_groups
from scmfa.embedding.dataset import Dataset
from scmfa.embedding.fitting import fit_pipeline
from scmfa.embedding.names import reading_block, text_vectors
from scmfa.embedding.vectors import Vectors
from scmfa.errors import UserError
from scmfa.learning.dates import judged, learn_dates, period_edges
from scmfa.learning.names import Names

FEWEST_WORKS = 10  # fewer held-out works cannot show where nine in ten fall
_PROMPT, _NAME_STEP, _NAMED_YEARS = "a painting from {}", 20, (1000, 2020)


def fit_date_model(dataset: Dataset, task: str, config: Config) -> Model:
    """Its classes are the periods that the training works fall in, and name the nearest known works."""
    rows, spans = training_dates(dataset, task)
    pictures, place = distinct_pictures(dataset, task, rows)
    spans, vectors = spans[np.searchsorted(rows, pictures)], fit_pipeline(dataset, config)
    painters, edges = [dataset.collection.records[row].painter for row in pictures], period_edges(spans)
    with dataset.workspace.runner.blas(1):
        learner = learner_on(vectors, pictures, config, task)
        named = period_names(vectors, edges) if config.names else None
        likeness = named.scores(vectors.blocks(pictures)) if named else None
        found = learn_dates(learner, spans, edges, merge_groups(learner.groups, painters), likeness)

    periods, y = np.unique(np.searchsorted(edges, spans.mean(axis=1), side="right") - 1, return_inverse=True)
    classes = [span_in_words((int(edges[period]), int(edges[period + 1]) - 1)) for period in periods]
    known, guess = {"dates": found.dates[place], "spans": spans[place]}, float(np.median(spans.mean(axis=1)))
    scores = date_scores(found.dates[kept := judged(spans)], spans[kept], guess)
    if found.unseen_dates is not None and (kept := kept & np.array([name is not None for name in painters])).any():
        known["unseen_dates"] = found.unseen_dates[place]
        scores["unseen_painters"] = date_scores(found.unseen_dates[kept], spans[kept], guess)
    facts = {"kind": "date", "guess": guess, "cross_validation": scores, "weights": found.weights.tolist()}
    model = assembled(vectors, task, config, rows, classes, y, found.fit, named, facts)
    novelty = model.novelty | {"head_share": np.zeros(1)}  # a date head has no classes for a work to be unlike
    return replace(model, novelty=novelty, known=model.known | known)


def period_names(vectors: Vectors, edges: np.ndarray) -> Names | None:
    """The text tower's vector for the middle of each period, between those of round years. None without a tower."""
    pipeline, middles = vectors.pipeline, ((edges[1:] + edges[:-1]) / 2).clip(*_NAMED_YEARS)
    if (block := reading_block(pipeline.embedders)) is None:
        return None
    years = np.arange(middles[0] // _NAME_STEP, middles[-1] // _NAME_STEP + 2).astype(int) * _NAME_STEP
    said = text_vectors(vectors.dataset.workspace, pipeline.embedders[block], [_PROMPT.format(y) for y in years])
    shares = (1 - np.abs(middles[:, None] - years) / _NAME_STEP).clip(0).astype(np.float32)
    return Names(block, shares @ said / pipeline.arrays[f"scale/{block}"])


def dated(dataset: Dataset, task: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those of `rows` that have a date, and their spans (n, 2)."""
    spans = spans_of(dataset.collection, task)
    kept = [row for row in rows.tolist() if spans[row]]
    return np.array(kept, np.intp), np.array([spans[row] for row in kept], np.int64).reshape(-1, 2)


def training_dates(dataset: Dataset, task: str) -> tuple[np.ndarray, np.ndarray]:
    """The `dated` training works, which must be enough to learn from."""
    rows, spans = dated(dataset, task, dataset.training)
    if (works := len(np.unique(dataset.groups[rows]))) < FEWEST_WORKS:
        raise UserError(
            f"Learning {task} takes at least {FEWEST_WORKS} dated works, and there are {works}. "
            "scmfa check shows how the dates are read."
        )
    if len(np.unique(spans, axis=0)) == 1:
        raise UserError(f"Every dated work is of {span_in_words(spans[0].tolist())}, so there is nothing to learn.")
    return rows, spans
