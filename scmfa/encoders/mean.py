"""The plainest encoder, for descriptors that already describe a whole picture."""

from collections.abc import Callable, Sequence

import numpy as np

from scmfa.encoders.base import State, View


class Mean:
    """The mean descriptor. There is nothing to fit."""

    sample_size = 0

    def sample(self, view: View, count: int, rng: np.random.Generator) -> np.ndarray:
        return view.descriptors[:0]

    def fit(self, samples: np.ndarray, seed: int, classes: np.ndarray | None = None) -> State:
        return {}

    def encoder_for(self, state: State) -> Callable[[Sequence[View]], np.ndarray]:
        return _mean


def _mean(views: Sequence[View]) -> np.ndarray:
    descriptors = np.concatenate([view.descriptors for view in views])
    return descriptors.sum(axis=0) / np.float32(max(len(descriptors), 1))
