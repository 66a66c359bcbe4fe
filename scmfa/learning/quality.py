"""How poor a picture is, from how far its vectors lie along the leading nuisance directions, and what follows from it.

A picture that is reproduced unlike the training works is likely to come from another source, whose works differ too.
So it gets more caution than its damage alone would call for.
"""

import numpy as np

WATCHED = 4  # the number of those directions in each block
# A block starts to lose trust, and a picture to raise doubt, past these quantiles of the training works' shares.
_BLOCK_QUANTILE, _PICTURE_QUANTILE = 0.95, 0.9
_PRIOR_WORKS = 10  # with so many works the limits are doubled, since a few works are more alike than all of them are
_LEAST_BLOCK_LIMIT, _LEAST_PICTURE_LIMIT = 0.05, 0.035  # about those of Painting-91
_DOUBT_RANGE = 0.035  # of the mean share, from no doubt to full doubt
_DISTRUST = 3
# Under full doubt, the logits are divided by this, and a plausible set may miss this share of what `coverage` allows.
_TEMPERATURE, _MISSES = 1.2, 0.6
_MISSES_AT_ONSET = 3.0


def damage(coordinates: np.ndarray, squares: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The share (m,) of each vector that is a departure from the training works along the watched directions.

    `coordinates` (m, w) are along those, `centre` (w,) is the training works' mean, and `squares` are squared lengths.
    """
    departure = ((coordinates - centre) ** 2).sum(axis=1)
    return departure / np.maximum(departure + squares - (coordinates**2).sum(axis=1), 1e-12)


def damage_limits(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What is usual for each block (blocks,) and for a whole picture (1,), from the training works' (blocks, n)."""
    widening = 1 + _PRIOR_WORKS / shares.shape[1]
    blocks = np.maximum(widening * np.quantile(shares, _BLOCK_QUANTILE, axis=1), _LEAST_BLOCK_LIMIT)
    picture = np.maximum(widening * np.quantile(shares.mean(axis=0), [_PICTURE_QUANTILE]), _LEAST_PICTURE_LIMIT)
    return blocks.astype(np.float32), picture.astype(np.float32)


def block_trust(share: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """How much (m,) of a block's evidence to keep. Once most of a block is damage, the rest of it is noise."""
    return (1 - (share - limit).clip(0, 1)) ** _DISTRUST


def picture_doubt(shares: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """From 0, for a picture reproduced as the training works are, to 1, from each block's `damage` (blocks, m)."""
    return ((shares.mean(axis=0) - limit) / _DOUBT_RANGE).clip(0, 1)


def temperature_under(doubt: np.ndarray) -> np.ndarray:
    """What to divide each picture's logits by (m, 1)."""
    return 1 + (_TEMPERATURE - 1) * doubt[:, None]


def mass_under(doubt: np.ndarray, coverage: float) -> np.ndarray:
    """The probability (m, 1) that each picture's plausible set must hold at least. With no doubt that is none."""
    misses = (1 - coverage) * _MISSES**doubt * _MISSES_AT_ONSET ** (1 - doubt)
    return ((doubt > 0) * (1 - misses))[:, None]
