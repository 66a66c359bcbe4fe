"""The labels' names as evidence: how well a network that reads words thinks that each name describes a picture."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from scmfa.encoders.fusion import normalisation
from scmfa.learning.blocks import Blocks
from scmfa.learning.calibration import log_loss
from scmfa.pca import spectrum

# Under the prior the other evidence keeps its weight and names have none. These are the standard deviations of the two.
_SPREADS = np.array([0.2, 1.0])
# What whitening adds to each variance, in mean variances. It grows as works get fewer than dimensions.
_FLOOR, _FLOOR_PER_DIMENSION = 1.0, 8.0


class Names(NamedTuple):
    """A vector (C, D) for each class's name, in the space of one block."""

    block: int
    vectors: np.ndarray

    def scores(self, data: Blocks) -> np.ndarray:
        """(n, C) uncentred."""
        return np.asarray(sum(slab @ self.vectors[:, columns].T for columns, slab in data.slabs(self.block)))


def whitened(names: np.ndarray, works: np.ndarray) -> np.ndarray:
    """The names' vectors (C, D), made to score centred `works` (n, D) more evenly. It uses no label.

    Raw scores mostly follow the few directions in which all paintings differ, such as portrait against landscape, and
    which the learner knows already. So those are damped, and each name's scores get about the same spread.
    """
    axes = spectrum(works.T @ works / len(works))
    floor = (_FLOOR + _FLOOR_PER_DIMENSION * works.shape[1] / len(works)) * axes.values.mean() or 1.0
    names = (names - names.mean(axis=0)) @ axes.whitening(floor) @ axes.vectors.T
    return names * normalisation(works @ names.T, standardize=True)[1][:, None]


def weigh_names(logits: np.ndarray, scores: np.ndarray, y: np.ndarray, works: int) -> tuple[float, float]:
    """The weights of calibrated, held-out `logits` (n, C) and of centred name `scores` (n, C): the posterior mode.

    Names never count against their own class, so misleading ones get no weight, and meaningless ones next to none.
    """
    if not scores.shape[1]:
        return 1.0, 0.0
    spread = scores.std(axis=1).mean() or 1.0
    evidence, prior = np.stack([logits, scores / spread]), np.array([1.0, 0.0])

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss, slope = log_loss(np.tensordot(weights, evidence, 1), y)
        pull = (weights - prior) / _SPREADS**2 / works
        return loss + pull @ (weights - prior) / 2, np.tensordot(evidence, slope, 2) + pull

    own, named = minimize(objective, prior, jac=True, method="L-BFGS-B", bounds=[(0.01, None), (0, None)]).x
    return (float(own), float(named / spread)) if named else (1.0, 0.0)
