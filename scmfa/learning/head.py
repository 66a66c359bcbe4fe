"""From an embedding to calibrated answers. This is all that prediction needs, so it imports no scipy."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from scmfa.encoders.fusion import unit_rows
from scmfa.learning.lasso import lasso
from scmfa.learning.quality import mass_under

DISTANCE = 1  # the place, among the kinds of evidence, of the distance to the class mean
_ROWS_AT_ONCE = 1024
_SHARPNESS = 3.0


class HeldOut(NamedTuple):
    """Cross-fitted answers for the training works."""

    logits: np.ndarray  # (n, C)
    in_class: np.ndarray  # (n,) from `in_class_score`
    exact: bool  # False if what was to be left out stayed in the regression


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def share_above(ordered: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each of `scores`, the share of the sorted values that are greater."""
    return 1 - np.searchsorted(ordered, scores, side="right") / len(ordered)


def lift(whitened: np.ndarray) -> np.ndarray:
    """Unit rows (m, d + 1) for sparse coding. A constant coordinate keeps the length that scaling would discard."""
    return unit_rows(np.column_stack([whitened, np.ones(len(whitened))]))


def learned(arrays: dict[str, np.ndarray], embedding: np.ndarray) -> np.ndarray:
    """The d columns that are learned from the works. If C more follow, they are the names' part of the logits."""
    return embedding[:, : len(arrays["whitening"])]


def evidence(arrays: dict[str, np.ndarray], embedding: np.ndarray) -> np.ndarray:
    """The kinds of evidence (kinds, m, C) for each class, of which the logits are a weighted sum."""
    embedding = learned(arrays, embedding)
    whitened, means = embedding @ arrays["whitening"], arrays["means"]
    samples = lift(whitened)
    kinds = [
        embedding @ arrays["points"].T,
        whitened @ means.T - (means**2).sum(axis=1) / 2,
        samples @ lift(means).T,
        np.broadcast_to(arrays["log_sizes"], (len(embedding), len(means))),
    ]
    if "atoms" in arrays:
        # Classes do not compete for a sample: shared codes favour one of two similar classes almost at random.
        dictionaries = np.split(arrays["atoms"], arrays["first_atoms"][1:])
        code = partial(lasso, sparsity=arrays["sparsity"].item(), engine="reference" if "spams" in arrays else "native")
        kinds.append(np.column_stack([_likeness(samples, own, code(samples, own)) for own in dictionaries]))
    return np.stack(kinds)


def in_class_score(arrays: dict[str, np.ndarray], embedding: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """How well (m,) each work fits its best class.

    A distinctive class gives strangers high logits too, so more is asked of it. Logits also keep growing far beyond
    a class, so the distance from its mean counts against a work.
    """
    means = arrays["means"][logits.argmax(axis=1)]
    distances = ((learned(arrays, embedding) @ arrays["whitening"] - means) ** 2).sum(axis=1)
    return logits.max(axis=1) - np.linalg.norm(means, axis=1) / 2 - distances / (means.shape[1] + 1)


def _likeness(samples: np.ndarray, atoms: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The cosine (m,) between unit samples and their reconstruction from the positive part of their lasso codes."""
    codes = codes.clip(0)
    squares = (codes @ (atoms @ atoms.T) * codes).sum(axis=1)
    return (codes * (samples @ atoms.T)).sum(axis=1) / np.sqrt(np.maximum(squares, 1e-24))


@dataclass(frozen=True)
class Head:
    """The fitted dictionary, classifier and calibration, as a flat dictionary of arrays."""

    arrays: dict[str, np.ndarray]

    def learned(self, embedding: np.ndarray) -> np.ndarray:
        """An embedding without the names' columns."""
        return learned(self.arrays, embedding)

    def logits(self, embedding: np.ndarray) -> np.ndarray:
        """Class scores (m, C) of an embedding (m, d)."""
        parts = np.split(embedding, range(_ROWS_AT_ONCE, len(embedding), _ROWS_AT_ONCE))
        logits = np.vstack([np.tensordot(self.arrays["weights"], evidence(self.arrays, part), 1) for part in parts])
        named = embedding[:, len(self.arrays["whitening"]) :]
        return logits + named if named.shape[1] else logits

    def probabilities(self, embedding: np.ndarray) -> np.ndarray:
        """Calibrated probabilities (m, C)."""
        return softmax(self.logits(embedding))

    def plausible(self, probabilities: np.ndarray, doubt: np.ndarray | None = None) -> np.ndarray:
        """The conformal set (m, C) of each row. It always holds the most probable class.

        The threshold holds for pictures like the training works. Under `doubt` (m,) a set must also hold enough mass.
        """
        ranked = -np.sort(-probabilities, axis=1)
        mass = mass_under(doubt, self.arrays["coverage"].item()) if doubt is not None and doubt.any() else 0
        last = (ranked.cumsum(axis=1)[:, :-1] < mass).sum(axis=1, keepdims=True)
        return probabilities >= np.minimum(self.arrays["threshold"], np.take_along_axis(ranked, last, axis=1))

    def novelty(self, embedding: np.ndarray) -> np.ndarray:
        """The share (m,) of known works, held out, that look more familiar than this one."""
        return share_above(
            self.arrays["in_class_scores"], in_class_score(self.arrays, embedding, self.logits(embedding))
        )

    def similarity_space(self, embedding: np.ndarray, probabilities: np.ndarray | None = None) -> np.ndarray:
        """Unit rows (m, C + d) whose cosine says how likely two works are to share a class.

        Sharpened probabilities come first. The less sure they are, the more of the row goes to the work's departure
        from its class, so that a doubtful query is nearer to the sure works of its class than to other doubtful ones.
        For a training work, pass its held-out `probabilities`: the head has seen its label.
        """
        logits = self.logits(embedding) if probabilities is None else np.log(probabilities.clip(min=1e-30))
        doubt = np.sqrt(1 - softmax(logits).max(axis=1, keepdims=True))
        whitened = self.learned(embedding) @ self.arrays["whitening"]
        departure = whitened - self.arrays["means"][logits.argmax(axis=1)]
        parts = unit_rows(softmax(_SHARPNESS * logits)), doubt * unit_rows(departure)
        return unit_rows(np.hstack(parts, dtype=np.float32))
