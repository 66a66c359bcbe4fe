"""The Gram matrices of a workspace that painting91.py has filled, so that variants can be refitted without encoding."""

from pathlib import Path

import numpy as np

from scmfa import Model, Workspace
from scmfa.learning.fit import Fit, fit_kernel
from scmfa.learning.weights import learn_weights
from scmfa.learning.learner import Learner
from scmfa.attribution.train import classes_of
from scmfa.embedding.dataset import scan


class Kernels:
    def __init__(self, folder: Path) -> None:
        self.workspace = Workspace(folder)
        self.model = Model.load(self.workspace.model_path("artist"))
        self.config = self.model.config
        self.works = scan(self.workspace, self.workspace.collection(), self.config.size)
        rows = np.arange(len(self.works))
        learner = Learner(self.workspace, self.works, self.model.space, rows, self.config.learning, self.config.seed)
        self.grams = learner.kernels[0]

    def task(self, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
        """The training rows, the test rows, every row's class number, and the classes."""
        labelled = self.works.labelled(name, np.arange(len(self.works)))
        y = np.full(len(self.works), -1)
        classes, y[labelled] = classes_of(self.works, name, labelled)
        return *(self.works.labelled(name, self.works.part(part)) for part in ("train", "test")), y, classes

    def groups(self, rows: np.ndarray) -> np.ndarray:
        return np.unique(self.works.groups[rows], return_inverse=True)[1]

    def fused(self, parts: list[int], train: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The kernel (all works, train) of these rows of the preset, with weights learned on `train`."""
        prior = np.array([self.config.blocks[part].weight for part in parts])
        inner = [self.grams[part][np.ix_(train, train)] for part in parts]
        weights = learn_weights(inner, y, self.groups(train), prior / prior.sum(), self.config.learning)
        return sum(float(weight) * self.grams[part][:, train] for weight, part in zip(weights, parts, strict=True))

    def fit(self, kernel: np.ndarray, train: np.ndarray, y: np.ndarray, settings=None) -> tuple[Fit, np.ndarray]:
        """The supervised stages, and every work's embedding."""
        fit = fit_kernel(kernel[train], y, self.groups(train), settings or self.config.learning, self.config.seed)
        return fit, kernel @ fit.coefficients + fit.offset

    def unduplicated(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """The test rows that have no copy among the training rows."""
        return test[~np.isin(self.works.groups[test], self.works.groups[train])]
