"""The Gram matrices of a workspace that painting91.py has filled, so that variants can be refitted without encoding."""

from pathlib import Path

import numpy as np

from scmfa import Model, Workspace
from scmfa.attribution.fit import classes_of
from scmfa.embedding.dataset import scan
from scmfa.embedding.vectors import Vectors
from scmfa.learning.learner import Fit, Learner, fit_chain
from scmfa.learning.regression import dual
from scmfa.learning.weights import learn_weights


class Kernels:
    """`grams` (feature groups, n, n) covers every work, and has each group's `reduce` applied."""

    def __init__(self, folder: Path) -> None:
        self.workspace = Workspace(folder)
        self.model = Model.load(self.workspace.model_path("artist"))
        self.config, pipeline = self.model.config, self.model.pipeline
        with self.workspace.writing():
            self.dataset = scan(self.workspace, self.workspace.collection(), self.config.size)
            data = Vectors(self.dataset, pipeline).blocks(np.arange(len(self.dataset)))
            learner = Learner(data, pipeline.groups, self.dataset.groups, self.config.settings, self.config.seed)
            self.grams = learner._kernels[0]
        if self.grams.shape[1] != len(self.dataset):
            raise SystemExit("The collection is too large for one Gram matrix.")

    def task(self, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
        """The training rows, the test rows, every row's class number, and the classes."""
        labelled = self.dataset.labelled(name, np.arange(len(self.dataset)))
        y = np.full(len(self.dataset), -1)
        classes, y[labelled] = classes_of(self.dataset, name, labelled)
        return *(self.dataset.labelled(name, self.dataset.part(part)) for part in ("train", "test")), y, classes

    def groups(self, rows: np.ndarray) -> np.ndarray:
        return np.unique(self.dataset.groups[rows], return_inverse=True)[1]

    def fused(self, chosen: list[int], train: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The kernel (all works, train) of these rows of the preset, with weights learned on `train`."""
        prior = np.array([self.config.blocks[row].weight for row in chosen])
        inner = [self.grams[row][np.ix_(train, train)] for row in chosen]
        weights = learn_weights(inner, y, self.groups(train), prior / prior.sum(), self.config.settings)
        return sum(float(weight) * self.grams[row][:, train] for weight, row in zip(weights, chosen, strict=True))

    def fit(self, kernel: np.ndarray, train: np.ndarray, y: np.ndarray, settings=None) -> tuple[Fit, np.ndarray]:
        """The supervised stages, and every work's embedding."""
        given = y, self.groups(train), settings or self.config.settings, self.config.seed
        fit = fit_chain(dual(kernel[train], *given), *given)
        return fit, kernel @ fit.coefficients(0) + fit.offset

    def unduplicated(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """The test rows that have no copy among the training rows."""
        return test[~np.isin(self.dataset.groups[test], self.dataset.groups[train])]
