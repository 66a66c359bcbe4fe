"""Improved Fisher vectors (Perronnin et al. 2010), and the block encoder built on them.

With posteriors q and residuals z = (x - mean) / deviation of N descriptors, component k of weight w contributes

    u = Σ q z / (N √w)        v = Σ q (z² - 1) / (N √(2 w))

and the vector is every u followed by every v, under a signed square root, at unit length.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from scmfa.encoders.base import State, View
from scmfa.encoders.mixture import Mixture, fit_mixture
from scmfa.encoders.posteriors import LOWEST, Posteriors
from scmfa.encoders.projection import projected
from scmfa.errors import UserError
from scmfa.features.simd import kernel, load, maximum, no_unrolling, signed_sqrt, store, total, zeros
from scmfa.pca import spectrum

_f = np.float32
_CUTOFFS = 0.025, 1e-3, 1e-5
_POSITION_SCALE = 0.5  # Beside descriptors of unit variance. It only sways where the mixture starts.


def fisher_vector(descriptors: np.ndarray, weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The improved Fisher vector of some descriptors under a Gaussian mixture with diagonal covariances.

    Parameters
    ----------
    descriptors : ndarray (n, d)
        One image's local descriptors.
    weights, means, variances : ndarray (K,), (K, d) and (K, d)
        The mixture.

    Returns
    -------
    vector : float32 (2 K d,)
        In VLFeat's layout: every component's mean term, then every variance term. It has unit length, or is zero
        where there are no descriptors. Faint posteriors are dropped where that leaves a cosine of 0.995 or more
        to the exact vector.

    Examples
    --------
    >>> import numpy as np
    >>> from scmfa import fisher_vector
    >>> descriptors = np.random.default_rng(0).normal(size=(100, 8))
    >>> fisher_vector(descriptors, np.full(4, 1 / 4), descriptors[:4], np.ones((4, 8))).shape
    (64,)
    """
    descriptors, weights, means, variances = (np.asarray(a, _f) for a in (descriptors, weights, means, variances))
    if means.ndim != 2 or not means.size or variances.shape != means.shape or weights.shape != means.shape[:1]:
        raise UserError(
            "weights, means and variances must have shapes (K,), (K, d) and (K, d), "
            f"not {weights.shape}, {means.shape} and {variances.shape}"
        )
    if descriptors.shape[1:] != means.shape[1:]:
        raise UserError(f"descriptors must have shape (n, {means.shape[1]}) like the means, not {descriptors.shape}")
    posteriors = _prepared(weights.tobytes(), means.tobytes(), variances.tobytes())
    # Dropping faint posteriors saves most of the time, but they add up where components overlap widely or where the
    # mixture fits well. So a cutoff stands only if the posteriors just above it are widespread and change little.
    cheap = posteriors.effort(descriptors, _CUTOFFS[-1]) < 8 * len(descriptors) + 10_000
    for cutoff in _CUTOFFS[-1:] if cheap else _CUTOFFS:
        mass, moments, likelihood = posteriors.statistics([descriptors], cutoff, faint=2.5 * cutoff)
        if not likelihood > LOWEST / 2:
            if np.isfinite(descriptors).all():
                raise UserError("a descriptor is too many deviations from every component for float32: remove it")
            raise UserError("the descriptors hold NaN or infinite values: remove them first")
        vector, coarser = (improved(mass[:bands], moments, weights, means.shape[1]) for bands in (2, 1))
        if np.count_nonzero(mass[1]) >= len(weights) / 4 and vector @ coarser > 0.9965:
            break
    return vector


@lru_cache(maxsize=8)
def _prepared(*mixture: bytes) -> Posteriors:
    """Callers encode many pictures under one mixture, and laying it out costs about as much as one encoding."""
    weights, means, variances = (np.frombuffer(part, _f) for part in mixture)
    if not all(np.isfinite(part).all() for part in (weights, means, variances)):
        raise UserError("the mixture holds NaN or infinite values: fit it again")
    if variances.min() <= 0 or weights.min() < 0 or not weights.any():
        raise UserError("variances must be positive, and weights non-negative and not all zero")
    means, variances = means.reshape(len(weights), -1), variances.reshape(len(weights), -1)
    return Posteriors(weights, means, variances)


def improved(mass: np.ndarray, moments: np.ndarray, weights: np.ndarray, dimensions: int) -> np.ndarray:
    """The float32 (2 K d,) vector of `Statistics`, from as many bands as ``mass`` has."""
    # As in VLFeat, a component with next to no weight contributes nothing, rather than being divided by it.
    scales = (weights >= 1e-6) / np.sqrt(np.maximum(weights, 1e-6), dtype=_f)
    out = np.empty((2, len(weights), moments.shape[3]), _f)
    _improve(mass, moments, scales, (np.arange(out.shape[2]) < dimensions).astype(_f), out)
    return out[..., :dimensions].ravel()


@kernel
def _improve(mass: np.ndarray, moments: np.ndarray, scales: np.ndarray, ones: np.ndarray, terms: np.ndarray) -> None:
    """u and v up to their common factor 1 / N, and then their signed square roots at unit length."""
    no_unrolling()
    count, width, size = len(scales), len(ones), 1e-30
    for k in range(count):
        sizes = zeros(8)
        for d in range(0, width, 8):
            u = v = zeros(8)
            for band in range(len(mass)):
                at = (band * count + k) * 2 * width + d
                u += load(moments, at, 8) * scales[k]
                v += (load(moments, at + width, 8) - load(ones, d, 8) * mass[band, k]) * (scales[k] * _f(0.5**0.5))
            sizes += maximum(u, u * -1) + maximum(v, v * -1)
            store(terms, k * width + d, u)
            store(terms, (count + k) * width + d, v)
        size += total(sizes)
    scale = _f(size**-0.5)
    for i in range(0, terms.size, 8):
        store(terms, i, signed_sqrt(load(terms, i, 8)) * scale)


@dataclass(frozen=True)
class Fisher:
    """Reduces descriptors by PCA and encodes them under a mixture, into 2 x components x dimensions numbers.

    With ``spatial``, two of the dimensions are each descriptor's x and y. Each component's part of the improved vector
    is divided by its length to the power ``intra``, so that a picture's commonest motifs count for less.
    """

    components: int = 256
    dimensions: int = 64
    spatial: bool = True
    intra: float = 0.0

    def __post_init__(self) -> None:
        for name, least in (("components", 1), ("dimensions", 1 + 2 * bool(self.spatial))):
            value = getattr(self, name)
            if not isinstance(value, int | np.integer) or value < least:
                raise UserError(f"{name} must be a whole number, {least} or more, not {value!r}")
        if not 0 <= self.intra <= 1:
            raise UserError(f"intra must be from 0 to 1, not {self.intra!r}")

    @property
    def sample_size(self) -> int:
        return 300 * self.components

    def sample(self, view: View, count: int, rng: np.random.Generator) -> np.ndarray:
        return np.hstack(view.pick(count, rng)[:2])

    def fit(self, samples: np.ndarray, seed: int, classes: np.ndarray | None = None) -> State:
        positions, descriptors = samples[:, :2], samples[:, 2:]
        centre = descriptors.mean(axis=0, dtype=np.float64)
        centred = descriptors[:: len(descriptors) // 30_000 + 1] - centre
        energies, axes = spectrum(centred.T @ centred / len(centred))
        axes = axes[:, : self.dimensions - 2 * self.spatial] / np.sqrt(max(energies.sum(), 1e-8))
        axes = np.pad(axes, ((0, 0), (2 * self.spatial, 0)))
        state = {"axes": np.ascontiguousarray(axes, _f), "origin": (centre @ axes).astype(_f)}
        return state | self.fit_mixture(self.project(state, View(positions, descriptors)), seed)._asdict()

    def fit_mixture(self, points: np.ndarray, seed: int) -> Mixture:
        # A generous floor keeps components from collapsing onto flat patches, grey pictures or one row of the grid.
        floor = 1e-3 * points.var(axis=0) + 1e-8
        return fit_mixture(points, self.components, seed, floor=floor, iterations=16, tolerance=0.03)

    def project(self, state: State, view: View) -> np.ndarray:
        """The (n, d) points that the mixture models: x and y if spatial, then the principal components."""
        points = projected(view.descriptors, state["axes"], state["origin"])
        for axis in range(2 * self.spatial):
            np.multiply(view.positions[:, axis], _POSITION_SCALE, out=points[:, axis])
        return points

    def encoder_for(self, state: State) -> Callable[[Sequence[View]], np.ndarray]:
        # A classifier does as well on a coarser assignment, as long as every picture gets the same one.
        posteriors = Posteriors(*(state[name] for name in Mixture._fields), noise=3.0, slack=0.15)

        def encode(views: Sequence[View]) -> np.ndarray:
            mass, moments, _ = posteriors.statistics((self.project(state, view) for view in views), cutoff=0.05)
            return self.evened(improved(mass, moments, state["weights"], state["means"].shape[1]))

        return encode

    def evened(self, vector: np.ndarray) -> np.ndarray:
        """An improved Fisher vector after intra-normalisation (Arandjelović and Zisserman 2013), at unit length."""
        if not self.intra:
            return vector
        parts = vector.reshape(2, self.components, -1)
        energies = np.einsum("tkd,tkd->k", parts, parts) + _f(1e-12)
        gains = energies ** (-self.intra / 2)
        return (parts * (gains / np.sqrt(energies @ gains**2))[:, None]).ravel()
