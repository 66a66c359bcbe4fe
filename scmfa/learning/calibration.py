"""Fit the few numbers that turn held-out evidence into probabilities and conformal sets."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

# Evidence that hardly varies, such as the sizes of equal classes, is not scaled up as if it did.
_LEAST_SPREAD = 0.01


def log_loss(logits: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean cross-entropy of logits (n, C), and its gradient (n, C).

    As in Platt scaling, each label keeps a doubt of 1 / (n + 2), so a few right answers do not buy certainty.
    """
    doubt = 1 / (len(y) + 2)
    wanted = np.full(logits.shape, doubt / (logits.shape[1] - 1))
    wanted[np.arange(len(y)), y] = 1 - doubt
    logs = log_softmax(logits, axis=1)
    return -float((wanted * logs).sum()) / len(y), (np.exp(logs) - wanted) / len(y)


def evidence_weights(evidence: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Weights (kinds,) that minimise the log loss of the weighted sum of evidence (kinds, n, C).

    None is negative: leaving a work out counts slightly against its own class, and a negative weight would read the
    label back from that. The first stays positive, so that classes are ranked even when nothing can be validated.
    """
    spread = np.maximum(evidence.std(axis=2).mean(axis=1), _LEAST_SPREAD)

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = log_loss(np.tensordot(scaled / spread, evidence, 1), y)
        return loss, np.tensordot(evidence, gradient, 2) / spread

    bounds = [(0.01, None)] + [(0, None)] * (len(evidence) - 1)
    start = np.eye(len(evidence))[0]
    return minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6}).x / spread


def conformal_threshold(probabilities: np.ndarray, y: np.ndarray, coverage: float) -> float:
    """The probability down to which a set reaches, beyond its top class, to hold the label at the rate `coverage`.

    The plain conformal quantile reaches that rate only on average over collections, so every other model would fall
    short. This one allows a standard error fewer misses.
    """
    needed = np.where(probabilities.argmax(axis=1) == y, 1.0, probabilities[np.arange(len(y)), y])
    misses = max(0, int((1 - coverage) * (len(y) + 1) - np.sqrt(coverage * (1 - coverage) * len(y))))
    return float(np.sort(needed)[misses - 1]) if misses else 0.0
