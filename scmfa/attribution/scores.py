"""Scoring predictions against labels."""

import math
from typing import Any

import numpy as np

_Z = 1.959963984540054  # standard deviations that hold 95% of a normal distribution
_CALIBRATION_BINS = 10
_ROUGH_WORKS = 100  # with fewer, an interval can be over 20 points wide


def rate(correct: np.ndarray) -> dict[str, Any]:
    """The share of `correct` (n,) that is true, with its 95% Wilson interval."""
    share, prior = float(np.mean(correct)), _Z**2 / len(correct)  # scipy.stats has this too, but is slow to import
    reach = math.sqrt(prior * share * (1 - share) + prior**2 / 4)
    low, high = ((share + prior / 2 + side) / (1 + prior) for side in (-reach, reach))
    return {"accuracy": share, "interval": [max(low, 0.0), min(high, 1.0)], "n_test": len(correct)}


def precision_of(rate: dict[str, Any]) -> str:
    """The words that follow a `rate`'s accuracy: how many works it rests on, and how far to trust it."""
    low, high = rate["interval"]
    return f"of {rate['n_test']:,} works (95% interval {low:.1%} to {high:.1%}{roughness(rate)})"


def roughness(scores: dict[str, Any]) -> str:
    """The words to add to a score that rests on few works, and otherwise none."""
    return ", so only a rough figure" if scores["n_test"] < _ROUGH_WORKS else ""


def calibration_error(confidence: np.ndarray, correct: np.ndarray) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, over bins of equal width."""
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - correct)).sum() / len(correct))


def score(probabilities: np.ndarray, truth: np.ndarray, classes: list[str]) -> dict[str, Any]:
    """Accuracy, top-5, calibration and per-class rates of probabilities (n, C) against class numbers (n,)."""
    correct = probabilities.argmax(axis=1) == truth
    of_truth = np.take_along_axis(probabilities, truth[:, None], axis=1)
    in_top_five = ((probabilities > of_truth).sum(axis=1) < 5) & (of_truth[:, 0] > 0)
    return rate(correct) | {
        "top5": float(in_top_five.mean()),
        "calibration_error": calibration_error(probabilities.max(axis=1), correct),
        "per_class": {classes[number]: rate(correct[truth == number]) for number in np.unique(truth)},
    }
