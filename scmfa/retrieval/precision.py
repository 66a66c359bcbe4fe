"""How good a ranking is."""

import numpy as np


def average_precision(relevant: np.ndarray, expected: int | None = None) -> float:
    """The mean of the precisions at each hit of a ranking, bool (n,), over `expected` hits: by default those in it."""
    ranks = np.flatnonzero(relevant) + 1
    return float((np.arange(1, len(ranks) + 1) / ranks).sum() / max(len(ranks) if expected is None else expected, 1))


def relevance(query: np.ndarray, ranked: np.ndarray, names: list[str]) -> dict[str, np.ndarray]:
    """Which of the ranked works' labels (n, L) match a query's (L,): by each label, and by both and either of them.

    A negative label is a missing one. Each criterion passes over the works that lack a label it needs, and is left out
    if the query lacks one or no work is left.
    """
    same, known = ranked == query, (ranked >= 0) & (query >= 0)
    criteria = {name: same[:, column][known[:, column]] for column, name in enumerate(names)}
    if len(names) > 1:
        whole = same[known.all(axis=1)]
        criteria |= {"both": whole.all(axis=1), "either": whole.any(axis=1)}
    return {name: relevant for name, relevant in criteria.items() if len(relevant)}


def ranking_scores(relevant: np.ndarray) -> dict[str, float]:
    """One query's precision at 1, 4 and 5 and its average precision, from its whole ranking, bool (n,)."""
    first = relevant[:5].tolist()
    precisions = {f"precision_at_{rank}": sum(first[:rank]) / len(first[:rank]) for rank in (1, 4, 5)}
    return precisions | {"mean_average_precision": average_precision(relevant)}
