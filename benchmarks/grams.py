"""A task's Gram matrices, so that variants of the method can be fitted without encoding again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scmfa import Collection, Config, Workspace
from scmfa.attribution.fit import classes_of
from scmfa.embedding.dataset import scan
from scmfa.embedding.fitting import fit_pipeline
from scmfa.learning.reduction import Reduction
from scmfa.learning.settings import Settings
from scmfa.learning.weights import learn_weights


@dataclass
class Kernels:
    """`grams` has one kernel (training and then test works, training works) for each row of the config."""

    grams: list[np.ndarray]
    y: np.ndarray
    groups: np.ndarray
    truth: np.ndarray  # of the test works

    def fused(self, rows: Sequence[int], settings: Settings) -> np.ndarray:
        """The sum of these rows' kernels, with weights learned on the training works."""
        inner = [self.grams[row][: len(self.y)] for row in rows]
        weights = learn_weights(inner, self.y, self.groups, np.full(len(rows), 1 / len(rows)), settings)
        return sum(float(weight) * self.grams[row] for weight, row in zip(weights, rows, strict=True))


def kernels_of(workspace: Workspace, collection: Collection, config: Config, tasks: Sequence[str]) -> list[Kernels]:
    """Each task's, less the test works that copy a training work. As in `train`, PCA is fitted on training works."""
    with workspace.writing():
        dataset = scan(workspace, collection, config.size, config.crop)
        vectors, every = fit_pipeline(dataset, config), np.arange(len(dataset))
        data, features = vectors.blocks(every), vectors.pipeline.groups
        grams = data.grams(features, data[dataset.training])

    def of_task(task: str) -> Kernels:
        labelled, y = dataset.labelled(task, every), np.full(len(dataset), -1)
        y[labelled] = classes_of(dataset, task, labelled)[1]
        train, test = (dataset.labelled(task, rows) for rows in (dataset.training, dataset.part("test")))
        test = test[~np.isin(dataset.groups[test], dataset.groups[train])]
        places = np.ix_(np.concatenate([train, test]), np.searchsorted(dataset.training, train))

        def reduced(row: int) -> np.ndarray:
            gram = grams[row][places]
            scores = (reduction := Reduction.fit(gram[: len(train)], features[row].reduce)).transform(gram)
            return np.vstack([reduction.gram(), scores[len(train) :] @ scores[: len(train)].T])

        own = list(workspace.runner.map(reduced, range(len(features)), "Principal components"))
        return Kernels(own, y[train], np.unique(dataset.groups[train], return_inverse=True)[1], y[test])

    return [of_task(task) for task in tasks]
