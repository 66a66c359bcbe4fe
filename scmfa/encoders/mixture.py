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
    iterations: int = 60,
    tolerance: float = 0.01,
) -> Mixture:
    """Maximise the likelihood of (n, d) samples by EM. The same seed gives the same mixture.

    No variance falls below ``floor``, a number or (d,). Training ends after ``iterations`` rounds, or once a round
    gains less than ``tolerance`` nats a sample.
    """
    samples = np.asarray(samples, np.float32)
    # Equal round components on random samples make the first round a soft step of k-means.
    weights = np.full(components, 1 / components)
    means = samples[np.random.default_rng(seed).choice(len(samples), components, len(samples) < components)]
    variances = np.maximum(np.full(means.shape, samples.var(axis=0).mean() / 2, np.float64), floor)
    previous = -np.inf
    for _ in range(iterations):
        posteriors = Posteriors(weights, means, variances, cutoff=1e-2, noise=2.6, slack=0.5)
        mass, first, second, likelihood = posteriors.statistics(samples)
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
