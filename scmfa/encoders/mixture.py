"""Training a Gaussian mixture with diagonal covariances."""

from typing import NamedTuple

import numpy as np

from scmfa.encoders.posteriors import Posteriors

VARIANCE_FLOOR = 1e-3  # Of each dimension's variance. It keeps a component on identical descriptors from collapsing.


class Mixture(NamedTuple):
    """K Gaussians in d dimensions, in float32."""

    weights: np.ndarray  # (K,)
    means: np.ndarray  # (K, d)
    variances: np.ndarray  # (K, d)


def fit_mixture(
    samples: np.ndarray, components: int, seed: int = 0, *, iterations: int = 30, tolerance: float = 0.02
) -> Mixture:
    """Maximise the likelihood of (n, d) samples by EM. The same seed gives the same mixture.

    The first rounds only place the components, so they run on a quarter and then half of the samples. Each stage ends
    after ``iterations`` rounds, or once a round gains less than ``tolerance`` nats a sample.
    """
    rng = np.random.default_rng(seed)
    samples = np.asarray(samples, np.float32)[rng.permutation(len(samples))]
    spread = samples.var(axis=0, dtype=np.float64)
    spread = np.maximum(spread, 1e-4 * spread.mean() + 1e-8)
    # Equal round components make the first round a step of k-means.
    weights = np.full(components, 1 / components)
    means = samples[np.arange(components) % len(samples)].astype(np.float64)
    variances = np.full(means.shape, spread.mean() / 10)
    for share in (4, 2, 1):
        part = samples[: max(len(samples) // share, 50 * components)]
        previous = -np.inf
        for _ in range(iterations):
            posteriors = Posteriors(weights, means, variances, cutoff=1e-2, noise=2.4, slack=1.0)
            mass, first, second, likelihood = posteriors.statistics(part)
            # One imaginary sample at each component's present mean and variance keeps an empty one where it is.
            count = mass[:, None] + 1
            shift = first / count
            weights = count[:, 0] / count.sum()
            means = means + shift * np.sqrt(variances)
            variances = np.maximum(variances * ((second + 1) / count - shift**2), VARIANCE_FLOOR * spread)
            if likelihood - previous < tolerance * len(part):
                break
            previous = likelihood
    return Mixture(*(array.astype(np.float32) for array in (weights, means, variances)))
