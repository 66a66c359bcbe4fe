"""`BagOfFeatures`, a scikit-learn transformer over images."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from inspect import signature
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from scmfa.encoders.base import State
from scmfa.encoders.block import Block
from scmfa.encoders.images import ImageLike, as_picture, fit_on_images, listed_images, on_threads
from scmfa.encoders.vocabulary import vocabulary, word_finder
from scmfa.errors import UserError
from scmfa.features.picture import Picture
from scmfa.features.registry import Descriptor, find_descriptor

_SAMPLE_IMAGES = 2000


@dataclass(eq=False, repr=False)
class BagOfFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turn images into counts of visual words.

    Parameters
    ----------
    extractor : str or callable
        "surf", "layout", "sift" or another registered name, or a function from a uint8 (h, w, 3) image to its
        features (n, d), or to a pair of those and their strengths (n,).
    channels : sequence of str, optional
        What a named extractor reads. By default the luma, or the whole picture if that is what it takes.
    options : dict, optional
        The extractor's keywords.
    levels, branches : int
        The vocabulary tree, which has at most ``branches ** levels`` words.
    strongest : float
        The share of each image's features that the vocabulary is learned on.
    per_class : bool
        Give each class in `fit`'s ``y`` its own share of the vocabulary.
    size : int
        The long side, in pixels, that every image is brought to.
    n_jobs : int, optional
        Threads, or -1 for one a core. The result does not depend on it.
    random_state : int, RandomState or None
        Seeds the sampling and k-means.

    Attributes
    ----------
    vocabulary_ : ndarray (k, d)
        The words.
    tree_ : dict of ndarray
        The vocabulary tree.

    Examples
    --------
    >>> from scmfa import BagOfFeatures, Collection
    >>> paths = Collection.load("paintings/paintings.csv").paths[:8]
    >>> BagOfFeatures("layout", branches=20).fit_transform(paths).shape
    (8, 20)
    """

    extractor: str | Callable[..., Any] = "surf"
    channels: Sequence[str] | None = None
    _: KW_ONLY
    options: dict[str, Any] | None = None
    levels: int = 1
    branches: int = 500
    strongest: float = 0.8
    per_class: bool = False
    size: int = 300
    n_jobs: int | None = -1
    random_state: int | np.random.RandomState | None = 0

    def fit(self, X: Iterable[ImageLike], y: Sequence[Any] | None = None) -> Self:
        """Learn the vocabulary.

        Parameters
        ----------
        X : list of images
            Paths, Pillow images, or arrays (h, w, 3) or (h, w).
        y : sequence (n,), optional
            The labels, which only `per_class` needs.
        """
        images = listed_images(X)
        if self.per_class and (y is None or len(y) != len(images)):
            raise UserError(f"per_class needs y, with a label for each of the {len(images)} images")
        classes = np.asarray(y, str) if self.per_class else None
        return self.with_tree(
            fit_on_images(self._block(), images, _SAMPLE_IMAGES, self.size, self.random_state, self.n_jobs, classes)
        )

    def with_tree(self, tree: State) -> Self:
        """Take a vocabulary tree that is already learned."""
        self.tree_, self.vocabulary_ = tree, vocabulary(tree)
        self._n_features_out = len(self.vocabulary_)
        return self

    def transform(self, X: Iterable[ImageLike]) -> np.ndarray:
        """Count each image's words.

        Parameters
        ----------
        X : list of images
            Paths, Pillow images, or arrays (h, w, 3) or (h, w).

        Returns
        -------
        counts : float32 (n, k)
            How often each word occurs in each image.
        """
        count, images = self.word_counter(), listed_images(X)
        return np.stack(on_threads(lambda i: count(as_picture(images[i], self.size)), range(len(images)), self.n_jobs))

    def word_counter(self) -> Callable[[Picture], np.ndarray]:
        """A thread-safe function from a picture, taken at the size it has, to its word counts (k,)."""
        check_is_fitted(self)
        view, find, size = self._block().view, word_finder(self.tree_), len(self.vocabulary_)
        return lambda picture: np.bincount(find(view(picture).descriptors), minlength=size).astype(np.float32)

    def _block(self) -> Block:
        encoding = {"branches": self.branches, "levels": self.levels, "strongest": self.strongest}
        if callable(self.extractor):
            return Block(_as_descriptor(partial(self.extractor, **self.options or {})), (), "words", {}, encoding)
        channels = self.channels
        if channels is None:
            whole = next(iter(signature(find_descriptor(self.extractor)).parameters)) == "picture"
            channels = () if whole else "ycbcr.y"
        named = (channels,) if isinstance(channels, str) else tuple(channels)
        return Block(self.extractor, named, "words", dict(self.options or {}), encoding)


def _as_descriptor(extractor: Callable[[np.ndarray], Any]) -> Descriptor:
    """A user's function from pixels to features, checked, and with the positions that a bag has no use for."""

    def describe(picture: Picture) -> tuple[np.ndarray, ...]:
        found = extractor(picture.rgb)
        features, *strengths = (
            np.asarray(part, np.float32) for part in (found if isinstance(found, tuple) else [found])
        )
        if features.ndim != 2 or [part.size for part in strengths] not in ([], [len(features)]):
            raise UserError(f"an extractor returns features (n, d), or those and strengths (n,), not {features.shape}")
        if not np.isfinite(features).all():
            raise UserError("the extractor returned NaN or infinite features: leave them out")
        return np.zeros((len(features), 2), np.float32), features, *(part.ravel() for part in strengths)

    return describe
