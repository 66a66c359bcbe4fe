"""From scores to a ranking, and from liked and disliked works to one query."""

import numpy as np

DISLIKE = 0.5  # less than a like, or the best match would be the work least like the disliked one, whatever it shows


def taste_weights(liked: int, disliked: int) -> np.ndarray:
    """Rocchio's weights (liked + disliked,): a work scores its mean similarity to the liked, less some to the rest."""
    return np.array([1 / liked] * liked + [-DISLIKE / max(disliked, 1)] * disliked, np.float32)


def best(scores: np.ndarray, allowed: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the `top` highest scores (n,) among the `allowed` (n,), and those scores. Ties go to the first."""
    if top < np.count_nonzero(allowed):
        allowed = allowed & (scores >= np.partition(scores[allowed], -top)[-top])
    rows = np.flatnonzero(allowed)
    rows = rows[np.argsort(-scores[rows], kind="stable")[:top]]
    return rows, scores[rows]
