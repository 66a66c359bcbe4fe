"""The reference engine: the same stages as thin calls to VLFeat and scikit-image.

Descriptors that neither library has, Weber-SIFT among them, run on the native kernels under both engines.
"""

from collections.abc import Callable, Sequence
from importlib import import_module

import numpy as np

from scmfa.encoders.base import State, View
from scmfa.encoders.fisher import Fisher
from scmfa.encoders.mixture import Mixture, fit_mixture
from scmfa.errors import UserError
from scmfa.features.grid import checked_channel, window_centres
from scmfa.features.registry import Descriptor

_f = np.float32


def check_installed() -> None:
    """Raise `UserError`, with the commands that install them, unless both libraries load."""
    try:
        import_module("cyvlfeat")
        import_module("skimage")
    except ImportError as error:
        raise UserError(
            'engine = "reference" needs the extra `reference`. Install VLFeat (apt install libvlfeat-dev), then run in '
            "scmfa's folder: pip install numpy cython setuptools wheel scikit-image spams-bin && "
            "pip install --no-build-isolation cyvlfeat"
        ) from error


def dense_sift(
    channel: np.ndarray, *, step: int = 4, bin_size: int = 4, root: bool = False, floor: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """`scmfa.dense_sift` by VLFeat's fast mode."""
    from cyvlfeat.sift import dsift

    channel = checked_channel(channel, step=step, bin_size=bin_size)
    span = 3 * bin_size + 1
    if min(channel.shape) < span:
        return np.empty((0, 2), _f), np.empty((0, 128), _f)
    frames, descriptors = dsift(
        channel, step=int(step), size=int(bin_size), fast=True, norm=True, float_descriptors=True
    )
    # VLFeat's third column is the sum of the histograms over the descriptor's area. Its window sums to 11.4 cells.
    contrast = frames[:, 2:].astype(_f) * _f(span**2 / (11.4 * bin_size**2))
    descriptors *= contrast / (contrast + _f(floor + 1e-8))
    if root:
        length, mass = np.linalg.norm(descriptors, axis=1, keepdims=True), descriptors.sum(axis=1, keepdims=True)
        return frames[:, 1::-1].astype(_f), np.sqrt(descriptors * (length / 512 / np.maximum(mass, 1e-30)))
    return frames[:, 1::-1].astype(_f), descriptors / 512


def daisy(channel: np.ndarray, *, step: int = 4, radius: int = 15, root: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """`scmfa.daisy` by scikit-image."""
    from skimage.feature import daisy as skimage_daisy

    channel = checked_channel(channel, step=step, radius=radius)
    centres = window_centres(channel.shape, 2 * radius + 1, step).reshape(-1, 2)
    if not len(centres):
        return centres, np.empty((0, 200), _f)
    descriptors = skimage_daisy(channel, step=step, radius=radius).reshape(-1, 200)
    return centres, np.sqrt(descriptors) if root else descriptors


DESCRIPTORS: dict[str, Descriptor] = {"sift": dense_sift, "daisy": daisy}


class ReferenceFisher(Fisher):
    """The Fisher encoder with VLFeat's mixture and vector. VLFeat has its own random generator and takes no seed."""

    def fit_mixture(self, points: np.ndarray, seed: int) -> Mixture:
        from cyvlfeat.gmm import gmm

        if len(np.unique(points, axis=0)) <= self.components:  # VLFeat refuses fewer points than components.
            return fit_mixture(points, self.components, seed)
        means, variances, weights, *_ = gmm(points, self.components, max_num_iterations=30, init_mode="kmeans")
        return Mixture(weights, means, variances)

    def encoder_for(self, state: State) -> Callable[[Sequence[View]], np.ndarray]:
        check_installed()
        from cyvlfeat.fisher import fisher

        weights, means, variances = (np.array(state[name]) for name in Mixture._fields)

        def encode(views: Sequence[View]) -> np.ndarray:
            points = np.concatenate([self.project(state, view) for view in views])
            if not len(points):
                return np.zeros(2 * means.size, _f)
            return self.evened(fisher(points, means, variances, weights, improved=True))

        return encode
