"""The labels' names as evidence: how well a network that reads words thinks that each name describes a picture."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from scmfa.encoders.fusion import normalisation
from scmfa.learning.blocks import Blocks
from scmfa.learning.calibration import log_loss
from scmfa.pca import spectrum

# The prior's mean and deviation: of the names' weight against the logits', and of each kind of logits' sharpness.
_PRIOR = np.array([[0.0, 1.0], [1.0, 0.2], [1.0, 1.0]])
_NEW_PAINTERS = 0.2  # the share of queries that is taken to be by painters outside the collection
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
    """The weights of the learner's logits and of centred name `scores` (n, C): the posterior mode.

    `logits` (1 or 2, n, C) are calibrated and held out: each work alone, and perhaps each with all of its painter's. A
    style is mostly learned as a list of painters, so it is a new painter's work that needs the names. Those logits
    get a temperature of their own, so that only their ranking counts.

    Names never count against their own class, so misleading ones get no weight, and meaningless ones next to none.
    """
    if not scores.shape[1]:
        return 1.0, 0.0
    scores = scores / (spread := scores.std(axis=1).mean() or 1.0)
    shares = [1.0] if len(logits) == 1 else [1 - _NEW_PAINTERS, _NEW_PAINTERS]
    prior, spreads = _PRIOR[: len(logits) + 1].T

    def objective(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = (fitted - prior) / spreads**2 / works
        total = gradient @ (fitted - prior) / 2
        for place, (share, own) in enumerate(zip(shares, logits, strict=True), 1):
            loss, slope = log_loss(fitted[place] * (joint := own + fitted[0] * scores), y)
            total += share * loss
            gradient[[0, place]] += share * fitted[place] * np.vdot(slope, scores), share * np.vdot(slope, joint)
        return total, gradient

    bounds = [(0, None)] + [(0.01, None)] * len(logits)
    ratio, sharpness, *_ = minimize(objective, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return (float(sharpness), float(sharpness * ratio / spread)) if ratio else (1.0, 0.0)
