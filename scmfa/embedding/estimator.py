"""A preset as scikit-learn estimators."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import check_is_fitted

from scmfa.canvas.reader import Painting
from scmfa.config import Config
from scmfa.embedding.degradations import bases_of
from scmfa.embedding.embedders import Batch, Embedder, stacked, unpacked
from scmfa.embedding.fitting import STATISTICS_WORKS, assembled, layout, shipped_statistics
from scmfa.encoders.block import Block
from scmfa.encoders.fusion import normalisation
from scmfa.encoders.images import ImageLike, listed_images, on_threads
from scmfa.errors import UserError
from scmfa.learning.estimators import SCMFAClassifier


@dataclass(eq=False, repr=False)
class PresetEncoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turn images into the normalised vectors that `train` learns from, block after block.

    It uses no workspace and no cache. A config whose encoders are fitted on a collection, such as `paper`, is refused:
    use `embed` or `FisherEncoder` there.

    Parameters
    ----------
    config : str or Config
        A preset's name, or a config.
    n_jobs : int, optional
        Threads, or -1 for one a core. The result does not depend on it.

    Attributes
    ----------
    pipeline_ : FeaturePipeline
        Its `widths` and `groups` are the `block_widths` and `feature_groups` for `SCMFAClassifier`.

    Examples
    --------
    >>> from scmfa import PresetEncoder
    >>> encoder = PresetEncoder("default")
    >>> vectors = encoder.fit_transform(["paintings/images/copy.jpg"])
    >>> vectors.shape == (1, sum(encoder.pipeline_.widths))
    True
    """

    config: str | Config = "default"
    n_jobs: int | None = -1

    def fit(self, X: Iterable[ImageLike], y: Any = None) -> Self:
        """Find the means and scales that the package does not hold. `default` needs none.

        Parameters
        ----------
        X : list of images
            Paths, Pillow images, or arrays (h, w, 3) or (h, w).
        y : None
            Ignored.
        """
        blocks, groups = layout(_config(self.config))
        embedders = [block for block, _ in blocks if not isinstance(block, Block)]
        if len(embedders) < len(blocks):
            raise UserError("This config fits encoders on a collection. Use scmfa.embed, or FisherEncoder.")
        given = [shipped_statistics(embedder, flag) for embedder, (_, flag) in zip(embedders, blocks, strict=True)]
        images = listed_images(X)
        sample = [] if all(given) else self._entries(embedders, images[:: len(images) // STATISTICS_WORKS + 1])
        statistics = [
            own or normalisation(unpacked(embedders[n], stacked((e[n] for e in sample), len(sample))), blocks[n][1])
            for n, own in enumerate(given)
        ]
        self.pipeline_ = assembled(embedders, groups, statistics)
        self._n_features_out = sum(self.pipeline_.widths)
        return self

    def transform(self, X: Iterable[ImageLike]) -> np.ndarray:
        """Encode each image.

        Parameters
        ----------
        X : list of images
            Paths, Pillow images, or arrays (h, w, 3) or (h, w).

        Returns
        -------
        vectors : float32 (n, D)
            The blocks side by side, each centred and scaled to a total variance of one, and not yet weighted.
            The few directions in which a poor reproduction moves them are projected out.
        """
        check_is_fitted(self)
        blocks = list(self.pipeline_.normalised(self._entries(self.pipeline_.embedders, listed_images(X))))
        for block, basis in bases_of(self.pipeline_).items():
            blocks[block] -= blocks[block] @ basis @ basis.T
        return np.hstack(blocks)

    def _entries(self, embedders: list[Embedder], images: list[ImageLike]) -> list[list[bytes]]:
        crop = _config(self.config).crop

        def entries(row: int) -> list[bytes]:
            return Batch([Painting(images[row], crop).pixels]).entries(embedders)[0]

        return on_threads(entries, range(len(images)), self.n_jobs)


def preset_pipeline(config: str | Config = "default") -> Pipeline:
    """A `PresetEncoder` and the `SCMFAClassifier` that `train` would fit after it.

    Parameters
    ----------
    config : str or Config
        As for `PresetEncoder`.

    Returns
    -------
    pipeline : sklearn.pipeline.Pipeline
        Not yet fitted. Its steps are "presetencoder" and "scmfaclassifier".

    Examples
    --------
    >>> from scmfa import Collection, preset_pipeline
    >>> collection = Collection.load("paintings/paintings.csv")
    >>> paths, painters = collection.paths[::3], collection.labels["artist"][::3]
    >>> pipeline = preset_pipeline("default").fit(paths, painters)
    >>> pipeline.predict(paths[:1]).tolist() == painters[:1]
    True
    """
    chosen = _config(config)
    features = PresetEncoder(config).fit([np.zeros((chosen.size, chosen.size, 3), np.uint8)]).pipeline_
    shape: dict[str, Any] = {"block_widths": features.widths, "feature_groups": features.groups}
    return make_pipeline(
        PresetEncoder(config), SCMFAClassifier(**asdict(chosen.settings), **shape, random_state=chosen.seed)
    )


def _config(config: str | Config) -> Config:
    return Config.preset(config) if isinstance(config, str) else config
