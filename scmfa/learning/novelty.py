"""Whether a work belongs to none of the known classes.

Among many classes the head tells best. Among a few, a stranger lands between them, as many of their own works do, so
there it counts more how much the work looks like the closest class.
"""

import numpy as np

from scmfa.learning.head import Head, HeldOut, share_above

_CLASSES_TO_TRUST_HEAD = 10  # with so many, the two opinions count equally
# A picture is a detail or a retouching of a training work if their squared distance is under this share of the work's.
_CLOSENESS = 0.25
_ROWS_AT_ONCE = 256
USUAL_THRESHOLD = 0.95  # of novelty, where no class can be left out: one known work in twenty passes it
_THRESHOLDS = np.linspace(0.99, 0.85, 57)
_MOST_FALSE_ALARMS = 0.125  # among cross-fitted answers. Among new works that is about one in ten
_THRESHOLD_WORKS = 50  # with so many, the works' own threshold counts as much as the usual one


def fit_novelty(appearance: np.ndarray, y: np.ndarray, groups: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """What `novelty_of` reads, from appearance vectors (n, d), and each work's held-out `class_similarities`."""
    from scmfa.learning.calibration import predictive_quantiles  # prediction imports no scipy

    counts, pairs = np.bincount(y), np.unique([y, groups], axis=1, return_inverse=True)[1].ravel()
    sums, views = (np.zeros((codes.max() + 1, appearance.shape[1]), np.float32) for codes in (y, pairs))
    np.add.at(sums, y, appearance)
    np.add.at(views, pairs, appearance)
    means, classmates = sums / counts[:, None].astype(np.float32), counts[y] - np.bincount(pairs)[pairs]
    products = appearance @ means.T
    products[np.arange(len(y)), y] = (appearance * (sums[y] - views[pairs])).sum(axis=1) / np.maximum(classmates, 1)
    held_out, judged = _root(products), (classmates > 0) | (not classmates.any())
    share = len(counts) ** 2 / (len(counts) ** 2 + _CLASSES_TO_TRUST_HEAD**2)
    quantiles = predictive_quantiles(held_out[judged].max(axis=1), len(np.unique(groups[judged])))
    return {"means": means, "quantiles": quantiles, "head_share": np.array([share])}, held_out


def fit_warning(
    arrays: dict[str, np.ndarray],
    head: Head,
    known: HeldOut,
    strangers: HeldOut,
    similarities: np.ndarray,
    y: np.ndarray,
) -> dict[str, np.ndarray]:
    """The novelty past which to warn, its false alarms and, if exact, each work's novelty (n,) without its class.

    The threshold maximises Youden's index, the share of strangers caught less that of false alarms, within a limit on
    the latter. `similarities` (n, C) are from `fit_novelty`.
    """

    def novelty(held_out: HeldOut) -> np.ndarray:
        closest = similarities.max(axis=1, where=np.isfinite(held_out.logits), initial=-np.inf)
        return novelty_of(arrays, share_above(head.arrays["in_class_scores"], held_out.in_class), closest)

    own, unknown = novelty(known)[np.bincount(y)[y] > 1], novelty(strangers)
    alarms, caught = ((each > _THRESHOLDS[:, None]).sum(axis=1) / max(len(each), 1) for each in (own, unknown))
    best = _THRESHOLDS[np.argmax(np.where(alarms <= _MOST_FALSE_ALARMS, caught - alarms, -np.inf))]
    trust = len(own) / (len(own) + _THRESHOLD_WORKS)
    threshold = np.array([trust * best + (1 - trust) * USUAL_THRESHOLD])
    fitted = {"threshold": threshold, "false_alarms": np.array([(own > threshold).sum() / max(len(own), 1)])}
    return fitted | ({"strangers": unknown.astype(np.float32)} if strangers.exact else {})


def class_similarities(arrays: dict[str, np.ndarray], appearance: np.ndarray) -> np.ndarray:
    """How much (m, C) each work looks like each class, as the root of its mean product with that class's works."""
    return _root(appearance @ arrays["means"].T)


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
