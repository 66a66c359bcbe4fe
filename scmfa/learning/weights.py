"""Weights for fusing feature blocks, learned by descending the leave-one-out loss of the fused kernel."""

import numpy as np
from scipy.optimize import minimize

from scmfa.dataset.splits import members
from scmfa.learning.calibration import evidence_weights, log_loss
from scmfa.learning.ridge import TYPICAL_RIDGE, Ridge, kernel_variance
from scmfa.learning.settings import Settings

# Each step is cubic in the number of works, and a few weights need no more works than this.
_MAX_WORKS = 1500
_MAX_EVALUATIONS = 8
# The standard deviation of the prior on each log weight, which decides where works are few.
_PRIOR_SPREAD = 1.0
_WELL_POSED = 0.01  # from this ridge on, float32 inverts the kernel well enough for a gradient


def learn_weights(
    grams: np.ndarray, y: np.ndarray, groups: np.ndarray, prior: np.ndarray, settings: Settings
) -> np.ndarray:
    """Weights (blocks,) on the Gram matrices (n, n), with the same sum as `prior`, from which they start."""
    prior = np.asarray(prior, np.float64)
    rows = _sample(y, groups)
    classes, labels = np.unique(y[rows], return_inverse=True)
    if len(grams) == 1 or len(classes) < 2:
        return prior
    ridge = TYPICAL_RIDGE if settings.ridge == "auto" else settings.ridge
    blocks = np.array([gram[np.ix_(rows, rows)] for gram in grams])

    def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
        weights = prior * np.exp(logs)
        loss, gradient = fusion_loss(blocks, weights, labels, ridge)
        stiffness = 1 / (_PRIOR_SPREAD**2 * len(rows))
        return loss + stiffness * (logs @ logs) / 2, gradient * weights + stiffness * logs

    options = {"maxfun": _MAX_EVALUATIONS, "ftol": 1e-4}
    weights = prior * np.exp(minimize(objective, np.zeros(len(prior)), jac=True, method="L-BFGS-B", options=options).x)
    return weights * prior.sum() / weights.sum()


def fusion_loss(grams: np.ndarray, weights: np.ndarray, y: np.ndarray, ridge: float) -> tuple[float, np.ndarray]:
    """The leave-one-out log loss of the weighted kernel at its best temperature, and the gradient (blocks,)."""
    fused = np.tensordot(weights.astype(grams[0].dtype), grams, 1)
    precision = Ridge(fused, ridge, fused.dtype if ridge >= _WELL_POSED else float).precision.astype(fused.dtype)
    targets = np.eye(y.max() + 1, dtype=fused.dtype)[y]
    coefficients, diagonal = precision @ targets, precision.diagonal()[:, None]
    scores = targets - coefficients / diagonal
    sharpness = evidence_weights(scores[None], y)[0]
    loss, slope = log_loss(sharpness * scores, y)
    # A change dK moves P by -P dK P, and with it both the coefficients P T and the diagonal of P.
    slope = (sharpness * slope / diagonal).astype(fused.dtype)
    leverage = (slope * coefficients).sum(axis=1, keepdims=True) / diagonal
    by_kernel = precision @ (slope @ coefficients.T - leverage * precision)
    by_variance = ridge * by_kernel.trace()
    return loss, np.array([np.vdot(by_kernel, gram) + by_variance * kernel_variance(gram) for gram in grams])


def _sample(y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """One work from each group. Whole classes are dropped before works are, so the task keeps its works per class."""
    rng = np.random.default_rng(0)
    works = np.unique(groups, return_index=True)[1]
    classes = [rng.permutation(works[rows]) for rows in members(y[works]) if len(rows) > 1]
    most = _MAX_WORKS // min(max(len(classes), 1), 10)
    return np.concatenate([works[:0], *(classes[c][:most] for c in rng.permutation(len(classes)))])[:_MAX_WORKS]
