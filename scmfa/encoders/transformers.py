"""`FisherEncoder`, a scikit-learn transformer over images."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from scmfa.encoders.block import Block
from scmfa.encoders.images import ImageLike, as_picture, fit_on_images, listed_images, on_threads

_SAMPLE_IMAGES = 400


@dataclass(eq=False, repr=False)
class FisherEncoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turn images into improved Fisher vectors of one dense descriptor.

    Parameters
    ----------
    descriptor : str
        "sift", "daisy", "weber_sift", "color_statistics" or another registered name.
    channels : sequence of str
        Names such as "ycbcr.y" or "lab.a", whose descriptors are joined side by side.
    options : dict, optional
        The descriptor's keywords, such as ``{"step": 4, "bin_size": 4, "root": True}``.
    n_components : int
        Gaussians in the mixture, K. At most one for each image is fitted, and the others have no weight.
    n_dimensions : int
        Dimensions after PCA, d, of which two are x and y if ``spatial``.
    spatial : bool
        Append each descriptor's position.
    mirror : bool
        Pool each image with its mirror image.
    size : int
        The long side, in pixels, that every image is brought to.
    engine : str
        "native", or "reference" for VLFeat and scikit-image.
    n_jobs : int, optional
        Threads, or -1 for one a core. The result does not depend on it.
    random_state : int, RandomState or None
        Seeds the sampling and the mixture.

    Attributes
    ----------
    weights_, means_, variances_ : ndarray (K,), (K, d) and (K, d)
        The mixture.

    Examples
    --------
    >>> from scmfa import Collection, FisherEncoder
    >>> paths = Collection.load("paintings/paintings.csv").paths[:8]
    >>> FisherEncoder(n_components=4, n_dimensions=16).fit_transform(paths).shape
    (8, 128)
    """

    descriptor: str = "sift"
    channels: Sequence[str] = ("ycbcr.y",)
    _: KW_ONLY
    options: dict[str, Any] | None = None
    n_components: int = 256
    n_dimensions: int = 64
    spatial: bool = True
    mirror: bool = False
    size: int = 300
    engine: Literal["native", "reference"] = "native"
    n_jobs: int | None = -1
    random_state: int | np.random.RandomState | None = 0

    def fit(self, X: Iterable[ImageLike], y: object = None) -> Self:
        """Fit the PCA and the mixture on descriptors drawn from the images.

        Parameters
        ----------
        X : list of images
            Paths, Pillow images, or arrays (h, w, 3) or (h, w).
        y : None
            Ignored.
        """
        channels = (self.channels,) if isinstance(self.channels, str) else tuple(self.channels)
        encoding = {"components": self.n_components, "dimensions": self.n_dimensions, "spatial": self.spatial}
        block = Block(self.descriptor, channels, "fisher", dict(self.options or {}), encoding, self.mirror, self.engine)
        block = block.for_works(len(images := listed_images(X)))
        self.state_ = fit_on_images(block, images, _SAMPLE_IMAGES, self.size, self.random_state, self.n_jobs)
        self.block_, unused = block, (0, self.n_components - block.encoding["components"])
        self.weights_ = np.pad(self.state_["weights"], unused)
        self.means_ = np.pad(self.state_["means"], (unused, (0, 0)))
        self.variances_ = np.pad(self.state_["variances"], (unused, (0, 0)), constant_values=1)
        self._n_features_out = 2 * self.means_.size
        return self

    def transform(self, X: Iterable[ImageLike]) -> np.ndarray:
        """Encode each image.

        Parameters
        ----------
        X : list of images
            Paths, Pillow images, or arrays (h, w, 3) or (h, w).

        Returns
        -------
        vectors : float32 (n, 2 K d)
            A unit vector for each image, or zeros for one too thin to hold a descriptor.
        """
        check_is_fitted(self)
        encode, images = self.block_.encoder_for(self.state_), listed_images(X)
        vectors = np.zeros((len(images), 2, self.means_.size), np.float32)

        def fill(row: int) -> None:
            vectors[row, :, : self.state_["means"].size] = encode(as_picture(images[row], self.size)).reshape(2, -1)

        on_threads(fill, range(len(images)), self.n_jobs)
        return vectors.reshape(len(images), -1)
