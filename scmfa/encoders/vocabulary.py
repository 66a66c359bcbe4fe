"""The bag of visual words (Csurka et al. 2004), over a vocabulary tree (Nistér and Stewénius 2006).

Level l of a tree is stored as `centres{l}` (k, d) and `starts{l}`: the children of node p of the level above are the
rows from `starts[p]` to `starts[p + 1]`. The words are the rows of the last level.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from scmfa.dataset.splits import members
from scmfa.encoders.base import State, View
from scmfa.encoders.kmeans import kmeans, nearest_centre, random_start
from scmfa.errors import UserError
from scmfa.pca import spectrum

MOST_WORDS = 100_000
_VARIANCE_FLOOR = 0.02  # of the mean variance: keeps whitening from blowing up the directions that hold only noise


@dataclass(frozen=True)
class Words:
    """A histogram over at most `branches` ** `levels` words, raised to `power` and scaled to unit length.

    The vocabulary is learned on the `strongest` share of each picture's descriptors. With `dominant`, only that many
    of a picture's commonest words are kept. With `whiten`, descriptors are decorrelated first, so that the words
    follow fine structure as well as the few directions that vary most.
    """

    branches: int = 1000
    levels: int = 1
    strongest: float = 1.0
    power: float = 0.5
    dominant: int | None = None
    whiten: bool = False

    def __post_init__(self) -> None:
        whole = all(isinstance(count, int | np.integer) and count >= 1 for count in (self.branches, self.levels))
        if not whole or self.levels * np.log(self.branches) > np.log(MOST_WORDS + 0.5):
            raise UserError(
                f"branches ** levels must be a whole number of words from 1 to {MOST_WORDS:,}, "
                f"not {self.branches!r} ** {self.levels!r}"
            )
        for name, share in (("strongest", self.strongest), ("power", self.power)):
            if not 0 < share <= 1:
                raise UserError(f"{name} must be above 0 and at most 1, not {share!r}")
        if self.dominant is not None and not (isinstance(self.dominant, int) and self.dominant >= 1):
            raise UserError(f"dominant must be a whole number, 1 or more, not {self.dominant!r}")

    @property
    def sample_size(self) -> int:
        return max(60_000, 12 * self.branches**self.levels)

    def sample(self, view: View, count: int, rng: np.random.Generator) -> np.ndarray:
        rows = np.arange(len(view.descriptors))
        if view.strengths is not None and len(rows):
            weakest = len(rows) - math.ceil(self.strongest * len(rows))
            rows = rows[view.strengths >= np.partition(view.strengths, weakest)[weakest]]
        return view.descriptors.take(rng.choice(rows, min(count, len(rows)), replace=False), axis=0)

    def fit(self, samples: np.ndarray, seed: int, classes: np.ndarray | None = None, jobs: int = 1) -> State:
        """With `classes`, each class learns an equal share of the first level (Perronnin 2008)."""
        if self.whiten:
            axes = spectrum(np.atleast_2d(np.cov(samples.T, bias=True)))
            whitening = axes.whitening(_VARIANCE_FLOOR * axes.values.mean() + 1e-12).astype(np.float32)
            return replace(self, whiten=False).fit(samples @ whitening, seed, classes, jobs) | {"whitening": whitening}
        rng = np.random.default_rng(seed)

        def cluster(points: np.ndarray, count: int) -> np.ndarray:
            return kmeans(points, random_start(points, count, rng), jobs=jobs)

        owners = np.zeros(len(samples), np.intp) if classes is None else np.unique(classes, return_inverse=True)[1]
        owners %= self.branches  # where classes outnumber the branches, they share
        shares = np.array_split(np.arange(self.branches), owners.max() + 1)
        centres = np.vstack([cluster(samples[owners == c], len(share)) for c, share in enumerate(shares)])
        state = {"centres0": centres, "starts0": np.array([0, len(centres)])}
        for level in range(1, self.levels):
            nodes = word_finder(state)(samples)
            under = {nodes[rows[0]]: rows for rows in members(nodes)}
            families = [
                cluster(samples[under[node]], self.branches) if node in under else centre[None]
                for node, centre in enumerate(centres)
            ]
            centres = np.vstack(families)
            state |= {f"centres{level}": centres, f"starts{level}": np.cumsum([0, *map(len, families)])}
        return state

    def encoder_for(self, state: State) -> Callable[[Sequence[View]], np.ndarray]:
        find, size = word_finder(state), len(vocabulary(state))

        def encode(views: Sequence[View]) -> np.ndarray:
            counts = np.bincount(np.concatenate([find(view.descriptors) for view in views]), minlength=size)
            if self.dominant:
                counts[np.argsort(-counts, kind="stable")[self.dominant :]] = 0
            vector = counts.astype(np.float32) ** self.power
            return vector / max(np.linalg.norm(vector), np.float32(1))

        return encode


def vocabulary(state: State) -> np.ndarray:
    """The words (k, d) of a fitted tree."""
    return state[f"centres{_depth(state) - 1}"]


def word_finder(state: State) -> Callable[[np.ndarray], np.ndarray]:
    """A function from descriptors (n, d) to their words (n,), which takes the nearest branch at each level."""
    levels = []
    for level in range(_depth(state)):
        centres, starts = state[f"centres{level}"], state[f"starts{level}"]
        levels.append([(start, nearest_centre(centres[start:end])) for start, end in pairwise(starts)])
    width = vocabulary(state).shape[1]

    def find(descriptors: np.ndarray) -> np.ndarray:
        if len(descriptors) and descriptors.shape[1] != width:
            raise UserError(f"the vocabulary's words have {width} numbers, and these features {descriptors.shape[1]}")
        if "whitening" in state:
            descriptors = descriptors @ state["whitening"]
        nodes = levels[0][0][1](descriptors) if len(descriptors) else np.zeros(0, np.intp)
        for families in levels[1:]:
            for rows in members(nodes):
                start, nearest = families[nodes[rows[0]]]
                nodes[rows] = start + nearest(descriptors[rows])
        return nodes

    return find


def _depth(state: State) -> int:
    return sum(name.startswith("centres") for name in state)
