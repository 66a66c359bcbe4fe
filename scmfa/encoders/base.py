"""What an encoder is given, and what it must provide."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

State = dict[str, np.ndarray]


class View(NamedTuple):
    """The local descriptors of a picture, or of its mirror image."""

    positions: np.ndarray  # (n, 2) x, y as shares of the width and height, from -0.5 to 0.5
    descriptors: np.ndarray  # (n, d)
    strengths: np.ndarray | None = None  # (n,)

    def pick(self, count: int, rng: np.random.Generator) -> "View":
        """At most ``count`` of the descriptors, at random."""
        rows = np.sort(rng.choice(len(self.descriptors), min(count, len(self.descriptors)), replace=False))
        return View(
            self.positions[rows], self.descriptors[rows], None if self.strengths is None else self.strengths[rows]
        )


class Encoder(Protocol):
    """Turns descriptors into one vector. Its constructor takes a block's ``encoding`` as keywords, and checks them."""

    @property
    def sample_size(self) -> int:
        """How many rows `fit` wants, or 0 if there is nothing to fit."""

    def sample(self, view: View, count: int, rng: np.random.Generator) -> np.ndarray:
        """At most ``count`` float32 rows for `fit`."""

    def fit(self, samples: np.ndarray, seed: int, classes: np.ndarray | None = None) -> State:
        """The fitted state, from one or more rows and, if known, the class of each row's picture."""

    def encoder_for(self, state: State) -> Callable[[Sequence[View]], np.ndarray]:
        """A thread-safe function that pools a picture's views, any of them perhaps empty, into float32 (D,)."""
