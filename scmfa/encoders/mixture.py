"""Training a Gaussian mixture with diagonal covariances."""

from typing import NamedTuple

import numpy as np

from scmfa.encoders.posteriors import Posteriors


class Mixture(NamedTuple):
    """K Gaussians in d dimensions, in float32."""

    weights: np.ndarray  # (K,)
    means: np.ndarray  # (K, d)
    variances: np.ndarray  # (K, d)


def fit_mixture(
    samples: np.ndarray,
    components: int,
    seed: int = 0,
    *,
    floor: float | np.ndarray = 1e-6,
    iterations: int = 64,
    tolerance: float = 0.003,
) -> Mixture:
    """Maximise the likelihood of (n, d) samples by EM. The same seed gives the same mixture.

    No variance falls below ``floor``, a number or (d,). Training ends after ``iterations`` rounds, or once a round
    gains less than ``tolerance`` nats a sample.
    """
    samples = np.asarray(samples, np.float32)
    weights = np.full(components, 1 / components)
    means = _scattered(samples, components, np.random.default_rng(seed))
    variances = np.maximum(np.full(means.shape, samples.var(axis=0).mean() / 2, np.float64), floor)
    previous = -np.inf
    for number in range(iterations):
        if number < iterations // 8:
            # Equal round components make a round a soft step of k-means, which places them without starving any.
            weights[:], variances[:], previous = 1 / components, np.maximum(variances.mean(), floor), -np.inf
        (mass,), (moments,), likelihood = Posteriors(weights, means, variances).statistics([samples], cutoff=3e-3)
        first, second = moments[:, :, : samples.shape[1]].swapaxes(0, 1)
        # One imaginary sample at each component's present mean and variance keeps an empty one where it is.
        count = mass[:, None] + 1
        shift = first / count
        weights = count[:, 0] / count.sum()
        means = means + shift * np.sqrt(variances)
        variances = np.maximum(variances * ((second + 1) / count - shift**2), floor)
        if abs(likelihood - previous) < tolerance * len(samples):
            break
        previous = likelihood
    return Mixture(*(array.astype(np.float32) for array in (weights, means, variances)))


def _scattered(samples: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """``count`` samples that lie well apart, by greedy k-means++ on a subset."""
    pool = samples[rng.permutation(len(samples))[: 20 * count]]
    centred = pool - pool.mean(axis=0)
    squares = np.einsum("ij,ij->i", centred, centred)
    chosen, nearest = [], np.full(len(pool), 4 * squares.max() + 1e-30)
    for _ in range(count):
        reach = np.cumsum(nearest, dtype=np.float64)
        trials = np.searchsorted(reach, rng.random(4) * reach[-1])
        distances = np.clip(squares[trials, None] + squares - 2 * centred[trials] @ centred.T, 0, nearest)
        best = distances.sum(axis=1).argmin()
        chosen.append(trials[best])
        nearest = distances[best]
    return pool[chosen]
