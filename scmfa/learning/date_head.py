"""From an embedding to a year and an interval. This is all that dating a picture needs, so it imports no scipy.

Time is cut into consecutive periods. A date model's embedding is its regression's score for each period, less the
share of the training works that the period has. If as many columns again follow, they are added to the logits: they
are the evidence of the periods' names.
"""

from dataclasses import dataclass

import numpy as np

from scmfa.learning.head import Head, softmax

WIDTHS = (1.0, 2.5, 6.0)  # of the bumps over which scores are summed, in periods


def bumps(periods: int, width: float) -> np.ndarray:
    """The matrix (periods, periods) that spreads each period's weight over its neighbours."""
    heights = np.exp(-((np.subtract.outer(np.arange(periods), np.arange(periods)) / width) ** 2) / 2)
    return heights / heights.sum(axis=1, keepdims=True)


def date_evidence(embedding: np.ndarray, log_prior: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The kinds of evidence (kinds, m, periods): the scores smoothed at each width, and nearness to their mean year.

    That mean is a plain regression on the year. It is a poor estimate, but it keeps distant centuries out of intervals.
    """
    middles = ((edges[1:] + edges[:-1]) / 2 - edges[0]) / np.ptp(edges)
    mean = (embedding + softmax(np.atleast_2d(log_prior))) @ middles
    smoothed = [embedding @ bumps(len(middles), width) for width in WIDTHS]
    return np.stack([*smoothed, -((middles - mean[:, None]) ** 2)])


def cumulative(probabilities: np.ndarray) -> np.ndarray:
    """The probability (m, periods + 1) of a date before each edge."""
    return np.pad(np.cumsum(probabilities, axis=1), ((0, 0), (1, 0))) / probabilities.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class DateHead(Head):
    """Its arrays are the periods' `edges` and `log_prior`, the evidence's `weights`, and the `tail` and `coverage`."""

    def logits(self, embedding: np.ndarray) -> np.ndarray:
        own, named = np.split(embedding, [len(self.arrays["log_prior"])], axis=1)
        evidence = date_evidence(own, self.arrays["log_prior"], self.arrays["edges"])
        logits = self.arrays["log_prior"] + np.tensordot(self.arrays["weights"], evidence, 1)
        return logits + named if named.shape[1] else logits

    def learned(self, embedding: np.ndarray) -> np.ndarray:
        return embedding[:, : len(self.arrays["log_prior"])]

    def novelty(self, embedding: np.ndarray) -> np.ndarray:
        return np.full(len(embedding), 0.5)

    def dates(self, probabilities: np.ndarray, tail: float | None = None) -> np.ndarray:
        """Years (m, 3): the median, and the first and last of the interval that leaves out `tail` on each side."""
        tail, edges = self.arrays["tail"].item() if tail is None else tail, self.arrays["edges"]
        found = np.array([np.interp([0.5, tail, 1 - tail], row, edges) for row in cumulative(probabilities)])
        # A year runs from its number to the next, and is in the interval if its middle is.
        median, first, last = np.floor(found.reshape(-1, 3) + np.array([0, 0.5, -0.5])).astype(int).T
        return np.column_stack([median, np.minimum(first, median), np.maximum(last, median)])
