"""Fit the few numbers that turn held-out evidence into probabilities and conformal sets."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, stdtrit

# Evidence that hardly varies, such as the sizes of equal classes, is not scaled up as if it did.
_LEAST_SPREAD = 0.01
_TEMPERATURE_SPREAD = 0.6  # of its logarithm, under the prior
_QUANTILE_WORKS = 20
_WIDENING, _WIDENING_WORKS = 0.8, 40  # with no works the quantiles are so much wider, and with these half as much
_LEVELS = 1000
_CONFORMAL_WORKS = 50  # with so many, the misses that are seen count as much as those that are expected


def log_loss(logits: np.ndarray, y: np.ndarray, shares: np.ndarray | None = None) -> tuple[float, np.ndarray]:
    """The mean cross-entropy of logits (n, C), in which rows have `shares` (n,) or else equal ones, and its gradient.

    As in Platt scaling, each label keeps a doubt of 1 / (n + 2), so a few right answers do not buy certainty.
    """
    doubt = 1 / (len(y) + 2)
    wanted = np.full(logits.shape, doubt / (logits.shape[1] - 1))
    wanted[np.arange(len(y)), y] = 1 - doubt
    logs = log_softmax(logits, axis=1)
    weights = 1 / len(y) if shares is None else shares[:, None] / shares.sum()
    return -float((weights * wanted * logs).sum()), weights * (np.exp(logs) - wanted)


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


def temperature(logits: np.ndarray, y: np.ndarray, works: int) -> float:
    """What to divide logits (n, C) by: the posterior mode, with every class counting equally.

    The logits come from a Gaussian model of the classes, so the prior is centred on one.
    """
    logs = np.linspace(-1.5, 6, 51)
    losses = [log_loss(logits / np.exp(log), y, 1 / np.bincount(y)[y])[0] for log in logs]
    best = np.argmin(np.multiply(losses, works) + (logs / _TEMPERATURE_SPREAD) ** 2 / 2)
    return float(np.exp(logs[best]))


def predictive_quantiles(scores: np.ndarray, works: int) -> np.ndarray:
    """Evenly spaced quantiles of a new work's score, from the held-out scores (n,) of so many distinct works.

    A dozen scores have no 5% quantile, so the tails come from Student's predictive distribution until there are more.
    They are widened too, since a painter's few works are more alike than all of them are.
    """
    levels = (np.arange(_LEVELS) + 0.5) / _LEVELS
    spread = scores.std() * np.sqrt((works + 1) / max(works - 1, 1))
    student = scores.mean() + spread * stdtrit(max(works - 1, 1), levels)
    observed = np.quantile(scores, levels, method="weibull")
    trust = works / (works + _QUANTILE_WORKS)
    quantiles = trust * observed + (1 - trust) * student
    return quantiles + _WIDENING * _WIDENING_WORKS / (works + _WIDENING_WORKS) * (quantiles - np.median(quantiles))


def conformal_threshold(probabilities: np.ndarray, y: np.ndarray, coverage: float) -> float:
    """The probability down to which a set reaches, beyond its top class, to hold the label at the rate `coverage`.

    The plain conformal quantile reaches that rate only on average over collections, so every other model would fall
    short. This one allows a standard error fewer misses, but at least half of them. Twenty works have too few misses
    to count, so there the misses that their probabilities expect stand in for those that are seen.
    """
    works, trust = len(y), len(y) / (len(y) + _CONFORMAL_WORKS)
    allowed = max(1 - coverage - np.sqrt(coverage * (1 - coverage) / works), (1 - coverage) / 2)
    misses = (1 - trust) * probabilities.astype(np.float64)
    misses[np.arange(works), y] += trust
    lesser = probabilities < probabilities.max(axis=1, keepdims=True)
    order = np.argsort(probabilities[lesser], kind="stable")
    left_out = np.searchsorted(misses[lesser][order].cumsum(), allowed * works)
    # A few sure answers say nothing of what an unsure one needs.
    ceiling = trust + (1 - trust) * allowed if coverage < 1 else 0.0
    return float(min(np.append(probabilities[lesser][order], 1.0)[left_out], ceiling))
