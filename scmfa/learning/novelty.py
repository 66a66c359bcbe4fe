"""Whether a work belongs to none of the known classes.

Among many classes the head tells best. Among a few, a stranger lands between them, as many of their own works do, so
there it counts more how much the work looks like the closest class.
"""

import numpy as np

from scmfa.learning.head import share_above

_CLASSES_TO_TRUST_HEAD = 10  # with so many, the two opinions count equally
# A picture is a detail or a retouching of a training work if their squared distance is under this share of the work's.
_CLOSENESS = 0.25
_ROWS_AT_ONCE = 256
USUAL_THRESHOLD = 0.95  # of novelty, where no class can be left out: one known work in twenty passes it
_THRESHOLDS = np.linspace(0.99, 0.9, 19)  # so at most one known work in ten raises a false alarm
_THRESHOLD_WORKS = 50  # with so many, the works' own threshold counts as much as the usual one


def fit_novelty(appearance: np.ndarray, y: np.ndarray, groups: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """What `novelty_of` reads, from appearance vectors (n, d), and each work's held-out `class_similarity` (n,)."""
    from scmfa.learning.calibration import predictive_quantiles  # prediction imports no scipy

    counts, pairs = np.bincount(y), np.unique([y, groups], axis=1, return_inverse=True)[1].ravel()
    sums, views = (np.zeros((codes.max() + 1, appearance.shape[1]), np.float32) for codes in (y, pairs))
    np.add.at(sums, y, appearance)
    np.add.at(views, pairs, appearance)
    means, classmates = sums / counts[:, None].astype(np.float32), counts[y] - np.bincount(pairs)[pairs]
    products = appearance @ means.T
    products[np.arange(len(y)), y] = (appearance * (sums[y] - views[pairs])).sum(axis=1) / np.maximum(classmates, 1)
    held_out, judged = _root(products.max(axis=1)), (classmates > 0) | (not classmates.any())
    share = len(counts) ** 2 / (len(counts) ** 2 + _CLASSES_TO_TRUST_HEAD**2)
    quantiles = predictive_quantiles(held_out[judged], len(np.unique(groups[judged])))
    return {"means": means, "quantiles": quantiles, "head_share": np.array([share])}, held_out


def fit_warning(
    arrays: dict[str, np.ndarray], by_head: np.ndarray, similarity: np.ndarray, appearance: np.ndarray, y: np.ndarray
) -> dict[str, np.ndarray]:
    """The novelty past which to warn, and the novelty (n,) of each work when its class is left out.

    `by_head` (2, n) is the head's novelty with the work left out, and with its class left out. The threshold maximises
    Youden's index, the share of strangers caught less that of false alarms.
    """
    products = appearance @ arrays["means"].T
    products[np.arange(len(y)), y] = -np.inf
    strangers = novelty_of(arrays, by_head[1], _root(products.max(axis=1)))
    known = novelty_of(arrays, by_head[0], similarity)[np.bincount(y)[y] > 1]
    best = max(_THRESHOLDS, key=lambda threshold: np.mean(strangers > threshold) - np.mean(known > threshold))
    trust = len(known) / (len(known) + _THRESHOLD_WORKS)
    return {
        "threshold": np.array([trust * best + (1 - trust) * USUAL_THRESHOLD]),
        "strangers": strangers.astype(np.float32),
    }


def class_similarity(arrays: dict[str, np.ndarray], appearance: np.ndarray) -> np.ndarray:
    """How much (m,) each work looks like the closest class, as the root of its mean product with that class's works."""
    return _root((appearance @ arrays["means"].T).max(axis=1))


def novelty_of(arrays: dict[str, np.ndarray], by_head: np.ndarray, similarity: np.ndarray) -> np.ndarray:
    """The share (m,) of known works that look more familiar: the head's share and this one's, averaged as log odds."""
    shares = np.clip([by_head, share_above(arrays["quantiles"], similarity)], 1e-3, 1 - 1e-3)
    return 1 / (1 + np.exp(np.r_[arrays["head_share"], 1 - arrays["head_share"]] @ np.log(1 / shares - 1)))


def is_close_view(known: np.ndarray, appearance: np.ndarray) -> np.ndarray:
    """Which pictures (m,) are nearly one of the `known` (n, d). They overshoot their class, and are no strangers."""
    squares, close = (known**2).sum(axis=1), []
    for rows in np.split(appearance, range(_ROWS_AT_ONCE, len(appearance), _ROWS_AT_ONCE)):
        distances = (rows**2).sum(axis=1)[:, None] + squares - 2 * rows @ known.T
        close.append((distances < _CLOSENESS * squares).any(axis=1))
    return np.concatenate(close)


def _root(products: np.ndarray) -> np.ndarray:
    """The root evens out a skew, so that the scores of a few works are about normal."""
    return np.sign(products) * np.sqrt(np.abs(products))
