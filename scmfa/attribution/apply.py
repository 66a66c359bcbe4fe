"""A model's predictions for the works of a dataset, through the cache."""

from functools import partial

import numpy as np

from scmfa.attribution.classifier import Classifier, Predictions
from scmfa.embedding.dataset import Dataset
from scmfa.embedding.vectors import Vectors
from scmfa.storage.files import key_of


def predict_rows(model: Classifier, dataset: Dataset, rows: np.ndarray) -> Predictions:
    known = model.recognise([dataset.digests[row] for row in rows], dataset.hashes[rows])
    embedding, doubt, new = model.known["embedding"][known], np.zeros(len(rows)), np.flatnonzero(known < 0)
    if len(new):
        measure = partial(Vectors(dataset, model.pipeline).map, lambda blocks: np.column_stack(model.measure(blocks)))
        measured = dataset.cached(f"measures-{key_of(model.task)}", rows[new], measure, key=model.id)
        embedding[new], doubt[new] = measured[:, :-1], measured[:, -1]
    appearance = appearance_of(model, dataset, rows)
    with dataset.workspace.runner.blas(1):
        return model.predictions(embedding, appearance, known, doubt)


def appearance_of(model: Classifier, dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """The model holds that of its training works."""
    known = model.same_files([dataset.digests[row] for row in rows])
    appearance, new = model.known["appearance"][known], np.flatnonzero(known < 0)
    if len(new):
        appearance[new] = Vectors(dataset, model.pipeline).appearance(rows[new])
    return appearance
